//! Ends a kernel where C++ leaves a result undefined and AMD's depends on its optimiser.
//!
//! LLVM calls such a result *poison*. Most checks are calls without side effects that the result
//! depends on, so that the optimiser removes them with an unused result. Those that stay in a
//! kernel's loops come first and do not return, which costs less.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;
use std::mem;

use super::ir_syntax::{Instruction, Type, defined_in, symbol_in};
use super::ir_uses::Uses;
use super::symbols::{REFUSE, WIDE_CAST_PREFIX};

/// The reasons of `__hipcpu_refuse` in prelude/undefined.h.
#[derive(Clone, Copy)]
enum Reason {
    Constant,
    NarrowCast,
    Shift,
    Rotation,
    Division,
}

#[derive(Default)]
struct Checks<'a> {
    is_optimised: bool,
    /// Counts the values that have been added.
    added: usize,
    declarations: BTreeSet<String>,
    /// The instructions that have been added, and the line that they belong to.
    code: String,
    place: String,
    /// The values and variables of the current basic block that hold the result of a shift.
    shifts: HashMap<&'a str, Instruction<'a>>,
}

/// Only an optimiser can tell which variables are constants.
pub(super) fn with_checks(ir: &str, is_optimised: bool) -> String {
    let mut checks = Checks {
        is_optimised,
        ..Checks::default()
    };
    // Each piece is a function or a line outside any.
    let (lines, mut is_inside) = (Vec::from_iter(ir.lines()), false);
    let pieces = Vec::from_iter(lines.split_inclusive(|&line| {
        is_inside = line != "}" && (is_inside || line.starts_with("define "));
        !is_inside
    }));
    let computed_with: HashSet<_> = pieces
        .iter()
        .flat_map(|piece| bytes_computed_with(piece))
        .collect();
    let mut edited = String::with_capacity(ir.len());
    for piece in pieces {
        match defined_in(piece[0]).filter(|name| !name.starts_with(WIDE_CAST_PREFIX)) {
            Some(name) => edited.extend(checks.function(piece, !computed_with.contains(name))),
            None => edited.extend(piece.iter().flat_map(|line| [line, "\n"])),
        }
    }
    edited.extend(checks.declarations);
    edited
}

/// The callees whose 8-bit results a function does more with than to store them.
fn bytes_computed_with<'a>(body: &[&'a str]) -> Vec<&'a str> {
    let uses = LazyCell::new(|| Uses::of(body, false));
    let calls = body.iter().filter(|line| line.contains(" i8 @"));
    (calls.filter_map(|line| Instruction::read(line)))
        .filter(|call| !uses.is_only_stored(call.result))
        .filter_map(|call| symbol_in(call.operands))
        .collect()
}

