//! Why a call could not do its work.

use crate::{Capability, Failure, Tolerance};

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call could not do its work. Tensors that differ are no error: see
/// [`Report`](crate::Report).
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// The runtime or the compiler failed.
    #[error(transparent)]
    Hip(#[from] hip_safe::Error),

    /// The device lacks what a test needs.
    #[error("needs {capability}, which HIP kernels do not have on {target}")]
    MissingCapability {
        capability: Capability,
        target: String,
    },

    /// hipTensor lacks what a test of it needs.
    #[error("needs {capability}, which hipTensor does not support on {target}")]
    MissingInHipTensor {
        capability: Capability,
        target: String,
    },

    /// The two sides differ in length.
    #[error("the result has {result} elements but the reference has {reference}")]
    LengthMismatch { result: usize, reference: usize },

    /// The two descriptors differ in their lengths.
    #[error("the result has lengths {result:?} but the reference has {reference:?}")]
    ShapeMismatch {
        result: Vec<usize>,
        reference: Vec<usize>,
    },

    /// A descriptor was given more or fewer strides than lengths.
    #[error("a tensor with {lengths} lengths needs as many strides, not {strides}")]
    RankMismatch { lengths: usize, strides: usize },

    /// A tensor reaches past the end of its buffer.
    #[error("the tensor spans {span} elements but its buffer has {len}")]
    BufferTooShort { span: usize, len: usize },

    /// A buffer has elements that no comparison of its tensor would look at.
    #[error(
        "the {side} has {len} elements but its tensor covers only {extent}, so the rest would go \
         unjudged; correct the descriptor, or pass a slice of the buffer"
    )]
    BufferTooLong {
        side: &'static str,
        extent: usize,
        len: usize,
    },

    /// Elements of a tensor to fill may share memory.
    #[error("cannot fill a tensor whose modes overlap or interleave ({0})")]
    OverlappingModes(String),

    /// A count or an offset does not fit in `usize`.
    #[error("{0} overflows usize")]
    Overflow(String),

    /// A divisor is zero.
    #[error("cannot divide by zero")]
    DivisionByZero,

    /// A number names no data type or compute type.
    #[error("{number} is not the number of a {kind}")]
    UnknownType { kind: &'static str, number: u32 },

    /// A tolerance is NaN, negative or otherwise without meaning.
    #[error("the tolerance {tolerance:?} is invalid: {reason}")]
    InvalidTolerance {
        tolerance: Tolerance,
        reason: &'static str,
    },

    /// The parameters of a random fill describe no distribution.
    #[error("cannot fill: {0}")]
    InvalidDistribution(String),

    /// The two sides are on different devices.
    #[error("the result is on device {result} but the reference is on device {reference}")]
    DifferentDevices { result: usize, reference: usize },

    /// A comparison waits for its report, which a stream cannot do while it captures a graph.
    #[error("cannot compare on a stream that is capturing a graph")]
    Capturing,

    /// The labels of a reference do not fit its tensors.
    #[error("in the labels {labels:?}, {reason}")]
    InvalidLabels { labels: String, reason: String },

    /// The options or the inputs of a reference do not fit its operation.
    #[error("cannot compute the reference: {0}")]
    InvalidOperation(String),

    /// A tensor or a reference does not fit in the host's memory.
    #[error("the host has no memory for {len} elements")]
    OutOfHostMemory { len: usize },

    /// A case of a [`Check`](crate::Check) failed.
    #[error("{0}")]
    CheckFailed(Box<Failure>),

    /// A [`Check`](crate::Check) was set up wrongly, or could not have failed.
    #[error("the check is invalid: {0}")]
    InvalidCheck(String),
}
