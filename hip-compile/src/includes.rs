//! Finds the files that a source may include, without a compiler.
//!
//! It errs towards too many: conditions and comments are ignored, and every folder that could have a
//! file of the name counts. That can only cause a needless compilation, never a stale kernel.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use memchr::memmem;

use crate::reads::Reads;
use crate::{Error, options};

/// How far from a directive's keyword its file name may end. It keeps the scan linear.
const MAX_OPERAND_BYTES: usize = 4096;
/// Starts of options that can make the compiler read files which no directive names.
const OPAQUE_OPTIONS: [&str; 17] = [
    "@",
    "-I",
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

/// All that some texts may include, outside the compiler's own folders.
#[derive(Default)]
pub struct Includes {
    /// Each file that was found, once.
    pub headers: Vec<Header>,
    /// Where the compiler is told to look.
    pub(crate) folders: Vec<PathBuf>,
    /// The names that the user's own texts include, but that lead to no file of the user's.
    pub(crate) system_names: BTreeSet<String>,
    /// Every path that the compiler may try.
    pub(crate) reads: Reads,
    /// Whether any header, even one of the system's, takes a file's name from a macro.
    has_computed: bool,
}

/// A file that a source may include.
pub struct Header {
    /// Where it is.
    pub path: PathBuf,
    /// Its contents.
    pub text: Vec<u8>,
    /// Whether it is neither HIP's nor the C library's, nor reached through those.
    pub(crate) is_users: bool,
}

/// Whether a folder has the host's C library, as `/usr/include` does.
fn is_c_librarys(folder: &Path) -> bool {
    let has = |name| folder.join(name).is_file();
    has("stdio.h") && has("wchar.h") && (has("features.h") || has("corecrt.h"))
}

impl Includes {
    /// Follows the includes of `texts`, for a compiler with these `options`.
    pub fn find<'a>(
        texts: impl Iterator<Item = &'a [u8]>,
        options: &[String],
    ) -> Result<Self, Error> {
        let mut all = Self::default();
        let mut wanted = Vec::new();
        for argument in options::parse(options).map_err(Error::Input)? {
            if argument.is_include_path() {
                all.folders.push(argument.value.into());
            } else if argument.flag == "-include" {
                wanted.push((argument.value.to_owned(), PathBuf::new(), true));
            } else {
                let word = if argument.flag == "-Xclang" {
                    argument.value
                } else {
                    &argument.words[0]
                };
                all.reads.is_unreliable |=
                    OPAQUE_OPTIONS.iter().any(|start| word.starts_with(start));
            }
        }
        for variable in ["CPATH", "CPLUS_INCLUDE_PATH"] {
            let list = env::var_os(variable).filter(|list| !list.is_empty());
            all.folders.extend(list.iter().flat_map(env::split_paths));
        }
        for text in texts {
            wanted.extend(all.names_in(text, Path::new(""), true));
        }
        all.follow(wanted)?;
        Ok(all)
    }

    /// Adds the files of the system that a compiler says it read, and the paths that could hide them.
    pub(crate) fn add_reported(&mut self, files: &[PathBuf]) -> Result<(), Error> {
        self.reads.is_unreliable |= self.has_computed && files.is_empty();
        let wanted = |file: &PathBuf| (file.to_string_lossy().into_owned(), PathBuf::new(), false);
        self.follow(files.iter().map(wanted).collect())
    }

    /// Each name comes with the folder of the file that includes it, and whether that file is the user's.
    fn follow(&mut self, mut wanted: Vec<(String, PathBuf, bool)>) -> Result<(), Error> {
        let folders: Vec<_> = self
            .folders
            .iter()
            .map(|folder| (folder.clone(), is_c_librarys(folder)))
            .collect();
        let mut scanned = HashSet::new();
        while let Some((name, beside, is_from_user)) = wanted.pop() {
            let mut is_system_name = is_from_user;
            for (folder, is_systems) in folders.iter().chain([&(beside, false)]) {
                let path = folder.join(&name);
                let is_hips =
                    name.starts_with("hip/") && folder.join("hip/hip_version.h").is_file();
                let is_users = is_from_user && !is_systems && !is_hips;
                is_system_name &= !(is_file(&path)? && is_users);
                let Some(text) = self.reads.add(&path) else {
                    continue;
                };
                // A linked header finds its neighbours where the link is, so only the folder is resolved.
                let beside = path.parent().unwrap_or(&path);
                let folder = Path::new(".").join(beside);
                self.reads.add_location(&folder);
                if scanned.insert((
                    fs::canonicalize(&folder).ok(),
                    path.file_name().map(ToOwned::to_owned),
                )) {
                    wanted.extend(self.names_in(&text, beside, is_users));
                    self.headers.push(Header {
                        path,
                        text,
                        is_users,
                    });
                }
            }
            self.system_names.extend(is_system_name.then_some(name));
        }
        Ok(())
    }

    fn names_in(
        &mut self,
        text: &[u8],
        beside: &Path,
        is_users: bool,
    ) -> Vec<(String, PathBuf, bool)> {
        let found = scan(text);
        self.has_computed |= found.has_computed;
        self.reads.is_unreliable |= found.has_computed && is_users;
        found
            .names
            .into_iter()
            .map(|name| (name, beside.to_owned(), is_users))
            .collect()
    }
}

/// A compiler would wait on a pipe until its deadline, and fill the memory from a device.
fn is_file(path: &Path) -> Result<bool, Error> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() && !found.is_dir() && path != "/dev/null" => {
            let cause = format!("{} is a pipe or a device, not a file", path.display());
            Err(Error::Compile {
                log: format!("error: {cause}"),
                cause,
            })
        }
        found => Ok(found.is_ok_and(|found| found.is_file())),
    }
}

#[derive(Debug, Default, PartialEq)]
struct Found {
    names: Vec<String>,
    /// Whether some file's name comes from a macro.
    has_computed: bool,
}

/// Joins lines that end in a backslash, as the preprocessor does first. Blanks may follow the backslash.
fn spliced(text: &[u8]) -> String {
    let (mut joined, mut from) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memchr_iter(b'\\', text) {
        let blanks = text[at + 1..]
            .iter()
            .take_while(|byte| b" \t\x0b\x0c".contains(byte));
        let rest = &text[at + 1 + blanks.count()..];
        if let [b'\r', b'\n', next @ ..] | [b'\n' | b'\r', next @ ..] = rest {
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
            .any(|sign| text.contains(sign)),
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
    use crate::reads::still_hold;

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        for text in [
            "#include \"a.h\"",
            "  #  include<a.h> // why",
            "#/* c */include /* c */ \"a.h\"",
            "#inc\\\nlude \\\r\n <a.h>",
            "#inc\\ \t\nlude \\ \n<a.h>",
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
        let includes = Includes::find([text.as_bytes()].into_iter(), &options).unwrap();
        (!includes.reads.is_unreliable).then(|| includes.reads.encode())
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
        assert_eq!(reachable("", &["-imacrosforced.h"]), None);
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
