//! What `build` and `inspect` say of a kernel.

use std::fmt;

use amdgpu_abi::{CodeObject, Kernel};
use cpp_demangle::{DemangleOptions, Symbol};
use serde::Serialize;

use crate::occupancy::Occupancy;
use crate::output::one_line;

#[derive(Serialize)]
pub struct Description {
    name: String,
    demangled: Option<String>,
    arguments: Vec<Argument>,
    max_block_size: Option<u32>,
    /// Only AMD's compiler records them.
    #[serde(flatten)]
    resources: Option<Resources>,
}

#[derive(Serialize)]
struct Argument {
    offset: u32,
    size: u32,
    kind: String,
}

#[derive(Serialize)]
struct Resources {
    wavefront_size: u32,
    shared_bytes: u32,
    private_bytes: u32,
    scalar_registers: u32,
    vector_registers: u32,
    scalar_spills: u32,
    vector_spills: u32,
    occupancy: Option<Occupancy>,
}

impl Description {
    pub fn of(kernel: &Kernel, code: Option<&CodeObject>, block_size: Option<u32>) -> Self {
        let arguments = kernel.args().iter().map(|arg| Argument {
            offset: arg.offset(),
            size: arg.size(),
            kind: format!("{:?}", arg.kind()),
        });
        Self {
            name: kernel.name().to_owned(),
            demangled: demangle(kernel.name()),
            arguments: arguments.collect(),
            max_block_size: kernel.max_block_size(),
            resources: kernel.wavefront_size().map(|wavefront_size| Resources {
                wavefront_size,
                shared_bytes: kernel.shared_bytes(),
                private_bytes: kernel.private_bytes(),
                scalar_registers: kernel.scalar_registers(),
                vector_registers: kernel.vector_registers(),
                scalar_spills: kernel.scalar_spills(),
                vector_spills: kernel.vector_spills(),
                occupancy: code.and_then(|code| Occupancy::of(kernel, code, block_size)),
            }),
        }
    }

    pub fn write_name(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {}", one_line(&self.name))?;
        (self.demangled.iter()).try_for_each(|name| writeln!(f, "    C++: {}", one_line(name)))
    }

    pub fn write_interface(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Argument { offset, size, kind } in &self.arguments {
            writeln!(f, "    argument at {offset:>3}: {size:>3} bytes, {kind}")?;
        }
        if let Some(threads) = self.max_block_size {
            writeln!(f, "    blocks: up to {threads} threads")?;
        }
        (self.resources.iter()).try_for_each(|resources| {
            writeln!(f, "    wavefronts: {} threads", resources.wavefront_size)
        })
    }

    pub fn write_resources(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(used) = &self.resources else {
            return Ok(());
        };
        let (shared, private) = (used.shared_bytes, used.private_bytes);
        let (scalar, vector) = (used.scalar_registers, used.vector_registers);
        let spilled = used.scalar_spills.saturating_add(used.vector_spills);
        writeln!(
            f,
            "    memory: {shared} bytes shared, {private} bytes private"
        )?;
        writeln!(
            f,
            "    registers: {scalar} scalar, {vector} vector, {spilled} spilled"
        )?;
        (used.occupancy.iter()).try_for_each(|occupancy| writeln!(f, "    occupancy: {occupancy}"))
    }
}

fn demangle(name: &str) -> Option<String> {
    /// A name's references to its own parts can make it grow without bound.
    struct Bounded(String);

    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.push_str(text);
            (self.0.len() <= 4096).then_some(()).ok_or(fmt::Error)
        }
    }

    // Any short word would pass for the code of a type.
    let symbol = Symbol::new(name.starts_with("_Z").then_some(name)?).ok()?;
    let mut text = Bounded(String::new());
    (symbol.structured_demangle(&mut text, &DemangleOptions::new())).ok()?;
    Some(text.0)
}
