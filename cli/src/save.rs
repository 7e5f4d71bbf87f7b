//! The files that a subcommand is asked to write.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hip_compile::output_file;

/// Refuses a path that is one of the `inputs` under any name, or the terminal.
pub fn check(path: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    ensure!(
        !(io::stdout().is_terminal() && is_standard_output(path)),
        "cannot write {}: it is the terminal, and the file is not text",
        path.display()
    );
    output_file::check_is_no_input(path, inputs).with_context(|| cannot_write(path))
}

/// Refuses to put a binary in the place of text, such as a header that only another build includes.
pub fn check_is_no_text(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() && !is_standard_output(path) {
        // Writing reports what is wrong with a file that cannot be opened.
        let _ = File::open(path).and_then(|file| file.take(8192).read_to_end(&mut start));
    }
    ensure!(
        start.is_empty() || start.contains(&0),
        "cannot write {}: it holds text, which would be overwritten. Remove it first if that is meant",
        path.display()
    );
    Ok(())
}

/// A failure leaves what was there.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if is_standard_output(path) {
        let mut out = io::stdout();
        out.write_all(bytes).and_then(|()| out.flush())
    } else {
        output_file::write(path, |file| file.write_all(bytes))
    };
    written.with_context(|| cannot_write(path))
}

/// Whether a report on standard output would end up in this file. `/dev/null` keeps nothing.
pub fn is_standard_output(path: &Path) -> bool {
    let out = io::stdout().as_fd().try_clone_to_owned();
    let out = out.and_then(|descriptor| File::from(descriptor).metadata());
    let (Ok(out), Ok(file)) = (out, fs::metadata(path)) else {
        return false;
    };
    let is_sink = out.file_type().is_char_device() && !io::stdout().is_terminal();
    (out.dev(), out.ino()) == (file.dev(), file.ino()) && !is_sink
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
