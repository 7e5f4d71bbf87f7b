//! The AMD GPUs that the device can stand for.

pub(crate) mod matrix;

use std::fmt::{self, Display};

/// Some families of GPUs, one bit for each. The GPUs of a family have the same instructions.
pub(crate) type Families = u8;

pub(crate) const CDNA2: Families = 1;
pub(crate) const CDNA3: Families = 1 << 1;
pub(crate) const CDNA4: Families = 1 << 2;
pub(crate) const RDNA2: Families = 1 << 3;
pub(crate) const RDNA3: Families = 1 << 4;
pub(crate) const RDNA4: Families = 1 << 5;
pub(crate) const CDNA: Families = CDNA2 | CDNA3 | CDNA4;
pub(crate) const RDNA: Families = RDNA2 | RDNA3 | RDNA4;

const TARGETS: [(Families, &[&str]); 6] = [
    (CDNA2, &["gfx90a"]),
    (CDNA3, &["gfx942"]),
    (CDNA4, &["gfx950"]),
    (RDNA2, &["gfx1030", "gfx1031", "gfx1032"]),
    (
        RDNA3,
        &[
            "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151",
        ],
    ),
    (RDNA4, &["gfx1200", "gfx1201"]),
];

#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub name: &'static str,
    family: Families,
}

impl Target {
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|target| target.name == name)
    }

    pub const fn default_for(wavefront: u32) -> Self {
        let (name, family) = match wavefront {
            32 => ("gfx1100", RDNA3),
            _ => ("gfx942", CDNA3),
        };
        Self { name, family }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (TARGETS.into_iter())
            .flat_map(|(family, names)| names.iter().map(move |name| Self { name, family }))
    }

    /// The targets of some families, for a message.
    pub fn list(families: Families) -> String {
        let members = Self::all().filter(|target| target.is_in(families));
        Vec::from_iter(members.map(|target| target.name)).join(", ")
    }

    pub fn is_in(self, families: Families) -> bool {
        self.family & families != 0
    }

    pub fn wavefront(self) -> u32 {
        if self.is_in(CDNA) { 64 } else { 32 }
    }

    /// The 9 of gfx942, or the 11 of gfx1100.
    pub fn generation(self) -> &'static str {
        &self.name["gfx".len()..self.name.len() - 2]
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
