//! Reads the types of kernels' parameters from a dump of AMD's compiler's LLVM IR.
//!
//! Debug information in the code object would be simpler to read, but with `-g` the compiler
//! schedules instructions in another order. Line tables change nothing, and for CodeView they
//! have each function's type. No CodeView is written for a GPU, so the types stay in the IR.

use std::collections::HashMap;

use amdgpu_abi::ElementType;

use super::{Signatures, element_of};

/// How the title of a dump names the passes of [`options`], with LLVM's new and old pass managers.
const TITLES: [&str; 3] = ["Annotation2Metadata", "AlwaysInliner", "(always-inline)"];
/// Real chains of typedefs are short.
const MAX_LINKS: usize = 256;

/// The options that add the dump to the log of a compilation with the `given` ones.
pub(crate) fn options(given: &[String]) -> Vec<String> {
    let level = given.iter().rev().find_map(|option| {
        option
            .strip_prefix("-O")
            .or(option.strip_prefix("--optimize="))
    });
    // Each runs once, and early.
    let pass = if level == Some("0") {
        "always-inline"
    } else {
        "annotation2metadata"
    };
    let mut options = vec!["-mllvm".to_owned(), format!("-print-before={pass}")];
    // Full debug information has the types already, and is not to be taken away.
    let levels = given.iter().filter_map(|option| option.strip_prefix("-g"));
    let is_full = levels
        .rev()
        .find_map(|level| match level.trim_start_matches("gdb") {
            "" | "2" | "3" | "dwarf" | "dwarf-4" | "dwarf-5" => Some(true),
            "0" | "1" | "mlt" | "line-tables-only" | "line-directives-only" => Some(false),
            _ => None,
        });
    if is_full != Some(true) {
        options.extend(
            [
                "-Xclang",
                "-debug-info-kind=line-tables-only",
                "-Xclang",
                "-gcodeview",
            ]
            .map(str::to_owned),
        );
    }
    options
}

/// Takes the dumps out of `log`.
pub(crate) fn take_signatures(log: &mut String) -> Signatures {
    let (mut signatures, mut messages) = (Signatures::new(), String::new());
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        let pass = line
            .trim_start_matches("; ")
            .strip_prefix("*** IR Dump Before ");
        if !pass.is_some_and(|pass| TITLES.iter().any(|title| pass.contains(title))) {
            messages.extend([line, "\n"]);
            continue;
        }
        // A module ends with its numbered metadata.
        let is_node = |line: &&str| {
            line.strip_prefix('!')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let code = std::iter::from_fn(|| lines.next_if(|line| !is_node(line)));
        let kernels: Vec<_> = code.filter_map(kernel).collect();
        let nodes = std::iter::from_fn(|| lines.next_if(is_node));
        let nodes = Nodes(nodes.filter_map(|line| line.split_once(" = ")).collect());
        for (symbol, subprogram) in kernels {
            signatures.extend(
                nodes
                    .parameters(subprogram)
                    .map(|elements| (symbol.to_owned(), elements)),
            );
        }
    }
    *log = messages;
    signatures
}

/// The `k` and the `!8` of `define protected amdgpu_kernel void @k(i32 %0) #5 !dbg !8 {`.
fn kernel(line: &str) -> Option<(&str, &str)> {
    let (_, rest) = line
        .strip_prefix("define ")?
        .split_once("amdgpu_kernel void @")?;
    let (symbol, rest) = rest.split_once('(')?;
    Some((
        symbol.trim_matches('"'),
        rest.split_once("!dbg ")?.1.split(' ').next()?,
    ))
}

/// The text of each metadata node, by a reference such as `!8`.
struct Nodes<'a>(HashMap<&'a str, &'a str>);

impl<'a> Nodes<'a> {
    /// The node that a field refers to, as in `type: !9`.
    fn follow(&self, node: &str, field: &str) -> Option<&'a str> {
        let (_, rest) = node.split_once(&format!("{field}: "))?;
        self.0.get(rest.split([',', ')']).next()?).copied()
    }

    fn parameters(&self, subprogram: &str) -> Option<Vec<Option<ElementType>>> {
        let function_type = self.follow(self.0.get(subprogram)?, " type")?;
        let list = self
            .follow(function_type, "types")?
            .strip_prefix("!{")?
            .strip_suffix('}')?;
        // The first is the result's.
        Some(
            list.split(", ")
                .skip(1)
                .map(|reference| self.element(reference))
                .collect(),
        )
    }

    fn element(&self, reference: &str) -> Option<ElementType> {
        let (mut node, mut is_behind_pointer) = (*self.0.get(reference)?, false);
        for _ in 0..MAX_LINKS {
            match node
                .split_once("tag: DW_TAG_")
                .and_then(|(_, rest)| rest.split(',').next())
            {
                None | Some("structure_type" | "class_type") => {
                    return element_of(node.split_once("name: \"")?.1.split('"').next()?);
                }
                Some("pointer_type") if !is_behind_pointer => is_behind_pointer = true,
                Some(
                    "typedef" | "const_type" | "volatile_type" | "restrict_type" | "array_type",
                ) => {}
                _ => return None,
            }
            node = self.follow(node, "baseType")?;
        }
        None
    }
}
