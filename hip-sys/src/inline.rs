//! The headers' inline functions, which no library exports.

#![allow(non_snake_case)]

use std::ffi::{c_int, c_void};

use crate::{hipChannelFormatDesc, hipChannelFormatKind, hipExtent, hipPitchedPtr, hipPos};

/// A [`hipExtent`] from its fields.
#[inline]
pub const fn make_hipExtent(width: usize, height: usize, depth: usize) -> hipExtent {
    hipExtent {
        width,
        height,
        depth,
    }
}

/// A [`hipPos`] from its fields.
#[inline]
pub const fn make_hipPos(x: usize, y: usize, z: usize) -> hipPos {
    hipPos { x, y, z }
}

/// A [`hipPitchedPtr`] from its fields.
#[inline]
pub const fn make_hipPitchedPtr(
    ptr: *mut c_void,
    pitch: usize,
    xsize: usize,
    ysize: usize,
) -> hipPitchedPtr {
    hipPitchedPtr {
        ptr,
        pitch,
        xsize,
        ysize,
    }
}

const fn float_channels([x, y, z, w]: [c_int; 4]) -> hipChannelFormatDesc {
    hipChannelFormatDesc {
        x,
        y,
        z,
        w,
        f: hipChannelFormatKind::hipChannelFormatKindFloat,
    }
}

/// The format of one 16-bit float channel.
pub const fn hipCreateChannelDescHalf() -> hipChannelFormatDesc {
    float_channels([16, 0, 0, 0])
}

pub use self::hipCreateChannelDescHalf as hipCreateChannelDescHalf1;

/// The format of two 16-bit float channels.
pub const fn hipCreateChannelDescHalf2() -> hipChannelFormatDesc {
    float_channels([16, 16, 0, 0])
}

/// The format of four 16-bit float channels.
pub const fn hipCreateChannelDescHalf4() -> hipChannelFormatDesc {
    float_channels([16; 4])
}
