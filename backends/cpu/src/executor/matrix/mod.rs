//! Executes a matrix instruction once for a whole wavefront.

mod elements;

use std::ffi::{CStr, c_char};
use std::slice;

use crate::settings;
use crate::target::matrix::{Element, Instruction};
use elements::{Format, read, write};

/// Mirrors prelude/matrix.h.
#[repr(C)]
struct Operands {
    name: *const c_char,
    /// `file:line: `
    place: *const c_char,
    a: *const u8,
    b: *const u8,
    /// D replaces it.
    c: *mut u8,
    modifiers: [i32; 3],
}

#[derive(Default)]
struct Modifiers {
    /// The block whose A all blocks use.
    block_of_a: Option<usize>,
    /// Chooses the lanes from which B is read.
    blgp: usize,
    is_unsigned: [bool; 2],
    clamps: bool,
    /// Which half of its register an element of C is in.
    half: usize,
}

impl Modifiers {
    fn new(instruction: &Instruction, values: [i32; 3]) -> Result<Self, String> {
        let [first, second, third] = values.map(|value| value as usize);
        let mut modifiers = Self::default();
        if instruction.is_mfma() {
            let broadcasts = instruction.blocks > 1 && instruction.c != Element::F64;
            if !broadcasts && values != [0; 3] {
                return Err(
                    "has a cbsz, abid or blgp, which the CPU device takes only for \
                            instructions of several blocks, and not for f64"
                        .into(),
                );
            }
            // AMD's calculator and its emulator disagree on a broadcast to only some blocks.
            let all = instruction.blocks.ilog2() as usize;
            if ![0, all].contains(&first) || second >= 1 << first || third > 7 {
                return Err(format!(
                    "has cbsz, abid and blgp of {values:?}; the CPU device takes a cbsz of 0 or \
                     {all}, an abid below 2^cbsz and a blgp below 8"
                ));
            }
            (modifiers.block_of_a, modifiers.blgp) = ((first != 0).then_some(second), third);
        } else if instruction.c == Element::I32 {
            (modifiers.is_unsigned, modifiers.clamps) = ([first == 0, second == 0], third != 0);
        } else {
            modifiers.half = usize::from(first != 0);
        }
        Ok(modifiers)
    }

    fn lane_of_b(&self, lane: usize) -> usize {
        match self.blgp {
            0 => lane,
            1 | 2 => lane % 32 + 32 * (self.blgp - 1),
            3 => (lane + 16) % 64,
            _ => lane % 16 + 16 * (self.blgp - 4),
        }
    }
}

/// One lane's operands.
struct Registers<'a> {
    a: &'a [u8],
    b: &'a [u8],
    c: &'a mut [u8],
}

/// Leaves D in each lane's C, or says why a GPU's result would be undefined.
///
/// # Safety
/// The value of each `active` lane is the address of the operands with which it waits.
pub(super) unsafe fn execute(values: &[u64; 64], active: u64) -> Result<(), String> {
    let lanes = (0..64).filter(|lane| active >> lane & 1 == 1);
    // SAFETY: as the caller promises.
    let lanes = Vec::from_iter(lanes.map(|lane| unsafe { &*(values[lane] as *const Operands) }));
    let Some(first) = lanes.first() else {
        return Ok(());
    };
    // SAFETY: both are literals of the kernel's library.
    let [name, place] = [first.name, first.place].map(|text| unsafe { CStr::from_ptr(text) });
    let name = name.to_string_lossy();
    let complaint = |problem: String| format!("{}{name} {problem}", place.to_string_lossy());
    let instruction = Instruction::named(&name)
        .ok_or_else(|| complaint("is not known to this release of the CPU device".into()))?;
    if lanes.len() != instruction.lanes() {
        return Err(complaint(format!(
            "needs all {} lanes of the wavefront, but the active ones are {active:#x}; \
             keep every lane running, and give zeros to those that have no data",
            instruction.lanes()
        )));
    }
    if (lanes.iter()).any(|lane| (lane.name, lane.modifiers) != (first.name, first.modifiers)) {
        return Err(complaint(
            "differs between lanes; its modifiers must be constants".into(),
        ));
    }
    let modifiers = Modifiers::new(instruction, first.modifiers).map_err(complaint)?;

    let input_bytes = instruction.input_length() * instruction.a.bits() / 8;
    let output_bytes = instruction.output_length() * instruction.c.bits() / 8;
    // SAFETY: these are three parameters of a waiting call, whose types have the sizes that this
    // instruction gave them.
    let registers = lanes.iter().map(|lane| unsafe {
        Registers {
            a: slice::from_raw_parts(lane.a, input_bytes),
            b: slice::from_raw_parts(lane.b, input_bytes),
            c: slice::from_raw_parts_mut(lane.c, output_bytes),
        }
    });
    let mut registers = Vec::from_iter(registers);
    check_copies(instruction, &registers).map_err(complaint)?;
    multiply(instruction, &modifiers, &mut registers);
    Ok(())
}

