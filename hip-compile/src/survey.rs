//! What a source needs, told from its text before any compiler runs.
//!
//! Conditions are not evaluated, so each finding may be of code that is never compiled. The host's
//! library therefore has to serve a source that did not need it, and a renamed type has to be given back.

use std::collections::BTreeSet;
use std::path::Path;

use crate::macros::is_word;
use crate::types::{self, Declarations};
use crate::{Includes, standard};

/// How the commonest names of the runtime's C interface start.
const RUNTIME_NAMES: [&str; 9] = [
    "cudaDevice",
    "cudaError",
    "cudaMalloc",
    "cudaStream",
    "hipDevice",
    "hipError",
    "hipLaunch",
    "hipMalloc",
    "hipStream",
];
const C_HEADERS: [&str; 6] = [
    "ctype.h",
    "errno.h",
    "inttypes.h",
    "sys/",
    "time.h",
    "unistd.h",
];

#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// Whether it uses more of the standard library than our headers have.
    pub wants_host_library: bool,
    /// A sign of host code, which only hipcc compiles: a name, or a header of one of ROCm's libraries.
    pub host_code: Option<String>,
    /// The standard integer types that it declares for itself.
    pub own_integers: BTreeSet<String>,
    pub may_specialise_limits: bool,
    pub kernels: Declarations,
}

impl Survey {
    /// `texts` are the source and its headers in memory. `rocm` is the folder of ROCm's headers.
    pub fn of<'a>(
        texts: impl Iterator<Item = &'a [u8]>,
        includes: &'a Includes,
        rocm: Option<&Path>,
    ) -> Self {
        let mut survey = Self::default();
        let own = includes.headers.iter().filter(|header| header.is_users);
        for text in texts.chain(own.map(|header| &header.text[..])) {
            survey.read(&tokens(&String::from_utf8_lossy(text)));
        }
        for name in &includes.system_names {
            if standard::has_header(name) || name.starts_with("hip/") {
                continue;
            }
            if !name.contains(['.', '/']) || C_HEADERS.iter().any(|start| name.starts_with(start)) {
                survey.wants_host_library = true;
            } else if rocm.is_some_and(|folder| folder.join(name).is_file()) {
                (survey.wants_host_library, survey.may_specialise_limits) = (true, true);
                survey.host_code = Some(format!("<{name}>"));
            }
        }
        survey
    }

    fn read(&mut self, tokens: &[&str]) {
        let mut in_typedef = false;
        for start in 0..tokens.len() {
            let before = tokens[..start].last().copied().unwrap_or_default();
            match tokens[start..] {
                ["typedef", ..] => in_typedef = true,
                [";", ..] => in_typedef = false,
                ["struct" | "class", "numeric_limits", ..]
                | ["struct" | "class", "std", ":", ":", "numeric_limits", ..] => {
                    self.may_specialise_limits = true;
                }
                ["std", ":", ":", name, ..] => self.wants_host_library |= !standard::has_name(name),
                ["__global__", ref rest @ ..] => self.read_kernel(rest),
                ["<", "<", "<", ..] => self.host_code = Some("<<<".to_owned()),
                ["main", "(", ..] => self.host_code = Some("main".to_owned()),
                [name, ..] if RUNTIME_NAMES.iter().any(|start| name.starts_with(start)) => {
                    self.host_code = Some(name.to_owned());
                }
                ["using", "namespace", "std", ..] | ["min" | "max", "(", "{", ..] => {
                    self.wants_host_library = true
                }
                [name, next, ..] if is_standard_integer(name) => {
                    let is_declared = match (before, next) {
                        ("using", "=") | ("struct", "{") => true,
                        (_, ";" | ",") => in_typedef && !matches!(before, "<" | "(" | ":"),
                        _ => false,
                    };
                    self.own_integers
                        .extend(is_declared.then(|| name.to_owned()));
                }
                _ => {}
            }
        }
    }

    /// `tokens` follow a `__global__`.
    fn read_kernel(&mut self, tokens: &[&str]) {
        let ends = |token: &&str| matches!(*token, "{" | ";" | "__global__");
        let declaration = tokens.split(ends).next().unwrap_or_default();
        // The parameters are in the last brackets, after those of any attribute.
        let (mut depth, mut name, mut parameters) = (0, "", Vec::<Vec<&str>>::new());
        for pair in declaration.windows(2) {
            match (pair[1], depth) {
                ("(", 0) => (name, parameters) = (pair[0], vec![Vec::new()]),
                (",", 1) => parameters.push(Vec::new()),
                (token, 1..) => parameters.last_mut().map_or((), |last| last.push(token)),
                _ => {}
            }
            depth +=
                i32::from(matches!(pair[1], "(" | "<")) - i32::from(matches!(pair[1], ")" | ">"));
        }
        let names = parameters
            .iter()
            .map(|tokens| parameter_name(tokens).unwrap_or_default().to_owned());
        self.kernels
            .entry(name.to_owned())
            .or_default()
            .push(names.collect());
    }
}

