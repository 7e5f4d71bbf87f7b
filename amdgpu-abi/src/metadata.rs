//! The MessagePack document in which a code object describes its kernels. Envelopes use it too.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Arg, ArgKind, ElementType, Kernel};

/// Real documents nest six deep. The limit keeps a damaged one from exhausting the stack.
const MAX_DEPTH: usize = 16;

#[derive(Serialize, Deserialize)]
struct Document {
    /// Hand-written assembly seldom has it.
    #[serde(rename = "amdhsa.target")]
    target: Option<String>,
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<Kernel>,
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
    Ok((document.target, document.kernels))
}

pub(crate) fn write(target: &str, kernels: &[Kernel]) -> Vec<u8> {
    let document = Document {
        target: Some(target.to_owned()),
        kernels: kernels.to_vec(),
    };
    // Only a failed allocation fails here, and `read` refuses the empty result.
    rmp_serde::to_vec_named(&document).unwrap_or_default()
}

pub(crate) fn write_args<S: Serializer>(args: &[Arg], writer: S) -> Result<S::Ok, S::Error> {
    writer.collect_seq(args.iter().map(ArgRecord::of))
}

pub(crate) fn read_args<'de, D: Deserializer<'de>>(reader: D) -> Result<Vec<Arg>, D::Error> {
    let records = Vec::<ArgRecord>::deserialize(reader)?;
    Ok(records.iter().filter_map(ArgRecord::explicit).collect())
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
