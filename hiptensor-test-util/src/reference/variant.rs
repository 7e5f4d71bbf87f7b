//! What the kernels of references are specialised on.

use hip_safe::rtc::Compiler;

use super::modes::MAX_MODES;
use super::plan::Operation;
use crate::DataType;
use crate::kernels::BLOCK;

macro_rules! source {
    ($kernel:literal) => {
        source!("common", "modes", "terms", "finish", $kernel)
    };
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../kernels/", $file, ".hip"))),*)
    };
}

/// The elements of one term that a thread takes.
pub(super) const SINGLES: usize = 4;
/// The rows and the columns of a tile of a transposition.
pub(super) const TRANSPOSED: [usize; 2] = [32, 64];

/// The shape of a tile of a product, in rows and columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tile {
    threads: [usize; 2],
    /// The lines of each thread.
    own: [usize; 2],
    /// The relative time for an element. Small tiles load more for each product.
    pub(super) cost: usize,
}

impl Tile {
    fn new(threads: [usize; 2], own: [usize; 2], cost: usize) -> Self {
        Self { threads, own, cost }
    }

    /// The shapes to choose from. The last is the largest whose sums fit in a thread's registers.
    pub(super) fn all_for(input: DataType, size: DataType) -> [Self; 4] {
        let is_heavy = input.is_complex() || size.is_float64();
        [
            Self::new([8, 8], [2, 2], 6),
            Self::new([4, 16], [4, 4], 3),
            Self::new([16, 4], [4, 4], 3),
            Self::new([8, 16], [if is_heavy { 4 } else { 8 }, 4], 2),
        ]
    }

    pub(super) fn threads(&self) -> usize {
        self.threads[0] * self.threads[1]
    }

    pub(super) fn sides(&self) -> [usize; 2] {
        [0, 1].map(|side| self.threads[side] * self.own[side])
    }
}

/// The defines of `kernels/contract.hip`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Product {
    pub(super) tile: Tile,
    pub(super) size_type: DataType,
    pub(super) has_norms: bool,
    pub(super) is_plain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Accumulate,
    Single,
    Transpose,
    Contract(Product),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ReferenceKernel {
    pub(super) kind: Kind,
    pub(super) operation: Operation,
    /// Those of the two inputs and of the addend.
    pub(super) types: [DataType; 3],
}

impl ReferenceKernel {
    /// One of each kind for these types, for the tests that build them for other targets.
    pub fn samples([left, right]: [DataType; 2]) -> Vec<Self> {
        if left.is_integer() {
            return Vec::new();
        }
        let size = match left.is_float64() || right.is_float64() {
            true => DataType::F64,
            false => DataType::F32,
        };
        let product = Product {
            tile: Tile::all_for(left, size)[3],
            size_type: size,
            has_norms: true,
            is_plain: false,
        };
        let kinds = [
            (Kind::Accumulate, Operation::Contract),
            (Kind::Accumulate, Operation::Norm),
            (Kind::Single, Operation::Product),
            (Kind::Transpose, Operation::Sum),
            (Kind::Contract(product), Operation::Contract),
        ];
        let types = [left, right, left];
        Vec::from(kinds.map(|(kind, operation)| Self {
            kind,
            operation,
            types,
        }))
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Accumulate => "accumulate",
            Kind::Single => "single",
            Kind::Transpose => "transpose",
            Kind::Contract(_) => "contract",
        }
    }

    pub(super) fn threads(&self) -> u32 {
        match self.kind {
            Kind::Contract(product) => product.tile.threads() as u32,
            Kind::Accumulate | Kind::Single | Kind::Transpose => BLOCK,
        }
    }

    pub fn compiler(&self) -> Compiler {
        let compiler = match self.kind {
            Kind::Accumulate => Compiler::new(source!("accumulate")),
            Kind::Single => Compiler::new(source!("single")).define("OWN", SINGLES),
            Kind::Transpose => Compiler::new(source!("transpose"))
                .define("ROWS", TRANSPOSED[0])
                .define("COLUMNS", TRANSPOSED[1]),
            Kind::Contract(product) => Compiler::new(source!("contract"))
                .define("DOWN", product.tile.threads[0])
                .define("ACROSS", product.tile.threads[1])
                .define("OWN_ROWS", product.tile.own[0])
                .define("OWN_COLUMNS", product.tile.own[1])
                .define("SIZE", product.size_type)
                .define("HAS_NORMS", u8::from(product.has_norms))
                .define("IS_PLAIN", u8::from(product.is_plain)),
        };
        let [left, right, addend] = self.types;
        compiler
            .define("PARTS", left.parts())
            .define("LEFT", left.component())
            .define("RIGHT", right.component())
            .define("ADDEND", addend.component())
            .define("OPERATION", self.operation as u32)
            .define("MAX_MODES", MAX_MODES)
    }
}
