//! The scratch files through which a compiler gets a build's sources and macros.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_abi::Target;

use super::compiler::{Compiler, Output};
use super::{Build, Error};
use crate::user_macros::UserMacros;

pub(super) struct Unit<'a> {
    text: &'a str,
    compiler: &'a Compiler,
    file: PathBuf,
    /// The folder of headers that keep the macros out of HIP's own.
    shields: PathBuf,
    macros: UserMacros,
    arguments: Vec<OsString>,
}

impl<'a> Unit<'a> {
    pub fn new(build: &Build, text: &'a str, bundle: &Path, compiler: &'a Compiler) -> Self {
        let shields = bundle.with_extension("shields");
        let mut arguments: Vec<OsString> = ([&shields].into_iter().chain(&build.include_dirs))
            .map(|dir| ["-I".as_ref(), dir.as_os_str()].into_iter().collect())
            .collect();
        let mut macros = UserMacros::default();
        match build
            .options
            .iter()
            .map(|it| it.to_str())
            .collect::<Option<Vec<_>>>()
        {
            // A forced include comes before the unit, and may need the macros.
            Some(options) if !options.iter().any(|it| it.starts_with("-include")) => {
                arguments.extend(macros.take_from(options).into_iter().map(OsString::from));
            }
            _ => arguments.extend_from_slice(&build.options),
        }
        for (name, value) in &build.defines {
            macros.define(name, value);
        }
        Self {
            text,
            compiler,
            file: bundle.with_extension("unit.hip"),
            shields,
            macros,
            arguments,
        }
    }

    /// HIP's headers declare the integer types, so a source that has its own needs a second try.
    pub fn compile(&mut self, target: &Target) -> Result<Output, Error> {
        loop {
            self.write()?;
            match self.compiler.compile(&self.file, target, &self.arguments) {
                Err(Error::Compile { log, .. }) if self.macros.rename_redeclared(&log) => {}
                Err(error) => return Err(error),
                Ok(mut output) => {
                    // Cargo would rerun the script every time for files that the script writes.
                    let is_scratch =
                        |it: &PathBuf| *it == self.file || it.starts_with(&self.shields);
                    output.dependencies.retain(|file| !is_scratch(file));
                    return Ok(output);
                }
            }
        }
    }

    fn write(&self) -> Result<(), Error> {
        let write = |file: &Path, text: &str| fs::write(file, text).map_err(Error::io(file));
        write(
            &self.file,
            &format!("{}{}", self.macros.directives(), self.text),
        )?;

        let _ = fs::remove_dir_all(&self.shields);
        let folder = self.shields.join("hip");
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let headers = self.compiler.root.iter().map(|root| root.join("include"));
        for (name, text) in headers.flat_map(|dir| self.macros.shields_for_hip(&dir)) {
            write(&self.shields.join(name), &text)?;
        }
        Ok(())
    }
}
