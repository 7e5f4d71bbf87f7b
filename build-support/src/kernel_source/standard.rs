//! The standard headers that kernels include. No toolchain has them all, and none agree.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use super::macros::{UserMacros, is_word};

/// The folder in which these headers find each other, whatever a user's own are called.
pub const FOLDER: &str = "__hip_rs";

macro_rules! headers {
    ($($file:literal: $($name:literal)*;)*) => {
        &[$(($file, include_str!(concat!("../../include/", $file)), &[$($name),*])),*]
    };
}

/// Each file, its text, and the standard headers that it serves as.
const HEADERS: &[(&str, &str, &[&str])] = headers! {
    "integers.h": ;
    "base.h": ;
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

const FIT_BESIDE_HOST: [&str; 4] = ["assert.h", "float.h", "limits.h", "math.h"];

/// How much of these headers a source gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Supply {
    /// The integer types, and the headers that it includes.
    WhatItAsksFor,
    /// All of them, as `hip_runtime.h` brings under hipcc.
    Everything,
    /// The integer types and the headers of macros. The rest is the host's C++ library.
    BesideHost,
    /// None: it has declarations or a C library of its own.
    Nothing,
}

fn include(file: &str) -> String {
    format!("#include <{FOLDER}/{file}>\n")
}

impl Supply {
    /// The lines to put before the source and its `macros`.
    pub fn prelude(self, macros: &UserMacros) -> String {
        let everything = || -> String { HEADERS.iter().map(|(file, ..)| include(file)).collect() };
        match self {
            // NVRTC has no shields, so there the headers must come before a macro that would break them.
            Self::WhatItAsksFor if HEADERS.iter().any(|(_, text, _)| macros.occur_in(text)) => {
                let (integers, all) = (include("integers.h"), everything());
                format!("{integers}#ifdef __CUDACC_RTC__\n{all}#endif\n")
            }
            Self::WhatItAsksFor | Self::BesideHost => include("integers.h"),
            Self::Everything => everything(),
            Self::Nothing => String::new(),
        }
    }

    /// The name and text of each header to pass to the compiler.
    pub fn headers(self, macros: &UserMacros) -> Vec<(String, String)> {
        // A user's warning options are not meant for these.
        const QUIET: &str = "#ifndef __CUDACC_RTC__\n#pragma GCC system_header\n#endif\n#line 1\n";
        let mut headers = Vec::new();
        for (file, text, names) in HEADERS.iter().filter(|_| self != Self::Nothing) {
            headers.push((format!("{FOLDER}/{file}"), format!("{QUIET}{text}")));
            if self == Self::BesideHost && !FIT_BESIDE_HOST.contains(file) {
                continue;
            }
            let shielded = macros.shield(&include(file));
            headers.extend(
                names
                    .iter()
                    .map(|&name| (name.to_owned(), shielded.clone())),
            );
        }
        headers
    }
}

/// Whether a compiler's messages show a name that [`Supply::Everything`] would declare.
pub fn could_help(log: &str) -> bool {
    let lines = HEADERS.iter().flat_map(|(_, text, _)| text.lines());
    let names: HashSet<_> = lines
        .filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next())
        .chain(["__hip_std", "nullptr_t", "float_t", "double_t"])
        .collect();
    log.split(|letter| !is_word(letter))
        .any(|word| names.contains(word))
}

/// Whether a compiler's messages come from inside the host's C++ library.
pub fn shows_host_library(log: &str) -> bool {
    log.contains("/c++/")
}

/// What else to try for a source that failed with these headers and this `log`.
pub fn fallbacks(log: &str) -> &'static [Supply] {
    let lacks_limit_of_narrow_float = |line: &str| {
        let (_, subject) = line.split_once("no member named")?;
        let (_, element) = subject.split_once("numeric_limits<")?;
        let element = element.to_lowercase();
        Some(
            ["half", "float16", "bf16", "fp8"]
                .iter()
                .any(|it| element.contains(it)),
        )
    };
    if log
        .lines()
        .any(|line| lacks_limit_of_narrow_float(line) == Some(true))
    {
        // The host's library would give 0 for it.
        &[]
    } else if shows_host_library(log) || log.contains("namespace 'std'") {
        &[Supply::Nothing, Supply::BesideHost]
    } else {
        &[Supply::Nothing]
    }
}

/// It changes with these headers.
pub fn fingerprint() -> u64 {
    static HASH: LazyLock<u64> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        HEADERS.hash(&mut hasher);
        hasher.finish()
    });
    *HASH
}
