//! What a compiled envelope carries: a description, then the shared library.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use serde::{Deserialize, Serialize};

use super::object_file::{Contents, Elf};
pub(crate) use super::symbols::ANCHOR;
use super::symbols::DYNAMIC_SHARED;
use super::target::MARK;
use crate::settings;

/// Changes with the description or with the structs of prelude/launch.h.
const FORMAT: u32 = 2;

/// How a kernel was compiled.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Build {
    /// It cannot tell where the lanes of a wavefront are.
    Optimised,
    /// Optimised, with a marked region around each branch and loop that has wavefront functions.
    Format1,
    Traced,
    /// Traced, with a hook at each access.
    Checked,
}

impl Build {
    pub fn is_traced(self) -> bool {
        matches!(self, Self::Traced | Self::Checked)
    }
}

/// Some bytes, placed relative to [`ANCHOR`] or, for shared memory, to [`DYNAMIC_SHARED`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Place {
    pub offset: isize,
    pub bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct KernelCode {
    pub runner: Place,
    /// Whether it can reach a barrier or a wavefront function.
    pub waits: bool,
    pub uses_dynamic_shared: bool,
    pub shared: Vec<Place>,
    pub build: Build,
    /// Format 2 has this list, which is not read.
    reserved: Vec<String>,
    /// The prelude's own variables, which lie among the shared ones.
    pub state: Vec<Place>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub place: Place,
    pub is_writable: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    /// In the order of the envelope's kernels.
    pub kernels: Vec<KernelCode>,
    pub variables: Vec<Variable>,
    /// The sections that hold literals and other constants.
    pub constants: Vec<Place>,
}

impl Description {
    /// The variables that the compiler made for the constructors of local statics.
    pub fn guards(&self) -> impl Iterator<Item = Place> {
        let guards = (self.variables.iter()).filter(|variable| variable.name.starts_with("_ZGV"));
        guards.map(|guard| guard.place)
    }
}

/// Splits a payload into its description and its library.
pub(crate) fn unpack(payload: &[u8]) -> Option<(Description, &[u8])> {
    let (format, rest) = payload.split_first_chunk()?;
    match u32::from_le_bytes(*format) {
        1 => unpack_format_1(rest),
        FORMAT => postcard::take_from_bytes(rest).ok(),
        _ => None,
    }
}

fn unpack_format_1(bytes: &[u8]) -> Option<(Description, &[u8])> {
    let ((kernels, variables), library): ((Vec<_>, _), _) =
        postcard::take_from_bytes(bytes).ok()?;
    let kernel = |(runner, waits, uses_dynamic_shared, shared)| KernelCode {
        runner,
        waits,
        uses_dynamic_shared,
        shared,
        build: Build::Format1,
        reserved: Vec::new(),
        state: Vec::new(),
    };
    let description = Description {
        kernels: kernels.into_iter().map(kernel).collect(),
        variables,
        constants: Vec::new(),
    };
    Some((description, library))
}

pub(super) fn pack(contents: &Contents, library: &[u8]) -> Result<Vec<u8>, String> {
    check_target(library).map_err(|message| format!("error: {message}"))?;
    let description = describe(contents, library)
        .and_then(|description| postcard::to_allocvec(&description).ok());
    let description =
        description.ok_or("error: the linked library lacks symbols that the CPU device needs")?;
    Ok([&FORMAT.to_le_bytes(), &description[..], library].concat())
}

/// Refuses a library of which any part depends on another target than the device's.
pub(crate) fn check_target(library: &[u8]) -> Result<(), String> {
    let own = settings::target();
    let file = Elf::parse(library).map_err(|error| format!("a damaged library: {error}"))?;
    let mut marked = (file.symbols())
        .filter_map(|symbol| symbol.name().ok()?.split_once(MARK)?.1.split('_').next());
    match marked.find(|&target| target != own.name) {
        Some(other) => Err(format!(
            "this code uses macros or builtins of {other}, but the CPU device now stands for {own}; \
             compile it again, or set HIP_CPU_TARGET={other}"
        )),
        None => Ok(()),
    }
}

/// The kernels, as an envelope lists them.
pub(super) fn kernels(contents: &Contents) -> Vec<amdgpu_abi::Kernel> {
    let kernels = contents.kernels.iter().map(|kernel| {
        amdgpu_abi::Kernel::new(&kernel.name, kernel.args.clone())
            .with_elements(&kernel.elements)
            .with_shared_bytes(kernel.shared_bytes() as u32)
            .with_max_block_size(kernel.max_block_size)
    });
    kernels.collect()
}

fn describe(contents: &Contents, library: &[u8]) -> Option<Description> {
    let file = Elf::parse(library).ok()?;
    let symbols: BTreeMap<_, _> = file
        .symbols()
        .filter_map(|symbol| Some((symbol.name().ok()?, symbol)))
        .collect();
    let place = |name: &str, origin: &str| {
        let symbol = symbols.get(name)?;
        let offset = symbol
            .address()
            .wrapping_sub(symbols.get(origin)?.address()) as isize;
        Some(Place {
            offset,
            bytes: symbol.size() as usize,
        })
    };
    let anchor = symbols.get(ANCHOR)?.address();
    let constants = file.sections().filter(is_constant).map(|section| Place {
        offset: section.address().wrapping_sub(anchor) as isize,
        bytes: section.size() as usize,
    });
    let mut description = Description {
        kernels: Vec::new(),
        variables: Vec::new(),
        constants: constants.collect(),
    };
    for kernel in &contents.kernels {
        let body = &kernel.body;
        let local = |name: &String| place(name, DYNAMIC_SHARED);
        description.kernels.push(KernelCode {
            runner: place(&body.runner, ANCHOR)?,
            waits: body.waits,
            uses_dynamic_shared: !contents.dynamic_shared_arrays.is_empty(),
            shared: (body.shared.iter().map(|(name, _)| local(name))).collect::<Option<_>>()?,
            build: body.build,
            reserved: Vec::new(),
            state: body.state.iter().map(local).collect::<Option<_>>()?,
        });
    }
    for (&name, symbol) in &symbols {
        if symbol.kind() == SymbolKind::Data && symbol.size() > 0 && !name.contains("__hipcpu") {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let is_writable = matches!(
                section.kind(),
                SectionKind::Data | SectionKind::UninitializedData
            ) && !is_constant(&section);
            description.variables.push(Variable {
                name: name.to_owned(),
                place: place(name, ANCHOR)?,
                is_writable,
            });
        }
    }
    Some(description)
}

/// Where a library's instructions lie.
pub(crate) fn code_of(library: &[u8]) -> Option<Place> {
    let file = Elf::parse(library).ok()?;
    let (text, anchor) = (file.section_by_name(".text")?, file.symbol_by_name(ANCHOR)?);
    Some(Place {
        offset: text.address().wrapping_sub(anchor.address()) as isize,
        bytes: text.size() as usize,
    })
}

/// The address of the first of them, before the library is loaded.
pub(crate) fn start_of_code(library: &[u8]) -> Option<usize> {
    Some(
        Elf::parse(library)
            .ok()?
            .section_by_name(".text")?
            .address() as usize,
    )
}

fn is_constant<'a>(section: &impl ObjectSection<'a>) -> bool {
    matches!(section.name(), Ok(".rodata" | ".data.rel.ro"))
}
