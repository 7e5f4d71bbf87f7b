//! The forms that generated code gives to fields whose type alone does not say how to print them.

use core::ffi::c_char;
use core::fmt::{self, Debug, Write};

use crate::{Text, Writer};

fn as_bytes(chars: &[c_char]) -> &[u8] {
    // SAFETY: c_char is i8 or u8, which have the same size, alignment and valid values.
    unsafe { core::slice::from_raw_parts(chars.as_ptr().cast(), chars.len()) }
}

/// Text up to the first NUL, or all of it. Control characters and invalid UTF-8 are escaped.
pub struct Chars<'a>(pub &'a [c_char]);

impl Text for Chars<'_> {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        let text = as_bytes(self.0)
            .split(|&byte| byte == 0)
            .next()
            .unwrap_or_default();
        for chunk in text.utf8_chunks() {
            for character in chunk.valid().chars() {
                if character.is_control() {
                    write!(out, "{}", character.escape_debug())?;
                } else {
                    out.write_char(character)?;
                }
            }
            write!(out, "{}", chunk.invalid().escape_ascii())?;
        }
        Ok(())
    }
}

impl Debug for Chars<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.write_text(&mut Writer::new(f))?;
        f.write_char('"')
    }
}

/// Bytes, as two hexadecimal digits each.
pub struct Hex<'a>(pub &'a [c_char]);

impl Text for Hex<'_> {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        as_bytes(self.0)
            .iter()
            .try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

crate::format_as_text!(Debug for Hex<'_>);

/// Something that cannot be read safely.
pub struct Hidden;

impl Text for Hidden {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        out.write_str("{..}")
    }
}

crate::format_as_text!(Debug for Hidden);

/// A tagged union. The closure gives the selected member, and runs only under `with_unions`.
pub struct Selected<F>(pub F);

impl<'a, F: Fn() -> Option<&'a dyn Text>> Text for Selected<F> {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        let member = if out.reads_unions { self.0() } else { None };
        member.unwrap_or(&Hidden).write_text(out)
    }
}

impl<F> Debug for Selected<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Hidden.fmt(f)
    }
}
