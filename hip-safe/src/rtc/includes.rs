//! Finds the files that a source may include, without running the compiler.
//!
//! It errs towards too many: conditions and comments are ignored, and every folder that has a file of
//! the name counts. That can only cause a needless compilation, never a stale kernel.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use memchr::memmem;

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

/// Each file that `texts` may include, with the hash of its contents. `None` if that cannot be told.
pub(super) fn reachable<'a>(
    texts: impl Iterator<Item = &'a [u8]>,
    options: &[String],
    toolchain_dir: Option<&Path>,
) -> Option<BTreeMap<PathBuf, blake3::Hash>> {
    let mut folders = search_folders(options)?;
    folders.extend(toolchain_dir.map(Path::to_owned));
    folders.extend(["/usr/local/include", "/usr/include"].map(PathBuf::from));

    let mut wanted = Vec::new();
    for text in texts {
        let found = scan(text);
        if found.has_computed {
            return None;
        }
        wanted.extend(found.names.into_iter().map(|name| (PathBuf::new(), name)));
    }
    let (mut files, mut tried) = (BTreeMap::new(), HashSet::new());
    while let Some((beside, name)) = wanted.pop() {
        for candidate in folders
            .iter()
            .chain([&beside])
            .map(|folder| folder.join(&name))
        {
            if !tried.insert(candidate.clone()) {
                continue;
            }
            // Only the folder is resolved: a linked header finds its neighbours where the link is.
            let Some(path) = candidate
                .is_file()
                .then(|| with_real_folder(&candidate))
                .flatten()
            else {
                continue;
            };
            if files.contains_key(&path) {
                continue;
            }
            let text = fs::read(&path).ok()?;
            let found = scan(&text);
            if found.has_computed {
                return None;
            }
            let folder = candidate.parent()?;
            wanted.extend(
                found
                    .names
                    .into_iter()
                    .map(|name| (folder.to_owned(), name)),
            );
            files.insert(path, blake3::hash(&text));
        }
    }
    Some(files)
}

fn with_real_folder(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    Some(
        fs::canonicalize(file.parent()?)
            .ok()?
            .join(file.file_name()?),
    )
}

fn search_folders(options: &[String]) -> Option<Vec<PathBuf>> {
    let mut folders = Vec::new();
    let appended = env::var("HIPRTC_COMPILE_OPTIONS_APPEND").unwrap_or_default();
    let mut options = options
        .iter()
        .map(String::as_str)
        .chain(appended.split_whitespace());
    while let Some(option) = options.next() {
        match FOLDER_OPTIONS
            .iter()
            .find_map(|start| option.strip_prefix(start))
        {
            Some("") => folders.push(options.next()?.into()),
            Some(folder) => folders.push(folder.into()),
            None if OPAQUE_OPTIONS.iter().any(|start| option.starts_with(start)) => return None,
            None => {}
        }
    }
    for variable in ["CPATH", "CPLUS_INCLUDE_PATH"] {
        folders.extend(env::var_os(variable).iter().flat_map(env::split_paths));
    }
    Some(folders)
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
    let mut found = Found::default();
    for keyword in ["include", "import", "embed"] {
        for at in memmem::find_iter(text.as_bytes(), keyword) {
            let before = text[..at].trim_end_matches([' ', '\t']);
            let after = &text[at + keyword.len()..];
            let after = after.strip_prefix("_next").unwrap_or(after);
            let mut operand = skip_blanks(after);
            if before.ends_with("__has_") {
                let Some(inside) = operand.strip_prefix('(') else {
                    continue;
                };
                operand = skip_blanks(inside);
            } else if !opens_directive(before) || after.starts_with(is_word) {
                continue;
            }
            match quoted(operand) {
                Some(name) => found.names.push(name.to_owned()),
                None => found.has_computed |= operand.starts_with(is_word),
            }
        }
    }
    found
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether the last line of `before` is a directive's `#`, with at most comments around it.
fn opens_directive(before: &str) -> bool {
    let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let code = line.rsplit("*/").next().unwrap_or_default();
    matches!(
        code.trim().trim_start_matches('\u{feff}').trim(),
        "#" | "%:"
    ) || line.ends_with("*/")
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

    #[test]
    fn what_cannot_be_told_is_not_cached() {
        let files = |text: &str, option: &str| {
            reachable([text.as_bytes()].into_iter(), &[option.to_owned()], None)
        };
        assert_eq!(files("", "-O3"), Some(BTreeMap::new()));
        assert_eq!(files("#include NAME", "-O3"), None);
        assert_eq!(files("#if __has_include(NAME)", "-O3"), None);
        assert_eq!(files("", "-includeforced.h"), None);
        assert_eq!(files("", "@options.txt"), None);
    }

    #[test]
    fn nested_and_circular_includes_are_followed_once() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("sub")).unwrap();
        fs::write(root.path().join("a.h"), "#include \"sub/b.h\"").unwrap();
        fs::write(
            root.path().join("sub/b.h"),
            "#include \"c.h\"\n#include \"../a.h\"",
        )
        .unwrap();
        fs::write(root.path().join("sub/c.h"), "").unwrap();
        let options = ["-I".to_owned(), root.path().display().to_string()];
        let files = reachable([&b"#include <a.h>"[..]].into_iter(), &options, None).unwrap();
        let names: Vec<_> = files.keys().map(|path| path.file_name().unwrap()).collect();
        assert_eq!(names, ["a.h", "b.h", "c.h"]);
    }
}
