//! The AMD GPUs that a static library is for.

use std::path::Path;
use std::{env, fs};

use amdgpu_abi::Target;

use crate::{Error, Result};

/// As in ROCm's CMake files.
const VARIABLE: &str = "GPU_TARGETS";
const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology/nodes";

pub(crate) struct Targets {
    pub names: Vec<String>,
    /// Whether the user asked for them.
    pub are_explicit: bool,
}

pub(crate) fn chosen() -> Result<Targets> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let list = env::var_os(VARIABLE).unwrap_or_default();
    let names = match list.to_string_lossy().trim() {
        "" => of_machine(TOPOLOGY.as_ref()),
        "none" => Vec::new(),
        list => (Target::parse_list(list)
            .map_err(|cause| Error(format!("{VARIABLE}: {cause}")))?)
        .iter()
        .map(Target::to_string)
        .collect(),
    };
    let are_explicit = !list.is_empty();
    Ok(Targets {
        names,
        are_explicit,
    })
}

/// The driver lists each processor as a node, so no runtime has to start.
fn of_machine(nodes: &Path) -> Vec<String> {
    let target = |node: fs::DirEntry| {
        let properties = fs::read_to_string(node.path().join("properties")).ok()?;
        let version =
            (properties.lines()).find_map(|line| line.strip_prefix("gfx_target_version "))?;
        let version = version
            .trim()
            .parse::<u32>()
            .ok()
            .filter(|&version| version != 0)?;
        Some(format!(
            "gfx{}{:x}{:x}",
            version / 10_000,
            version / 100 % 100,
            version % 100
        ))
    };
    let nodes = fs::read_dir(nodes).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(nodes.filter_map(target));
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_gpu_is_listed_once() {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90010, 110001, 90010].into_iter().enumerate() {
            let folder = nodes.path().join(node.to_string());
            fs::create_dir(&folder).unwrap();
            fs::write(
                folder.join("properties"),
                format!("simd_count 4\ngfx_target_version {version}\n"),
            )
            .unwrap();
        }
        assert_eq!(of_machine(nodes.path()), ["gfx1101", "gfx90a"]);
        assert_eq!(of_machine(&nodes.path().join("absent")), [""; 0]);
    }
}
