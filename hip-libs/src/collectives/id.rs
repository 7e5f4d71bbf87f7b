//! The name by which ranks find each other.

use std::fmt;
use std::str::FromStr;

use hip_safe::Device;
use rccl_sys::{ncclGetUniqueId, ncclUniqueId};

use super::rank::with_reason;
use crate::error::{checked, require_library};
use crate::{Error, Result};

const BYTES: usize = 128;

/// Names one communicator. One process makes it and hands it to the others, as bytes or as its text.
///
/// It holds a network address of that process, which must live until all ranks have joined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "ncclUniqueId")]
pub struct Id([u8; BYTES]);

impl Id {
    /// A new id, for one communicator only.
    #[doc(alias = "ncclGetUniqueId")]
    pub fn new() -> Result<Self> {
        let device = Device::new(0)?;
        require_library("RCCL", device, rccl_sys::provider)?;
        let mut id = ncclUniqueId::default();
        device.with_current(|| {
            // SAFETY: the output is a local.
            unsafe { checked!(ncclGetUniqueId(&mut id)) }.map_err(with_reason)
        })??;
        Ok(Self(bytemuck::cast(id.internal)))
    }

    /// An id that another process made, with this crate or with RCCL itself.
    pub fn from_bytes(bytes: [u8; BYTES]) -> Self {
        Self(bytes)
    }

    /// What to send to the other ranks.
    pub fn to_bytes(&self) -> [u8; BYTES] {
        self.0
    }

    pub(super) fn to_raw(self) -> ncclUniqueId {
        ncclUniqueId {
            internal: bytemuck::cast(self.0),
        }
    }
}

/// 256 hexadecimal digits.
impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Id({self})")
    }
}

/// Takes what `Display` wrote, with any white space or byte order mark around it.
impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim_start_matches('\u{feff}').trim();
        if digits.len() != 2 * BYTES || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(Error::invalid_input(format_args!(
                "a communicator's id is {} hexadecimal digits, and this text of {} characters is not",
                2 * BYTES,
                digits.chars().count()
            )));
        }
        let byte = |at: usize| u8::from_str_radix(&digits[2 * at..][..2], 16).unwrap_or_default();
        Ok(Self(std::array::from_fn(byte)))
    }
}
