//! The text form of HIP's types and OpenCL's enums.
//!
//! Only the crate that owns a type may implement `Display` for it. So this crate holds the
//! formatters, and the -sys crates apply them to every type they generate.
//!
//! | Value | `{}` |
//! |---|---|
//! | an enum | its C name, or `hipMemcpyKind(77)` if it has none |
//! | a struct or array | `{1,2,3}`; `{:#}` adds field names and line breaks |
//! | a pointer | `nullptr` or its address; it is never followed |
//! | a character array | its text; handles and UUIDs print in hexadecimal |
//! | a union | `{..}`, or under [`with_unions`] the member that its tag selects |
//!
//! Width, fill and alignment apply to the whole text, and precision to each float in it. Nothing
//! here allocates or calls a runtime.

#![no_std]

mod adapters;
mod enumeration;
#[doc(hidden)]
pub mod field;
mod macros;
pub mod opencl;
mod text;

pub use adapters::{Nullable, WithUnions, nullable, with_unions};
pub use enumeration::{Enumeration, ParseError};
pub use text::{Text, Writer};

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::enumeration::{parse, write_enum};
    pub use crate::text::display;
}
