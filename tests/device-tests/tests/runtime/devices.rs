use std::ffi::CStr;

use hip_safe::{Backend, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::support::{answers, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    ordinals_are_checked,
    properties_give_the_limits,
    a_pci_address_fits_the_properties_and_finds_its_device,
    statuses_have_names
];

fn ordinals_are_checked(_: &Stream) -> TestResult {
    let count = made!(hipGetDeviceCount());
    assert!(count >= 1);
    answers!(hipSetDevice(count), hipErrorInvalidDevice);
    answers!(hipSetDevice(-1), hipErrorInvalidDevice);
    assert_eq!(made!(hipGetDevice()), 0);
    Ok(())
}

fn properties_give_the_limits(stream: &Stream) -> TestResult {
    let properties = made!(hipGetDeviceProperties(0));
    let target = &stream.device().properties().target;
    match target.split(':').next() {
        Some("gfx942") => assert_eq!(properties.warpSize, 64),
        Some("gfx1100") => assert_eq!(properties.warpSize, 32),
        _ => assert!(matches!(properties.warpSize, 32 | 64)),
    }
    assert_eq!(properties.maxGridSize[0], 2_147_483_647);
    // This one is the hardware's own limit.
    let rows = if hip_safe::backend()? == Backend::Cuda {
        65535
    } else {
        65536
    };
    assert_eq!(properties.maxGridSize[1], rows);
    assert_eq!(properties.maxThreadsPerBlock, 1024);
    assert!(properties.multiProcessorCount >= 1);
    assert_eq!(
        target.starts_with("gfx"),
        hip_safe::backend()? == Backend::Amd
    );
    Ok(())
}

fn a_pci_address_fits_the_properties_and_finds_its_device(_: &Stream) -> TestResult {
    for ordinal in 0..made!(hipGetDeviceCount()) {
        let (properties, mut text) = (made!(hipGetDeviceProperties(ordinal)), [1; 32]);
        answers!(
            hipDeviceGetPCIBusId(text.as_mut_ptr(), 32, ordinal),
            hipSuccess
        );
        let hipDeviceProp_t {
            pciDomainID: domain,
            pciBusID: bus,
            pciDeviceID: device,
            ..
        } = properties;
        let address = unsafe { CStr::from_ptr(text.as_ptr()) }.to_str()?;
        assert!(
            address.starts_with(&format!("{domain:04x}:{bus:02x}:{device:02x}.")),
            "{address}"
        );
        assert_eq!(made!(hipDeviceGetByPCIBusId(text.as_ptr())), ordinal);
    }
    Ok(())
}

fn statuses_have_names(_: &Stream) -> TestResult {
    let status = hipError_t::hipErrorOutOfMemory;
    assert_eq!(
        unsafe { CStr::from_ptr(hipGetErrorName(status)) },
        c"hipErrorOutOfMemory"
    );
    assert_eq!(
        unsafe { CStr::from_ptr(hipGetErrorString(status)) },
        c"out of memory"
    );
    Ok(())
}
