//! The scratch files through which a compiler gets a build's sources, macros and standard headers.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_abi::Target;

use super::compiler::{Compiler, Output, implicit_includes};
use super::{Build, Error};
use crate::kernel_source::UserMacros;
use crate::kernel_source::standard::Supply;

const WITHOUT_HOST: &str = include_str!("../../include/without_host.h");

pub(super) struct Unit<'a> {
    text: &'a str,
    compiler: &'a Compiler,
    include_dirs: &'a [PathBuf],
    folder: PathBuf,
    macros: UserMacros,
    arguments: Vec<OsString>,
}

fn folder_option(flag: &str, folder: &Path) -> OsString {
    [flag.as_ref(), folder.as_os_str()].into_iter().collect()
}

impl<'a> Unit<'a> {
    pub fn new(build: &'a Build, text: &'a str, bundle: &Path, compiler: &'a Compiler) -> Self {
        let folders = build.include_dirs.iter();
        let mut arguments: Vec<_> = folders.map(|dir| folder_option("-I", dir)).collect();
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
        let defines: Vec<_> = (build.defines.iter())
            .map(|(name, value)| format!("-D{name}={value}"))
            .collect();
        let switches = macros.take_from(defines.iter().map(String::as_str));
        arguments.extend(switches.into_iter().map(OsString::from));
        Self {
            text,
            compiler,
            include_dirs: &build.include_dirs,
            // It is emptied, so it needs a name that no user has. A random one would end up in the code.
            folder: bundle.with_file_name(format!(".{}.hip-scratch", build.name)),
            macros,
            arguments,
        }
    }

    /// Tries the compiler's own C++ library first, and then ours.
    pub fn compile(&self, target: &Target) -> Result<Output, Error> {
        let first = match self.compile_with(Supply::Nothing, target) {
            Err(error @ Error::Compile { .. }) => error,
            other => return other,
        };
        let text = first.to_string();
        let lacks_library = ["'cmath' file not found", "standard C++ header"]
            .iter()
            .any(|words| text.contains(words));
        self.compile_with(Supply::Everything, target)
            .map_err(|second| if lacks_library { second } else { first })
    }

    /// The headers declare the integer types, so a source that has its own needs another try.
    fn compile_with(&self, supply: Supply, target: &Target) -> Result<Output, Error> {
        let mut macros = self.macros.clone();
        loop {
            let arguments = [self.prepare(supply, &macros)?, self.arguments.clone()].concat();
            match self
                .compiler
                .compile(&self.folder.join("unit.hip"), target, &arguments)
            {
                Err(Error::Compile { log, .. }) if macros.rename_redeclared(&log) => {}
                Err(error) => return Err(error),
                Ok(mut output) => {
                    // Cargo would rerun the script every time for files that the script writes.
                    output
                        .dependencies
                        .retain(|file| !file.starts_with(&self.folder));
                    return Ok(output);
                }
            }
        }
    }

    /// Writes the files, and returns the options that lead to them.
    fn prepare(&self, supply: Supply, macros: &UserMacros) -> Result<Vec<OsString>, Error> {
        let _ = fs::remove_dir_all(&self.folder);
        let write = |file: PathBuf, text: &str| {
            (file.parent().map_or(Ok(()), fs::create_dir_all))
                .and_then(|()| fs::write(&file, text))
                .map_err(Error::io(&file))
        };
        write(
            self.folder.join("unit.hip"),
            &format!("{}{}", macros.directives(), self.text),
        )?;

        let [shields, standard] = ["shields", "standard"].map(|name| self.folder.join(name));
        let hip = self.compiler.root.iter().map(|root| root.join("include"));
        for (name, text) in hip.flat_map(|dir| macros.shields_for_hip(&dir, self.include_dirs)) {
            write(shields.join(name), &text)?;
        }
        let mut options = vec![folder_option("-I", &shields)];
        if supply == Supply::Nothing {
            options.extend(implicit_includes().map(OsString::from));
            return Ok(options);
        }
        for (name, text) in supply.headers(macros) {
            write(standard.join(name), &text)?;
        }
        write(
            standard.join("__prelude.h"),
            &format!("{WITHOUT_HOST}{}", supply.prelude(macros)),
        )?;
        options.push(folder_option("-isystem", &standard));
        options.extend(
            ["-nostdinc++", "-D__HIPCC_RTC__", "-include", "__prelude.h"].map(OsString::from),
        );
        Ok(options)
    }
}

impl Drop for Unit<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
