//! Tells Cargo to make the bindings again when ROCm comes, goes or changes, and for nothing else.

use std::io;
use std::path::{Path, PathBuf};

use hip_discovery::{Component, Install, Platform, Search};

/// The majors whose runtime may turn up without the bare name.
const MAJORS: std::ops::RangeInclusive<u32> = 5..=10;

pub fn installs(search: &Search, chosen: Option<&Install>, out_dir: &Path) -> io::Result<()> {
    let mut awaited = Vec::new();
    if let Some(install) = chosen {
        watch_install(install);
        awaited.extend(signs_of(install));
    }
    if !search.is_explicit() {
        // An install in any place that is searched before the chosen one would replace it.
        let is_final = |place: &Install| {
            chosen.is_some_and(|install| {
                install.runtime().is_ok() && install.runtime() == place.runtime()
            })
        };
        for place in search.places().take_while(|place| !is_final(place)) {
            awaited.extend(signs_of(&place));
        }
    }
    awaited.retain(|path| !path.exists());
    await_paths(&awaited, &out_dir.join("awaited"))
}

/// Packages keep their files' old dates, so folders and links are watched, whose dates do change.
fn watch_install(install: &Install) {
    // PATH differs between a shell and an editor, so it is watched only where it decided.
    if install.origin() == "PATH" {
        println!("cargo::rerun-if-env-changed=PATH");
    }
    if let Some(dir) = install.include_dir() {
        watch(&dir.join("hip"));
    }
    // Cargo walks all of a folder, and the parent of a mere library folder could be anything.
    if install.origin() != "LD_LIBRARY_PATH" && install.root().is_symlink() {
        watch(install.root());
    }
    if let Ok(runtime) = install.runtime() {
        watch(runtime);
    }
}

pub fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// The paths that headers or a runtime in this place would have.
fn signs_of(place: &Install) -> Vec<PathBuf> {
    let mut signs = vec![place.root().join("include/hip")];
    for dir in place.library_dirs() {
        let majors = MAJORS.map(Some).chain([None]);
        signs.extend(
            majors.map(|major| dir.join(Component::Runtime.file_name(Platform::HOST, major))),
        );
    }
    signs
}

/// Cargo would rerun every time for a path that does not exist. In a folder it skips a link that
/// leads nowhere, and counts the link's own date, which is after this run's start, once it does.
#[cfg(unix)]
pub fn await_paths(paths: &[PathBuf], folder: &Path) -> io::Result<()> {
    use std::fs;

    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    for (number, path) in paths.iter().enumerate() {
        // A file system without links only loses the rebuild.
        let _ = std::os::unix::fs::symlink(path, folder.join(number.to_string()));
    }
    fs::File::open(folder)?.set_modified(std::time::UNIX_EPOCH)?;
    watch(folder);
    Ok(())
}

/// Making a link takes privileges here. AMD's installer sets `HIP_PATH`, which is watched.
#[cfg(not(unix))]
pub fn await_paths(_: &[PathBuf], _: &Path) -> io::Result<()> {
    Ok(())
}
