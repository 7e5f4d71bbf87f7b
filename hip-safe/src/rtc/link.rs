//! Linking separately compiled sources.

use std::fmt;

use super::program::Output;
use super::toolchain::Toolchain;
use crate::code::Notes;
use crate::{Code, Device, Error, ErrorKind, Result};

/// One compiled source that is not linked yet. See [`Compiler::compile_object`](super::Compiler::compile_object).
#[derive(Clone)]
pub struct Object {
    pub(super) target: String,
    pub(super) bitcode: Vec<u8>,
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

/// Links `objects` into code for `device` (`hiprtcLinkComplete`).
///
/// Unlike compiling, this needs the device: hiprtc's linker takes its target from there.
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
    let link = || {
        Output::of(|output| {
            let _current = device.enter().map_err(|error| error.to_string())?;
            output.binary = link_bitcode(&objects)?;
            Ok(())
        })
    };
    let output = toolchain
        .run(link)
        .map_err(|error| error.during(format_args!("linking for {target}")))?;
    let lowered_names = objects
        .iter()
        .flat_map(|object| object.notes.lowered_names.clone())
        .collect();
    Code::compiled(
        output.binary,
        Notes {
            log: output.log,
            lowered_names,
            from_cache: false,
        },
    )
}

#[cfg(not(hip_at_least = "5.3"))]
fn link_bitcode(objects: &[&Object]) -> Result<Vec<u8>, String> {
    let bytes: usize = objects.iter().map(|object| object.bitcode.len()).sum();
    Err(format!(
        "this hiprtc has no linker for {bytes} bytes of bitcode"
    ))
}

#[cfg(hip_at_least = "5.3")]
fn link_bitcode(objects: &[&Object]) -> Result<Vec<u8>, String> {
    use std::ptr::null_mut;

    use hiprtc_sys::{hiprtcJITInputType, hiprtcLinkState};

    use super::program::hiprtc;

    struct Linker(hiprtcLinkState);

    impl Drop for Linker {
        fn drop(&mut self) {
            // SAFETY: this is the only owner.
            let _ = unsafe { hiprtc_sys::hiprtcLinkDestroy(self.0) };
        }
    }

    let mut raw = null_mut();
    // SAFETY: there are no options, and the last pointer is to a local.
    unsafe { hiprtc!(hiprtcLinkCreate(0, null_mut(), null_mut(), &mut raw)) }?;
    let linker = Linker(raw);
    for (index, object) in objects.iter().enumerate() {
        // The linker writes each input to a file of this name.
        let name = format!("object{index}.bc\0");
        // SAFETY: the linker is live and only reads the bytes, which outlive it.
        unsafe {
            hiprtc!(hiprtcLinkAddData(
                linker.0,
                hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE,
                object.bitcode.as_ptr().cast_mut().cast(),
                object.bitcode.len(),
                name.as_ptr().cast(),
                0,
                null_mut(),
                null_mut(),
            ))
        }?;
    }
    let (mut image, mut len) = (null_mut(), 0);
    // SAFETY: the linker is live, and the pointers are to locals.
    unsafe { hiprtc!(hiprtcLinkComplete(linker.0, &mut image, &mut len)) }?;
    if image.is_null() {
        return Err("hiprtcLinkComplete gave no code".to_owned());
    }
    // SAFETY: the linker owns these bytes and is still live.
    Ok(unsafe { std::slice::from_raw_parts(image.cast::<u8>(), len) }.to_vec())
}
