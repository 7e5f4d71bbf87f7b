use std::ptr::null_mut;

use hip_safe::amdgpu_abi::Envelope;
use hip_safe::rtc::Compiler;
use hip_safe::{Backend, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::support::{Adder, answers, code, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    symbols_are_found_by_name,
    zeros_are_no_image,
    code_for_another_chip_is_refused,
    bad_launch_shapes_are_refused,
    occupancy_is_within_the_limits,
];

fn symbols_are_found_by_name(_: &Stream) -> TestResult {
    let code = code()?;
    let module = made!(hipModuleLoadData(code.as_bytes().as_ptr().cast()));
    answers!(
        hipModuleGetFunction(&mut null_mut(), module, c"absent".as_ptr()),
        hipErrorNotFound
    );
    let (mut address, mut bytes, mut table) = (null_mut(), 0, [0_i32; 3]);
    answers!(
        hipModuleGetGlobal(&mut address, &mut bytes, module, c"table".as_ptr()),
        hipSuccess
    );
    answers!(
        hipMemcpy(
            table.as_mut_ptr().cast(),
            address,
            12,
            hipMemcpyKind::hipMemcpyDeviceToHost
        ),
        hipSuccess
    );
    assert_eq!((bytes, table), (12, [4, 5, 6]));
    answers!(hipModuleUnload(module), hipSuccess);
    Ok(())
}

fn zeros_are_no_image(_: &Stream) -> TestResult {
    answers!(
        hipModuleLoadData(&mut null_mut(), [0_u64; 512].as_ptr().cast()),
        hipErrorInvalidImage
    );
    Ok(())
}

fn code_for_another_chip_is_refused(stream: &Stream) -> TestResult {
    let is_gfx908 = stream.device().properties().target.starts_with("gfx908");
    let other = if is_gfx908 { "gfx90a" } else { "gfx908" };
    // Only where AMD's runtime runs is its compiler sure to be installed.
    let image = match hip_safe::backend()? {
        Backend::Amd => Compiler::new("__global__ void k() {}")
            .target(other)
            .compile()?
            .as_bytes()
            .to_vec(),
        _ => Envelope::write(other, &[], &[]),
    };
    answers!(
        hipModuleLoadData(&mut null_mut(), image.as_ptr().cast()),
        hipErrorNoBinaryForGpu
    );
    Ok(())
}

fn bad_launch_shapes_are_refused(stream: &Stream) -> TestResult {
    let (adder, raw) = (Adder::new(stream)?, stream.as_raw());
    // HIP 6.4 gives the first and 6.3 the second.
    answers!(
        adder.launch_as(0, 1, 0, raw),
        hipErrorInvalidValue | hipErrorInvalidConfiguration
    );
    answers!(adder.launch_as(1, 2048, 0, raw), hipErrorInvalidValue);
    // HIP 7.2 gives the first and HIP 6 the second.
    answers!(
        adder.launch_as(1 << 22, 1024, 0, raw),
        hipErrorInvalidValue | hipErrorInvalidConfiguration
    );
    answers!(adder.launch_as(1, 1, 1 << 20, raw), hipErrorInvalidValue);
    adder.launch(raw);
    assert_eq!(adder.value()?, 7);
    Ok(())
}

fn occupancy_is_within_the_limits(stream: &Stream) -> TestResult {
    let adder = Adder::new(stream)?;
    let blocks = made!(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        adder.function,
        256,
        0
    ));
    let limit = made!(hipGetDeviceProperties(0)).maxThreadsPerMultiProcessor;
    assert!(
        (1..=limit / 256).contains(&blocks),
        "{blocks} blocks, {limit} threads"
    );
    Ok(())
}
