//! All that a kernel is specialised on, and the compilation that follows from it.

use hip_safe::rtc::Compiler;

use super::BLOCK;
use super::walk::{Cut, Order};
use crate::DataType;
use crate::compare::rule::Measure;
use crate::compare::spread::CELL_WORDS;
use crate::compare::tally::LISTED;
use crate::compare::torch::promoted_type;
use crate::fill::pattern::Kind;
use crate::reference::variant::ReferenceKernel;

macro_rules! source {
    ($($file:literal),*) => {
        concat!(include_str!("common.hip"), $(include_str!(concat!($file, ".hip"))),*)
    };
}

const FILL: &str = source!("walk", "pattern", "fill");
const COMPARE: &str = source!(
    "walk",
    "wave",
    "measure",
    "non_finite",
    "magnitudes",
    "bytes",
    "spread",
    "list",
    "load",
    "judge",
    "significant",
    "compare"
);
const GATHER: &str = source!("walk", "gather");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variant {
    Fill(Kind, DataType, Cut),
    Compare(Measure, [DataType; 2], Cut),
    Gather(DataType, Cut),
    Reference(ReferenceKernel),
}

impl Variant {
    /// The packs that a thread has in flight, as tuned with the `fill_compare` benchmark.
    fn unroll(&self) -> usize {
        match *self {
            Self::Fill(Kind::Normal, ..) => 2,
            Self::Fill(_, data_type, _) if data_type.component().size() <= 2 => 8,
            Self::Fill(..) => 4,
            Self::Compare(_, [result, _], _) if result.component().size() == 4 => 4,
            Self::Compare(_, [result, _], cut)
                if result.is_float64() && cut.order == Order::Dense =>
            {
                3
            }
            _ => 2,
        }
    }

    /// The packs that a block works on at a time.
    pub fn tile(&self) -> usize {
        BLOCK as usize * self.unroll()
    }

    pub fn kernel_name(&self) -> &'static str {
        match self {
            Self::Fill(..) => "fill",
            Self::Compare(..) => "compare",
            Self::Gather(..) => "gather_elements",
            Self::Reference(kernel) => kernel.name(),
        }
    }

    pub fn compiler(&self) -> Compiler {
        let walking = |source, data_type: DataType, cut: Cut| {
            Compiler::new(source)
                .define("PARTS", data_type.parts())
                .define("LANES", cut.pack * data_type.parts())
                .define("ORDER", cut.order as u32)
                .define("MAX_RANK", cut.max_rank)
                .define("BIG", cut.big)
                .define("UNROLL", self.unroll())
        };
        let compiler = match *self {
            Self::Fill(kind, data_type, cut) => walking(FILL, data_type, cut)
                .define("COMPONENT", component(data_type))
                .define("IS_MASK", data_type == DataType::Bool)
                .define("PATTERN", kind as u32),
            Self::Compare(measure, types, cut) => walking(COMPARE, types[0], cut)
                .define("RESULT", component(types[0]))
                .define("REFERENCE", component(types[1]))
                .define("SAME_TYPES", types[0] == types[1])
                .define("PROMOTED", promoted_type(types))
                .define("MEASURE", measure as u32)
                .define("LISTED", LISTED)
                .define("CELL_WORDS", CELL_WORDS),
            Self::Gather(data_type, cut) => {
                walking(GATHER, data_type, cut).define("COMPONENT", component(data_type))
            }
            Self::Reference(kernel) => kernel.compiler(),
        };
        compiler
            .define("BLOCK", BLOCK)
            .name(format!("{}.hip", self.kernel_name()))
            .option("-std=c++17")
    }
}

/// The type that `common.hip` has for a component.
fn component(data_type: DataType) -> DataType {
    match data_type {
        DataType::Bool => DataType::U8,
        other => other.component(),
    }
}

/// The compilations behind `fill` and `compare`, then those of all other kernels for these types. It
/// lets this crate's tests build them for targets that are not at hand, and may change at any time.
pub fn kernel_compilers(types: [DataType; 2], rank: usize) -> Vec<Compiler> {
    let (result, wide) = (types[0], [DataType::F64, DataType::ComplexF64]);
    let order = if rank == 0 { Order::Dense } else { Order::Rows };
    let fill = |kind| Variant::Fill(kind, result, Cut::new(order, [result; 2], rank));
    let compare =
        |measure, types, order| Variant::Compare(measure, types, Cut::new(order, types, rank));

    let usual = match result.is_integer() {
        true => Measure::Relative,
        false => Measure::Excess,
    };
    let mut all = vec![fill(Kind::HipTensor), compare(usual, types, order)];
    all.extend([Kind::Positive, Kind::Value, Kind::Uniform].map(fill));
    all.extend([Kind::Normal, Kind::FastNormal].map(fill));
    all.extend((result == DataType::Bool).then(|| fill(Kind::Mask)));
    all.extend((result.component().size() < 8).then(|| fill(Kind::FastUniform)));
    all.extend(
        [Measure::AbsoluteRelative, Measure::Ulps].map(|measure| compare(measure, types, order)),
    );
    if rank > 0 {
        let cut = Cut::new(order, types, rank);
        all.push(Variant::Gather(result, Cut { pack: 1, ..cut }));
        all.push(compare(usual, types, Order::Tiles));
    }
    if !result.is_integer() {
        all.extend([
            compare(Measure::Relative, types, order),
            compare(Measure::Torch, types, order),
            compare(Measure::Bounded, [result, wide[result.parts() - 1]], order),
        ]);
    }
    all.extend(
        ReferenceKernel::samples(types)
            .into_iter()
            .map(Variant::Reference),
    );
    all.iter().map(Variant::compiler).collect()
}
