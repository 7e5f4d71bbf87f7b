//! Defines the builtins of the matrix instructions, with the types that AMD's compiler gives them.

use super::builtins::PREFIX;
use crate::target::CDNA4;
use crate::target::matrix::{Element, Instruction};

/// The text to add to the prelude for those of `names` that are such builtins.
pub(super) fn definitions<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let used = names.filter_map(|name| Instruction::named(name.strip_prefix(PREFIX)?));
    let macros: String = used.map(definition).collect();
    if macros.is_empty() {
        return macros;
    }
    include_str!("../../prelude/matrix.h").to_owned() + &macros
}

fn definition(instruction: &Instruction) -> String {
    let form = match instruction.c {
        _ if instruction.is_mfma() => "mfma",
        _ if instruction.has_spare_halves() => "wmma_into_halves",
        Element::I32 => "wmma_of_integers",
        _ => "wmma",
    };
    let input = vector(instruction, instruction.a, instruction.input_length());
    let output = vector(instruction, instruction.c, instruction.output_length());
    let name = instruction.name;
    format!(
        "#define {PREFIX}{name}(...) \
         (__hipcpu::MatrixCore<{input}, {output}>::{form}(\"{name}\", __HIPCPU_HERE, __VA_ARGS__))\n"
    )
}

/// The scalar type and the length of the vector that holds a lane's elements.
fn vector(instruction: &Instruction, element: Element, length: usize) -> String {
    let bits = element.bits() * length;
    let (scalar, length) = match element {
        Element::F64 => ("double", length),
        Element::F32 | Element::Xf32 => ("float", length),
        Element::F16 => ("_Float16", length),
        Element::Bf16 if instruction.families == CDNA4 => ("__bf16", length),
        Element::Bf16 => ("short", length),
        _ if instruction.is_mfma() && bits == 64 => ("long", 1),
        _ => ("int", bits / 32),
    };
    format!("{scalar}, {length}")
}
