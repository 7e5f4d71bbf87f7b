//! Turns HIP source into a shared library with the host's C++ compiler.
//!
//! The source is preprocessed with the prelude, rewritten where C++ has no words for HIP, compiled
//! to a translation unit and linked. The object file tells each kernel's arguments, shared memory and barriers.

mod additions;
mod assembly;
mod attributes;
mod bounds_check;
mod builtins;
mod calls;
mod declarations;
mod driver;
mod flow;
mod headers;
mod host_code;
pub(crate) mod image;
mod ir;
mod ir_poison;
mod ir_ranges;
mod ir_syntax;
mod ir_tracing;
mod ir_uses;
mod kernels;
mod link;
pub(crate) mod load_time;
pub(crate) mod mark;
mod matrix;
mod members;
mod mentions;
mod object_file;
mod options;
mod steps;
mod symbols;
mod target;
mod thread_local;
mod tokens;
mod toolchain;
mod tracing;
mod translation_unit;
mod unfused;
mod unsupported;
mod vector_hooks;

use std::slice;

use amdgpu_abi::Envelope;
use hip_backend_common::rtc::{self, Compiled, Program};
use hip_compile::Deadline;
use hiprtc_sys::hiprtcResult;

use crate::settings;
pub(crate) use assembly::BUILTIN_FOLDER;
use driver::Driver;
pub(crate) use options::CHECKS_OPTION;
use options::Options;
use steps::Steps;
pub(crate) use tokens::OWN_FOLDER;
use toolchain::Toolchain;

/// The target of an envelope that holds a translation unit still to be linked.
const RELOCATABLE_TARGET: &str = "cpu-relocatable";

pub(crate) fn identity() -> String {
    let compiler = Toolchain::get().map_or("no C++ compiler", Toolchain::identity);
    let checks = if settings::is_checking() {
        " checked"
    } else {
        ""
    };
    format!(
        "hip-backend-cpu {} {} {} {compiler}{checks}",
        env!("CARGO_PKG_VERSION"),
        env!("COMPILER_FINGERPRINT"),
        settings::target()
    )
}

/// What `CXX` and `CXXFLAGS` add to every command.
pub(crate) fn implicit_options() -> Vec<String> {
    Toolchain::get().map(Toolchain::options).unwrap_or_default()
}

/// Compiles a program. Errors and warnings go to `log`.
pub(crate) fn compile(
    program: &Program,
    options: rtc::Options,
    deadline: Deadline,
    log: &mut String,
) -> Result<Compiled, hiprtcResult> {
    let options = Options::translate(options)
        .map_err(|message| fail(log, &message, hiprtcResult::HIPRTC_ERROR_INVALID_OPTION))?;
    Driver::new(deadline, log)
        .and_then(|mut driver| build(&mut driver, program, &options))
        .map_err(|message| fail(log, &message, hiprtcResult::HIPRTC_ERROR_COMPILATION))
}

fn build(
    driver: &mut Driver<'_>,
    program: &Program,
    options: &Options,
) -> Result<Compiled, String> {
    let unit = Steps::compile(driver, program, options)?;
    let (envelope, contents) = if options.is_relocatable {
        let (_, contents) = link::choose(driver, slice::from_ref(&unit))?;
        (
            Envelope::write(
                RELOCATABLE_TARGET,
                &image::kernels(&contents),
                &unit.to_bytes()?,
            ),
            contents,
        )
    } else {
        link::link(driver, &[unit])?
    };
    let lowered_names = (0..program.name_expressions.len())
        .map(|number| contents.symbol_of_entry(&format!("expression_{number}")))
        .collect::<Result<_, _>>()?;
    Ok(Compiled {
        envelope,
        is_relocatable: options.is_relocatable,
        lowered_names,
    })
}

/// The saved unit in what `hiprtcGetBitcode` gave.
#[cfg(hip_at_least = "5.3")]
pub(crate) fn saved_unit(bitcode: &[u8]) -> Option<&[u8]> {
    let envelope = Envelope::parse(bitcode).ok()?;
    (envelope.target() == RELOCATABLE_TARGET).then(|| envelope.payload())
}

/// Links saved units into an envelope, or returns the linker's messages.
#[cfg(hip_at_least = "5.3")]
pub(crate) fn link<'a>(objects: impl Iterator<Item = &'a [u8]>) -> Result<Vec<u8>, String> {
    let mut log = String::new();
    let linked = Deadline::from_env().and_then(|deadline| {
        let units = objects.map(translation_unit::TranslationUnit::from_bytes);
        let units = units.collect::<Result<Vec<_>, _>>()?;
        Ok(link::link(&mut Driver::new(deadline, &mut log)?, &units)?.0)
    });
    linked
        .map_err(|message| fail(&mut log, &message, ()))
        .map_err(|()| log)
}

fn fail<T>(log: &mut String, message: &str, status: T) -> T {
    if !message.is_empty() {
        log.push_str(message);
        log.push('\n');
    }
    status
}