fn check_copies(instruction: &Instruction, lanes: &[Registers<'_>]) -> Result<(), String> {
    let (originals, copies) = lanes.split_at(instruction.input_lanes());
    for (lane, (original, copy)) in originals.iter().zip(copies).enumerate() {
        if (original.a, original.b) != (copy.a, copy.b) {
            let matrix = if original.a == copy.a { 'B' } else { 'A' };
            return Err(format!(
                "has another {matrix} in lane {} than in lane {lane}; on gfx11, lanes 16 to 31 \
                 must repeat A and B of lanes 0 to 15, so load them by `lane % 16`",
                lane + originals.len()
            ));
        }
    }
    Ok(())
}

/// Sums in f64, which is exact for the integers. A GPU's floats may round more often.
fn multiply(instruction: &Instruction, modifiers: &Modifiers, lanes: &mut [Registers<'_>]) {
    let &Instruction { size, depth, .. } = instruction;
    let target = settings::target();
    let [of_a, of_b, of_c] = [
        (instruction.a, modifiers.is_unsigned[0]),
        (instruction.b, modifiers.is_unsigned[1]),
        (instruction.c, false),
    ]
    .map(|(element, is_unsigned)| Format {
        element,
        target,
        is_unsigned,
        clamps: modifiers.clamps,
    });
    let length = instruction.input_length();
    let (mut a, mut b) = (vec![0.0; size * depth], vec![0.0; size * depth]);
    for block in 0..instruction.blocks {
        let block_of_a = modifiers.block_of_a.unwrap_or(block);
        // `a` gets the rows of A, and `b` the columns of B.
        for row in 0..size {
            for part in 0..depth / length {
                let from_a = instruction.input_lane(block_of_a, row, part);
                let from_b = modifiers.lane_of_b(instruction.input_lane(block, row, part));
                for index in 0..length {
                    let to = row * depth + part * length + index;
                    a[to] = of_a.decode(read(lanes[from_a].a, instruction.a, index));
                    b[to] = of_b.decode(read(lanes[from_b].b, instruction.b, index));
                }
            }
        }
        for (row, a) in a.chunks(depth).enumerate() {
            for (column, b) in b.chunks(depth).enumerate() {
                let (lane, mut index) = instruction.output_place(block, row, column);
                let c = &mut *lanes[lane].c;
                if instruction.has_spare_halves() {
                    index = 2 * index + modifiers.half;
                    if !instruction.is_tied() {
                        // It is undefined on a GPU, and here looks like fresh memory.
                        write(c, instruction.c, index ^ 1, u64::MAX);
                    }
                }
                let start = of_c.decode(read(c, instruction.c, index));
                let sum = a.iter().zip(b).fold(start, |sum, (a, b)| sum + a * b);
                write(c, instruction.c, index, of_c.encode(sum));
            }
        }
    }
}
