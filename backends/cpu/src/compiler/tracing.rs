//! Edits unoptimised assembly, so that the executor can tell where each lane is.
//!
//! Each call that can reach a wavefront function gets a [mark] with its rank in the [flow] of its
//! function, and each loop around one gets a call of its own. Under the checks, every call is marked,
//! and so is each instruction that can trap.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

use super::assembly::{self, Assembly, CONSTRUCTOR_SECTION, Line, Symbol};
use super::calls::{Calls, does_work, is_volatile_hook};
use super::flow::{self, Stop, Tangle};
use super::symbols::{
    ANCHOR, DYNAMIC_SHARED, HOOK_PREFIX, LOOP_HEADER, OWN_PREFIX, RUNNER_PREFIX, TRACED_SUFFIX,
    TSAN_PREFIX, UBSAN_PREFIX,
};
use super::{mark, thread_local};

/// The C functions that the checks must see.
const WATCHED: [&str; 13] = [
    "memcpy", "memmove", "memset", "malloc", "free", "frexp", "frexpf", "modf", "modff", "remquo",
    "remquof", "sincos", "sincosf",
];
/// Under the checks, what keeps a module's variables apart. It is a multiple of any alignment.
const VARIABLE_GAP_BYTES: usize = 4096;
/// In the names of copy constructors and assignments. The line that matters is their caller's.
const COPYING: [&str; 4] = ["C2ERKS", "C2EOS", "aSERKS", "aSEOS"];
const WITHOUT_SYMBOLS: [&str; 7] = [
    ".ascii", ".asciz", ".file", ".ident", ".loc", ".section", ".string",
];
const CALL: &str = if cfg!(target_arch = "x86_64") {
    "call"
} else {
    "bl"
};

pub(super) struct Tracer<'a> {
    pub units: &'a [Assembly<'a>],
    pub calls: &'a Calls<'a>,
    pub is_checked: bool,
    /// Whether the optimised build of the same units goes into the same library.
    pub is_beside_optimised: bool,
}

/// Whether kernels of both builds can be in one library. They would each have their own private
/// variables, and must not call each other's functions.
pub(super) fn can_be_beside_optimised(units: &[Assembly<'_>], calls: &Calls<'_>) -> bool {
    let has_private_variable = |unit: &Assembly<'_>| {
        (unit.symbols.iter())
            .any(|(name, &symbol)| symbol == Symbol::Variable && !unit.exported.contains(name))
    };
    !calls.has_indirect_calls && !units.iter().any(has_private_variable)
}

