//! Each device's pool of stream-ordered memory. It keeps nothing once a free has run, and every
//! device can reach it.

use std::ffi::c_int;
use std::ptr;

use hip_backend_common::arguments::{require, store};
use hip_backend_common::call::call;
use hip_backend_common::checks;
use hip_sys::{hipError_t, hipMemAccessDesc, hipMemPool_t};

use crate::Result;
use crate::runtime::device::Device;

/// A pool's handle is the address of its device.
fn pool_of(device: &Device) -> hipMemPool_t {
    ptr::without_provenance_mut(ptr::from_ref(device).addr())
}

fn check(pool: hipMemPool_t) -> Result<()> {
    require(Device::all()?.iter().any(|device| pool_of(device) == pool))
}

pub(super) unsafe extern "C" fn hipDeviceGetDefaultMemPool(
    pool: *mut hipMemPool_t,
    ordinal: c_int,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(pool, || Device::get(ordinal).map(pool_of)) })
}

pub(super) unsafe extern "C" fn hipDeviceGetMemPool(
    pool: *mut hipMemPool_t,
    ordinal: c_int,
) -> hipError_t {
    call(|| {
        let device = Device::all()?.get(ordinal as usize);
        let device = device.ok_or(hipError_t::hipErrorInvalidValue)?;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(pool, || Ok(pool_of(device))) }
    })
}

pub(super) unsafe extern "C" fn hipMemPoolTrimTo(pool: hipMemPool_t, _kept: usize) -> hipError_t {
    call(|| check(pool))
}

pub(super) unsafe extern "C" fn hipMemPoolSetAccess(
    pool: hipMemPool_t,
    list: *mut hipMemAccessDesc,
    count: usize,
) -> hipError_t {
    call(|| {
        check(pool)?;
        // SAFETY: the caller passes that many descriptions.
        unsafe { checks::pool_access(list, count, Device::all()?.len()) }.map(drop)
    })
}
