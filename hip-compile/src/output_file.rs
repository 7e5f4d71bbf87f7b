//! Writes a file that a user named, so that a failure leaves what was there.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub(crate) const PARTIAL_SUFFIX: &str = ".hip-partial";
/// Linux gives up on a longer chain too.
const MOST_LINKS: usize = 40;

/// Creates or replaces the file at `path` with what `fill` writes.
///
/// The contents go to a new file beside it, which takes its place and its permissions once they are
/// whole. A symbolic link stays, and leads to them. A device, a pipe or an open descriptor such as
/// `/dev/stdout` cannot be replaced, and is appended to.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A rename alone would replace a file that the user may not write.
    let existing = match File::options().append(true).open(path) {
        Ok(file) => Some(file),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let old = existing.as_ref().map(File::metadata).transpose()?;
    let is_special = old.as_ref().is_some_and(|old| !old.is_file());
    let Some(destination) = follow_links(path).filter(|_| !is_special) else {
        return fill(&mut existing.ok_or(ErrorKind::NotFound)?);
    };
    drop(existing);

    let mut partial =
        partial_in(destination.parent().unwrap_or(&destination)).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot create a file in its folder: {error}"),
            )
        })?;
    old.map_or(Ok(()), |old| inherit(partial.as_file(), &old))?;
    fill(partial.as_file_mut())?;
    // Some file systems report that they are full only now.
    partial.as_file().sync_all()?;
    partial.persist(&destination)?;
    Ok(())
}

/// A temporary file with the permissions of any new file, and not for its owner alone.
pub(crate) fn partial_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .suffix(PARTIAL_SUFFIX)
        .make_in(folder, |path| File::create_new(path))
}

/// Refuses an `output` that is one of the `inputs` under any name.
pub fn check_is_no_input(
    output: &Path,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> io::Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let written = identity(output)?;
    for input in inputs {
        let input = input.as_ref();
        if identity(input).is_ok_and(|read| read == written) {
            let cause = format!("the input {} would be overwritten", input.display());
            return Err(io::Error::new(ErrorKind::InvalidInput, cause));
        }
    }
    Ok(())
}

#[cfg(unix)]
fn identity(path: &Path) -> io::Result<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).map(|file| (file.dev(), file.ino()))
}

/// It misses a hard link, whose other name keeps its contents when this one is replaced.
#[cfg(not(unix))]
fn identity(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// The name at the end of a chain of links, which need not exist. A descriptor has none.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        if fs::canonicalize(&path).is_ok_and(|folder| folder.starts_with("/proc")) {
            return None;
        }
        path.push(target);
    }
    Some(path)
}

fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and others only to their own groups.
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
    }
    // A file system with no permissions may refuse the call.
    if file.metadata()?.permissions() == old.permissions() {
        return Ok(());
    }
    file.set_permissions(old.permissions())
}
