use std::ptr::{null, null_mut};

use amdgpu_abi::{Arg, ArgKind, Envelope, Kernel};
use hip_sys::*;

use crate::fake::Fake;
use crate::handle;

const LAUNCH: &str = "kernel 9 grid 1 2 3 block 4 5 6 shared 64 argument 42";

#[test]
#[cfg(hip_at_least = "5.7")]
fn a_cooperative_launch_is_checked_and_passed_on() {
    let (fake, mut value) = (Fake::install(), 42);
    let (kernel, stream, arguments) = (handle(9), handle(7), &mut (&raw mut value).cast());
    answers!(hipModuleLaunchCooperativeKernel(
        kernel, 1, 2, 3, 4, 5, 6, 64, stream, arguments
    ));
    for z in [0, u32::MAX] {
        answers!(
            hipModuleLaunchCooperativeKernel(kernel, 1, 2, z, 4, 5, 6, 64, stream, arguments),
            hipErrorInvalidValue
        );
    }
    assert_eq!(fake.calls(), ["LaunchCooperativeKernel on 7", LAUNCH]);
}

#[test]
fn each_device_says_whether_it_launches_cooperatively() {
    let (_fake, mut properties) = (Fake::install(), hipDeviceProp_t::default());
    for (device, expected) in [(0, 1), (1, 0)] {
        answers!(hipGetDeviceProperties(&mut properties, device));
        assert_eq!(properties.cooperativeLaunch, expected);
    }
}

#[test]
fn an_update_of_a_node_is_checked_and_passed_on() {
    let (fake, mut value) = (Fake::install(), 42);
    let mut arguments = [(&raw mut value).cast()];
    let good = hipKernelNodeParams {
        func: handle(9),
        gridDim: dim3 { x: 1, y: 2, z: 3 },
        blockDim: dim3 { x: 4, y: 5, z: 6 },
        sharedMemBytes: 64,
        kernelParams: arguments.as_mut_ptr(),
        extra: null_mut(),
    };
    let (graph, node) = (handle(30), handle(31));
    answers!(hipGraphExecKernelNodeSetParams(graph, node, &good));

    let (mut no_kernel, mut empty, mut packed) = (good, good, good);
    no_kernel.func = null_mut();
    empty.blockDim.y = 0;
    packed.extra = good.kernelParams;
    for (node, parameters) in [
        (node, null()),
        (node, &raw const no_kernel),
        (null_mut(), &good),
    ] {
        answers!(
            hipGraphExecKernelNodeSetParams(graph, node, parameters),
            hipErrorInvalidValue
        );
    }
    answers!(
        hipGraphExecKernelNodeSetParams(graph, node, &empty),
        hipErrorInvalidConfiguration
    );
    answers!(
        hipGraphExecKernelNodeSetParams(graph, node, &packed),
        hipErrorInvalidValue
    );
    assert_eq!(
        fake.calls(),
        ["GraphExecKernelNodeSetParams 30 node 31", LAUNCH]
    );
}

#[test]
fn packed_arguments_reach_the_driver_one_by_one() {
    let (fake, mut module, mut kernel) = (Fake::install(), null_mut(), null_mut());
    let layout = [0, 8].map(|offset| Arg::new(offset, 4, ArgKind::Value));
    let kernels = [
        Kernel::new("other", vec![]),
        Kernel::new("k", layout.to_vec()),
    ];
    let image = Envelope::write("sm_90", &kernels, b"cubin");
    answers!(hipModuleLoadData(&mut module, image.as_ptr().cast()));
    answers!(hipModuleGetFunction(&mut kernel, module, c"k".as_ptr()));

    let (mut buffer, mut sizes) = ([42, 0, 43, 0], [16_usize, 11]);
    let [mut whole, mut short] = sizes.each_mut().map(|bytes| {
        [
            HIP_LAUNCH_PARAM_BUFFER_POINTER,
            (&raw mut buffer).cast(),
            HIP_LAUNCH_PARAM_BUFFER_SIZE,
            std::ptr::from_mut(bytes).cast(),
            HIP_LAUNCH_PARAM_END,
        ]
    });
    let (whole, short, stream) = (whole.as_mut_ptr(), short.as_mut_ptr(), handle(7));
    answers!(hipModuleLaunchKernel(
        kernel,
        1,
        2,
        3,
        4,
        5,
        6,
        64,
        stream,
        null_mut(),
        whole
    ));
    assert_eq!(
        fake.calls(),
        ["LaunchKernel on 7 with second argument 43", LAUNCH]
    );

    let update = hipKernelNodeParams {
        func: kernel.cast(),
        gridDim: dim3 { x: 1, y: 2, z: 3 },
        blockDim: dim3 { x: 4, y: 5, z: 6 },
        sharedMemBytes: 64,
        kernelParams: null_mut(),
        extra: whole,
    };
    answers!(hipGraphExecKernelNodeSetParams(
        handle(30),
        handle(31),
        &update
    ));
    assert_eq!(fake.calls()[1], LAUNCH);

    answers!(
        hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, null_mut(), short),
        hipErrorInvalidValue
    );
    answers!(hipModuleUnload(module));
    answers!(
        hipGraphExecKernelNodeSetParams(handle(30), handle(31), &update),
        hipErrorNotSupported
    );
    assert!(fake.calls().is_empty());
}
