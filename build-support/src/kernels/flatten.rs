//! Joins a source and its headers into one text, without a compiler.
//!
//! Conditions are left for whatever compiles the text, so a header is copied in at every place
//! that names it, under a guard if it has `#pragma once`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use hip_compile::line_directive;

use super::Error;
use super::compiler::IMPLICIT_HEADERS;

/// Headers that name each other many times over could otherwise fill the memory.
const MAX_BYTES: usize = 64 << 20;

/// Returns `unit` with its headers copied in, and adds those to `read`.
pub(super) fn flatten(
    unit: &str,
    include_dirs: &[PathBuf],
    read: &mut BTreeSet<PathBuf>,
) -> Result<String, Error> {
    let mut flattener = Flattener {
        include_dirs,
        open: Vec::new(),
        seen: Vec::new(),
        text: String::new(),
    };
    flattener.append(unit, Path::new("unit"))?;
    read.extend(flattener.seen);
    Ok(flattener.text)
}

struct Flattener<'a> {
    include_dirs: &'a [PathBuf],
    /// The chain of files that is being copied.
    open: Vec<PathBuf>,
    seen: Vec<PathBuf>,
    text: String,
}

impl Flattener<'_> {
    fn append(&mut self, source: &str, path: &Path) -> Result<(), Error> {
        // The file's name alone keeps the build machine's folders out of the program.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.text += &line_directive(1, &name);
        let mut in_comment = false;
        for (index, line) in source.lines().enumerate() {
            let header = if in_comment { None } else { included(line) };
            in_comment = ends_in_comment(line, in_comment);
            let found = header.and_then(|(header, quoted)| self.resolve(header, path, quoted));
            if let Some(file) = found {
                self.include(&file)?;
                self.text += &line_directive(index + 1, &name);
            } else if !header.is_some_and(|(header, _)| IMPLICIT_HEADERS.contains(&header))
                && !is_pragma_once(line)
            {
                self.text += line;
                self.text.push('\n');
                continue;
            }
            // The line is dropped, but not a comment that it opens.
            self.text += if in_comment { "/*\n" } else { "\n" };
        }
        Ok(())
    }

    fn resolve(&self, header: &str, from: &Path, quoted: bool) -> Option<PathBuf> {
        let beside = from.parent().filter(|_| quoted);
        let dirs = beside
            .into_iter()
            .chain(self.include_dirs.iter().map(PathBuf::as_path));
        dirs.map(|dir| dir.join(header)).find(|file| file.is_file())
    }

    fn include(&mut self, path: &Path) -> Result<(), Error> {
        let file = fs::canonicalize(path).map_err(Error::io(path))?;
        // A header that comes round to itself has a guard, which would leave this copy empty.
        if self.open.contains(&file) {
            return Ok(());
        }
        if self.text.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Error::Setting(format!(
                "the source to embed passes {limit} MiB at {}",
                path.display()
            )));
        }
        let bytes = fs::read(path).map_err(Error::io(path))?;
        let source = String::from_utf8_lossy(&bytes);
        let source = source.trim_start_matches('\u{feff}');
        let number = self
            .seen
            .iter()
            .position(|seen| *seen == file)
            .unwrap_or_else(|| {
                self.seen.push(file.clone());
                self.seen.len() - 1
            });

        let once = source.lines().any(is_pragma_once);
        if once {
            self.text += &format!("#ifndef __hip_once_{number}\n#define __hip_once_{number}\n");
        }
        self.open.push(file);
        self.append(source, path)?;
        self.open.pop();
        if once {
            self.text += "#endif\n";
        }
        Ok(())
    }
}

/// What follows the directive `name` on this line.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(
        line.trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix(name)?
            .trim_start(),
    )
}

fn is_pragma_once(line: &str) -> bool {
    directive(line, "pragma")
        .is_some_and(|rest| rest.split([' ', '\t', '/']).next() == Some("once"))
}

/// The header that the line includes, and whether its name is in quotes.
fn included(line: &str) -> Option<(&str, bool)> {
    let rest = directive(line, "include")?;
    let is_quoted = rest.starts_with('"');
    let end = if is_quoted { '"' } else { '>' };
    let (header, _) = rest.strip_prefix(['"', '<'])?.split_once(end)?;
    Some((header, is_quoted))
}

/// Whether a block comment is open at the end of the line.
fn ends_in_comment(line: &str, mut in_comment: bool) -> bool {
    let mut in_string = false;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('*', Some('/')) if in_comment => in_comment = false,
            ('/', Some('*')) if !in_comment && !in_string => in_comment = true,
            ('/', Some('/')) if !in_comment && !in_string => break,
            ('\\', _) if !in_comment => {}
            ('\'', Some('"')) if !in_comment && !in_string => {}
            _ => {
                in_string ^= letter == '"' && !in_comment;
                continue;
            }
        }
        // Each case above took two letters.
        letters.next();
    }
    in_comment
}
