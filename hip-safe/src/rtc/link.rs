//! Linking separately compiled sources.

use std::fmt;

use amdgpu_abi::Kernel;
use hip_compile::{Deadline, types};

use super::toolchain::Toolchain;
use crate::code::Notes;
use crate::{Code, Device, Error, ErrorKind, Result};

/// One compiled source that is not linked yet. See [`Compiler::compile_object`](super::Compiler::compile_object).
#[derive(Clone)]
pub struct Object {
    pub(super) target: String,
    pub(super) binary: Vec<u8>,
    pub(super) kernels: Vec<Kernel>,
    pub(super) notes: Notes,
}

impl Object {
    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.notes.log
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Object")
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

/// Links `objects` into code for `device`.
///
/// Unlike compiling, this needs the device: hiprtc's linker takes its target from there.
#[doc(alias = "hiprtcLinkComplete")]
pub fn link<'a>(device: Device, objects: impl IntoIterator<Item = &'a Object>) -> Result<Code> {
    let objects: Vec<_> = objects.into_iter().collect();
    if objects.is_empty() {
        return Err(Error::invalid_input("there are no objects to link"));
    }
    let target = &device.properties().target;
    if let Some(stray) = objects
        .iter()
        .find(|object| crate::code::fit(&object.target, target).is_none())
    {
        let message = format!(
            "an object for {} cannot be linked for {device}",
            stray.target
        );
        return Err(Error::new(ErrorKind::WrongTarget, message));
    }
    let toolchain = Toolchain::for_target(target)?;
    toolchain.check_can_link()?;
    let deadline = Deadline::from_env().map_err(Error::invalid_input)?;
    let bitcode: Vec<_> = objects.iter().map(|object| &object.binary[..]).collect();
    let output = toolchain
        .link(device, &bitcode, deadline)
        .and_then(|output| Ok(output.checked()?))
        .map_err(|error| error.during(format_args!("linking for {target}")))?;
    let lowered_names = objects
        .iter()
        .flat_map(|object| object.notes.lowered_names.clone())
        .collect();
    let kernels: Vec<_> = objects
        .iter()
        .flat_map(|object| object.kernels.clone())
        .collect();
    Code::compiled(
        types::annotate(output.binary, &kernels),
        Notes {
            log: output.log,
            lowered_names,
            ..Notes::default()
        },
    )
}
