use std::ptr::null_mut;

use hip_sys::*;

use crate::fake::Fake;
use crate::handle;

#[test]
fn the_device_side_of_a_directed_copy_must_be_known() {
    let (fake, mut device, mut bytes) = (Fake::install(), null_mut(), [0_u8; 8]);
    let host = bytes.as_mut_ptr().cast();
    answers!(hipMalloc(&mut device, 8));
    fake.calls();
    answers!(hipMemcpyHtoD(host, host, 8), hipErrorInvalidValue);
    answers!(hipMemcpyDtoH(host, host, 8), hipErrorInvalidValue);
    answers!(hipMemcpyDtoD(host, host, 8), hipErrorInvalidValue);
    answers!(hipMemcpyHtoD(device, host, 1));
    answers!(hipMemcpyDtoHAsync(host, device, 2, handle(7)));
    let calls = [
        "MemcpyAsync 1 on 0",
        "StreamSynchronize 0",
        "MemcpyAsync 2 on 7",
    ];
    assert_eq!(fake.calls(), calls);
}

#[test]
fn a_capture_may_copy_to_memory_that_does_not_exist_yet() {
    let (fake, mut bytes) = (Fake::install(), [0_u8; 8]);
    answers!(hipMemcpyHtoDAsync(
        handle(64),
        bytes.as_mut_ptr().cast(),
        8,
        handle(7)
    ));
    assert_eq!(fake.calls(), ["MemcpyAsync 8 on 7"]);
}
