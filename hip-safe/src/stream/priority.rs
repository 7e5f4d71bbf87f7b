//! Streams whose kernels go first, or last.

use std::cmp::Ordering;
use std::ptr;

use super::{Origin, Stream};
use crate::error::hip;
use crate::{Device, Result};

/// Whose blocks the device starts first when several streams have work. It is a hint, and orders
/// nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// The device's lowest. On NVIDIA that is `Normal`.
    Low,
    /// That of [`Device::stream`].
    #[default]
    Normal,
    /// The device's highest.
    High,
}

impl Device {
    /// A new [stream](Self::stream) with this priority.
    ///
    /// ```
    /// # use hip_safe::{Device, Priority};
    /// let urgent = Device::new(0)?.stream_with_priority(Priority::High)?;
    /// assert_eq!(urgent.priority()?, Priority::High);
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias("hipStreamCreateWithPriority", "hipDeviceGetStreamPriorityRange"))]
    pub fn stream_with_priority(self, priority: Priority) -> Result<Stream> {
        let _current = self.enter()?;
        let (mut lowest, mut highest) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { hip!(hipDeviceGetStreamPriorityRange(&mut lowest, &mut highest)) }?;
        let number = match priority {
            Priority::Low => lowest,
            Priority::Normal => 0,
            Priority::High => highest,
        };
        let (mut raw, flags) = (ptr::null_mut(), hip_sys::hipStreamNonBlocking);
        // SAFETY: the pointer is to a local.
        unsafe { hip!(hipStreamCreateWithPriority(&mut raw, flags, number)) }?;
        Ok(Stream::wrap(self, raw, Origin::Owned))
    }
}

impl Stream {
    /// The priority that the device gave this stream.
    #[doc(alias = "hipStreamGetPriority")]
    pub fn priority(&self) -> Result<Priority> {
        let _current = self.device().enter()?;
        let mut number = 0;
        // SAFETY: the handle is live, and the pointer is to a local.
        unsafe { hip!(hipStreamGetPriority(self.as_raw(), &mut number)) }?;
        Ok(match number.cmp(&0) {
            Ordering::Greater => Priority::Low,
            Ordering::Equal => Priority::Normal,
            Ordering::Less => Priority::High,
        })
    }
}
