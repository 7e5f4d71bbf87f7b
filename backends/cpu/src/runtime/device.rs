//! The devices, and which of them each thread uses.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{c_int, c_uint};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hip_backend_common::arguments::require_or;
use hip_backend_common::fork;
use hip_sys::hipError_t;
use parking_lot::Mutex;

use super::fault::Unreported;
use crate::Result;
use crate::settings::{self, Settings};

thread_local! {
    static CURRENT: Cell<c_int> = const { Cell::new(0) };
}

pub(crate) struct Device {
    pub ordinal: c_int,
    pub settings: &'static Settings,
    pub peers: Mutex<BTreeSet<c_int>>,
    /// How the host is to wait. It is only remembered.
    pub schedule: Mutex<c_uint>,
    pub faults: Unreported,
    used_bytes: AtomicUsize,
}

impl Device {
    pub fn all() -> Result<&'static [Self]> {
        static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
        fork::refuse_children();
        let settings = settings::get()?;
        if settings.devices == 0 {
            return Err(hipError_t::hipErrorNoDevice);
        }
        let new = |ordinal| Self {
            ordinal,
            settings,
            peers: Mutex::default(),
            schedule: Mutex::new(hip_sys::hipDeviceScheduleSpin),
            faults: Unreported::default(),
            used_bytes: AtomicUsize::new(0),
        };
        Ok(DEVICES.get_or_init(|| (0..).take(settings.devices).map(new).collect()))
    }

    pub fn get(ordinal: c_int) -> Result<&'static Self> {
        let device = Self::all()?.get(ordinal as usize);
        device.ok_or(hipError_t::hipErrorInvalidDevice)
    }

    pub fn current() -> Result<&'static Self> {
        Self::get(CURRENT.get())
    }

    pub fn make_current(&self) {
        CURRENT.set(self.ordinal);
    }

    pub fn free_bytes(&self) -> usize {
        self.settings.memory - self.used_bytes.load(Relaxed)
    }

    pub(super) fn charge(&self, bytes: usize) -> Result<()> {
        let fits = |used: &usize| *used <= self.settings.memory;
        let charged = |used: usize| used.checked_add(bytes).filter(fits);
        let update = self.used_bytes.fetch_update(Relaxed, Relaxed, charged);
        require_or(update.is_ok(), hipError_t::hipErrorOutOfMemory)
    }

    pub(super) fn refund(&self, bytes: usize) {
        self.used_bytes.fetch_sub(bytes, Relaxed);
    }
}
