//! Marks where the lanes of a wavefront part and meet again.
//!
//! Each kernel thread is a coroutine, so nothing keeps lanes in step. A ballot after a branch must
//! still wait for the lanes that took it, and one inside must not wait for those that did not. So
//! each branch and loop that holds a wavefront function gets a `Region` (prelude/cooperation.h).

use std::collections::BTreeSet;
use std::ops::Range;

use super::tokens::Source;

const CONTROL: [&str; 5] = ["if", "for", "while", "do", "switch"];

pub(super) fn is_wavefront_function(word: &str) -> bool {
    ["__shfl", "__ballot", "__match_a"]
        .iter()
        .any(|family| word.starts_with(family))
        || matches!(
            word.trim_end_matches("_sync"),
            "__any" | "__all" | "__activemask" | "__syncwarp"
        )
}

/// The names of some functions, and of all that call them. It goes by name alone.
pub(super) struct Callers<'a>(BTreeSet<&'a str>);

impl<'a> Callers<'a> {
    pub fn of(source: &Source<'a>, is_wanted: fn(&str) -> bool) -> Self {
        let words = source.indices().map(|index| source.word(index));
        let mut callers = Self(words.filter(|word| is_wanted(word)).collect());
        let functions = functions(source);
        loop {
            let known = callers.0.len();
            for function in &functions {
                if callers.are_in(source, function.body.clone()) {
                    callers.0.insert(function.name);
                }
            }
            if callers.0.len() == known {
                return callers;
            }
        }
    }

    pub fn are_in(&self, source: &Source<'_>, mut range: Range<usize>) -> bool {
        range.any(|index| {
            matches!(source.word(index + 1), "(" | "<") && self.0.contains(source.word(index))
        })
    }
}

struct Function<'a> {
    name: &'a str,
    body: Range<usize>,
    is_kernel: bool,
}

/// Function definitions and named lambdas.
fn functions<'a>(source: &Source<'a>) -> Vec<Function<'a>> {
    let function_at = |open: usize| {
        let head = source.start_of_declaration(open)..open;
        let has = |word| head.clone().any(|index| source.word(index) == word);
        if has("constexpr") || CONTROL.into_iter().any(has) {
            return None;
        }
        let mut parameters = source.seek(head.start, &["(", "{"]);
        while matches!(
            source.before(parameters),
            "__attribute__" | "__launch_bounds__" | "decltype" | "alignas"
        ) {
            parameters = source.seek(source.skip(parameters), &["(", "{"]);
        }
        let name = match source.before(parameters) {
            "]" => source.word(source.partner(parameters - 1).checked_sub(2)?),
            _ if parameters >= open => return None,
            name => name,
        };
        let is_named = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        is_named.then(|| Function {
            name,
            body: open..source.skip(open),
            is_kernel: has("__global__"),
        })
    };
    source
        .indices()
        .filter(|&index| source.word(index) == "{")
        .filter_map(function_at)
        .collect()
}

pub(super) fn rewrite(source: &mut Source<'_>) {
    let callers = Callers::of(source, is_wavefront_function);
    let mut regions = Vec::new();
    let mut joins = BTreeSet::new();
    for function in functions(source) {
        let inside = function.body.start + 1..function.body.end - 1;
        if callers.are_in(source, inside.clone()) {
            joins.extend(
                inside
                    .clone()
                    .filter_map(|index| end_of_conditional(source, &callers, index)),
            );
            // Lanes that return early meet the rest in the caller.
            if !function.is_kernel && returns_early(source, &inside) {
                regions.push(inside);
            }
        }
    }
    regions
        .extend(branches_and_loops(source).filter(|region| callers.are_in(source, region.clone())));

    let opening = |number| format!("{{ ::__hipcpu::Region __hipcpu_region_{number}({number});");
    // At one place, a join comes first, then the ends of regions, then their starts.
    for (number, join) in (regions.len()..).zip(joins) {
        source.insert_after(join, &(opening(number) + "}"));
    }
    for region in &regions {
        source.insert_after(region.end - 1, "}");
    }
    for (number, region) in regions.iter().enumerate() {
        source.insert_after(region.start.wrapping_sub(1), &opening(number));
    }
}

/// Whether a function has a `return` other than as its last statement.
fn returns_early(source: &Source<'_>, inside: &Range<usize>) -> bool {
    let last_statement = match source.before(inside.end) {
        ";" => source.start_of_declaration(inside.end - 1),
        _ => inside.end,
    };
    inside
        .clone()
        .any(|index| source.word(index) == "return" && index != last_statement)
}

fn branches_and_loops(source: &Source<'_>) -> impl Iterator<Item = Range<usize>> {
    let mut regions = Vec::new();
    let mut ends_of_do = BTreeSet::new();
    for index in source.indices() {
        let word = source.word(index);
        if word == "else" {
            // Both arms may call one helper, each with its own lanes.
            regions.push(index + 1..statement_end(source, index + 1));
        }
        if !CONTROL.contains(&word) || ends_of_do.contains(&index) {
            continue;
        }
        regions.push(index..statement_end(source, index));
        let start = body_start(source, index);
        let body = start..statement_end(source, start);
        if word == "do" {
            ends_of_do.insert(body.end);
        }
        let continues = body.clone().any(|index| source.word(index) == "continue");
        if continues && !matches!(word, "if" | "switch") {
            regions.push(body);
        }
    }
    regions.into_iter()
}

/// The `;` of a plain statement where the `?`, `&&` or `||` at `index` guards a wavefront function.
/// It may declare a name, so it gets a join after it instead of a block around it.
fn end_of_conditional(source: &Source<'_>, callers: &Callers<'_>, index: usize) -> Option<usize> {
    if !matches!(
        (source.word(index), source.word(index + 1)),
        ("?", _) | ("&", "&") | ("|", "|")
    ) {
        return None;
    }
    let end = source.seek(index, &[";", "{", "}"]);
    if source.word(end) != ";" || !callers.are_in(source, index..end) {
        return None;
    }
    let statement = source.start_of_declaration(index)..end;
    let is_plain = statement
        .clone()
        .all(|index| !CONTROL.contains(&source.word(index)) && source.word(index) != "else");
    let is_in_for_header = source.word(source.seek(end, &[")", "}"])) == ")";
    (is_plain && !is_in_for_header).then_some(end)
}

/// The first token of the statement that the keyword at `index` controls.
fn body_start(source: &Source<'_>, index: usize) -> usize {
    match source.word(index) {
        "do" => index + 1,
        _ => source.skip(source.seek(index, &["("])),
    }
}

/// The token after the statement that starts at `index`.
fn statement_end(source: &Source<'_>, mut index: usize) -> usize {
    // A stack rather than recursion, as generated code has `else if` chains of any length.
    let mut open = Vec::new();
    loop {
        match source.word(index) {
            word if CONTROL.contains(&word) => {
                open.push(word);
                index = body_start(source, index);
                continue;
            }
            "[" if source.word(index + 1) == "[" => {
                index = source.skip(index);
                continue;
            }
            "{" => index = source.skip(index),
            _ => index = source.seek(index, &[";"]) + 1,
        }
        loop {
            match open.pop() {
                None => return index,
                Some("do") => index = source.seek(index, &[";"]) + 1,
                Some("if") if source.word(index) == "else" => break,
                Some(_) => {}
            }
        }
        index += 1;
    }
}
