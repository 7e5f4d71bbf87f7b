//! A user's macros, kept away from the toolchain's own headers, where one called `T` breaks every
//! template.

use std::fs;
use std::path::{Path, PathBuf};

/// How clang, g++ and NVRTC say that a type's name is taken.
const REDECLARATION: [&str; 4] = [
    "redefinition",
    "conflicting declaration",
    "invalid redeclaration",
    "already been declared",
];

/// Definitions that take effect after the toolchain's headers have been read.
#[derive(Clone, Debug, Default)]
pub struct UserMacros {
    names: Vec<String>,
    directives: String,
}

pub(super) fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn macro_name(definition: &str) -> &str {
    let mut words = definition.trim_start().split(|letter| !is_word(letter));
    words.next().unwrap_or_default()
}

/// Whether a macro is one of the switches of those headers, such as `__HIP_NO_HALF_OPERATORS__`.
fn is_for_toolchain(name: &str) -> bool {
    name.starts_with('_') || name.starts_with("OCML_") || name.contains("HIP") || name == "NDEBUG"
}

/// Whether `<stdint.h>` or `<stddef.h>` declares a type of this name.
fn is_standard_integer(name: &str) -> bool {
    let size = name.strip_suffix("_t").map(|it| it.trim_start_matches('u'));
    let size = size.and_then(|it| it.strip_prefix("int"));
    let size = size.map(|it| it.trim_start_matches("_least").trim_start_matches("_fast"));
    matches!(size, Some("8" | "16" | "32" | "64" | "ptr" | "max"))
        || matches!(name, "size_t" | "ptrdiff_t")
}

