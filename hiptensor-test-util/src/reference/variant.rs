//! What the kernels of references are specialised on.

use hip_safe::rtc::Compiler;

use super::plan::{MAX_MODES, Operation};
use crate::DataType;

macro_rules! source {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../kernels/", $file, ".hip"))),*)
    };
}

const ACCUMULATE: &str = source!("common", "terms", "accumulate");
const CONTRACT: &str = source!("common", "terms", "contract");
const FINISH: &str = source!("common", "terms", "finish");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReferenceKernel {
    Accumulate(Operation, [DataType; 2]),
    Contract([DataType; 2]),
    Finish(Operation, DataType),
}

impl ReferenceKernel {
    /// One of each kind for these types, for the tests that build them for other targets.
    pub fn samples(types: [DataType; 2]) -> Vec<Self> {
        if types[0].is_integer() {
            return Vec::new();
        }
        vec![
            Self::Accumulate(Operation::Contract, types),
            Self::Contract(types),
            Self::Finish(Operation::Contract, types[0]),
            Self::Accumulate(Operation::Product, types),
            Self::Finish(Operation::Product, types[0]),
        ]
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Accumulate(..) => "accumulate",
            Self::Contract(..) => "contract",
            Self::Finish(..) => "finish",
        }
    }

    pub fn compiler(&self) -> Compiler {
        let (source, operation, [left, right]) = match *self {
            Self::Accumulate(operation, types) => (ACCUMULATE, operation, types),
            Self::Contract(types) => (CONTRACT, Operation::Contract, types),
            Self::Finish(operation, addend) => (FINISH, operation, [addend; 2]),
        };
        Compiler::new(source)
            .define("PARTS", left.parts())
            .define("LEFT", left.component())
            .define("RIGHT", right.component())
            .define("OPERATION", operation as u32)
            .define("MAX_MODES", MAX_MODES)
    }
}
