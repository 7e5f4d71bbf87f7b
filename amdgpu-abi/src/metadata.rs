//! The MessagePack document in which a code object describes its kernels. Envelopes use it too.

use serde::{Deserialize, Serialize};

use crate::{Arg, ArgKind, ElementType, Kernel};

/// Real documents nest six deep. The limit keeps a damaged one from exhausting the stack.
const MAX_DEPTH: usize = 16;

#[derive(Serialize, Deserialize)]
struct Document {
    /// Hand-written assembly seldom has it.
    #[serde(rename = "amdhsa.target")]
    target: Option<String>,
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelRecord>,
}

#[derive(Serialize, Deserialize)]
struct KernelRecord {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".args", default)]
    args: Vec<ArgRecord>,
    #[serde(rename = ".hip_rs.arg_names", default)]
    arg_names: Vec<String>,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    private_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_block_size: Option<u32>,
    #[serde(rename = ".wavefront_size")]
    wavefront_size: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    scalar_spills: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vector_spills: u32,
}

#[derive(Serialize, Deserialize)]
struct ArgRecord {
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind")]
    kind: String,
    #[serde(rename = ".hip_rs.element")]
    element: Option<ElementType>,
}

/// Returns the target's name and the kernels.
pub(crate) fn read(bytes: &[u8]) -> Result<(Option<String>, Vec<Kernel>), String> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    let document = Document::deserialize(&mut reader)
        .map_err(|error| format!("its metadata is damaged: {error}"))?;
    let kernels = document.kernels.into_iter().map(KernelRecord::into_kernel);
    Ok((document.target, kernels.collect()))
}

pub(crate) fn write(target: &str, kernels: &[Kernel]) -> Vec<u8> {
    let document = Document {
        target: Some(target.to_owned()),
        kernels: kernels.iter().map(KernelRecord::of).collect(),
    };
    // Only a failed allocation fails here, and `read` refuses the empty result.
    rmp_serde::to_vec_named(&document).unwrap_or_default()
}

impl KernelRecord {
    fn of(kernel: &Kernel) -> Self {
        Self {
            name: kernel.name.clone(),
            args: kernel.args.iter().map(ArgRecord::of).collect(),
            arg_names: kernel.arg_names.clone(),
            shared_bytes: kernel.shared_bytes,
            private_bytes: kernel.private_bytes,
            max_block_size: kernel.max_block_size,
            wavefront_size: kernel.wavefront_size,
            scalar_registers: kernel.scalar_registers,
            vector_registers: kernel.vector_registers,
            scalar_spills: kernel.scalar_spills,
            vector_spills: kernel.vector_spills,
        }
    }

    fn into_kernel(self) -> Kernel {
        Kernel {
            name: self.name,
            args: self.args.iter().filter_map(ArgRecord::explicit).collect(),
            arg_names: self.arg_names,
            shared_bytes: self.shared_bytes,
            private_bytes: self.private_bytes,
            max_block_size: self.max_block_size,
            wavefront_size: self.wavefront_size,
            scalar_registers: self.scalar_registers,
            vector_registers: self.vector_registers,
            scalar_spills: self.scalar_spills,
            vector_spills: self.vector_spills,
        }
    }
}

impl ArgRecord {
    fn of(arg: &Arg) -> Self {
        let kind = match arg.kind() {
            ArgKind::Pointer => "global_buffer",
            ArgKind::Value => "by_value",
            ArgKind::Unknown => "unknown",
        };
        Self {
            offset: arg.offset(),
            size: arg.size(),
            kind: kind.to_owned(),
            element: arg.element(),
        }
    }

    fn explicit(&self) -> Option<Arg> {
        let kind = match self.kind.as_str() {
            "global_buffer" | "dynamic_shared_pointer" => ArgKind::Pointer,
            "by_value" => ArgKind::Value,
            other if other.starts_with("hidden_") => return None,
            _ => ArgKind::Unknown,
        };
        let mut arg = Arg::new(self.offset, self.size, kind);
        arg.element = self.element;
        Some(arg)
    }
}
