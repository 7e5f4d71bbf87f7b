#![doc = include_str!("../README.md")]

mod bundle;
mod code_object;
mod compressed;
mod cursor;
mod descriptor;
mod elf_flags;
mod envelope;
mod error;
mod host_file;
mod kernel;
mod metadata;
mod target;

pub use bundle::{Bundle, Entry};
pub use code_object::CodeObject;
pub use descriptor::{BufferDescriptor, BufferField, BufferFields};
pub use envelope::Envelope;
pub use error::Error;
pub use kernel::{Arg, ArgKind, ElementType, Kernel};
pub use target::{Family, Target};
