//! The folder and log of one compilation, and the commands that run there.

use std::fs;
use std::path::{Path, PathBuf};

use hip_compile::Deadline;
use hip_compile::process::Scratch;

use super::toolchain::Toolchain;

/// A step's error is what the log does not say yet.
pub(super) struct Driver<'a> {
    pub toolchain: &'static Toolchain,
    folder: Scratch,
    pub log: &'a mut String,
}

impl<'a> Driver<'a> {
    pub fn new(deadline: Deadline, log: &'a mut String) -> Result<Self, String> {
        if cfg!(target_feature = "crt-static") {
            return Err(format!("error: {}", crate::NO_LOADER));
        }
        let toolchain = Toolchain::get()?;
        let folder = Scratch::new(deadline).map_err(|error| format!("error: {error}"))?;
        Ok(Self {
            toolchain,
            folder,
            log,
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf, String> {
        let path = self.folder.path().join(name);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, bytes))
            .map_err(|error| format!("error: cannot write {}: {error}", path.display()))?;
        Ok(path)
    }

    /// Runs the compiler and returns the file that it made.
    pub fn run(
        &mut self,
        mut command: std::process::Command,
        output: &str,
    ) -> Result<Vec<u8>, String> {
        let output = self.folder.path().join(output);
        let ended = (self.folder.run(command.arg("-o").arg(&output)))
            .map_err(|error| format!("error: {error}"))?;
        let messages = self.without_folder(&ended.printed);
        self.log.push_str(&messages);
        match (ended.status.success(), messages.is_empty()) {
            (true, _) => fs::read(output)
                .map_err(|error| format!("error: the C++ compiler made no output: {error}")),
            (false, true) => Err(format!("error: the C++ compiler failed: {}", ended.status)),
            (false, false) => Err(String::new()),
        }
    }

    pub fn without_folder(&self, messages: &str) -> String {
        let folder = format!("{}/", self.folder.path().display());
        messages
            .replace(&format!("{folder}source/"), "")
            .replace(&folder, "")
    }
}
