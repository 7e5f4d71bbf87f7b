//! The parts of the prelude that are read only for a source that names something in them.
//!
//! AMD's hiprtc has most of these built in, so no `#include` tells that one is needed.

use std::collections::BTreeSet;

use super::headers::PRELUDE_END;
use super::matrix;
use super::tokens::Source;

/// Each header, with the names that call for it beside those of its macros. A `*` stands for any
/// text, and a `(` asks for a call. A header comes after those that it uses.
const ADDITIONS: [(&str, &[&str]); 14] = [
    (
        include_str!("../../prelude/narrow_functions.h"),
        &["*half*", "*hip_bfloat16*", "_Float16_2"],
    ),
    (
        include_str!("../../prelude/bfloat16_functions.h"),
        &["__hip_bfloat16"],
    ),
    (include_str!("../../prelude/native_bfloat16.h"), &[]),
    (
        include_str!("../../prelude/fp8_format.h"),
        &["__hipcpu_wants_fp8"],
    ),
    (include_str!("../../prelude/fp8.h"), &["__hipcpu_wants_fp8"]),
    (
        include_str!("../../prelude/complex.h"),
        &[
            "hipC*",
            "*hipFloatComplex",
            "*hipDoubleComplex",
            "make_hipComplex",
        ],
    ),
    (
        include_str!("../../prelude/arithmetic_builtins.h"),
        &["amd_mixed_dot"],
    ),
    (include_str!("../../prelude/math_constants.h"), &[]),
    (include_str!("../../prelude/textures.h"), &[]),
    (
        include_str!("../../prelude/special_maths.h"),
        &[
            "j0(",
            "j0f(",
            "j1(",
            "j1f(",
            "jn(",
            "jnf(",
            "y0(",
            "y0f(",
            "y1(",
            "y1f(",
            "yn(",
            "ynf(",
            "cyl_bessel_i*",
            "erfinv*",
            "erfcinv*",
            "erfcx*",
            "norm(",
            "normf(",
            "norm4d*",
            "normcdfinv*",
            "rnorm*",
            "powi*",
            "scalbln*",
        ],
    ),
    (
        include_str!("../../prelude/intrinsics.h"),
        &[
            "*2float_r*",
            "*2double_r*",
            "__hadd",
            "__rhadd",
            "__uhadd",
            "__urhadd",
            "__funnelshift_*",
            "__bitextract_*",
            "__bitinsert_*",
            "atomicAddNoRet",
            "clock_t",
            "*safeAtomicMin",
            "*safeAtomicMax",
        ],
    ),
    (include_str!("../../prelude/ordering_builtins.h"), &[]),
    (
        include_str!("../../prelude/lane_builtins.h"),
        &["__lanemask_*", "__reduce_*"],
    ),
    (
        include_str!("../../prelude/cooperative_groups.h"),
        &["cooperative_groups"],
    ),
];

/// The text to add to the prelude, for a source that was preprocessed without any.
pub(super) fn wanted_by(preprocessed: &[u8]) -> String {
    let source = Source::after(PRELUDE_END, preprocessed);
    let names = source.indices().filter(|&index| source.is_name(index));
    let uses: BTreeSet<_> = names
        .map(|index| (source.word(index), source.word(index + 1) == "("))
        .collect();
    let is_used = |pattern| uses.iter().any(|&it| matches(pattern, it));
    let headers: String = ADDITIONS
        .into_iter()
        .filter(|(text, patterns)| patterns.iter().copied().chain(macros(text)).any(is_used))
        .map(|(text, _)| text)
        .collect();
    headers + &matrix::definitions(uses.iter().map(|&(name, _)| name))
}

pub(super) fn defines(name: &str) -> bool {
    (ADDITIONS.iter()).any(|(text, _)| macros(text).any(|known| known == name))
}

fn macros(header: &str) -> impl Iterator<Item = &str> {
    let definitions = header
        .lines()
        .filter_map(|line| line.strip_prefix("#define "));
    definitions
        .filter_map(|definition| definition.split([' ', '(']).next())
        .filter(|name| !name.starts_with("__HIPCPU_"))
}

fn matches(pattern: &str, (name, is_call): (&str, bool)) -> bool {
    let text = pattern.trim_matches(['*', '(']);
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => name.contains(text),
        (true, false) => name.ends_with(text),
        (false, true) => name.starts_with(text),
        (false, false) => name == text && (is_call || !pattern.ends_with('(')),
    }
}