impl Tracer<'_> {
    pub fn edit(&self, number: usize) -> Result<String, String> {
        let unit = &self.units[number];
        let ranks = self.ranks(number)?;
        let mut is_own = vec![false; unit.lines.len()];
        let mut has_no_line = is_own.clone();
        for function in &unit.functions {
            is_own[function.lines.clone()].fill(function.name.starts_with(OWN_PREFIX));
            has_no_line[function.lines.clone()].fill(
                function.name.starts_with(RUNNER_PREFIX)
                    || COPYING.iter().any(|name| function.name.contains(name)),
            );
        }

        let shortcuts = match thread_local::is_register_free(self.units) {
            true => thread_local::edits(unit),
            false => Default::default(),
        };
        let mut edited = String::new();
        let mut push = |text: &str| self.push(unit, text, &mut edited);
        for (index, (&text, &line)) in unit.text.iter().zip(&unit.lines).enumerate() {
            if let Some(shortcut) = shortcuts.get(&index) {
                push(shortcut);
                continue;
            }
            let rank = ranks.get(&index).copied();
            let own_mark = || {
                let origin = unit.origins[index];
                let (line, label) = if unit.is_users(index) && !has_no_line[index] {
                    (origin.line, format!(".Lhipcpu_file{}", origin.file))
                } else {
                    (0, ".".into())
                };
                mark::spell(rank.unwrap_or(0), line, &label)
            };
            if self.is_checked && !is_own[index] && matches!(line, Line::Trap | Line::Division) {
                own_mark().iter().for_each(|text| push(text));
            }
            let is_marked = match line {
                Line::Label(_) if rank.is_some() => {
                    push(text);
                    push(&format!("\t{CALL} {LOOP_HEADER}"));
                    true
                }
                Line::Call(Some(name)) if !is_own[index] => {
                    match self.redirect(name) {
                        Some(callee) if callee == name => push(text),
                        Some(callee) => push(&format!("\t{CALL} {callee}")),
                        None => continue,
                    }
                    // The linker may rewrite the instructions around this one.
                    rank.is_some() || self.is_checked && name != "__tls_get_addr"
                }
                _ => {
                    push(&self.directive(unit, text));
                    rank.is_some() || self.is_checked && line == Line::Call(None) && !is_own[index]
                }
            };
            if is_marked {
                own_mark().iter().for_each(|text| push(text));
            }
        }
        edited += "\t.section .rodata.__hipcpu_files,\"a\"\n";
        for (file, name) in &unit.files {
            let _ = writeln!(edited, ".Lhipcpu_file{file}:\n\t.string \"{name}\"");
        }
        Ok(edited)
    }

    /// The rank of each line at which lanes wait.
    fn ranks(&self, number: usize) -> Result<HashMap<usize, usize>, String> {
        let unit = &self.units[number];
        let callee = |name: Option<&str>| self.calls.callee(number, name);
        let mut ranks = HashMap::new();
        for function in (unit.functions.iter()).filter(|function| callee(Some(function.name)).meets)
        {
            let first = function.lines.start;
            let order = flow::order(&unit.lines[function.lines.clone()], callee);
            let stops = order.map_err(|tangle| {
                let (line, what) = match tangle {
                    Tangle::SideEntry(line) => (line, "a loop that has a second way in"),
                    Tangle::ComputedJump(line) => (line, "a computed goto"),
                };
                format!(
                    "{}: error: the CPU device cannot tell which lanes of a wavefront run together in {what}",
                    unit.location(first + line)
                )
            })?;
            for (rank, Stop::Call(line) | Stop::Iteration(line)) in stops.into_iter().enumerate() {
                ranks.insert(first + line, rank);
            }
        }
        Ok(ranks)
    }

    /// What a call of `name` calls instead, if anything.
    fn redirect<'n>(&self, name: &'n str) -> Option<Cow<'n, str>> {
        let hook = |name: &str| Some(format!("{HOOK_PREFIX}{name}").into());
        // Those that end the kernel are in every build, under their own names.
        let ends_kernel = name.ends_with("_abort") || name.ends_with("missing_return");
        if let Some(check) = name.strip_prefix(UBSAN_PREFIX).filter(|_| !ends_kernel) {
            return hook(check);
        }
        let Some(event) = name.strip_prefix(TSAN_PREFIX) else {
            let is_watched = self.is_checked && WATCHED.contains(&name);
            return if is_watched {
                hook(name)
            } else {
                Some(name.into())
            };
        };
        let event = event.trim_start_matches("unaligned_");
        let is_access = event.starts_with("read") || event.starts_with("write");
        if does_work(name) || is_volatile_hook(name) || is_access && self.is_checked {
            return hook(event);
        }
        None
    }

    fn directive<'t>(&self, unit: &Assembly<'_>, text: &'t str) -> Cow<'t, str> {
        let (word, operands) = assembly::split(text);
        let name = assembly::name_in(operands);
        let is_variable = |label| unit.symbols.get(label) == Some(&Symbol::Variable);
        match word {
            ".comm" if self.is_checked => {
                let gap = format!("{OWN_PREFIX}gap_{name}");
                format!("{text}\n\t.local {gap}\n\t.comm {gap},{VARIABLE_GAP_BYTES},1").into()
            }
            _ if self.is_checked && word.ends_with(':') && is_variable(assembly::name_in(word)) => {
                format!("\t.zero {VARIABLE_GAP_BYTES}\n{text}").into()
            }
            ".section"
                if name.starts_with(CONSTRUCTOR_SECTION) && self.calls.has_idle_constructors =>
            {
                "\t.section .data.rel.ro.__hipcpu_unused,\"aw\"".into()
            }
            // The optimised build's copy is the one for both.
            ".globl" | ".global" if self.is_beside_optimised && !self.is_renamed(unit, name) => {
                format!("\t.weak {operands}").into()
            }
            ".section" if self.is_beside_optimised && text.ends_with(",comdat") => {
                let start = text.trim_end_matches(",comdat").trim_end_matches('"');
                let group = assembly::name_in(start.rsplit(',').next().unwrap_or_default());
                // A constructor's group is named for no symbol.
                let is_kept = unit.symbols.contains_key(group) && !self.is_renamed(unit, group);
                let suffix = if is_kept { "" } else { TRACED_SUFFIX };
                format!("{start}{suffix}{}", &text[start.len()..]).into()
            }
            _ => text.into(),
        }
    }

    /// All is renamed but for exported data, which both builds must share.
    fn is_renamed(&self, unit: &Assembly<'_>, name: &str) -> bool {
        let exporter = || self.units.iter().find(|unit| unit.exported.contains(name));
        let owner = Some(unit).filter(|unit| unit.symbols.contains_key(name));
        owner
            .or_else(exporter)
            .is_some_and(|owner| match owner.symbols.get(name) {
                None => false,
                Some(Symbol::Constant | Symbol::Variable) => !owner.exported.contains(name),
                Some(_) => name != ANCHOR && name != DYNAMIC_SHARED,
            })
    }

    fn push(&self, unit: &Assembly<'_>, text: &str, edited: &mut String) {
        let (word, operands) = assembly::split(text);
        if !self.is_beside_optimised || WITHOUT_SYMBOLS.contains(&word) {
            edited.push_str(text);
        } else {
            // A kernel may have the name of an instruction, and a variable that of a register.
            let is_definition = word.ends_with(':') || operands.starts_with('=');
            let first = if is_definition {
                0
            } else {
                text.len() - text.trim_start().len() + word.len()
            };
            edited.push_str(&text[..first]);
            let mut is_keyword = false;
            for piece in text[first..].split_inclusive(|letter| !assembly::is_in_name(letter)) {
                let name = piece.trim_end_matches(|letter| !assembly::is_in_name(letter));
                edited.push_str(name);
                if !is_keyword && self.is_renamed(unit, name.trim_start_matches('$')) {
                    edited.push_str(TRACED_SUFFIX);
                }
                edited.push_str(&piece[name.len()..]);
                is_keyword = piece.ends_with(['%', '@']);
            }
        }
        edited.push('\n');
    }
}
