use std::ffi::CStr;

use hip_sys::*;

use crate::fake::Fake;

#[test]
fn the_way_to_wait_is_set_on_the_current_devices_context() {
    let (fake, mut flags) = (Fake::install(), 99);
    answers!(hipSetDevice(1));
    answers!(
        hipSetDeviceFlags(hipDeviceScheduleMask),
        hipErrorInvalidValue
    );
    answers!(hipSetDeviceFlags(
        hipDeviceScheduleBlockingSync | hipDeviceMapHost
    ));
    // The fake's context starts with flags 8 and 16, of which the second can be set.
    assert_eq!(fake.calls(), ["DevicePrimaryCtxSetFlags 11 flags 20"]);
    answers!(hipGetDeviceFlags(&mut flags));
    assert_eq!(flags, hipDeviceScheduleBlockingSync);
}

#[test]
fn a_pci_address_comes_from_the_drivers_attributes() {
    let (_fake, mut text) = (Fake::install(), [b'?'; 14]);
    answers!(
        hipDeviceGetPCIBusId(text.as_mut_ptr().cast(), 5, 0),
        hipErrorInvalidValue
    );
    assert_eq!(&text, b"0002\0?????????");
    answers!(hipDeviceGetPCIBusId(text.as_mut_ptr().cast(), 13, 1));
    assert_eq!(&text, b"0002:bb:03.0\0?");

    let find = |address: &CStr| {
        let mut ordinal = -1;
        // SAFETY: the output is a local.
        let status = unsafe { hipDeviceGetByPCIBusId(&mut ordinal, address.as_ptr()) };
        status.result().map(|()| ordinal)
    };
    assert_eq!(find(c"0002:ba:03.0"), Ok(0));
    assert_eq!(find(c"2:BB:3.0"), Ok(1));
    for unknown in [c"0002:bb:03.1", c"0000:bb:03.0", c"00000002:bb:03.0", c""] {
        assert_eq!(find(unknown), Err(hipError_t::hipErrorInvalidValue));
    }
}
