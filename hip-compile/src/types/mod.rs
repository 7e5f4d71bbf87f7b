//! The types and names of kernels' parameters, which AMD's metadata lacks.

pub(crate) mod ir;

use std::collections::BTreeMap;

use amdgpu_abi::{Arg, ArgKind, CodeObject, ElementType, Envelope, Kernel};

/// The type of each parameter, or of what it points to, by the kernel's symbol.
pub(crate) type Signatures = BTreeMap<String, Vec<Option<ElementType>>>;
/// The names of the parameters in each declaration of a kernel, by its name in the source.
pub(crate) type Declarations = BTreeMap<String, Vec<Vec<String>>>;

/// The number that a C++ type is made of, as a compiler spells it. A vector or an array counts as
/// its element, and any other struct could hold anything.
pub fn element_of(name: &str) -> Option<ElementType> {
    let name = name
        .strip_prefix("HIP_vector_type<")
        .map_or(Some(name), |rest| rest.split(',').next())?;
    // g++ and clang++ put a `vector_size` in front.
    let is_vector =
        name.starts_with("__vector(") || name.starts_with("__attribute__((__vector_size__");
    let name = if is_vector {
        name.rsplit(')').next()?
    } else {
        name
    };
    let name = name
        .split(['[', '('])
        .next()?
        .trim_end_matches("__attribute__");
    let words: Vec<_> = name
        .split_whitespace()
        .filter(|word| !matches!(*word, "const" | "volatile"))
        .collect();
    let is_integer = |word: &&str| {
        matches!(
            *word,
            "signed" | "unsigned" | "char" | "short" | "int" | "long"
        )
    };
    Some(match words[..] {
        ["float"] => ElementType::F32,
        ["double"] => ElementType::F64,
        // After AMD's names come those of the CPU and CUDA back ends.
        [
            "_Float16"
            | "__half"
            | "__half2"
            | "__hipcpu::Narrow<10>"
            | "__hipcpu::NarrowPair<10>"
            | "__hip::Float16<__hip::Ieee>"
            | "__hip::Float16x2<__hip::Ieee>",
        ] => ElementType::F16,
        [
            "__bf16"
            | "hip_bfloat16"
            | "__hip_bfloat16"
            | "__hip_bfloat162"
            | "__nv_bfloat16"
            | "__nv_bfloat162"
            | "__hipcpu::Brain"
            | "__hipcpu::Narrow<7>"
            | "__hipcpu::NarrowPair<7>"
            | "__hip::Float16<__hip::Brain>"
            | "__hip::Float16x2<__hip::Brain>",
        ] => ElementType::Bf16,
        _ if words.is_empty() || !words.iter().all(is_integer) => return None,
        _ if words.contains(&"char") => ElementType::Int8,
        _ if words.contains(&"short") => ElementType::Int16,
        _ if words.contains(&"long") => ElementType::Int64,
        _ => ElementType::Int32,
    })
}

/// The types and names of the parameters of a source's kernels, from AMD's `signatures` or from
/// a back end's envelope.
pub(crate) fn describe(
    binary: &[u8],
    signatures: Signatures,
    declared: &Declarations,
) -> Vec<Kernel> {
    let of_amd = |(symbol, elements): (String, Vec<_>)| {
        Kernel::new(
            symbol,
            vec![Arg::new(0, 0, ArgKind::Unknown); elements.len()],
        )
        .with_elements(&elements)
    };
    let kernels = match Envelope::parse(binary) {
        Ok(envelope) => envelope.kernels().to_vec(),
        Err(_) => signatures.into_iter().map(of_amd).collect(),
    };
    let name = |kernel: Kernel| {
        let all = identifiers(kernel.name())
            .filter_map(|name| declared.get(name))
            .flatten();
        let fitting: Vec<_> = all
            .filter(|names| names.len() == kernel.args().len())
            .collect();
        match fitting[..] {
            [names, ..] if fitting.iter().all(|other| *other == names) => {
                kernel.with_arg_names(names)
            }
            _ => kernel,
        }
    };
    kernels.into_iter().map(name).collect()
}

/// Records the types and names of `kernels` in a code object or an envelope. Bitcode stays as it is.
pub fn annotate(binary: Vec<u8>, kernels: &[Kernel]) -> Vec<u8> {
    match Envelope::parse(&binary) {
        Ok(envelope) => envelope.with_types(kernels),
        Err(_) => CodeObject::with_types(&binary, kernels).unwrap_or(binary),
    }
}

/// A plain symbol itself, or the names at the start of a mangled one: `ns` and `k` of `_ZN2ns1kEPf`.
fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    let mangled = std::iter::from_fn(move || {
        rest = rest.trim_start_matches(['N', 'L']);
        let (length, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let name;
        (name, rest) = after.split_at_checked(length.parse().ok()?)?;
        Some(name)
    });
    mangled.chain([symbol])
}
