use device_tests::lacks_a_second_device;
use hip_safe::amdgpu_abi::Target;
use hip_safe::hip_sys::{hipError_t, hipGetDevice, hipGetLastError};
use hip_safe::{Backend, Device, ErrorKind, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        properties_are_filled,
        a_missing_device_is_named,
        out_of_memory_leaves_the_device_usable
    ];
    let two_devices = tests![
        the_current_device_is_restored,
        each_thread_uses_every_device,
        peer_copies_take_their_turn,
        a_kernel_refuses_another_devices_stream,
    ];
    all.extend(
        two_devices
            .into_iter()
            .map(|test| test.ignore_if(lacks_a_second_device)),
    );
    all.push(
        Test::new("a_kernel_reaches_peer_memory", a_kernel_reaches_peer_memory).ignore_if(
            |device| {
                let reachable = Device::new(1).and_then(|peer| device.can_access(peer));
                lacks_a_second_device(device)
                    .or_else(|| (!reachable.ok()?).then(|| "needs peer access".to_owned()))
            },
        ),
    );
    all
}

fn properties_are_filled(stream: &Stream) -> TestResult {
    let properties = stream.device().properties();
    assert!(matches!(properties.wavefront_size, 32 | 64));
    assert!(properties.compute_units > 0 && properties.max_threads_per_block >= 1024);
    assert!(properties.total_memory > 0 && properties.shared_bytes_per_block >= 48 << 10);
    let is_gfx = properties.target.parse::<Target>().is_ok();
    assert_eq!(
        is_gfx,
        hip_safe::backend()? == Backend::Amd,
        "{}",
        properties.target
    );
    assert_eq!(Device::all()?.len(), Device::count()?);
    Ok(())
}

fn a_missing_device_is_named(_: &Stream) -> TestResult {
    let count = Device::count()?;
    assert_fails(
        Device::new(count),
        ErrorKind::NoDevice,
        &format!("there is no device {count}"),
    );
    assert_fails(
        Device::new(usize::MAX),
        ErrorKind::NoDevice,
        &format!("has {count}"),
    );
    Ok(())
}

fn out_of_memory_leaves_the_device_usable(stream: &Stream) -> TestResult {
    let error = assert_fails(
        stream.zeros::<u8>(1 << 60),
        ErrorKind::OutOfMemory,
        "1152921504606846976 bytes",
    );
    assert_eq!(
        (error.call(), error.code()),
        (Some("hipMalloc"), Some(hipError_t::hipErrorOutOfMemory))
    );
    assert!(
        error
            .to_string()
            .contains("hipMalloc failed with hipErrorOutOfMemory"),
        "{error}"
    );
    // SAFETY: the function takes no arguments.
    assert_eq!(unsafe { hipGetLastError() }, hipError_t::hipSuccess);
    assert_eq!(stream.upload(&[1, 2])?.to_vec()?, [1, 2]);
    Ok(())
}

fn current() -> i32 {
    let mut device = -1;
    // SAFETY: the pointer is to a local.
    unsafe { hipGetDevice(&mut device) }.result().unwrap();
    device
}

fn the_current_device_is_restored(stream: &Stream) -> TestResult {
    let second = Device::new(1)?;
    drop(second.stream()?.upload(&[1u8])?);
    assert!(second.stream()?.zeros::<u8>(1 << 60).is_err());
    assert_eq!(current(), 0);
    let inside = second.with_current(|| stream.zeros::<u8>(1).map(|_| current()))??;
    assert_eq!((inside, current()), (1, 0));
    Ok(())
}

fn each_thread_uses_every_device(_: &Stream) -> TestResult {
    let work = |amount| {
        for device in Device::all()? {
            let stream = device.stream()?;
            let mut values = stream.zeros(8)?;
            add(&module(&stream)?.kernel("add")?, &mut values, amount)?;
            assert_eq!(values.to_vec()?, [amount; 8]);
        }
        hip_safe::Result::<()>::Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (1..=4)
            .map(|amount| scope.spawn(move || work(amount)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })?;
    Ok(())
}

fn peer_copies_take_their_turn(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let mut source = stream.upload(&[1, 2, 3])?;
    let mut copy = Device::new(1)?.stream()?.zeros(3)?;
    delay(stream)?;
    add(&kernel, &mut source, 10)?;
    copy.copy_from(&source)?;
    add(&kernel, &mut source, 10)?;
    assert_eq!(
        (copy.to_vec()?, source.to_vec()?),
        (vec![11, 12, 13], vec![21, 22, 23])
    );
    Ok(())
}

fn a_kernel_refuses_another_devices_stream(stream: &Stream) -> TestResult {
    let mut values = Device::new(1)?.stream()?.zeros(1)?;
    let launched = add(&module(stream)?.kernel("add")?, &mut values, 1);
    assert_fails(
        launched,
        ErrorKind::InvalidInput,
        "but the stream is on device 1",
    );
    Ok(())
}

fn a_kernel_reaches_peer_memory(stream: &Stream) -> TestResult {
    let peer = Device::new(1)?;
    stream.device().enable_access(peer)?;
    stream.device().enable_access(peer)?;
    let mut values = peer.stream()?.upload(&[1u32, 2])?;
    let kernel: Add = module(stream)?.kernel("add")?;
    // SAFETY: the upload has finished, the length is right, and the streams are ordered below.
    unsafe { kernel.launch(stream, Launch::covering(2), (&mut values, 5, 2)) }?;
    values.stream().wait_for(stream)?;
    assert_eq!(values.to_vec()?, [6, 7]);
    Ok(())
}
