//! Reads the types of a kernel's parameters from a mangled name.

use amdgpu_abi::{Arg, ArgKind, Kernel};
use hip_compile::types;

use super::ptx::Entry;

/// The kernel of `entry`. `mangled` is its own symbol, or that of an answer of `include/probe.h`.
pub(super) fn describe(mut entry: Entry, mangled: &str) -> Kernel {
    let symbol = cpp_demangle::Symbol::new(mangled).ok();
    let text = symbol
        .and_then(|symbol| symbol.demangle().ok())
        .unwrap_or_default();
    // An answer's one parameter is a pointer to the kernel.
    let text = text
        .strip_suffix(')')
        .filter(|_| text.contains("__hip_answer<"))
        .unwrap_or(&text);
    let parameters = last_list(text)
        .filter(|list| list.len() == entry.args.len())
        .unwrap_or_default();
    let mut elements = Vec::new();
    for (arg, parameter) in entry.args.iter_mut().zip(parameters) {
        let pointee = parameter
            .trim_end_matches(" restrict")
            .strip_suffix(['*', '&']);
        let element = types::element_of(pointee.unwrap_or(parameter));
        // A template's `typename T::Pointer` does not show what it stands for.
        let kind = match pointee {
            Some(_) => ArgKind::Pointer,
            None if parameter.contains('(') || mangled == entry.name && element.is_none() => {
                arg.kind()
            }
            None => ArgKind::Value,
        };
        *arg = Arg::new(arg.offset(), arg.size(), kind);
        elements.push(element);
    }
    Kernel::new(entry.name, entry.args)
        .with_max_block_size(entry.max_block_size)
        .with_elements(&elements)
}

/// The items in the brackets at the end of `text`.
fn last_list(text: &str) -> Option<Vec<&str>> {
    let (mut rest, mut depth, mut items) = (text.strip_suffix(')')?, 0, Vec::new());
    for (at, letter) in rest.char_indices().rev() {
        match letter {
            ',' | '(' if depth == 0 => {
                items.insert(0, rest[at + 1..].trim());
                if letter == '(' {
                    return Some(items);
                }
                rest = &rest[..at];
            }
            ')' | '>' => depth += 1,
            '(' | '<' => depth -= 1,
            _ => {}
        }
    }
    None
}