/// Each namespace in which `text` declares a kernel, as the names from the outermost in.
pub fn namespaces_of_kernels(text: &str) -> BTreeSet<Vec<&str>> {
    let (mut scopes, mut found, mut opened) = (Vec::new(), BTreeSet::new(), None::<Vec<_>>);
    for token in tokens(text) {
        match token {
            "namespace" => opened = Some(Vec::new()),
            ";" => opened = None,
            "{" => scopes.push(opened.take().unwrap_or_default()),
            "}" => drop(scopes.pop()),
            "__global__" => drop(found.insert(scopes.concat())),
            ":" => {}
            name => opened.iter_mut().for_each(|names| names.push(name)),
        }
    }
    found
}

fn parameter_name<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    let ends = |token: &&str| matches!(*token, "[" | "=" | ")" | "__attribute__");
    let declaration = tokens.split(ends).next()?;
    let &[.., before, name] = declaration else {
        return None;
    };
    let is_type = matches!(before, ":" | "struct" | "enum")
        || declaration == ["const", name]
        || types::element_of(name).is_some();
    let is_qualifier = name == "const" || name.to_lowercase().contains("restrict");
    (name.starts_with(is_word) && !is_type && !is_qualifier && !tokens.contains(&"#"))
        .then_some(name)
}

/// Whether `<stdint.h>` or `<stddef.h>` declares a type of this name.
fn is_standard_integer(name: &str) -> bool {
    let size = name
        .strip_suffix("_t")
        .map(|stem| stem.trim_start_matches('u'));
    let size = size.and_then(|stem| stem.strip_prefix("int"));
    let size = size.map(|size| {
        size.trim_start_matches("_least")
            .trim_start_matches("_fast")
    });
    matches!(size, Some("8" | "16" | "32" | "64" | "ptr" | "max"))
        || matches!(name, "size_t" | "ptrdiff_t")
}

/// The words and the single marks of a text, without its comments and strings.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let until = |from: usize, end: &str| {
            text[from..]
                .find(end)
                .map_or(text.len(), |at| from + at + end.len())
        };
        let length = match first {
            '/' if text.starts_with("//") => until(2, "\n"),
            '/' if text.starts_with("/*") => until(2, "*/"),
            '"' => {
                let mut is_escaped = false;
                let end = text[1..].find(|letter| {
                    let ends = matches!(letter, '"' | '\n') && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                    ends
                });
                end.map_or(text.len(), |end| end + 2)
            }
            _ if first.is_whitespace() || first == '\\' => first.len_utf8(),
            _ => {
                let word = text.find(|letter| !is_word(letter)).unwrap_or(text.len());
                let length = word.max(first.len_utf8());
                tokens.push(&text[..length]);
                length
            }
        };
        text = &text[length..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(text: &str) -> Survey {
        let includes = Includes::find([text.as_bytes()].into_iter(), &[]).unwrap();
        Survey::of([text.as_bytes()].into_iter(), &includes, None)
    }

    #[test]
    fn only_what_our_headers_lack_asks_for_the_hosts_library() {
        for text in [
            "#include <array>",
            "#include <sys/time.h>",
            "std::minmax(a, b)",
            "using namespace std;",
            "std::max({a, b})",
        ] {
            assert!(survey(text).wants_host_library, "{text}");
        }
        let text = "#include <cmath>\n#include <cuda_fp16.h>\n#include <hip/hip_fp16.h>\n\
            std::sqrtf std::is_same_v // std::cout\n/* std::cin */ \"\\\" std::cerr\"";
        assert!(!survey(text).wants_host_library);
    }

    #[test]
    fn a_declared_integer_differs_from_a_used_one() {
        let text = "typedef long int64_t, intptr_t; using uint8_t = char; typedef uint32_t word; \
            typedef pair<int8_t, int> p; void f(size_t, int);";
        assert_eq!(
            Vec::from_iter(survey(text).own_integers),
            ["int64_t", "intptr_t", "uint8_t"]
        );
    }

    #[test]
    fn the_namespaces_around_kernels_are_found() {
        let text = "using namespace x; namespace a::b { struct S {}; namespace { extern \"C\" { \
            __global__ void k() { {} } } } } namespace idle {} namespace c { __global__ void j(); }";
        let found = Vec::from_iter(namespaces_of_kernels(text));
        assert_eq!(found, [&["a", "b"][..], &["c"]]);
    }

    #[test]
    fn a_kernels_parameters_are_named() {
        let text = "__global__ void __launch_bounds__(64, 2) k(const Pair<int, T>* x, float (*y)[4], unsigned int, int n = 3, struct S, T* const, int m __attribute__((unused))) {}";
        assert_eq!(
            survey(text).kernels["k"],
            [["x", "y", "", "n", "", "", "m"]]
        );
    }
}
