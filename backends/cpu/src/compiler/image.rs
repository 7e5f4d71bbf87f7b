//! What a compiled envelope carries: a description, then the shared library.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use serde::{Deserialize, Serialize};

use super::object_file::{Contents, Elf};

/// The library's exported function, which returns the calling thread's [`DYNAMIC_SHARED`].
pub(crate) const ANCHOR: &str = "__hipcpu_anchor";
pub(super) const DYNAMIC_SHARED: &str = "__hipcpu_dynamic_shared";
/// Changes with the description or with the structs of prelude/launch.h.
const FORMAT: u32 = 1;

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
}

/// Splits a payload into its description and its library.
pub(crate) fn unpack(payload: &[u8]) -> Option<(Description, &[u8])> {
    postcard::take_from_bytes(payload.strip_prefix(&FORMAT.to_le_bytes())?).ok()
}

pub(super) fn pack(
    contents: &Contents,
    library: &[u8],
) -> Result<(Vec<amdgpu_abi::Kernel>, Vec<u8>), String> {
    let description = describe(contents, library)
        .and_then(|description| postcard::to_allocvec(&description).ok());
    let description =
        description.ok_or("error: the linked library lacks symbols that the CPU device needs")?;
    let kernels = contents.kernels.iter().map(|kernel| {
        amdgpu_abi::Kernel::new(&kernel.name, kernel.args.clone())
            .with_shared_bytes(kernel.shared_bytes() as u32)
            .with_max_block_size(kernel.max_block_size)
    });
    Ok((
        kernels.collect(),
        [&FORMAT.to_le_bytes(), &description[..], library].concat(),
    ))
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
    let mut description = Description {
        kernels: Vec::new(),
        variables: Vec::new(),
    };
    for kernel in &contents.kernels {
        description.kernels.push(KernelCode {
            runner: place(&kernel.runner, ANCHOR)?,
            waits: kernel.waits,
            uses_dynamic_shared: !contents.dynamic_shared_arrays.is_empty(),
            shared: kernel
                .shared
                .iter()
                .map(|(name, _)| place(name, DYNAMIC_SHARED))
                .collect::<Option<_>>()?,
        });
    }
    for (&name, symbol) in &symbols {
        if symbol.kind() == SymbolKind::Data && symbol.size() > 0 && !name.contains("__hipcpu") {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let is_writable = matches!(
                section.kind(),
                SectionKind::Data | SectionKind::UninitializedData
            ) && section.name() != Ok(".data.rel.ro");
            description.variables.push(Variable {
                name: name.to_owned(),
                place: place(name, ANCHOR)?,
                is_writable,
            });
        }
    }
    Some(description)
}
