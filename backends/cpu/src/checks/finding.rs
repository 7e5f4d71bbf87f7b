//! What the checks found, in words.

use std::collections::BTreeSet;
use std::fmt;

use hip_sys::hipError_t;
use parking_lot::Mutex;

use super::areas::{Area, Space};
use super::shadow::Kind;
use crate::compiler::mark::Mark;
use crate::explain;

/// One thread of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Thread {
    block: [u32; 3],
    index: [u32; 3],
}

impl Thread {
    pub fn new(block: [u32; 3], number: usize, block_size: [u32; 3]) -> Self {
        Self {
            block,
            index: index_of(number, block_size),
        }
    }
}

pub(super) fn index_of(number: usize, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(|length| length as usize);
    [
        number % width,
        number / width % height,
        number / width / height,
    ]
    .map(|index| index as u32)
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([x, y, z], [i, j, k]) = (self.block, self.index);
        write!(f, "block ({x},{y},{z}), thread ({i},{j},{k})")
    }
}

pub(crate) struct Finding {
    pub code: hipError_t,
    pub text: String,
    /// An address in no memory, which the text ends with.
    pub stray_address: Option<usize>,
}

impl Finding {
    pub(super) fn illegal(text: String) -> Self {
        Self {
            code: hipError_t::hipErrorIllegalAddress,
            text,
            stray_address: None,
        }
    }

    /// Adds the kernel's own line, for an access in a helper.
    pub(super) fn under(mut self, call: Option<Mark>) -> Self {
        if let Some(call) = call {
            self.text.insert_str(0, &format!("in its call at {call}, "));
        }
        self
    }

    pub(super) fn failure(text: String) -> Self {
        Self {
            code: hipError_t::hipErrorLaunchFailure,
            ..Self::illegal(text)
        }
    }
}

/// It is no fault, since a kernel may drop the result.
pub(super) const WIDE_CAST: &str = "casts a float to an integer type that cannot hold it. C++ leaves that \
                                    undefined: clamp it first, or call __float2int_rz";
/// It is no fault, since kernels reach all rows of a table through the first.
pub(super) const WIDE_SUBSCRIPT: &str = "indexes an array outside its declared size";

/// Says each thing once of a line.
pub(super) fn warn(mark: Mark, what: &'static str) {
    static SAID: Mutex<BTreeSet<(String, &str)>> = Mutex::new(BTreeSet::new());
    if SAID.lock().insert((mark.to_string(), what)) {
        explain(format_args!("warning: {mark} {what}"));
    }
}

pub(super) fn verb(kind: Kind) -> &'static str {
    match kind {
        Kind::Read | Kind::AtomicRead => "read",
        Kind::Write | Kind::AtomicWrite | Kind::Exchange => "wrote",
    }
}

pub(super) fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Read => "read",
        Kind::Write => "write",
        Kind::AtomicRead => "atomic or volatile read",
        Kind::AtomicWrite | Kind::Exchange => "atomic or volatile write",
    }
}

pub(super) fn count(bytes: usize) -> String {
    format!("{bytes} byte{}", if bytes == 1 { "" } else { "s" })
}

/// Where an address lies relative to an area.
pub(super) fn place_in(area: &Area, address: usize) -> String {
    let what = match area.space {
        Space::Shared => "a shared array",
        Space::Constant => "constants",
        Space::Global | Space::Private => "an allocation",
    };
    let offset = address.wrapping_sub(area.addresses.start).cast_signed();
    format!(
        "offset {offset} of {what} of {}",
        count(area.addresses.len())
    )
}
