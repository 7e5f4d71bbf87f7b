use std::ffi::c_void;
use std::ptr::null_mut;
use std::thread;
use std::time::Duration;

use hip_safe::{Backend, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::support::{Adder, answers, hold, made, memory_type};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    registered_memory_is_pinned,
    what_follows_registered_memory_is_pageable,
    only_pinned_memory_has_a_device_pointer,
    unregistering_waits_for_the_device,
    ranges_are_checked,
];

const PAGE: usize = 4096;
const TO_HOST: hipMemcpyKind = hipMemcpyKind::hipMemcpyDeviceToHost;

#[repr(align(4096))]
struct Pages([[i32; PAGE / 4]; 2]);

/// Two pages of zeros, of which the first is registered, and their address.
fn registered() -> (Box<Pages>, *mut c_void) {
    let mut pages = Box::new(Pages([[0; _]; _]));
    let host = (&raw mut pages.0).cast();
    answers!(
        hipHostRegister(host, PAGE, hipHostRegisterMapped),
        hipSuccess
    );
    (pages, host)
}

fn registered_memory_is_pinned(stream: &Stream) -> TestResult {
    let (adder, stream, (pages, host)) = (Adder::new(stream)?, stream.as_raw(), registered());
    assert_eq!(memory_type(host), hipMemoryType::hipMemoryTypeHost);
    let device = made!(hipHostGetDevicePointer(host, 0));
    answers!(hipMemsetAsync(device, 1, 8, stream), hipSuccess);
    let (mut cell, mut amount) = (device, 2);
    let mut values = [(&raw mut cell).cast(), (&raw mut amount).cast()];
    answers!(
        hipModuleLaunchKernel(
            adder.function,
            1,
            1,
            1,
            1,
            1,
            1,
            0,
            stream,
            values.as_mut_ptr(),
            null_mut()
        ),
        hipSuccess
    );
    adder.launch(stream);

    // A copy that waited for its stream would never return.
    let gate = hold(stream);
    let cell = adder.cell.as_ptr().cast();
    answers!(
        hipMemcpyAsync(host.byte_add(8), cell, 4, TO_HOST, stream),
        hipSuccess
    );
    drop(gate);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(pages.0[0][..4], [0x0101_0103, 0x0101_0101, 7, 0]);

    answers!(hipHostUnregister(host), hipSuccess);
    answers!(
        hipHostGetDevicePointer(&mut null_mut(), host, 0),
        hipErrorInvalidValue
    );
    Ok(())
}

fn what_follows_registered_memory_is_pageable(stream: &Stream) -> TestResult {
    let (adder, stream, (pages, host)) = (Adder::new(stream)?, stream.as_raw(), registered());
    let next = host.wrapping_byte_add(PAGE);
    answers!(
        hipHostGetDevicePointer(&mut null_mut(), next, 0),
        hipErrorInvalidValue
    );
    adder.launch(stream);
    answers!(
        hipMemcpyAsync(next, adder.cell.as_ptr().cast(), 4, TO_HOST, stream),
        hipSuccess
    );
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(pages.0[1][0], 7);
    answers!(hipHostRegister(next, PAGE, 0), hipSuccess);
    answers!(hipHostUnregister(host), hipSuccess);
    answers!(hipHostUnregister(next), hipSuccess);
    Ok(())
}

fn only_pinned_memory_has_a_device_pointer(_: &Stream) -> TestResult {
    let (pinned, mut ordinary) = (made!(hipHostMalloc(PAGE, 0)), [0_u8; 8]);
    let [first, last] = [0, PAGE - 1].map(|offset| pinned.wrapping_byte_add(offset));
    let [first, last] = [first, last].map(|host| made!(hipHostGetDevicePointer(host, 0)));
    assert_eq!(last.addr() - first.addr(), PAGE - 1);
    answers!(
        hipHostGetDevicePointer(&mut null_mut(), ordinary.as_mut_ptr().cast(), 0),
        hipErrorInvalidValue
    );
    // A GPU's runtime may have put another allocation there.
    if hip_safe::backend()? == Backend::Cpu {
        answers!(
            hipHostGetDevicePointer(&mut null_mut(), pinned.byte_add(PAGE), 0),
            hipErrorInvalidValue
        );
    }
    answers!(hipHostFree(pinned), hipSuccess);
    Ok(())
}

fn unregistering_waits_for_the_device(stream: &Stream) -> TestResult {
    let (adder, stream, (pages, host)) = (Adder::new(stream)?, stream.as_raw(), registered());
    adder.launch(stream);
    let gate = hold(stream);
    answers!(
        hipMemcpyAsync(host, adder.cell.as_ptr().cast(), 4, TO_HOST, stream),
        hipSuccess
    );
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(100));
        drop(gate);
    });
    answers!(hipHostUnregister(host), hipSuccess);
    assert_eq!(pages.0[0][0], 7);
    Ok(())
}

fn ranges_are_checked(_: &Stream) -> TestResult {
    let (_pages, host) = registered();
    let next = host.wrapping_byte_add(PAGE);
    answers!(hipHostRegister(null_mut(), PAGE, 0), hipErrorInvalidValue);
    answers!(hipHostRegister(next, 0, 0), hipErrorInvalidValue);
    answers!(hipHostRegister(next, PAGE, 0x100), hipErrorInvalidValue);
    // AMD's runtime, up to HIP 7.2, does not look for overlaps.
    if hip_safe::backend()? != Backend::Amd {
        for (offset, bytes) in [(0, PAGE), (0, 2 * PAGE), (PAGE - 4, 8)] {
            answers!(
                hipHostRegister(host.byte_add(offset), bytes, 0),
                hipErrorHostMemoryAlreadyRegistered
            );
        }
    }
    answers!(hipHostUnregister(host), hipSuccess);
    answers!(hipHostUnregister(host), hipErrorHostMemoryNotRegistered);
    Ok(())
}
