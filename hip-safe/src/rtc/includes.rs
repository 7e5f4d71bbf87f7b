//! Finds the files that a source may include, for a compiler that does not report them.
//!
//! It errs towards too many: conditions and comments are ignored, and every folder that could have a
//! file of the name counts. That can only cause a needless compilation, never a stale kernel.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use memchr::memmem;

use super::reads::Reads;
use crate::{Error, ErrorKind, Result};

/// How far from a directive's keyword its file name may end. It keeps the scan linear.
const MAX_OPERAND_BYTES: usize = 4096;
const FOLDER_OPTIONS: [&str; 6] = [
    "--include-path=",
    "--include-directory=",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
];
/// Starts of options that can make the compiler read files which no directive names.
const OPAQUE_OPTIONS: [&str; 16] = [
    "@",
    "-i",
    "-X",
    "-B",
    "-Wp,",
    "-mlink",
    "--include",
    "--imacros",
    "--pre-include",
    "--sysroot",
    "--config",
    "--embed-dir",
    "-cxx-isystem",
    "--rocm-",
    "--hip-device-lib",
    "-fprofile",
];

/// Where a compiler looks for headers, apart from its own folders.
pub(super) struct Search {
    pub(super) folders: Vec<PathBuf>,
    is_opaque: bool,
}

impl Search {
    pub(super) fn of<'a>(options: impl Iterator<Item = &'a String>) -> Self {
        let (mut folders, mut is_opaque) = (Vec::new(), false);
        let mut options = options.map(String::as_str);
        while let Some(option) = options.next() {
            match FOLDER_OPTIONS
                .iter()
                .find_map(|start| option.strip_prefix(start))
            {
                Some("") => folders.extend(options.next().map(PathBuf::from)),
                Some(folder) => folders.push(folder.into()),
                None => is_opaque |= OPAQUE_OPTIONS.iter().any(|start| option.starts_with(start)),
            }
        }
        for variable in ["CPATH", "CPLUS_INCLUDE_PATH"] {
            let list = env::var_os(variable).filter(|list| !list.is_empty());
            folders.extend(list.iter().flat_map(env::split_paths));
        }
        Self { folders, is_opaque }
    }

    /// Whether `texts` can make the compiler look for a header at all.
    pub(super) fn is_used_by<'a>(&self, mut texts: impl Iterator<Item = &'a [u8]>) -> bool {
        self.is_opaque || texts.any(|text| scan(text) != Found::default())
    }

    /// Every path that `texts` may make the compiler try. `None` if that cannot be told.
    pub(super) fn reachable<'a>(
        &self,
        texts: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Option<Reads>> {
        let (mut wanted, mut is_opaque) = (Vec::new(), self.is_opaque);
        let mut note = |text: &[u8], beside: &Path, wanted: &mut Vec<_>| {
            let found = scan(text);
            is_opaque |= found.has_computed;
            for name in found.names {
                let folders = self.folders.iter().map(PathBuf::as_path).chain([beside]);
                wanted.extend(folders.map(|folder| folder.join(&name)));
            }
        };
        texts.for_each(|text| note(text, Path::new(""), &mut wanted));

        let (mut reads, mut scanned) = (Reads::default(), HashSet::new());
        while let Some(path) = wanted.pop() {
            check_has_an_end(&path)?;
            let Some(text) = reads.add(&path) else {
                continue;
            };
            // A linked header finds its neighbours where the link is, so only the folder is resolved.
            let beside = path.parent().unwrap_or(&path);
            let folder = Path::new(".").join(beside);
            let real = (
                fs::canonicalize(&folder).ok(),
                path.file_name().map(ToOwned::to_owned),
            );
            reads.add_location(&folder);
            if scanned.insert(real) {
                note(&text, beside, &mut wanted);
            }
        }
        Ok((!is_opaque).then_some(reads))
    }
}

/// A compiler would wait on a pipe until its deadline, and fill the memory from a device.
fn check_has_an_end(path: &Path) -> Result<()> {
    let is_endless = |it: fs::Metadata| !it.is_file() && !it.is_dir();
    if fs::metadata(path).is_ok_and(is_endless) && path != "/dev/null" {
        let message = format!("{} is a pipe or a device, not a file", path.display());
        return Err(Error::new(ErrorKind::Compile, message));
    }
    Ok(())
}

#[derive(Debug, Default, PartialEq)]
struct Found {
    names: Vec<String>,
    /// Whether some file's name comes from a macro.
    has_computed: bool,
}

/// Joins lines that end in a backslash, as the preprocessor does first.
fn spliced(text: &[u8]) -> String {
    let (mut joined, mut from) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memchr_iter(b'\\', text) {
        let rest = &text[at + 1..];
        if let Some(next) = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")) {
            joined.extend_from_slice(&text[from..at]);
            from = text.len() - next.len();
        }
    }
    joined.extend_from_slice(&text[from..]);
    String::from_utf8(joined)
        .unwrap_or_else(|other| String::from_utf8_lossy(other.as_bytes()).into_owned())
}

