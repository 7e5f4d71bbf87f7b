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
const CLASSES: [&str; 3] = ["class", "struct", "union"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Global,
    Namespace,
    Class,
}

/// A declaration outside any function. One that is no function's may also be of a type.
pub(super) struct Declaration {
    pub scope: Scope,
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

    fn at(source: &Source<'_>, start: usize, scope: Scope) -> Self {
        let (mut end, mut name, mut is_function) = (start, start, false);
        let (mut angles, mut initialises) = (0, false);
        loop {
            match source.word(end) {
                "" | ";" | "}" => break,
                // A constructor may initialise a member with braces.
                "{" if initialises && !matches!(source.before(end), ")" | "}" | ".") => {}
                "{" => break,
                ":" => initialises = is_function,
                _ if is_function => {}
                "operator" => (name, is_function) = (end, true),
                "<" => angles += 1,
                ">" => angles -= 1,
                _ if angles != 0 => {}
                "=" => break,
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
        let scope = scopes.last().copied().unwrap_or(Scope::Global);
        let declaration = Declaration::at(source, start, scope);
        let (end, has) = (declaration.head.end, |words| declaration.has(source, words));
        start = source.skip(end);
        match source.word(end) {
            "{" if declaration.is_function || has(&["enum"]) => {}
            "{" if has(&CLASSES) || has(&["namespace", "extern"]) => {
                scopes.push(if has(&CLASSES) {
                    Scope::Class
                } else {
                    Scope::Namespace
                });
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
