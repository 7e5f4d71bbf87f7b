use core::fmt::{self, Write};

use crate::text::display;
use crate::{Text, Writer};

/// Prints an optional reference as its target, or as `nullptr`.
///
/// ```
/// assert_eq!(hip_fmt::nullable(Some(&[1, 2])).to_string(), "{1,2}");
/// assert_eq!(hip_fmt::nullable(None::<&u32>).to_string(), "nullptr");
/// ```
pub fn nullable<T: Text>(value: Option<&T>) -> Nullable<'_, T> {
    Nullable(value)
}

/// The result of [`nullable`].
#[derive(Debug)]
pub struct Nullable<'a, T>(Option<&'a T>);

impl<T: Text> Text for Nullable<'_, T> {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        match self.0 {
            Some(value) => value.write_text(out),
            None => out.write_str("nullptr"),
        }
    }
}

impl<T: Text> fmt::Display for Nullable<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(self, f)
    }
}

/// Prints `value` with each tagged union in it replaced by the member that its tag selects.
///
/// A union without a tag, or whose tag selects no member, still prints `{..}`.
///
/// # Safety
///
/// In `value`, at any depth, every union member that a tag selects must be initialised. That holds
/// for a value that began as `Default::default()` and whose members were then set in place, and for
/// one whose tags agree with the members it was built from.
pub unsafe fn with_unions<T: Text>(value: &T) -> WithUnions<'_, T> {
    WithUnions(value)
}

/// The result of [`with_unions`].
#[derive(Debug)]
pub struct WithUnions<'a, T>(&'a T);

impl<T: Text> Text for WithUnions<'_, T> {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        /// Withdraws the permission even if the sink panics, since the writer may outlive that.
        struct Permit<'w, 'a>(&'w mut Writer<'a>, bool);
        impl Drop for Permit<'_, '_> {
            fn drop(&mut self) {
                self.0.reads_unions = self.1;
            }
        }
        let before = core::mem::replace(&mut out.reads_unions, true);
        self.0.write_text(Permit(out, before).0)
    }
}

impl<T: Text> fmt::Display for WithUnions<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(self, f)
    }
}
