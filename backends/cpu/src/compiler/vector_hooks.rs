//! Adds to the checked build's LLVM IR the hooks for vectors that clang's sanitizers leave out.
//!
//! ThreadSanitizer passes over an access unless it has 1, 2, 4, 8 or 16 bytes, and UBSan does not
//! look at the alignment of a struct that is copied.

use std::collections::BTreeSet;

use super::ir_syntax::Instruction;
use super::symbols::{HOOK_PREFIX, TSAN_PREFIX, UBSAN_PREFIX};

pub(super) fn with_hooks(llvm: &str) -> String {
    let (mut text, mut locals) = (String::new(), BTreeSet::new());
    let mut is_hook = false;
    for line in llvm.lines() {
        if line.starts_with("define ") {
            locals.clear();
            is_hook = line.contains(HOOK_PREFIX);
        } else if let Some((name, _)) = line.split_once(" = alloca ") {
            locals.insert(name.trim_start());
        } else if !is_hook {
            for address in aligned_addresses(line).filter(|address| !locals.contains(address)) {
                let place = Instruction::read(line)
                    .map(Instruction::place)
                    .unwrap_or_default();
                text += &format!("  call void @{UBSAN_PREFIX}vector(ptr {address}){place}\n");
            }
            text.extend(hook_before(line, &locals));
        }
        text.extend([line, "\n"]);
    }
    for action in ["read", "write"] {
        text.push_str(&format!(
            "declare void @{TSAN_PREFIX}{action}_range(ptr, i64)\n"
        ));
    }
    text + &format!("declare void @{UBSAN_PREFIX}vector(ptr)\n")
}

/// The pointers that a load, a store or a copy takes to be multiples of 16.
fn aligned_addresses(line: &str) -> impl Iterator<Item = &str> {
    let is_copy = line.starts_with("  call void @llvm.mem");
    let is_access = line.starts_with("  store ") || line.contains(" = load ");
    let operands = line
        .split("ptr ")
        .skip(1)
        .filter(move |_| is_copy || is_access);
    operands.filter_map(move |operand| {
        let (address, alignment) = match operand.split([' ', ',']).collect::<Vec<_>>()[..] {
            ["align", bytes, address, ..] if is_copy => (address, bytes),
            [address, "", "align", bytes, ..] => (address, bytes),
            _ => return None,
        };
        (address.starts_with('%') && alignment.parse::<u32>().ok()? >= 16).then_some(address)
    })
}

/// For a line such as `  %2 = load <8 x float>, ptr %1, align 32, !dbg !7`.
fn hook_before(line: &str, locals: &BTreeSet<&str>) -> Option<String> {
    let (action, rest) = match line.strip_prefix("  store <") {
        Some(rest) => ("write", rest),
        None => ("read", line.strip_prefix("  %")?.split_once(" = load <")?.1),
    };
    let (length, element) = rest.split_once('>')?.0.split_once(" x ")?;
    let bits: usize = match element {
        "half" | "bfloat" => 16,
        "float" => 32,
        "double" => 64,
        integer => integer.strip_prefix('i')?.parse().ok()?,
    };
    let bytes = length.parse::<usize>().ok()?.checked_mul(bits)?.div_ceil(8);
    let (address, _) = rest.split_once(", ptr ")?.1.rsplit_once(", align ")?;
    let place = Instruction::read(line)
        .map(Instruction::place)
        .unwrap_or_default();
    (!matches!(bytes, 1 | 2 | 4 | 8 | 16) && !locals.contains(address)).then(|| {
        format!("  call void @{TSAN_PREFIX}{action}_range(ptr {address}, i64 {bytes}){place}\n")
    })
}
