//! One source on its way through one toolchain.

use std::collections::HashSet;
use std::ffi::CString;
use std::path::{Path, PathBuf};

use hip_backend_common::{Deadline, records};
use hip_build_support::kernel_source::UserMacros;
use hip_build_support::kernel_source::standard::{self, Supply};

use super::program::{Output, Program};
use super::reads::{self, Reads};
use super::toolchain::Toolchain;
use super::{identity, includes};
use crate::error::c_string;
use crate::{Error, Result};

pub(super) struct Request<'a> {
    pub(super) toolchain: &'a Toolchain,
    pub(super) name: &'a str,
    pub(super) source: &'a [u8],
    pub(super) headers: &'a [(String, String)],
    pub(super) options: Vec<String>,
    pub(super) name_expressions: Vec<&'a str>,
    pub(super) relocatable: bool,
}

fn c_literal(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace(char::is_control, " ");
    format!("\"{escaped}\"")
}

/// Whether a folder has the host's C library, as `/usr/include` does.
fn is_c_librarys(folder: &Path) -> bool {
    let has = |name| folder.join(name).is_file();
    has("stdio.h") && has("wchar.h") && (has("features.h") || has("corecrt.h"))
}

impl Request<'_> {
    /// A hash of all that decides the result, but for files.
    pub(super) fn key(&self) -> blake3::Hash {
        let mut parts = Vec::with_capacity(self.source.len() + 1024);
        records::push(&mut parts, b's', self.source);
        let mut add = |tag, text: &str| records::push(&mut parts, tag, text);
        add(b'v', env!("CARGO_PKG_VERSION"));
        add(b'f', self.name);
        self.options.iter().for_each(|it| add(b'o', it));
        self.name_expressions.iter().for_each(|it| add(b'e', it));
        for (name, text) in self.headers {
            add(b'n', name);
            add(b't', text);
        }
        parts.extend(standard::fingerprint().to_le_bytes());
        blake3::keyed_hash(identity::of(self.toolchain).as_bytes(), &parts)
    }

    fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let headers = self.headers.iter().map(|(_, text)| text);
        (headers.chain(&self.options).map(String::as_bytes)).chain([self.source])
    }

    /// Compiles the source, with as much of the standard headers as it turns out to need.
    ///
    /// Only a compiler can tell whether a source lacks a name or declares it itself. It gets the
    /// least first, so that its own `#ifndef M_PI` means what it would without them.
    pub(super) fn compile(&self, deadline: Deadline) -> Result<Output> {
        let mut macros = UserMacros::default();
        let options = macros.take_from(self.options.iter().map(String::as_str));
        let implicit = self.toolchain.implicit_options();
        let search = includes::Search::of(self.options.iter().chain(&implicit));
        let texts = || self.texts().chain(implicit.iter().map(String::as_bytes));
        let searches = search.is_used_by(texts());
        // The toolchain's own folder is searched last.
        let own_folders: Vec<_> = (search.folders.iter())
            .filter(|it| searches && Some(it.as_path()) != self.toolchain.include_dir())
            .cloned()
            .collect();
        let mut reads = match self.toolchain.reports_reads() {
            true => Some(Reads::default()),
            false => search.reachable(texts())?,
        };
        reads.take_if(|_| self.texts().any(reads::is_volatile));

        let mut attempt = |supply, macros: &UserMacros| {
            let mut seen = Reads::default();
            let program = self.program(&options, supply, macros, &own_folders, &mut seen)?;
            let mut output = self.toolchain.compile(program, deadline)?;
            match output.reads.take() {
                Some(reported) => seen.merge(reported),
                None if self.toolchain.reports_reads() => reads = None,
                None => {}
            }
            if let Some(reads) = &mut reads {
                reads.merge(seen);
            }
            Result::<_>::Ok(output)
        };
        let (mut supply, mut adapted) = (Supply::WhatItAsksFor, macros.clone());
        let mut output = attempt(supply, &adapted)?;
        while !output.failure.is_empty() && !standard::shows_host_library(&output.log) {
            if !adapted.rename_redeclared(&output.log) {
                if supply == Supply::Everything || !standard::could_help(&output.log) {
                    break;
                }
                supply = Supply::Everything;
            }
            output = attempt(supply, &adapted)?;
        }
        if !output.failure.is_empty() {
            // Errors that come of mixing two libraries would bury the source's own.
            let is_mixed = standard::shows_host_library(&output.log);
            for &supply in standard::fallbacks(&output.log) {
                let macros = if supply == Supply::Nothing {
                    &macros
                } else {
                    &adapted
                };
                let other = attempt(supply, macros)?;
                if other.failure.is_empty() || is_mixed {
                    output = other;
                }
                if output.failure.is_empty() {
                    break;
                }
            }
        }
        if let Some(reads) = reads.as_mut().filter(|_| !searches) {
            // The compiler has only listed the system's folders, and a hit need not check those.
            let is_named = |path: &Path| search.folders.iter().any(|it| path.starts_with(it));
            reads.forget(|path| path.is_absolute() && !is_named(path));
        }
        Output { reads, ..output }.checked()
    }

    fn program(
        &self,
        options: &[String],
        supply: Supply,
        macros: &UserMacros,
        folders: &[PathBuf],
        reads: &mut Reads,
    ) -> Result<Program> {
        let prelude = format!("{}/prelude.h", standard::FOLDER);
        let mut headers = supply.headers(macros);
        // These come first in the search, but a user's own `math.h` has to win.
        for folder in folders.iter().filter(|it| !is_c_librarys(it)) {
            headers.retain(|(name, _)| {
                name.starts_with(standard::FOLDER) || {
                    reads.add(&folder.join(name));
                    !folder.join(name).is_file()
                }
            });
        }
        let stand_ins = self.toolchain.stand_in_headers().iter();
        headers.extend(stand_ins.map(|&name| (name.to_owned(), String::new())));
        if let Some(folder) = self
            .toolchain
            .include_dir()
            .filter(|_| supply != Supply::Nothing)
        {
            headers.extend(macros.shields_for_hip(folder, folders));
        }
        let text = format!(
            "{}#line 1 \"options\"\n{}",
            supply.prelude(macros),
            macros.directives()
        );
        c_string("an option", &text)?;
        headers.push((prelude.clone(), text));

        let mut names = HashSet::new();
        let headers = (self.headers.iter().chain(&headers))
            .filter(|(name, _)| names.insert(name))
            // hiprtc refuses a header with no text at all.
            .map(|(name, text)| {
                Ok((
                    c_string("a header's name", name)?,
                    c_string(name, &format!("{text}\n"))?,
                ))
            });
        let options = ["-include", &prelude]
            .into_iter()
            .chain(options.iter().map(String::as_str));
        // hiprtc's messages would otherwise name a temporary file.
        let line = format!("#line 1 {}\n", c_literal(self.name));
        let source = CString::new([line.as_bytes(), self.source, b"\n"].concat()).map_err(|error| {
            let offset = error.nul_position() - line.len();
            Error::invalid_input(format!(
                "the source has a NUL byte at offset {offset}; if it is UTF-16, save it as UTF-8"
            ))
        })?;
        Ok(Program {
            source,
            headers: headers.collect::<Result<_>>()?,
            options: options
                .map(|it| c_string("an option", it))
                .collect::<Result<_>>()?,
            name_expressions: (self.name_expressions.iter())
                .map(|it| c_string("a name expression", it))
                .collect::<Result<_>>()?,
            relocatable: self.relocatable,
        })
    }
}
