//! Finds the functions and global variables that a source declares, from its tokens alone.

use std::ops::Range;

use super::tokens::Source;

/// Brackets after these do not hold parameters.
const NOT_FUNCTIONS: [&str; 8] = [
    "__attribute__",
    "__launch_bounds__",
    "__typeof__",
    "alignas",
    "decltype",
    "noexcept",
    "sizeof",
    "static_assert",
];
const SCOPES: [&str; 5] = ["class", "extern", "namespace", "struct", "union"];

/// A declaration outside any function. One that is no function's may also be of a type.
pub(super) struct Declaration {
    /// The opening brace of its namespace or class.
    pub scope: Option<usize>,
    /// The tokens before its body, its initialiser or its semicolon.
    pub head: Range<usize>,
    pub name: usize,
    pub is_function: bool,
    /// The tokens between a function's braces.
    pub body: Option<Range<usize>>,
}

impl Declaration {
    pub fn has(&self, source: &Source<'_>, words: &[&str]) -> bool {
        (self.head.clone()).any(|index| words.contains(&source.word(index)))
    }

    /// What tells a function from its overloads: its scope, and the words from its name on, less
    /// the names of its parameters.
    pub fn signature<'a>(&self, source: &Source<'a>) -> (Option<usize>, Vec<&'a str>) {
        let is_parameters_name = |index: usize| {
            let is_type = hip_compile::types::element_of(source.word(index)).is_some();
            matches!(source.word(index + 1), "," | ")")
                && !matches!(source.before(index), "(" | "," | "::" | "<" | "const")
                && source.is_name(index)
                && !is_type
        };
        let mut start = self.name;
        while source.before(start) == "::" && start >= 2 {
            start -= 2;
        }
        let words = start
            ..source
                .seek(self.name, &[":", "{", ";", "}"])
                .min(self.head.end);
        let words = words.filter(|&index| index == self.name || !is_parameters_name(index));
        (self.scope, words.map(|index| source.word(index)).collect())
    }

    fn at(source: &Source<'_>, start: usize, scope: Option<usize>) -> Self {
        let (mut end, mut name, mut is_function) = (start, start, false);
        let (mut angles, mut initialises) = (0, false);
        loop {
            match source.word(end) {
                "" | ";" | "}" => break,
                // A constructor may initialise a member with braces.
                "{" if initialises && !matches!(source.before(end), ")" | "}" | ".") => {}
                "{" => break,
                ":" => initialises = is_function,
                // It is a pointer to a function, or one that is deleted.
                "=" if is_function && source.before(end) == ")" && source.word(end + 1) != "=" => {
                    break;
                }
                _ if is_function => {}
                "operator" => (name, is_function) = (end, true),
                "<" => angles += 1,
                ">" => angles -= 1,
                _ if angles != 0 => {}
                "=" => break,
                "(" if matches!(source.word(end + 1), "*" | "&") => {
                    (name, is_function) = (end + 2, true)
                }
                "(" => is_function = !NOT_FUNCTIONS.contains(&source.before(end)),
                word if source.is_name(end) && !NOT_FUNCTIONS.contains(&word) => name = end,
                _ => {}
            }
            end = source.skip(end);
        }
        Self {
            scope,
            head: start..end,
            name,
            is_function,
            body: (is_function && source.word(end) == "{").then(|| end + 1..source.partner(end)),
        }
    }
}

pub(super) fn all(source: &Source<'_>) -> Vec<Declaration> {
    let (mut found, mut scopes, mut start) = (Vec::new(), Vec::new(), 0);
    while start < source.indices().end {
        let scope = scopes.last().copied();
        let declaration = Declaration::at(source, start, scope);
        let (end, has) = (declaration.head.end, |words| declaration.has(source, words));
        start = source.skip(end);
        match source.word(end) {
            "{" if declaration.is_function || has(&["enum"]) => {}
            "{" if has(&SCOPES) => {
                scopes.push(end);
                start = end + 1;
            }
            "=" => start = source.seek(end, &[";"]) + 1,
            "}" => drop(scopes.pop()),
            _ => {}
        }
        found.push(declaration);
    }
    found
}
