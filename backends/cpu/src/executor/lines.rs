//! Finds the source line of an instruction, for an error.
//!
//! A library has line tables, which cost its kernels nothing. binutils' `addr2line` reads them, and
//! comes with the linker that the device needs anyway.

use std::fs;
use std::process::Command;
use std::time::Duration;

use hip_compile::Deadline;
use hip_compile::process::Scratch;

use crate::compiler::{BUILTIN_FOLDER, OWN_FOLDER};

const PATIENCE: Duration = Duration::from_secs(10);

/// The user's `file:line` for an address as the library's file has it.
pub(super) fn line_of(library: &[u8], address: usize) -> Option<String> {
    let mut folder = Scratch::new(Deadline::after(PATIENCE)).ok()?;
    let file = folder.path().join("program.so");
    fs::write(&file, library).ok()?;
    let mut command = Command::new("addr2line");
    command.args(["--inlines", "--exe"]).arg(file);
    let ending = folder.run(command.arg(format!("{address:#x}"))).ok()?;
    // The line in an inlined function comes before that of its call.
    ending.printed.lines().find_map(|place| {
        let place = place.split(" (discriminator").next()?;
        let (path, line) = place.rsplit_once(':')?;
        let is_own = path.contains(BUILTIN_FOLDER) || path.contains(OWN_FOLDER);
        // The folder is only where the compiler ran.
        let name = path.rsplit('/').next()?.replace(char::is_control, "?");
        (!is_own && line.parse::<u32>().ok()? > 0).then(|| format!("{name}:{line}"))
    })
}
