//! Edits clang++'s unoptimised LLVM IR, so that the executor can tell where each lane is.
//!
//! It ranks calls as tracing.rs does in assembly. But here each function keeps a frame record of its
//! own making, and stores a call's [mark] there. That is ordinary code, which may then be optimised.

use std::collections::HashMap;
use std::fmt::Write;

use super::assembly::{Assembly, Function, Line};
use super::calls::Calls;
use super::flow::{self, Stop};
use super::mark;
use super::symbols::{FRAME, LOOP_HEADER, OWN_PREFIX, RUNNER_PREFIX};

/// How the names of the prelude's waits and its loops over threads start. A lane's path lies between them.
const OFF_THE_PATH: [&str; 6] = [
    OWN_PREFIX,
    "_ZN8__hipcpu7suspend",
    RUNNER_PREFIX,
    "_ZN8__hipcpu7run_row",
    "_ZN8__hipcpu10run_thread",
    "_ZN8__hipcpu11run_threads",
];

/// The optimiser's time grows faster than the number of stops in a function.
const MOST_STOPS: usize = 256;

pub(super) enum Traced {
    /// It has no wavefront function.
    Needless(String),
    Marked(String),
    /// Some control flow has no order, a function is too large to optimise, or an error about a
    /// recursion may need the line, which these marks lack.
    Impossible,
}

pub(super) fn edit(ir: String) -> Traced {
    let units = [read(&ir)];
    let calls = Calls::of(&units);
    if !calls.has_meetings {
        return Traced::Needless(ir);
    }
    let marked = with_marks(&units[0], &calls).filter(|_| !calls.has_recursion);
    marked.map_or(Traced::Impossible, Traced::Marked)
}

fn with_marks(unit: &Assembly<'_>, calls: &Calls<'_>) -> Option<String> {
    let callee = |name: Option<&str>| calls.callee(0, name);
    let (mut additions, mut marks) = (HashMap::<usize, String>::new(), String::new());
    for function in (unit.functions.iter()).filter(|function| callee(Some(function.name)).meets) {
        let first = function.lines.start;
        let entry = first + 1 + usize::from(matches!(unit.lines[first + 1], Line::Label(_)));
        let stops = flow::order(&unit.lines[function.lines.clone()], callee).ok()?;
        if stops.len() > MOST_STOPS {
            return None;
        }
        let start = additions.entry(entry).or_default();
        *start += &format!("  %path.outer = load ptr, ptr @{FRAME}\n");
        // A mere wrapper adds nothing to a lane's path, unless a pointer chose it.
        if let ([Stop::Call(line)], false) = (&stops[..], calls.has_indirect_calls) {
            *additions.entry(first + line).or_default() +=
                &format!("  store ptr %path.outer, ptr @{FRAME}\n");
            continue;
        }
        *start += "  %path.frame = alloca [2 x ptr]\n  store ptr %path.outer, ptr %path.frame\n  \
                   %path.mark = getelementptr ptr, ptr %path.frame, i64 1\n";
        for (rank, stop) in stops.into_iter().enumerate() {
            let (line, call) = match stop {
                Stop::Call(line) => (first + line, String::new()),
                Stop::Iteration(label) => {
                    let mut after = first + label + 1..function.lines.end;
                    let line = after.find(|&line| !unit.text[line].contains(" = phi "))?;
                    (line, format!("  call void @{LOOP_HEADER}()\n"))
                }
            };
            let name = format!("@.path.{first}.{rank}");
            let _ = writeln!(
                marks,
                "{name} = private constant {}",
                mark::spell_in_ir(rank)
            );
            let code = format!(
                "  store ptr {name}, ptr %path.mark\n  store ptr %path.frame, ptr @{FRAME}\n{call}"
            );
            // A loop's wait ranks last, but comes before a call that starts the loop.
            let before = additions.entry(line).or_default();
            before.insert_str(if call.is_empty() { before.len() } else { 0 }, &code);
        }
    }
    let mut edited = String::new();
    for (number, text) in unit.text.iter().enumerate() {
        edited.extend([
            additions.get(&number).map_or("", String::as_str),
            text,
            "\n",
        ]);
    }
    Some(edited + &marks)
}

/// Its functions and their control flow, in the terms of assembly.
fn read(ir: &str) -> Assembly<'_> {
    let (mut unit, mut open, mut default) = (Assembly::default(), None, None);
    for text in ir.lines() {
        let mut targets = text.split("label %").skip(1).map(name_at);
        let instruction = text
            .split_once(" = ")
            .map_or(text, |(_, rest)| rest)
            .trim_start();
        let line = match instruction.split(' ').next().unwrap_or_default() {
            _ if text.starts_with("define ") => {
                open = callee_in(text)
                    .flatten()
                    .map(|name| (name, unit.lines.len()));
                Line::Other
            }
            "}" if text == "}" => {
                let is_users = |(name, _): &(&str, _)| {
                    !OFF_THE_PATH.iter().any(|start| name.starts_with(start))
                };
                let function = |(name, start)| Function {
                    name,
                    lines: start..unit.lines.len(),
                };
                unit.functions
                    .extend(open.take().filter(is_users).map(function));
                Line::Other
            }
            _ if text.starts_with('@') && instruction.contains(" alias ") => {
                let target = text.rsplit('@').next().unwrap_or_default();
                unit.aliases.push((name_at(&text[1..]), name_at(target)));
                Line::Other
            }
            _ if open.is_none() || text.is_empty() => Line::Other,
            _ if !text.starts_with(' ') => Line::Label(name_at(text)),
            "br" => {
                let (first, second) = (targets.next().unwrap_or_default(), targets.next());
                if let Some(second) = second {
                    unit.text.push(text);
                    unit.lines.push(Line::Branch(first));
                    unit.text.push("");
                    unit.lines.push(Line::Jump(second));
                    continue;
                }
                Line::Jump(first)
            }
            "switch" => {
                default = targets.next();
                Line::Other
            }
            "ret" => Line::Return,
            "unreachable" => Line::Trap,
            "indirectbr" | "callbr" => Line::ComputedJump,
            "call" | "tail" | "musttail" | "notail" => {
                callee_in(text).map_or(Line::Other, Line::Call)
            }
            // The cases of a switch, and its end.
            _ if default.is_some() => match targets.next() {
                Some(case) => Line::Branch(case),
                None => Line::Jump(default.take().unwrap_or_default()),
            },
            _ => Line::Other,
        };
        unit.text.push(text);
        unit.lines.push(line);
    }
    unit
}

/// The name that starts `text`, which may be in quotes.
fn name_at(text: &str) -> &str {
    let name = match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split([' ', ',', ':', '(']).next(),
    };
    name.unwrap_or_default()
}

/// What comes before the arguments: a function's name, or `Some(None)` for a pointer.
fn callee_in(text: &str) -> Option<Option<&str>> {
    text.match_indices(['@', '%']).find_map(|(start, sigil)| {
        let rest = &text[start + 1..];
        let name = name_at(rest);
        let end = name.len() + 2 * usize::from(rest.starts_with('"'));
        let is_called = rest.get(end..)?.starts_with('(');
        is_called.then(|| (sigil == "@").then_some(name))
    })
}
