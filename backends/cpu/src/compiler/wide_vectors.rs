//! Shows the checks each access to a wide vector, such as an operand of a matrix instruction.
//!
//! clang's ThreadSanitizer passes over an access unless it has 1, 2, 4, 8 or 16 bytes. So the
//! missing hooks are added to its LLVM IR.

use std::collections::BTreeSet;

use super::symbols::TSAN_PREFIX;

pub(super) fn with_hooks(llvm: &str) -> String {
    let (mut text, mut locals) = (String::new(), BTreeSet::new());
    for line in llvm.lines() {
        if line.starts_with("define ") {
            locals.clear();
        } else if let Some((name, _)) = line.split_once(" = alloca ") {
            locals.insert(name.trim_start());
        } else if let Some(hook) = hook_before(line, &locals) {
            text.push_str(&hook);
        }
        text.extend([line, "\n"]);
    }
    for action in ["read", "write"] {
        text.push_str(&format!(
            "declare void @{TSAN_PREFIX}{action}_range(ptr, i64)\n"
        ));
    }
    text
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
    let (address, rest) = rest.split_once(", ptr ")?.1.rsplit_once(", align ")?;
    let place = rest.split(',').find(|part| part.starts_with(" !dbg"));
    let place = place.map(|place| format!(",{place}")).unwrap_or_default();
    (!matches!(bytes, 1 | 2 | 4 | 8 | 16) && !locals.contains(address)).then(|| {
        format!("  call void @{TSAN_PREFIX}{action}_range(ptr {address}, i64 {bytes}){place}\n")
    })
}
