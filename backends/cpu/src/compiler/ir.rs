//! Edits clang++'s LLVM IR, so that what C++ leaves undefined gives what AMD's instructions give.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::mem;

use super::ir_syntax::{Instruction, Type};
use super::symbols::WIDE_CAST_PREFIX;

#[derive(Default)]
struct Editor {
    /// Counts the values that have been added.
    added: usize,
    declarations: BTreeSet<String>,
    /// The last instruction, if it widened a number: whether that was signed.
    widening: Option<bool>,
}

pub(super) fn edit(ir: &str) -> String {
    let (mut editor, mut edited, mut is_own) =
        (Editor::default(), String::with_capacity(ir.len()), false);
    for line in ir.lines() {
        if line.starts_with("define ") {
            is_own = line.contains(WIDE_CAST_PREFIX);
        }
        match editor.instruction(line).filter(|_| !is_own) {
            Some(lines) => edited += &lines,
            None => push_unaligned(&mut edited, line),
        }
        edited.push('\n');
    }
    edited.extend(editor.declarations);
    edited
}

/// A GPU loads a vector from any address, and x86 would trap where it is told of an alignment.
fn push_unaligned(edited: &mut String, line: &str) {
    let is_code =
        line.starts_with("define ") || line.starts_with("  ") && !line.contains("= alloca ");
    let mut pieces = line.split(" align ");
    let mut before = pieces.next().unwrap_or_default();
    edited.push_str(before);
    for piece in pieces {
        let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let is_wide = piece[..piece.len() - rest.len()]
            .parse()
            .is_ok_and(|bytes: u32| bytes > 8);
        // After a bracket it is that of an argument on the stack, which callers must agree on.
        match is_code && is_wide && !before.ends_with(')') && !line.contains(" atomic") {
            true => edited.extend([" align 8", rest]),
            false => edited.extend([" align ", piece]),
        }
        before = piece;
    }
}

impl Editor {
    fn name(&mut self) -> String {
        self.added += 1;
        format!("%amd.{}", self.added)
    }

    /// What takes the place of an instruction, if anything.
    fn instruction(&mut self, line: &str) -> Option<String> {
        let instruction = Instruction::read(line)?;
        let operation = instruction.operation;
        let widening = matches!(operation, "sext" | "zext").then_some(operation == "sext");
        let widening = mem::replace(&mut self.widening, widening);
        let mut steps = match operation {
            "shl" | "lshr" | "ashr" => self.shift(instruction),
            "fptosi" | "fptoui" => self.cast(instruction),
            "call" => self.count_zeros(instruction.operands, widening),
            _ => None,
        }?;
        steps.last_mut()?.0 = instruction.result.to_owned();
        let mut lines = String::new();
        for (name, step) in steps {
            let _ = writeln!(lines, "  {name} = {step}{}", instruction.metadata);
        }
        Some(lines)
    }

    /// Only the low bits of the count are used.
    fn shift(&mut self, shift: Instruction<'_>) -> Option<Steps> {
        let operation = shift.operation;
        let (kind, value, count) = shift
            .binary()
            .filter(|(.., count)| count.starts_with('%'))?;
        let bits = kind.bits().filter(|bits| matches!(bits, 16 | 32 | 64))?;
        let (masked, mask) = (self.name(), kind.constant(bits - 1));
        Some(vec![
            (masked.clone(), format!("and {kind} {count}, {mask}")),
            (
                String::new(),
                format!("{operation} {kind} {value}, {masked}"),
            ),
        ])
    }

    /// An instruction saturates at 32 bits, or at 16 for a half. Narrower results are cut from that.
    fn cast(&mut self, cast: Instruction<'_>) -> Option<Steps> {
        let (mut from, value, to) = cast.cast()?;
        let (mut value, is_signed) = (value.to_owned(), cast.operation == "fptosi");
        let bits = to.bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
        let is_half = from.element == "half";
        let mut steps = Steps::new();
        match from.element {
            "half" | "bfloat" => {
                let (wide, name) = (from.with("float"), self.name());
                steps.push((name.clone(), format!("fpext {from} {value} to {wide}")));
                (from, value) = (wide, name);
            }
            "float" | "double" => {}
            _ => return None,
        }
        if bits == 64 && !is_half && to.lanes.is_none() {
            let sign = if is_signed { 'i' } else { 'u' };
            let function = format!("{WIDE_CAST_PREFIX}{from}_{sign}64");
            steps.push((
                String::new(),
                format!("call i64 @{function}({from} {value})"),
            ));
            return Some(steps);
        }
        let saturated = to.with(match bits {
            8 | 16 if is_half => "i16",
            64 if !is_half => "i64",
            _ => "i32",
        });
        let operation = if is_signed || bits == 8 {
            "fptosi"
        } else {
            "fptoui"
        };
        let function = format!(
            "{saturated} @llvm.{operation}.sat.{}.{}",
            saturated.suffix(),
            from.suffix()
        );
        self.declarations
            .insert(format!("declare {function}({from})\n"));
        let name = self.name();
        steps.push((name.clone(), format!("call {function}({from} {value})")));
        let resize = match saturated.bits()?.cmp(&bits) {
            std::cmp::Ordering::Equal => return Some(steps),
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less if is_signed => "sext",
            std::cmp::Ordering::Less => "zext",
        };
        steps.push((
            String::new(),
            format!("{resize} {saturated} {name} to {to}"),
        ));
        Some(steps)
    }

    /// `__builtin_clz` and `__builtin_ctz` of zero are -1. A 64-bit operand adds 32 to that.
    fn count_zeros(&mut self, call: &str, widening: Option<bool>) -> Option<Steps> {
        let (kind, rest) = Type::split(call)?;
        let is_count = rest.starts_with("@llvm.ctlz.") || rest.starts_with("@llvm.cttz.");
        let (_, argument) = rest
            .strip_suffix(", i1 true)")
            .filter(|_| is_count && kind.lanes.is_none())?
            .split_once('(')?;
        // The optimiser counts in the narrow type where it can.
        let is_widened = widening.is_some_and(|is_signed| !is_signed || rest.contains(".cttz."));
        let of_zero = if kind.element == "i64" && !is_widened {
            31
        } else {
            -1
        };
        let (count, is_zero) = (self.name(), self.name());
        Some(vec![
            (count.clone(), format!("call {call}")),
            (is_zero.clone(), format!("icmp eq {argument}, 0")),
            (
                String::new(),
                format!("select i1 {is_zero}, {kind} {of_zero}, {kind} {count}"),
            ),
        ])
    }
}

/// Instructions and the names of their results. The last one takes the name of the original.
type Steps = Vec<(String, String)>;
