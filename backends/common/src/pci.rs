//! A device's PCI address as text, from its properties. Its function number is always 0.

use std::ffi::{c_char, c_int};

use hip_sys::{hipDeviceProp_t, hipError_t};

use crate::arguments::{c_text, require, store};
use crate::call::{Status, call};

/// A back end's `hipGetDeviceCount`.
type Count = unsafe extern "C" fn(*mut c_int) -> hipError_t;
/// A back end's `hipGetDeviceProperties`.
type Properties = unsafe extern "C" fn(*mut hipDeviceProp_t, c_int) -> hipError_t;

/// # Safety
/// `properties` keeps its contract.
unsafe fn address_of(ordinal: c_int, properties: Properties) -> Status<String> {
    let mut found = hipDeviceProp_t::default();
    // SAFETY: the output is a local.
    unsafe { properties(&mut found, ordinal) }.result()?;
    let [domain, bus, device] = [found.pciDomainID, found.pciBusID, found.pciDeviceID];
    Ok(format!("{domain:04x}:{bus:02x}:{device:02x}.0"))
}

fn numbers(address: &str) -> Option<[u32; 4]> {
    let (domain, rest) = address.split_once(':')?;
    let (bus, rest) = rest.split_once(':')?;
    let (device, function) = rest.split_once('.')?;
    let number = |text| u32::from_str_radix(text, 16).ok();
    Some([
        number(domain)?,
        number(bus)?,
        number(device)?,
        number(function)?,
    ])
}

/// `hipDeviceGetPCIBusId`. As on AMD, too short a buffer gets what fits, and an error.
///
/// # Safety
/// `output` is null or has room for `room` bytes, and `properties` keeps its contract.
pub unsafe fn write_address(
    output: *mut c_char,
    room: c_int,
    ordinal: c_int,
    properties: Properties,
) -> hipError_t {
    call(|| {
        // SAFETY: as the caller promises.
        let address = unsafe { address_of(ordinal, properties) }?;
        require(!output.is_null() && room > 0)?;
        let length = address.len().min(room as usize - 1);
        // SAFETY: the text and its NUL fit in the room.
        unsafe {
            output.copy_from_nonoverlapping(address.as_ptr().cast(), length);
            output.add(length).write(0);
        }
        require(length == address.len())
    })
}

/// `hipDeviceGetByPCIBusId`. As on AMD, zeros may be left out but not added.
///
/// # Safety
/// `output` is null or writable, `address` is null or a C string, and the functions keep their contracts.
pub unsafe fn find_device(
    output: *mut c_int,
    address: *const c_char,
    count: Count,
    properties: Properties,
) -> hipError_t {
    let find = || {
        // SAFETY: as the caller promises.
        let wanted = unsafe { c_text::<hipError_t>(address) }?.to_string_lossy();
        let (wanted, mut devices) = (wanted.trim(), 0);
        // SAFETY: the output is a local.
        unsafe { count(&mut devices) }.result()?;
        for ordinal in 0..devices {
            // SAFETY: as the caller promises.
            let own = unsafe { address_of(ordinal, properties) }?;
            if wanted.len() <= own.len() && numbers(wanted) == numbers(&own) {
                return Ok(ordinal);
            }
        }
        Err(hipError_t::hipErrorInvalidValue)
    };
    // SAFETY: as the caller promises.
    call(|| unsafe { store(output, find) })
}
