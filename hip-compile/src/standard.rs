//! The standard headers that kernels include. No toolchain has them all, and none agree.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use crate::macros::words;
use crate::survey::Survey;
use crate::{UserMacros, cuda};

/// The folder in which these headers find each other, whatever a user's own are called.
pub(crate) const FOLDER: &str = "__hip_rs";
/// Starts each of these headers, as a user's warning options are not meant for them.
const QUIET: &str = "#ifndef __CUDACC_RTC__\n#pragma GCC system_header\n#endif\n#line 1\n";
/// The preprocessor's test for a C++ library. Before HIP 7, hiprtc's own `std` clashes with it.
const IF_HOST_LIBRARY: &str =
    "#if __has_include(<array>) && !(defined(__HIPCC_RTC__) && HIP_VERSION_MAJOR < 7)\n";

macro_rules! table {
    (in $folder:literal; $($file:literal: $($name:literal)*;)*) => {
        &[$((
            concat!($folder, $file),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/include/", $folder, $file)),
            &[$($name),*],
        )),*]
    };
}
pub(crate) use table;

/// Each file, its text, and the headers that it serves as.
pub(crate) type Table = &'static [(&'static str, &'static str, &'static [&'static str])];

const HEADERS: Table = table! {
    in "";
    "integers.h": ;
    "base.h": ;
    "host_limits.h": ;
    "host_swap.h": ;
    "algorithm.h": "algorithm";
    "assert.h": "assert.h" "cassert";
    "float.h": "float.h" "cfloat";
    "library.h": "stdio.h" "cstdio" "stdlib.h" "cstdlib" "string.h" "cstring";
    "limits.h": "limits.h" "climits";
    "math.h": "math.h" "cmath";
    "numeric_limits.h": "limits";
    "stddef.h": "stddef.h" "cstddef" "stdbool.h";
    "stdint.h": "stdint.h" "cstdint";
    "type_traits.h": "type_traits";
    "utility.h": "utility";
};

pub(crate) fn include(file: &str) -> String {
    format!("#include <{FOLDER}/{file}>\n")
}

/// The name and text under which the compiler gets each file.
pub(crate) fn files(table: Table) -> impl Iterator<Item = (String, String)> {
    (table.iter()).map(|(file, text, _)| (format!("{FOLDER}/{file}"), format!("{QUIET}{text}")))
}

/// The files that serve as a header that sources include, and the names of those.
pub(crate) fn public(table: Table) -> impl Iterator<Item = (&'static str, &'static str)> {
    (table.iter()).flat_map(|&(file, _, names)| names.iter().map(move |&name| (file, name)))
}

/// Whether one of these headers serves as `name`.
pub(crate) fn has_header(name: &str) -> bool {
    public(HEADERS).any(|(_, known)| known == name)
}

/// Whether these headers may declare `std::name`.
pub(crate) fn has_name(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let lines = HEADERS.iter().flat_map(|(_, text, _)| text.lines());
        let code = lines.filter(|line| !line.trim_start().starts_with("//"));
        code.flat_map(words).collect()
    });
    // Macros paste these endings on.
    let stems = ["", "f", "_t", "_v"].map(|ending| name.strip_suffix(ending));
    stems.into_iter().flatten().any(|stem| NAMES.contains(stem))
}

/// Whether a compiler's messages show a name that a source has only with its header.
pub(crate) fn is_named_in(log: &str) -> bool {
    let lines = HEADERS.iter().flat_map(|(_, text, _)| text.lines());
    let names: HashSet<_> = lines
        .filter_map(|line| words(line.strip_prefix("#define ")?).next())
        .chain(["__hip_std", "nullptr_t", "float_t", "double_t"])
        .collect();
    words(log).any(|word| names.contains(word))
}

/// The lines to put before a source: the integer types, all the headers if it `wants_all`, those of its
/// `dialect`, and its `macros`.
pub(crate) fn prelude(
    survey: &Survey,
    wants_all: bool,
    dialect: &str,
    macros: &UserMacros,
) -> String {
    let all: String = public(HEADERS).map(|(file, _)| include(file)).collect();
    let headers = if wants_all && survey.wants_host_library {
        public(HEADERS)
            .map(|(_, name)| format!("#include <{name}>\n"))
            .collect()
    } else if wants_all {
        all
    } else if HEADERS.iter().any(|(_, text, _)| macros.occur_in(text)) {
        // NVRTC has no shields, so there the headers must come before a macro that would break them.
        format!("#ifdef __CUDACC_RTC__\n{all}#endif\n")
    } else {
        String::new()
    };
    format!(
        "{}{headers}{dialect}#line 1 \"options\"\n{}",
        include("integers.h"),
        macros.directives()
    )
}

/// The name and text of each header to pass to the compiler.
pub(crate) fn headers(survey: &Survey, macros: &UserMacros) -> Vec<(String, String)> {
    let names = public(HEADERS).map(|(file, name)| {
        let mut text = include(file);
        if survey.wants_host_library {
            let addition = match name {
                "utility" | "algorithm" => include("host_swap.h"),
                "limits" if !survey.may_specialise_limits => include("host_limits.h"),
                // The library names these before HIP has declared the device's.
                "cstdio" => "namespace std { using ::printf; }\n".to_owned(),
                "cstring" => "namespace std { using ::memcpy; using ::memset; }\n".to_owned(),
                _ => String::new(),
            };
            text = format!(
                "{QUIET}{IF_HOST_LIBRARY}#include_next <{name}>\n{addition}#else\n{text}#endif\n"
            );
        }
        (name.to_owned(), macros.shield(&text))
    });
    files(HEADERS).chain(names).collect()
}

/// It changes with these headers.
pub(crate) fn fingerprint() -> u64 {
    static HASH: LazyLock<u64> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        (HEADERS, cuda::FILES, cuda::PATTERNS).hash(&mut hasher);
        hasher.finish()
    });
    *HASH
}
