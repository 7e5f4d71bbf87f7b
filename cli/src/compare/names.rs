//! Which tensors of the two files are set against each other.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::Options;
use super::files::TensorFile;

type Set<'a> = BTreeSet<&'a str>;

#[derive(Default)]
pub(super) struct Names {
    /// Two .npy files have one tensor, with no name.
    pub compared: Vec<Option<String>>,
    /// The tensors that only the result has, and those that only the reference has.
    pub alone: [Vec<String>; 2],
    /// What `--exclude` names, and members of one archive alone that are no arrays.
    pub left_out: Vec<String>,
}

impl Names {
    pub fn of(files: &[TensorFile; 2], options: &Options) -> Result<Self> {
        let [wanted, excluded] = [&options.tensors, &options.excluded]
            .map(|names| Set::from_iter(names.iter().map(String::as_str)));
        let tensors = files.each_ref().map(TensorFile::names);
        let others = files.each_ref().map(TensorFile::other_members);
        for name in wanted.union(&excluded) {
            let mut all = tensors.iter().flatten().chain(&others);
            ensure!(
                all.any(|names| names.contains(name)),
                "neither file has a tensor called {name:?}"
            );
        }
        let is_chosen =
            |name: &&str| (wanted.is_empty() || wanted.contains(name)) && !excluded.contains(name);
        let tensors =
            tensors.map(|names| Some(Set::from_iter(names?.into_iter().filter(is_chosen))));
        let others = others.map(|names| Set::from_iter(names.into_iter().filter(is_chosen)));

        let (both, alone) = match tensors {
            [None, None] => {
                return Ok(Self {
                    compared: vec![None],
                    ..Self::default()
                });
            }
            [Some(names), None] | [None, Some(names)] => (only_one(names)?, Default::default()),
            [Some(a), Some(b)] => {
                let both = &(&a & &b) | &(&others[0] & &others[1]);
                (both, [&a - &b, &b - &a])
            }
        };
        let fails = !options.ignore_missing && alone.iter().any(|names| !names.is_empty());
        ensure!(
            fails || !both.is_empty(),
            "the files have no tensor in common"
        );
        Ok(Self {
            compared: owned(both).into_iter().map(Some).collect(),
            alone: alone.map(owned),
            left_out: owned(&excluded | &(&others[0] ^ &others[1])),
        })
    }
}

fn only_one(names: Set<'_>) -> Result<Set<'_>> {
    if names.len() == 1 {
        return Ok(names);
    }
    let example = names.first().map(|name| format!(", such as {name:?}"));
    bail!(
        "a .npy file holds one tensor and the other file {}; choose one with --tensor{}",
        names.len(),
        example.unwrap_or_default()
    )
}

fn owned(names: Set<'_>) -> Vec<String> {
    names.into_iter().map(str::to_owned).collect()
}
