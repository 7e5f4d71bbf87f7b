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
