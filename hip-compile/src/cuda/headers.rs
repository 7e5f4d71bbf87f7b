//! The dialect's headers, under the names that CUDA gives them.

use super::{Options, names};
use crate::macros::is_word;
use crate::standard::{Table, files, include, public, table};
use crate::{Dialect, Includes, UserMacros};

pub(crate) const FILES: Table = table! {
    in "cuda/";
    "prelude.h": ;
    "amd.h": ;
    "portable.h": ;
    "vectors.h": ;
    "rounding.h": ;
    "intrinsics.h": ;
    "simd.h": ;
    "warp.h": ;
    "atomics.h": ;
    "float16.h": ;
    "host.h": ;
    "toolkit_limits.h": ;
    "runtime.h": "cuda.h" "cuda_runtime.h" "cuda_runtime_api.h" "device_functions.h"
        "device_launch_parameters.h" "vector_functions.h" "vector_types.h";
    "fp16.h": "cuda_fp16.h";
    "bf16.h": "cuda_bf16.h";
    "fp8.h": "cuda_fp8.h";
    "constants.h": "math_constants.h";
    "groups.h": "cooperative_groups.h" "cooperative_groups/reduce.h";
    "mma.h": "mma.h";
};

/// NVIDIA's own versions of its headers are for the host, and NVRTC cannot read them.
const FOR_EVERY_TOOLCHAIN: &str = "cuda/runtime.h";
/// Under NVRTC, the toolkit's versions of these define global names otherwise than the standard headers do.
const WITH_GLOBAL_NAMES: [&str; 3] = ["cfloat", "climits", "cstdint"];
const STANDARD_LIBRARY: &str = "cuda/std/";

/// The lines that go before a source.
pub(crate) fn prelude(options: &Options, has_cuda: bool) -> String {
    if has_cuda {
        // It renames `std`, which the toolkit's headers must all see alike, and has the `std::move` that they expect.
        return include("utility.h");
    }
    let pragma = match options.is_device_default {
        true => "#pragma clang force_cuda_host_device begin\n",
        false => "",
    };
    format!(
        "{}#define __CUDA_ARCH_LIST__ {}\n#define __HIP_RS_CUDA_FLUSHES {}\n{}{pragma}",
        names::release(),
        options.arch,
        u8::from(options.flushes),
        include("cuda/prelude.h")
    )
}

/// The name and text of each header to pass to the compiler.
pub(crate) fn headers(
    includes: &Includes,
    macros: &UserMacros,
    has_cuda: bool,
) -> Vec<(String, String)> {
    let named = public(FILES).filter(|&(file, _)| !has_cuda || file == FOR_EVERY_TOOLCHAIN);
    let named = named.map(|(file, name)| (name.to_owned(), macros.shield(&include(file))));
    let standard = match has_cuda {
        true => Vec::from(WITH_GLOBAL_NAMES),
        false => (includes.system_names.iter())
            .filter_map(|name| name.strip_prefix(STANDARD_LIBRARY))
            .filter(|header| !header.is_empty() && header.chars().all(is_word))
            .collect(),
    };
    let standard = standard.into_iter().map(|header| {
        let first = match header {
            "climits" if has_cuda => "cuda/toolkit_limits.h",
            _ => "base.h",
        };
        let text = format!(
            "{}#include <{header}>\nnamespace cuda {{ namespace std {{ using namespace ::std; }} }}",
            include(first)
        );
        (format!("{STANDARD_LIBRARY}{header}"), text)
    });
    files(FILES).chain(named).chain(standard).collect()
}

/// What explains a failed compilation's `log` better than the compiler can.
pub(crate) fn note_for_failure(
    log: &str,
    includes: &Includes,
    dialect: Dialect,
    has_cuda: bool,
) -> Option<String> {
    let errors = Vec::from_iter(log.lines().filter(|line| line.contains("error")));
    let is_in_an_error = |text: &str| errors.iter().any(|line| line.contains(text));
    let is_cudas = |name: &&String| {
        let libraries = [
            "cuda",
            "cub/",
            "thrust/",
            "curand",
            "cuComplex",
            "cooperative_groups",
        ];
        public(FILES).any(|(_, known)| known == *name)
            || libraries.iter().any(|start| name.starts_with(start))
    };
    let missing = (includes.system_names.iter().filter(is_cudas)).find(|name| is_in_an_error(name));
    match (dialect, missing) {
        (Dialect::Hip, Some(name)) => Some(format!(
            "{name} is one of CUDA's headers. Compile CUDA source with `.dialect(Dialect::Cuda)`, \
             or with `hiprs build --dialect cuda`"
        )),
        (Dialect::Hip, None) => None,
        (Dialect::Cuda, Some(name)) if has_cuda => Some(format!(
            "on an NVIDIA GPU, {name} comes from the CUDA toolkit. Install that, or set CUDA_PATH to it"
        )),
        (Dialect::Cuda, _) if has_cuda => None,
        _ if log.contains("<inline asm>") || ["asm", "assembly"].into_iter().any(is_in_an_error) => Some(
            "inline PTX runs only on NVIDIA's GPUs. Write that part in C++; if the source has such a \
             path for older GPUs, an option such as -arch=sm_61 selects it"
                .to_owned(),
        ),
        (Dialect::Cuda, Some(name)) if !is_in_an_error("tensor cores") => {
            let served = public(FILES).map(|(_, name)| name).filter(|name| *name != "mma.h");
            Some(format!(
                "the CUDA dialect lacks {name}. It has {}, and the standard headers under {STANDARD_LIBRARY}",
                Vec::from_iter(served).join(", ")
            ))
        }
        (Dialect::Cuda, _) => None,
    }
}
