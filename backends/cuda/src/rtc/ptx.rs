//! Reads the kernels' names and parameters from PTX.

use amdgpu_abi::{Arg, ArgKind};

#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    pub name: String,
    /// A 64-bit integer and a pointer look alike, so both are of unknown kind.
    pub args: Vec<Arg>,
    pub max_block_size: Option<u32>,
}

/// `None` if a declaration is not understood.
pub(super) fn entries(ptx: &str) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut rest = ptx;
    for line in ptx.split_inclusive('\n') {
        let defined = [".visible", ".weak"]
            .iter()
            .find_map(|linkage| line.strip_prefix(linkage));
        if defined
            .unwrap_or(line)
            .trim_start_matches(' ')
            .starts_with(".entry ")
        {
            let declaration = &rest[..rest.find(['{', ';'])?];
            // A kernel that another one mentions is declared before it is defined.
            if rest[declaration.len()..].starts_with('{') {
                entries.push(entry(declaration.split_once(".entry ")?.1)?);
            }
        }
        rest = &rest[line.len()..];
    }
    Some(entries)
}

fn entry(declaration: &str) -> Option<Entry> {
    let (name, rest) = declaration.split_once('(')?;
    let (parameters, directives) = rest.split_once(')')?;
    let mut args = Vec::new();
    let mut end = 0_u32;
    for text in parameters.split(',').filter(|text| !text.trim().is_empty()) {
        let (size, alignment, kind) = parameter(text)?;
        let offset = end.checked_next_multiple_of(alignment)?;
        end = offset.checked_add(size)?;
        args.push(Arg::new(offset, size, kind));
    }
    let bounds = directives
        .lines()
        .find_map(|line| line.trim().strip_prefix(".maxntid"));
    let max_block_size = bounds.and_then(|bounds| {
        bounds.split(',').try_fold(1_u32, |product, n| {
            product.checked_mul(n.trim().parse().ok()?)
        })
    });
    Some(Entry {
        name: name.trim().to_owned(),
        args,
        max_block_size,
    })
}

/// The size, alignment and kind of `.param .u32 name`, `.param .align 8 .b8 name[16]` or
/// `.param .u64 .ptr .align 1 name`.
fn parameter(text: &str) -> Option<(u32, u32, ArgKind)> {
    let words: Vec<_> = text.split_whitespace().collect();
    let bytes = |scalar: &str| Some(scalar.get(2..)?.parse::<u32>().ok()? / 8);
    match words[..] {
        [".param", ".align", alignment, scalar, name] => {
            let count: u32 = name.strip_suffix(']')?.split_once('[')?.1.parse().ok()?;
            Some((
                count.checked_mul(bytes(scalar)?)?,
                alignment.parse().ok()?,
                ArgKind::Value,
            ))
        }
        [".param", _, ".ptr", ..] => Some((8, 8, ArgKind::Pointer)),
        [".param", ".u64" | ".b64", _] => Some((8, 8, ArgKind::Unknown)),
        [".param", scalar, _] => Some((bytes(scalar)?, bytes(scalar)?, ArgKind::Value)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use amdgpu_abi::ArgKind::*;

    use super::*;

    #[test]
    fn parameters_are_laid_out_by_their_alignment() {
        let ptx = "// .entry remark(\n.weak .entry later\n()\n;\n.visible .entry k(\n\t.param .u8 k_0,\n\
            \t.param .align 16 .b8 k_1[16],\n\t.param .u64 k_2,\n\t.param .f64 k_3,\n\
            \t.param .u64 .ptr .align 1 k_4\n)\n.maxntid 64, 2, 1\n{\n}\n.weak .entry later()\n{\n}\n";
        let args = [
            (0, 1, Value),
            (16, 16, Value),
            (32, 8, Unknown),
            (40, 8, Value),
            (48, 8, Pointer),
        ];
        let args = args
            .map(|(offset, size, kind)| Arg::new(offset, size, kind))
            .into();
        let expected = vec![
            Entry {
                name: "k".into(),
                args,
                max_block_size: Some(128),
            },
            Entry {
                name: "later".into(),
                args: vec![],
                max_block_size: None,
            },
        ];
        assert_eq!(entries(ptx), Some(expected));
    }

    #[test]
    fn a_parameter_of_unknown_form_is_not_guessed() {
        assert_eq!(entries(".entry k(.param .texref k_0)\n{\n}"), None);
    }
}
