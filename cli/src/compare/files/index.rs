//! The `model.safetensors.index.json` of a checkpoint in several shards.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::safetensors::{LONGEST_HEADER, Safetensors};
use super::{Format, open_regular};
use crate::output::one_line;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Deserialize)]
struct Index {
    /// Each tensor's shard, from the index's folder.
    weight_map: BTreeMap<String, String>,
}

/// The tensors of all the shards. Loaders take those that the index leaves out too.
pub(super) fn open(path: &Path, file: File) -> Result<Safetensors> {
    let weight_map = parse(file)?.weight_map;
    let mut all = Safetensors::default();
    for shard_name in weight_map.values().collect::<BTreeSet<_>>() {
        let shard_path = path.with_file_name(shard_name);
        let shard = open_shard(&shard_path)
            .with_context(|| format!("its shard {}", one_line(shard_name)))?;
        all.files.extend(shard.files);
        for (name, location) in shard.tensors {
            if weight_map.get(&name).is_some_and(|own| own != shard_name) {
                continue;
            }
            if all.tensors.contains_key(&name) {
                bail!("several shards have {name:?}, and the index names none of them");
            }
            all.tensors.insert(name, location);
        }
    }
    for (name, shard_name) in &weight_map {
        ensure!(
            all.tensors.contains_key(name),
            "its shard {} lacks {name:?}",
            one_line(shard_name)
        );
    }
    Ok(all)
}

fn parse(mut file: File) -> Result<Index> {
    ensure!(
        file.metadata()?.len() <= LONGEST_HEADER,
        "an index of over {LONGEST_HEADER} bytes is too long"
    );
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    serde_json::from_slice(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text)).map_err(|error| {
        let cause = one_line(&error.to_string());
        anyhow!("not the JSON index of a sharded checkpoint: {cause}")
    })
}

fn open_shard(path: &Path) -> Result<Safetensors> {
    let mut file = open_regular(path)?;
    ensure!(
        Format::of(&mut file)? == Format::Safetensors,
        "not a .safetensors file"
    );
    Safetensors::open(path, file)
}
