//! The headers that give NVRTC HIP's spelling.

use super::c_string;
use super::nvrtc::File;

/// The header that is read before every source.
pub(super) const ENTRY: &str = "command-line";

const HEADERS: [(&str, &str); 13] = [
    (
        "hip/detail/prelude.h",
        include_str!("../../include/prelude.h"),
    ),
    (
        "hip/detail/atomics.h",
        include_str!("../../include/atomics.h"),
    ),
    (
        "hip/detail/float16.h",
        include_str!("../../include/float16.h"),
    ),
    ("hip/detail/probe.h", include_str!("../../include/probe.h")),
    (
        "hip/detail/vectors.h",
        include_str!("../../include/vectors.h"),
    ),
    (
        "hip/detail/wavefront.h",
        include_str!("../../include/wavefront.h"),
    ),
    ("hip/detail/half.h", include_str!("../../include/half.h")),
    ("hip/hip_bf16.h", include_str!("../../include/hip_bf16.h")),
    // What these declare is built in.
    ("hip/hip_runtime.h", ""),
    ("hip/hip_fp16.h", ""),
    ("hip/hip_bfloat16.h", ""),
    ("hip/hip_vector_types.h", ""),
    ("hip/device_functions.h", ""),
];

const LANE_TYPES: [(&str, &str); 12] = [
    ("char", "signed char"),
    ("uchar", "unsigned char"),
    ("short", "short"),
    ("ushort", "unsigned short"),
    ("int", "int"),
    ("uint", "unsigned"),
    ("long", "long"),
    ("ulong", "unsigned long"),
    ("longlong", "long long"),
    ("ulonglong", "unsigned long long"),
    ("float", "float"),
    ("double", "double"),
];

/// The built-in headers, the first of which ends with the user's `directives`.
pub(super) fn headers(directives: &str, is_cuda: bool) -> impl Iterator<Item = File> {
    let file = |name: &str, text: &str| File {
        name: c_string(name),
        text: c_string(text),
    };
    let start = match is_cuda {
        true => "#include \"hip/detail/probe.h\"\n".to_owned(),
        false => format!("#include \"hip/detail/prelude.h\"\n{}", vector_names()),
    };
    let entry = format!("{start}#line 1\n{directives}");
    [file(ENTRY, &entry)]
        .into_iter()
        .chain(HEADERS.map(|(name, text)| file(name, text)))
}

pub(super) fn checksum() -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    headers("", false).for_each(|header| hasher.update(header.text.as_bytes_with_nul()));
    hasher.finalize()
}

/// NVRTC has its own types by these names, so only a macro can give them to HIP's.
fn vector_names() -> String {
    let mut text = String::new();
    for (prefix, lane) in LANE_TYPES {
        for count in 1..=4 {
            let name = format!("{prefix}{count}");
            text += &format!(
                "using __hip_{name} = HIP_vector_type<{lane}, {count}>;\n\
                 #define {name} __hip_{name}\n\
                 #define make_{name}(...) (__hip_{name}(__VA_ARGS__))\n"
            );
        }
    }
    text
}