impl<'a> Checks<'a> {
    fn function(&mut self, body: &[&'a str], is_result_stored: bool) -> Vec<String> {
        let mut edited = Vec::from_iter(body.iter().map(|line| format!("{line}\n")));
        let uses = LazyCell::new(|| Uses::of(body, is_result_stored));
        for (number, line) in body.iter().enumerate() {
            let Some(instruction) = Instruction::read(line) else {
                self.shifts.clear();
                continue;
            };
            self.place = instruction.place();
            if let Some(kind) = type_of_poison(instruction) {
                self.replace_poison(kind, number, body, &mut edited);
                continue;
            }
            let is_only_stored = || uses.is_only_stored(instruction.result);
            match instruction.operation {
                "sdiv" | "udiv" | "srem" | "urem" => self.division(instruction),
                "fptosi" | "fptoui" => self.narrow_cast(instruction, is_only_stored),
                _ => None,
            };
            let check = match instruction.operation {
                "shl" | "lshr" | "ashr" => self.shift(instruction),
                "add" | "or" | "xor" => self.rotation(instruction),
                "fptosi" | "fptoui" => self.constant_cast(instruction),
                _ => None,
            };
            self.follow_shifts(instruction);
            if let Some((kind, fails, reason)) = check {
                let never = self.refuse_if(&fails, reason);
                let one = kind.constant(1);
                let opaque = self.add(format!(
                    "select i1 {never}, {kind} {one}, {kind} zeroinitializer"
                ));
                let (result, value) = (instruction.result, self.name());
                edited[number] = format!(
                    "{}{}\n  {result} = select i1 {fails}, {kind} {opaque}, {kind} {value}{}\n",
                    mem::take(&mut self.code),
                    line.replacen(result, &value, 1),
                    self.place
                );
            }
            edited[number].insert_str(0, &mem::take(&mut self.code));
        }
        edited
    }

    /// clang++ has folded an operand. That of a `phi` belongs to the end of the block that it is from.
    fn replace_poison(
        &mut self,
        kind: Type<'_>,
        number: usize,
        body: &[&str],
        edited: &mut [String],
    ) {
        let mut pieces = body[number].split(" poison");
        let mut line = pieces.next().unwrap_or_default().to_owned();
        let mut before = String::new();
        for piece in pieces {
            let end_of_block = (piece.strip_prefix(", %").filter(|_| line.ends_with('[')))
                .and_then(|rest| end_of_block(body, rest.split(' ').next()?));
            if let Some(jump) = end_of_block.and_then(|end| Instruction::read(body[end])) {
                self.place = jump.place();
            }
            let never = self.refuse_if("true", Reason::Constant);
            let value = match kind.bits() {
                Some(1) => never,
                Some(_) => self.add(format!("zext i1 {never} to {kind}")),
                None => self.add(format!("uitofp i1 {never} to {kind}")),
            };
            let code = mem::take(&mut self.code);
            (end_of_block.map_or(&mut before, |end| &mut edited[end])).insert_str(0, &code);
            line.extend([" ", &value, piece]);
        }
        edited[number] = format!("{before}{line}\n");
    }

    fn name(&mut self) -> String {
        self.added += 1;
        format!("%check.{}", self.added)
    }

    /// Adds an instruction, and returns the name of its result.
    fn add(&mut self, instruction: String) -> String {
        let name = self.name();
        let _ = writeln!(self.code, "  {name} = {instruction}{}", self.place);
        name
    }

    /// Returns a value that is false, which the optimiser cannot know if the check fails.
    fn refuse_if(&mut self, fails: &str, reason: Reason) -> String {
        let (name, attributes) = match reason {
            Reason::Division | Reason::NarrowCast => ("first", "noreturn"),
            _ => ("if_used", "convergent readnone willreturn"),
        };
        let function = format!("i1 @{REFUSE}_{name}");
        // A convergent call is not moved from its line. Without an alias it would lose that attribute.
        let alias = format!("@{REFUSE}_here = weak hidden alias i1 (i32), ptr @{REFUSE}\n");
        self.declarations.insert(alias);
        self.declarations.insert(format!(
            "define internal {function}(i1 %fails, i32 %reason) alwaysinline nounwind {{\n  \
               br i1 %fails, label %refuse, label %pass, !prof !{{!\"branch_weights\", i32 1, i32 2000}}\n\
             refuse:\n  \
               %never = notail call zeroext i1 @{REFUSE}_here(i32 %reason) nomerge nounwind {attributes}\n  \
               ret i1 %never\n\
             pass:\n  \
               ret i1 false\n\
             }}\n"
        ));
        self.add(format!(
            "call {function}(i1 {fails}, i32 {})",
            reason as u32
        ))
    }

    /// Whether a comparison holds for any element.
    fn any(&mut self, kind: Type<'_>, comparison: String) -> String {
        let holds = self.add(comparison);
        let Some(lanes) = kind.lanes else {
            return holds;
        };
        let mask = self.add(format!("bitcast {} {holds} to i{lanes}", kind.with("i1")));
        self.add(format!("icmp ne i{lanes} {mask}, 0"))
    }

    /// Whether the optimiser knows a value, and can therefore see that a condition holds.
    fn if_constant(&mut self, kind: Type<'_>, value: &str, holds: &str) -> String {
        let function = format!("i1 @llvm.is.constant.{}", kind.suffix());
        self.declarations
            .insert(format!("declare {function}({kind})\n"));
        let is_constant = self.add(format!("call {function}({kind} {value})"));
        self.add(format!("and i1 {is_constant}, {holds}"))
    }

    /// AMD has instructions for 16, 32 and 64 bits, whose results ir.rs gives.
    fn shift(&mut self, shift: Instruction<'a>) -> Option<Check<'a>> {
        let (kind, _, count) = shift.binary()?;
        let bits = kind.bits()?;
        let needs_optimiser = matches!(bits, 16 | 32 | 64) && count.starts_with('%');
        if count.parse().is_ok_and(|count: u32| count < bits)
            || needs_optimiser && !self.is_optimised
        {
            return None;
        }
        let is_wide = self.any(
            kind,
            format!("icmp uge {kind} {count}, {}", kind.constant(bits)),
        );
        Some(match needs_optimiser {
            true => (kind, self.if_constant(kind, count, &is_wide), Reason::Shift),
            false => (kind, is_wide, Reason::Shift),
        })
    }

    fn follow_shifts(&mut self, instruction: Instruction<'a>) {
        let held = |name: Option<&str>| self.shifts.get(name?).copied();
        let (holder, shift) = match instruction.operation {
            "shl" | "lshr" => (Some(instruction.result), Some(instruction)),
            "load" => (Some(instruction.result), held(instruction.address())),
            "store" => (instruction.address(), held(instruction.stored())),
            _ => return,
        };
        match shift {
            Some(shift) => self.shifts.insert(holder.unwrap_or_default(), shift),
            None => self.shifts.remove(holder.unwrap_or_default()),
        };
    }

    /// `x << r` joined with `y >> (32 - r)` may become a funnel shift, which for 0 gives `x` alone.
    fn rotation(&mut self, join: Instruction<'a>) -> Option<Check<'a>> {
        let (kind, first, second) = join.binary()?;
        let (first, second) = (*self.shifts.get(first)?, *self.shifts.get(second)?);
        let ((own, x, left), (other, y, right)) = (first.binary()?, second.binary()?);
        let is_same_type =
            |shifted: Type<'_>| shifted.element == kind.element && shifted.lanes.is_none();
        if first.operation == second.operation
            || !(left.starts_with('%') && right.starts_with('%'))
            || !(kind.lanes.is_none() && is_same_type(own) && is_same_type(other))
        {
            return None;
        }
        let bits = kind.bits()?;
        let counts = self.add(format!("or {kind} {left}, {right}"));
        let has_width = self.add(format!("icmp eq {kind} {counts}, {bits}"));
        let has_zero = self.add(format!("icmp ne {kind} {left}, {right}"));
        let is_edge = self.add(format!("and i1 {has_width}, {has_zero}"));
        // `x | x` is `x` either way.
        let operation = if join.operation == "or" { "xor" } else { "or" };
        let difference = self.add(format!("{operation} {kind} {x}, {y}"));
        let matters = self.add(format!("icmp ne {kind} {difference}, 0"));
        Some((
            kind,
            self.add(format!("and i1 {is_edge}, {matters}")),
            Reason::Rotation,
        ))
    }

    /// The processor would trap, but the optimiser may drop a division or move it from its line.
    fn division(&mut self, division: Instruction<'a>) -> Option<String> {
        let (kind, dividend, divisor) = division.binary().filter(|_| self.is_optimised)?;
        if divisor.parse().is_ok_and(|number: u128| number > 0) {
            return None;
        }
        let mut fails = self.any(kind, format!("icmp eq {kind} {divisor}, zeroinitializer"));
        if division.operation.starts_with('s') {
            let least = kind.constant(i128::MIN >> 128_u32.checked_sub(kind.bits()?)?);
            let is_least = self.add(format!("icmp eq {kind} {dividend}, {least}"));
            let negates = self.add(format!("icmp eq {kind} {divisor}, {}", kind.constant(-1)));
            let overflows = self.any(
                kind,
                format!("and {} {is_least}, {negates}", kind.with("i1")),
            );
            fails = self.add(format!("or i1 {fails}, {overflows}"));
        }
        Some(self.refuse_if(&fails, Reason::Division))
    }

    /// AMD cuts a result to 8 bits when it stores it, but may not when it computes with it.
    fn narrow_cast(
        &mut self,
        cast: Instruction<'a>,
        is_only_stored: impl FnOnce() -> bool,
    ) -> Option<String> {
        let (from, value, to) =
            (cast.cast()).filter(|(.., to)| to.bits() == Some(8) && !is_only_stored())?;
        let word = to.with("i32");
        let least = word.constant(if cast.operation == "fptosi" {
            i8::MIN
        } else {
            0
        });
        let whole = self.add(format!("fptosi {from} {value} to {word}"));
        let offset = self.add(format!("sub {word} {whole}, {least}"));
        let is_outside = self.any(
            word,
            format!("icmp ugt {word} {offset}, {}", word.constant(u8::MAX)),
        );
        Some(self.refuse_if(&is_outside, Reason::NarrowCast))
    }

    /// ir.rs gives the result of AMD's instruction, but its optimiser folds a constant first.
    fn constant_cast(&mut self, cast: Instruction<'a>) -> Option<Check<'a>> {
        let (from, value, to) =
            (cast.cast()).filter(|(from, ..)| from.is_float() && self.is_optimised)?;
        let bits = to.bits().filter(|bits| (8..=64).contains(bits))?;
        let is_signed = cast.operation == "fptosi";
        let end = 2_f64.powi((bits - u32::from(is_signed)).cast_signed());
        let start = if is_signed {
            (-end - 1.0).min((-end).next_down())
        } else {
            -1.0
        };
        let double = from.with("double");
        let wide = match from.element {
            "double" => value.to_owned(),
            _ => self.add(format!("fpext {from} {value} to {double}")),
        };
        let [start, end] =
            [start, end].map(|limit| double.constant(format!("{:#018X}", limit.to_bits())));
        let is_below = self.any(from, format!("fcmp ule {double} {wide}, {start}"));
        let is_above = self.any(from, format!("fcmp oge {double} {wide}, {end}"));
        let is_outside = self.add(format!("or i1 {is_below}, {is_above}"));
        Some((
            to,
            self.if_constant(from, value, &is_outside),
            Reason::Constant,
        ))
    }
}

/// The type of an instruction's result, and the condition under which it is poison.
type Check<'a> = (Type<'a>, String, Reason);

/// Vectors and structs are built up from poison, so only a number counts. A frozen one is any number.
fn type_of_poison<'a>(instruction: Instruction<'a>) -> Option<Type<'a>> {
    let (before, _) = instruction.operands.split_once(" poison")?;
    let has_others = instruction.operands.contains(['<', '"']) || before.ends_with(['}', ']']);
    let kinds = before
        .rsplit([' ', '('])
        .filter_map(|word| Some(Type::split(word)?.0));
    let mut kinds =
        kinds.filter(|kind| kind.is_float() || kind.bits().is_some() || kind.element == "ptr");
    kinds.next().filter(|kind| {
        kind.element != "ptr"
            && !has_others
            && !matches!(instruction.operation, "freeze" | "insertvalue")
    })
}

/// The number of the last line of a basic block.
fn end_of_block(body: &[&str], label: &str) -> Option<usize> {
    let is_label = |line: &&str| line.split_once(':').is_some_and(|(name, _)| name == label);
    // The first block may have no label.
    let start = body.iter().position(is_label).unwrap_or(0);
    Some(start + body[start..].iter().position(|line| line.is_empty())? - 1)
}
