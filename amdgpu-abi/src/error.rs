use crate::BufferField;

/// What is wrong with a target name, a descriptor field or a file's bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a target name.
    #[error("{text:?} is not an AMD GPU target: {reason}")]
    #[non_exhaustive]
    Target {
        /// The text as it was given.
        text: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The layout of this processor's buffer descriptors is not known.
    #[error("the layout of buffer descriptors on {0} is not known")]
    UnknownLayout(String),
    /// The target's buffer descriptors lack the field.
    #[error("this target's buffer descriptors have no {0} field")]
    NoSuchField(BufferField),
    /// A value is too large for its field of a buffer descriptor.
    #[error("{value:#x} does not fit the {bits} bits of a buffer descriptor's {field} field")]
    #[non_exhaustive]
    FieldRange {
        /// The field.
        field: BufferField,
        /// The value that was refused.
        value: u64,
        /// The field's width on this target.
        bits: u32,
    },
    /// The bytes are not a readable code object.
    #[error("invalid code object: {0}")]
    CodeObject(String),
    /// The bytes are not a readable offload bundle.
    #[error("invalid offload bundle: {0}")]
    Bundle(String),
    /// The bytes are not an intact envelope.
    #[error("invalid code envelope: {0}")]
    Envelope(String),
}
