//! Keeps the address of thread-local storage in a register of traced code, on x86-64.
//!
//! Code that is not optimised would call the dynamic loader at each use of `threadIdx` or shared memory.

use std::collections::HashMap;

use super::assembly::{Assembly, Line};
use super::symbols::{ANCHOR, RUNNER_PREFIX};

/// Whether no unit has a use of its own for the register.
pub(super) fn is_register_free(units: &[Assembly<'_>]) -> bool {
    let mut lines = units.iter().flat_map(|unit| &unit.text);
    cfg!(target_arch = "x86_64") && !lines.any(|line| line.contains("%r15"))
}

/// The lines to replace. A runner's first call stays and fills the register, which the executor gives up.
pub(super) fn edits(unit: &Assembly<'_>) -> HashMap<usize, &'static str> {
    let mut edits = HashMap::new();
    for function in unit
        .functions
        .iter()
        .filter(|function| function.name != ANCHOR)
    {
        let mut calls = function.lines.clone().filter(|&number| {
            unit.lines[number] == Line::Call(Some("__tls_get_addr"))
                && ["@tlsld(", "@TLSLD("]
                    .iter()
                    .any(|kind| unit.text[number - 1].contains(kind))
        });
        if function.name.starts_with(RUNNER_PREFIX) {
            let first = calls.next();
            edits.extend(first.map(|call| (call, "\tcall __tls_get_addr@PLT\n\tmovq %rax, %r15")));
        }
        edits.extend(calls.flat_map(|call| [(call - 1, ""), (call, "\tmovq %r15, %rax")]));
    }
    edits
}
