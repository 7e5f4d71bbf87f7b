//! A user's macros, kept away from the toolchain's own headers, where one called `T` breaks every
//! template.

use std::fs;
use std::path::{Path, PathBuf};

use crate::options::Argument;

/// Definitions that take effect after the toolchain's headers have been read.
#[derive(Clone, Debug, Default)]
pub struct UserMacros {
    names: Vec<String>,
    directives: String,
}

pub(crate) fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_word(letter))
}

/// The directive that makes the next line this one of the file `name`.
pub fn line_directive(line: usize, name: &str) -> String {
    let name = name
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace(char::is_control, " ");
    format!("#line {line} \"{name}\"\n")
}

fn macro_name(definition: &str) -> &str {
    words(definition.trim_start()).next().unwrap_or_default()
}

/// Whether a macro is one of the switches of those headers, such as `__HIP_NO_HALF_OPERATORS__`.
fn is_for_toolchain(name: &str) -> bool {
    name.starts_with('_') || name.starts_with("OCML_") || name.contains("HIP") || name == "NDEBUG"
}

impl UserMacros {
    /// Takes the `-D` and `-U` options, and returns those that the compiler must still be given.
    pub(crate) fn take_from(&mut self, arguments: &[Argument<'_>]) -> Vec<String> {
        let mut rest = Vec::new();
        for &Argument {
            flag,
            value: definition,
            words,
        } in arguments
        {
            let name = macro_name(definition);
            if !matches!(flag, "-D" | "-U") || name.is_empty() || is_for_toolchain(name) {
                rest.extend_from_slice(words);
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

    /// The `#define` and `#undef` lines.
    pub fn directives(&self) -> &str {
        &self.directives
    }

    /// Whether one of these macros would replace a word of `text`.
    pub(crate) fn occur_in(&self, text: &str) -> bool {
        let code = text.lines().filter(|line| !line.starts_with("//"));
        code.flat_map(words)
            .any(|word| self.names.iter().any(|name| name == word))
    }

    /// A header that has `text`, with none of these macros defined inside it. NVRTC cannot put a
    /// macro aside, so there they stay.
    pub(crate) fn shield(&self, text: &str) -> String {
        let each = |line: fn(&String) -> String| self.names.iter().map(line).collect::<String>();
        let hide = each(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"));
        let restore = each(|name| format!("#pragma pop_macro(\"{name}\")\n"));
        format!(
            "#ifndef __CUDACC_RTC__\n{hide}#endif\n{text}\n#ifndef __CUDACC_RTC__\n{restore}#endif\n"
        )
    }

    /// The name and text of a [`shield`](Self::shield) for each of HIP's headers in `include_dir`.
    /// They must be searched first, so there is none where the user's `folders` have their own header.
    pub(crate) fn shields_for_hip(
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
        let options: Vec<_> = options.split(' ').map(String::from).collect();
        assert_eq!(
            macros
                .take_from(&crate::options::parse(&options).unwrap())
                .join(" "),
            "-O3 -DNDEBUG -D __HIP_NO_HALF_OPERATORS__ -Xclang -DX"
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
}