fn scan(text: &[u8]) -> Found {
    let text = spliced(text);
    let mut found = Found {
        // Assembly can read a file too, and pasting can make a `__has_include`.
        has_computed: [".incbin", "__has_ #", "__has_#"]
            .iter()
            .any(|it| text.contains(it)),
        ..Found::default()
    };
    for keyword in ["include", "import", "embed"] {
        for at in memmem::find_iter(text.as_bytes(), keyword) {
            let (before, after) = (&text[..at], &text[at + keyword.len()..]);
            let after = after.strip_prefix("_next").unwrap_or(after);
            let is_test = before.ends_with("__has_");
            if after.starts_with(is_word) || !(is_test || opens_directive(before)) {
                continue;
            }
            let near = &after[..after.floor_char_boundary(MAX_OPERAND_BYTES)];
            let mut operand = skip_blanks(near);
            if is_test {
                let Some(inside) = operand.strip_prefix('(') else {
                    // Anywhere but in a test for the feature, a macro may be given its meaning.
                    let before = before
                        .trim_end_matches("__has_")
                        .trim_end_matches([' ', '\t', '(']);
                    found.has_computed |= !before.ends_with("def") && !before.ends_with("defined");
                    continue;
                };
                operand = skip_blanks(inside);
            }
            match quoted(operand) {
                Some(name) => found.names.push(name.to_owned()),
                None => {
                    let is_cut_off = near.len() < after.len()
                        && (operand.is_empty() || operand.starts_with(['/', '"', '<']));
                    found.has_computed |= operand.starts_with(is_word) || is_cut_off;
                }
            }
        }
    }
    found
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether `before` ends in a directive's `#`, with at most comments around it.
fn opens_directive(before: &str) -> bool {
    const BLANKS: [char; 5] = [' ', '\t', '\x0b', '\x0c', '\u{feff}'];
    let before = before.trim_end_matches(BLANKS);
    let Some(earlier) = before.strip_suffix('#').or(before.strip_suffix("%:")) else {
        return before.ends_with("*/");
    };
    let earlier = earlier.trim_end_matches(BLANKS);
    earlier.is_empty() || earlier.ends_with(['\n', '\r']) || earlier.ends_with("*/")
}

fn skip_blanks(text: &str) -> &str {
    let mut text = text.trim_start();
    while let Some((_, rest)) = text
        .strip_prefix("/*")
        .and_then(|comment| comment.split_once("*/"))
    {
        text = rest.trim_start();
    }
    text
}

fn quoted(text: &str) -> Option<&str> {
    let between = |open, close| {
        Some(
            text.strip_prefix(open)?
                .lines()
                .next()?
                .split_once(close)?
                .0,
        )
    };
    between('"', '"').or_else(|| between('<', '>'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rtc::reads::still_hold;

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        for text in [
            "#include \"a.h\"",
            "  #  include<a.h> // why",
            "#/* c */include /* c */ \"a.h\"",
            "#inc\\\nlude \\\r\n <a.h>",
            "%:include_next <a.h>",
            "#if __has_include ( <a.h> )",
            "#embed \"a.h\"",
            "\u{feff}#include <a.h>",
            "/* two\nlines */ #include <a.h>",
        ] {
            let expected = Found {
                names: vec!["a.h".into()],
                has_computed: false,
            };
            assert_eq!(scan(text.as_bytes()), expected, "{text}");
        }
    }

    #[test]
    fn prose_is_no_directive() {
        let text = b"// these include the sum\nint embedding;\n#ifdef __has_include\n#endif";
        assert_eq!(scan(text), Found::default());
        let comment = b"/* we may #include_next through\n #include's guard\n #included earlier */";
        assert_eq!(scan(comment), Found::default());
    }

    fn reachable(text: &str, options: &[&str]) -> Option<Vec<u8>> {
        let options: Vec<_> = options.iter().map(ToString::to_string).collect();
        let reads = Search::of(options.iter()).reachable([text.as_bytes()].into_iter());
        reads.unwrap()?.encode()
    }

    #[test]
    fn what_cannot_be_told_is_not_cached() {
        assert_eq!(reachable("", &["-O3"]), Some(Vec::new()));
        for text in [
            "#include NAME",
            "#if __has_include(NAME)",
            "#define HAS __has_include\n",
        ] {
            assert_eq!(reachable(text, &[]), None, "{text}");
        }
        assert_eq!(reachable("", &["-includeforced.h"]), None);
        assert_eq!(reachable("", &["@options.txt"]), None);
    }

    #[test]
    fn nested_and_circular_includes_are_followed() {
        let root = tempfile::tempdir().unwrap();
        let write = |name, text| fs::write(root.path().join(name), text).unwrap();
        fs::create_dir(root.path().join("sub")).unwrap();
        write("a.h", "#include \"sub/b.h\"");
        write("sub/b.h", "#include \"c.h\"\n#include \"../a.h\"");
        write("sub/c.h", "");
        let reads = reachable("#include <a.h>", &["-I", root.path().to_str().unwrap()]).unwrap();
        assert!(still_hold(&reads));
        write("sub/c.h", "changed");
        assert!(!still_hold(&reads));
    }

    /// With a scan that is not linear, this does not end.
    #[test]
    fn one_very_long_line_is_scanned() {
        assert_eq!(
            scan("int embedding; ".repeat(200_000).as_bytes()),
            Found::default()
        );
    }
}
