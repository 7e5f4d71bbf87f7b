//! One compiled source, still to be linked.

use serde::{Deserialize, Serialize};

/// Starts a saved unit. One of format 1 is a bare object file.
const MAGIC: &[u8] = b"UNIT\x02";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct TranslationUnit {
    /// An object file.
    pub optimised: Option<Vec<u8>>,
    /// Assembly, as the compiler wrote it.
    pub traced: Option<String>,
    pub is_checked: bool,
    /// Whether the object file tells where its lanes are. Such a unit is linked at once.
    #[serde(skip)]
    pub has_marks: bool,
}

impl TranslationUnit {
    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        postcard::to_extend(self, MAGIC.to_vec()).map_err(|error| format!("error: {error}"))
    }

    #[cfg(hip_at_least = "5.3")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let Some(saved) = bytes.strip_prefix(MAGIC) else {
            return Ok(Self {
                optimised: Some(bytes.to_vec()),
                ..Self::default()
            });
        };
        postcard::from_bytes(saved).map_err(|error| format!("error: damaged bitcode: {error}"))
    }
}
