//! Rewrites `__global__`, `__launch_bounds__` and `__shared__` into C++.

use std::ops::Range;

use super::bounds_check;
use super::symbols::{BOUND, ENTRY_PREFIX};
use super::tokens::Source;

/// A constant that describes the kernel or variable at `address` to the object file's reader.
pub(super) fn entry(label: &str, address: &str) -> String {
    format!(
        "__attribute__((used)) static const auto {ENTRY_PREFIX}{label}_ = ::__hipcpu::entry<({address})>();"
    )
}

/// Whether a word names a common wavefront function. It is a hint that saves time, and no more.
pub(super) fn looks_like_meeting(source: &Source<'_>, index: usize) -> bool {
    let families = ["__shfl", "__ballot", "__syncwarp", "cooperative_groups"];
    // A dialect's headers name these whether or not the source does.
    (families.iter()).any(|family| source.word(index).starts_with(family))
        && !source.is_builtin(index)
}

fn looks_like_waiting(source: &Source<'_>, index: usize) -> bool {
    let word = source.word(index);
    word.starts_with("__syncthreads")
        || word == "__threadfence_block"
        || looks_like_meeting(source, index)
}

/// A barrier is a call here, and clang++ takes `__restrict__` to mean that no call touches the
/// memory. Another unit may hold the barrier of a relocatable one.
pub(super) fn drop_restrict_across_barriers(source: &mut Source<'_>, is_relocatable: bool) {
    if is_relocatable || (source.indices()).any(|index| looks_like_waiting(source, index)) {
        for index in source.indices() {
            // Before `>` it tells one specialisation of a template from another.
            if matches!(source.word(index), "__restrict__" | "__restrict")
                && source.word(index + 1) != ">"
            {
                source.replace(index, "");
            }
        }
    }
}

pub(super) fn rewrite(source: &mut Source<'_>, is_optimised: bool) {
    for index in source.indices() {
        match source.word(index) {
            "__global__" => {
                // Where no function follows, the compiler gets to complain about the word.
                let Some(kernel) = Declaration::around(source, index) else {
                    continue;
                };
                // A second, inlined copy would only slow the compiler down.
                let mut body = kernel.body.clone().into_iter().flatten();
                let waits = body.any(|index| looks_like_waiting(source, index));
                source.replace(
                    index,
                    if waits {
                        "__attribute__((noinline))"
                    } else {
                        ""
                    },
                );
                kernel.register(source);
                if let Some(body) = kernel.body.filter(|_| is_optimised) {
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
            // AMD's is a double.
            "long"
                if [source.before(index), source.word(index + 1)].contains(&"double")
                    && !source.is_builtin(index) =>
            {
                source.replace(index, "");
            }
            word if is_long_double_literal(word) => source.replace(index, &word[..word.len() - 1]),
            "warpSize" if is_operand_of_extreme(source, index) => {
                source.replace(index, "::__hipcpu::as_operand(warpSize)");
            }
            // Headers declare these ahead, and the prelude has them as typedefs.
            "__half" | "__half2" | "__hip_bfloat16" | "__hip_bfloat162"
                if source.before(index) == "struct" && source.word(index + 1) == ";" =>
            {
                (index - 1..=index).for_each(|part| source.replace(part, ""));
            }
            _ => {}
        }
    }
}

fn is_long_double_literal(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
        && word.contains('.')
        && word.ends_with(['l', 'L'])
        && !word.contains('_')
}

fn is_operand_of_extreme(source: &Source<'_>, index: usize) -> bool {
    let opening = match (source.before(index), source.word(index + 1)) {
        ("(", ",") => index - 1,
        (",", ")") => source.partner(index + 1),
        _ => return false,
    };
    matches!(source.before(opening), "min" | "max")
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
            // The parameters of `ns::kernel` may use names that only its body sees.
            let is_qualified = self.name.clone().any(|index| source.word(index) == "::");
            let body = self.body.as_ref().filter(|_| is_qualified);
            let place = body.map_or(self.last, |body| body.start);
            source.insert_after(place, &format!("void {signature}{parameters}; {entry}"));
        }
    }
}
