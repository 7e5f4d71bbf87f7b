//! Tells the optimiser as much about the built-in variables as AMD's knows.
//!
//! Both are LLVM's, which infers the sign of a sum or a product from those of its operands. Where signed
//! arithmetic overflows, the result therefore depends on which signs the optimiser knew.

use std::collections::{HashMap, HashSet};

use super::ir_syntax::{Instruction, defined_in, symbol_in};
use super::symbols::MAY_OVERFLOW;

/// The start and the end of each.
const RANGES: [(&str, [u32; 2]); 3] = [
    ("@__hipcpu_thread_index", [0, 1024]),
    ("@__hipcpu_block_size", [1, 1025]),
    ("@__hipcpu_wavefront_size", [32, 65]),
];
/// The product of two smaller numbers fits an `int`.
const LARGE: u32 = 1 << 15;

pub(super) fn edit(ir: &str) -> String {
    let overflowing = functions_that_may_overflow(ir);
    let (mut edited, mut function) = (String::with_capacity(ir.len()), "");
    // The last instruction's result, if that is an address in a built-in variable.
    let mut last = None;
    for line in ir.lines() {
        function = defined_in(line).unwrap_or(function);
        let Some(instruction) = Instruction::read(line) else {
            edited.extend([line, "\n"]);
            continue;
        };
        let Instruction {
            result, operands, ..
        } = instruction;
        let named = RANGES.into_iter().find(|(name, _)| operands.contains(name));
        let reached = last.filter(|&(name, _)| instruction.address() == Some(name));
        last = named.or(reached).map(|(_, range)| (result, range));
        match (instruction.operation, last) {
            ("load", Some((_, [start, end]))) if operands.starts_with("i32,") => {
                edited += &format!("{line}, !range !{{i32 {start}, i32 {end}}}");
            }
            ("call", _) if symbol_in(operands) == Some(MAY_OVERFLOW) => {
                edited += &format!(
                    "  {result} = or i1 false, {}",
                    overflowing.contains(function)
                );
            }
            _ => edited += line,
        }
        edited.push('\n');
    }
    edited
}

/// Those with the constants of a hash or a generator, and their callers.
fn functions_that_may_overflow(ir: &str) -> HashSet<&str> {
    let (mut callers, mut pending, mut function) = (HashMap::<_, Vec<_>>::new(), Vec::new(), "");
    for line in ir.lines() {
        function = defined_in(line).unwrap_or(function);
        let Some(Instruction {
            operation,
            operands,
            ..
        }) = Instruction::read(line)
        else {
            continue;
        };
        if let Some(callee) = symbol_in(operands).filter(|_| operation == "call") {
            callers.entry(callee).or_default().push(function);
        }
        let words = operands.split([' ', ',', ')']);
        let mut constants = words.filter_map(|word| Some(word.parse::<i32>().ok()?.unsigned_abs()));
        let is_suspect = match (operation, operands.starts_with("nsw i32 ")) {
            ("mul", true) => constants.any(|factor| factor >= LARGE || !factor.is_power_of_two()),
            ("add" | "sub", true) | ("store" | "call", _) => {
                constants.any(|number| number >= LARGE)
            }
            _ => false,
        };
        pending.extend(is_suspect.then_some(function));
    }
    let mut found = HashSet::new();
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(callers.get(function).into_iter().flatten());
        }
    }
    found
}
