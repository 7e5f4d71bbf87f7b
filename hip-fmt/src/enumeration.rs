use core::fmt::{self, Write};

use crate::Writer;

/// A C enum as an open newtype: it has named members, and may hold any other value.
///
/// Each also implements `Display`, `Debug` and `FromStr`. Parsing takes a member's name, or the
/// text of an unnamed value.
pub trait Enumeration: Copy + Eq + 'static {
    /// The name of the type.
    const NAME: &'static str;
    /// Every name with its value. Of two names for one value, the first is the one printed.
    const MEMBERS: &'static [(&'static str, Self)];

    /// The number.
    fn to_i64(self) -> i64;

    /// The value with this number, named or not, if the underlying type can hold it.
    fn from_i64(number: i64) -> Option<Self>;

    /// The value's name, if it has one.
    fn name(self) -> Option<&'static str> {
        Self::MEMBERS
            .iter()
            .find(|(_, member)| *member == self)
            .map(|&(name, _)| name)
    }
}

/// The text names no value of the enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseError {
    enumeration: &'static str,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not the name of a member of {}", self.enumeration)
    }
}

impl core::error::Error for ParseError {}

/// Writes the value's name, or else its type and number.
pub fn write_enum<E: Enumeration>(value: E, hex: bool, out: &mut Writer<'_>) -> fmt::Result {
    match value.name() {
        Some(name) => out.write_str(name),
        None if hex => write!(out, "{}({:#x})", E::NAME, value.to_i64()),
        None => write!(out, "{}({})", E::NAME, value.to_i64()),
    }
}

/// The inverse of [`write_enum`].
pub fn parse<E: Enumeration>(text: &str) -> Result<E, ParseError> {
    let named = E::MEMBERS
        .iter()
        .find(|(name, _)| *name == text)
        .map(|&(_, member)| member);
    named
        .or_else(|| E::from_i64(unnamed_number(E::NAME, text)?))
        .ok_or(ParseError {
            enumeration: E::NAME,
        })
}

fn unnamed_number(enumeration: &str, text: &str) -> Option<i64> {
    let number = text
        .strip_prefix(enumeration)?
        .strip_prefix('(')?
        .strip_suffix(')')?;
    match number.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None => number.parse().ok(),
    }
}