impl UserMacros {
    /// Takes the `-D` and `-U` options, and returns those that the compiler must still be given.
    pub fn take_from<'a>(&mut self, options: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let (mut options, mut rest) = (options.into_iter(), Vec::new());
        while let Some(option) = options.next() {
            let Some((flag @ ("-D" | "-U"), attached)) = option.split_at_checked(2) else {
                rest.push(option.to_owned());
                // The next word belongs to this option.
                if option.starts_with("-X") || option == "-mllvm" {
                    rest.extend(options.next().map(str::to_owned));
                }
                continue;
            };
            let definition = match attached {
                "" => options.next().unwrap_or_default(),
                attached => attached,
            };
            let name = macro_name(definition);
            if name.is_empty() || is_for_toolchain(name) {
                rest.push(format!("{flag}{definition}"));
            } else if flag == "-U" {
                self.directives += &format!("#undef {name}\n");
            } else {
                let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
                self.define(name, value);
            }
        }
        rest
    }

    /// Defines a macro. `head` is its name, with any parameters.
    pub fn define(&mut self, head: &str, value: &str) {
        let name = macro_name(head);
        let definition = format!("{head} {value}").replace(['\n', '\r'], " ");
        // The blank line ends a value whose last character is a backslash.
        self.directives += &format!("#undef {name}\n#define {definition}\n\n");
        if !is_for_toolchain(name) {
            self.names.push(name.to_owned());
        }
    }

    /// Gives another name to each standard integer type that a failed compilation's `log` shows the
    /// source to declare in its own way. Returns whether there was a new one.
    pub fn rename_redeclared(&mut self, log: &str) -> bool {
        let before = self.names.len();
        let mut lines = log.lines().peekable();
        while let Some(line) = lines.next() {
            let says = |words: &[&str]| words.iter().any(|words| line.contains(words));
            let shown = if says(&["error"]) && says(&REDECLARATION) {
                // Clang names the type only in the source line that it shows next.
                format!("{line}\n{}", lines.peek().unwrap_or(&""))
            } else if says(&["error: reference to", "error: \""]) && says(&["is ambiguous"]) {
                // The source's own is in a namespace that it uses.
                line.to_owned()
            } else {
                continue;
            };
            let declared = shown
                .split_inclusive([';', ',', '=', '\'', '"'])
                .filter_map(|piece| {
                    let piece = piece.strip_suffix([';', ',', '=', '\'', '"'])?.trim_end();
                    // A word right after an opening quote is a type that the message compares.
                    piece
                        .rsplit(|letter| !is_word(letter))
                        .next()
                        .filter(|name| {
                            is_standard_integer(name)
                                && (name.len() < piece.len() || !line.contains(" vs "))
                        })
                });
            for name in declared {
                if !self.names.iter().any(|known| known == name) {
                    self.define(name, &format!("__own_{name}"));
                }
            }
        }
        self.names.len() > before
    }

    /// The `#define` and `#undef` lines.
    pub fn directives(&self) -> &str {
        &self.directives
    }

    /// Whether one of these macros would replace a word of `text`.
    pub fn occur_in(&self, text: &str) -> bool {
        let code = text.lines().filter(|line| !line.starts_with("//"));
        code.flat_map(|line| line.split(|letter| !is_word(letter)))
            .any(|word| self.names.iter().any(|name| name == word))
    }

    /// A header that has `text`, with none of these macros defined inside it. NVRTC cannot put a
    /// macro aside, so there they stay.
    pub fn shield(&self, text: &str) -> String {
        let each = |line: fn(&String) -> String| self.names.iter().map(line).collect::<String>();
        let hide = each(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"));
        let restore = each(|name| format!("#pragma pop_macro(\"{name}\")\n"));
        format!(
            "#ifndef __CUDACC_RTC__\n{hide}#endif\n{text}\n#ifndef __CUDACC_RTC__\n{restore}#endif\n"
        )
    }

    /// The name and text of a [`shield`](Self::shield) for each of HIP's headers in `include_dir`.
    /// They must be searched first, so there is none where the user's `folders` have their own header.
    pub fn shields_for_hip(
        &self,
        include_dir: &Path,
        folders: &[PathBuf],
    ) -> Vec<(String, String)> {
        if self.names.is_empty() {
            return Vec::new();
        }
        let files = fs::read_dir(include_dir.join("hip")).into_iter().flatten();
        files
            .filter_map(|file| file.ok()?.file_name().into_string().ok())
            .filter(|name| name.starts_with("hip_") && name.ends_with(".h"))
            .filter(|name| {
                let real = |folder: &Path| fs::canonicalize(folder.join("hip").join(name)).ok();
                let found = folders.iter().find_map(|folder| real(folder));
                found.is_none() || found == real(include_dir)
            })
            .map(|name| {
                let text = format!("#pragma GCC system_header\n#include_next <hip/{name}>");
                (format!("hip/{name}"), self.shield(&text))
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_toolchains_own_switches_stay_options() {
        let mut macros = UserMacros::default();
        let options =
            "-O3 -DT=float -D F(x)=x==1 -UB -DNDEBUG -D __HIP_NO_HALF_OPERATORS__ -Xclang -DX";
        assert_eq!(
            macros.take_from(options.split(' ')).join(" "),
            "-O3 -DNDEBUG -D__HIP_NO_HALF_OPERATORS__ -Xclang -DX"
        );
        assert_eq!(
            macros.directives(),
            "#undef T\n#define T float\n\n#undef F\n#define F(x) x==1\n\n#undef B\n"
        );
    }

    #[test]
    fn no_shield_hides_a_switch() {
        let mut macros = UserMacros::default();
        macros.define("HIP_DISABLE_WARP_SYNC_BUILTINS", "1");
        macros.define("T", "float");
        let shield = macros.shield("");
        assert!(shield.contains("#undef T") && !shield.contains("HIP_DISABLE"));
    }

    #[test]
    fn each_compilers_words_for_a_redeclaration_are_understood() {
        for log in [
            "k:2:28: error: typedef redefinition with different types ('int8_t' vs 'unsigned long')\n 2 | typedef int8_t uint64_t;",
            "k:2:7: error: type alias redefinition with different types ('int' vs 'long')\n 2 | using uint64_t = int;",
            "k:2:28: error: conflicting declaration 'typedef long long unsigned int uint64_t'",
            "k:3:1: error: reference to 'uint64_t' is ambiguous\n 3 | uint64_t f(int8_t, int);",
            "k:2: error: invalid redeclaration of type name \"uint64_t\" (declared at line 9)",
        ] {
            let mut macros = UserMacros::default();
            assert!(macros.rename_redeclared(log) && !macros.rename_redeclared(log));
            assert_eq!(macros.names, ["uint64_t"], "{log}");
        }
        let other = "k:1:1: error: redefinition of 'f'\n 1 | uint32_t f(int8_t x) {}";
        assert!(!UserMacros::default().rename_redeclared(other));
    }
}
