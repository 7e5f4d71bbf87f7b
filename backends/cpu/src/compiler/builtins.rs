//! Which targets have which of the builtins that the device knows.

use super::additions;
use crate::target::matrix::Instruction;
use crate::target::{CDNA, CDNA2, CDNA3, CDNA4, Families, RDNA, RDNA2, RDNA3, RDNA4};

pub(super) const PREFIX: &str = "__builtin_amdgcn_";

/// Every target has the prelude's other builtins.
const RESTRICTED: [(Families, &[&str]); 6] = [
    (CDNA | RDNA2, &["sdot2", "sdot4", "sdot8", "udot2"]),
    (CDNA4, &["permlane16_swap", "permlane32_swap"]),
    (
        CDNA3 | CDNA4 | RDNA4,
        &[
            "cvt_f32_bf8",
            "cvt_f32_fp8",
            "cvt_pk_bf8_f32",
            "cvt_pk_f32_bf8",
            "cvt_pk_f32_fp8",
            "cvt_pk_fp8_f32",
        ],
    ),
    (
        RDNA,
        &["ballot_w32", "mov_dpp8", "permlane16", "permlanex16"],
    ),
    (RDNA3 | RDNA4, &["sudot4", "sudot8"]),
    (RDNA4, &["s_prefetch_data"]),
];

/// The families that have a builtin, unless all do or the device does not know it.
pub(super) fn restriction(builtin: &str) -> Option<Families> {
    let name = builtin.strip_prefix(PREFIX)?;
    let listed = RESTRICTED.iter().find(|(_, names)| names.contains(&name));
    (listed.map(|&(families, _)| families)).or_else(|| Some(Instruction::named(name)?.families))
}

/// The families for which AMD's `__has_builtin` is true, if the device knows the builtin.
pub(super) fn declared_on(builtin: &str) -> Option<Families> {
    match restriction(builtin) {
        // AMD's compiler declares these more widely, and fails only when it selects instructions.
        Some(CDNA2 | CDNA3) => Some(CDNA),
        Some(RDNA3) => Some(RDNA3 | RDNA4),
        Some(families) => Some(families),
        None => additions::defines(builtin).then_some(CDNA | RDNA),
    }
}
