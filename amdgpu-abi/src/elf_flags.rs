//! The target in `e_flags` of a code object's ELF header, from version 4 on.

use crate::Target;

const MACHINE_MASK: u32 = 0xff;
/// The lower of each feature's two bits.
const FEATURE_SHIFTS: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];
const FEATURE_MASK: u32 = 3;
const FEATURE_OFF: u32 = 2;
const FEATURE_ON: u32 = 3;

const FIRST_MACHINE: u32 = 0x20;
/// What follows `gfx` for each `EF_AMDGPU_MACH` from the first on. Reserved numbers are empty.
#[rustfmt::skip]
const PROCESSORS: [&str; 64] = [
    /* 0x20 */ "600", "601", "700", "701", "702", "703", "704", "",
    /* 0x28 */ "801", "802", "803", "810", "900", "902", "904", "906",
    /* 0x30 */ "908", "909", "90c", "1010", "1011", "1012", "1030", "1031",
    /* 0x38 */ "1032", "1033", "602", "705", "805", "1035", "1034", "90a",
    /* 0x40 */ "940", "1100", "1013", "1150", "1103", "1036", "1101", "1102",
    /* 0x48 */ "1200", "1250", "1151", "941", "942", "", "1201", "950",
    /* 0x50 */ "1310", "9-generic", "10-1-generic", "10-3-generic", "11-generic", "1152", "", "",
    /* 0x58 */ "1153", "12-generic", "1251", "12-5-generic", "1172", "1170", "1171", "9-4-generic",
];

/// The error is the processor's number, which is not in the table.
pub(crate) fn target(flags: u32) -> Result<Target, u32> {
    let machine = flags & MACHINE_MASK;
    let index = machine.checked_sub(FIRST_MACHINE).ok_or(machine)?;
    let mut name = format!("gfx{}", PROCESSORS.get(index as usize).ok_or(machine)?);
    for (feature, shift) in FEATURE_SHIFTS {
        match flags >> shift & FEATURE_MASK {
            FEATURE_OFF => name += &format!(":{feature}-"),
            FEATURE_ON => name += &format!(":{feature}+"),
            _ => {}
        }
    }
    name.parse().map_err(|_| machine)
}
