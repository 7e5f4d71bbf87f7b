//! Rewrites `__global__`, `__launch_bounds__` and `__shared__` into C++.

use std::ops::Range;

use super::tokens::Source;
use super::{bounds_check, reconvergence};

pub(super) const ENTRY_PREFIX: &str = "__hipcpu_entry_";
pub(super) const BOUND: &str = "__hipcpu_bound";

/// A constant that describes the kernel or variable at `address` to the object file's reader.
pub(super) fn entry(label: &str, address: &str) -> String {
    format!(
        "__attribute__((used)) static const auto {ENTRY_PREFIX}{label}_ = ::__hipcpu::entry<({address})>();"
    )
}

pub(super) fn rewrite(source: &mut Source<'_>) {
    let waiting = reconvergence::Callers::of(source, |word| {
        word.starts_with("__syncthreads") || reconvergence::is_wavefront_function(word)
    });
    for index in source.indices() {
        match source.word(index) {
            "__global__" => {
                // Where no function follows, the compiler gets to complain about the word.
                let Some(kernel) = Declaration::around(source, index) else {
                    continue;
                };
                // A second, inlined copy would only slow the compiler down.
                let waits = kernel
                    .body
                    .clone()
                    .is_some_and(|body| waiting.are_in(source, body));
                source.replace(
                    index,
                    if waits {
                        "__attribute__((noinline))"
                    } else {
                        ""
                    },
                );
                kernel.register(source);
                if let Some(body) = kernel.body {
                    bounds_check::rewrite(source, kernel.parameters, body.start);
                }
            }
            "__launch_bounds__" => {
                (index..source.skip(index + 1)).for_each(|part| source.replace(part, ""))
            }
            // A macro of this name would break `__attribute__((__noinline__))`.
            "__noinline__" if !matches!(source.before(index), "(" | "," | "::") => {
                source.replace(index, "__attribute__((noinline))");
            }
            "__shared__" if source.word(index + 1) == "alignas" => {
                source.replace(index, "");
                source.insert_after(source.partner(index + 2), "thread_local");
            }
            // One host thread runs a whole block, and one block at a time.
            "__shared__" => source.replace(index, "thread_local"),
            _ => {}
        }
    }
}

struct Declaration {
    start: usize,
    name: Range<usize>,
    parameters: Range<usize>,
    body: Option<Range<usize>>,
    last: usize,
}

impl Declaration {
    fn around(source: &Source<'_>, qualifier: usize) -> Option<Self> {
        let (mut index, mut name, mut angles) = (qualifier + 1, qualifier + 1, 0);
        loop {
            match source.word(index) {
                "" | ";" | "{" => return None,
                "(" if angles == 0 => break,
                "__attribute__" | "__launch_bounds__" | "decltype" => index += 1,
                "<" => angles += 1,
                ">" => angles -= 1,
                _ if angles == 0 && source.is_name(index) && source.before(index) != "::" => {
                    name = index
                }
                _ => {}
            }
            index = source.skip(index);
        }
        let end = source.seek(index, &["{", ";"]);
        Some(Self {
            start: source.start_of_declaration(qualifier),
            name: name..index,
            parameters: index..source.skip(index),
            body: (source.word(end) == "{").then(|| end..source.skip(end)),
            last: source.partner(end),
        })
    }

    fn register(&self, source: &mut Source<'_>) {
        let find = |word| (self.start..self.name.start).find(|&index| source.word(index) == word);
        let after_template =
            find("template").map(|index| (source.word(index + 1), source.word(index + 2)));
        let bounds =
            find("__launch_bounds__").map(|index| source.spell(index + 1..source.skip(index + 1)));
        if let (Some(bounds), Some(body)) = (bounds, &self.body) {
            // As a local static it exists for each instance of a template, under that one's name.
            let constant = format!(
                "__attribute__((used)) static const unsigned {BOUND} = ::__hipcpu::launch_bound{bounds};"
            );
            source.insert_after(body.start, &constant);
        }
        let is_emitted = match after_template {
            None | Some(("<", ">")) => self.body.is_some(),
            Some(("<", _)) => false,
            Some(_) => source.word(self.start) != "extern",
        };
        if is_emitted {
            // The cast picks this one among overloads.
            let signature = format!("__hipcpu_signature_{}", self.start);
            let address = format!(
                "static_cast<decltype(&{signature})>(&{})",
                source.spell(self.name.clone())
            );
            let entry = entry(&format!("kernel_{}", self.start), &address);
            let parameters = source.spell(self.parameters.clone());
            source.insert_after(self.last, &format!("void {signature}{parameters}; {entry}"));
        }
    }
}
