use std::thread;

use cudarc::driver::{CudaContext, CudaStream, DevicePtr, DevicePtrMut, PushKernelArg};

use crate::{ONE, Outcome, add_one_late, assert_says, kernel, stream};

/// # Safety
/// Both addresses hold a `u32` until the kernel has run.
unsafe fn add_one_late_at(stream: &CudaStream, from: u64, to: u64) -> Outcome {
    let late = kernel("add_one_late");
    // SAFETY: the caller's promise.
    unsafe { stream.launch_builder(&late).arg(&from).arg(&to).launch(ONE) }?;
    Ok(())
}

#[test]
fn slices_order_the_streams_that_use_them() -> Outcome {
    let (main, side) = (stream(), stream());
    let (mut a, mut b) = (main.clone_htod(&[1])?, side.alloc_zeros(1)?);
    add_one_late(&main, &a, &mut b)?;
    add_one_late(&side, &b, &mut a)?;
    main.memcpy_htod(&[9], &mut b)?;
    assert_eq!(
        (main.clone_dtoh(&a)?, side.clone_dtoh(&b)?),
        (vec![3], vec![9])
    );
    Ok(())
}

#[test]
fn a_lent_address_orders_streams_and_the_reuse_of_its_memory() -> Outcome {
    let (main, side) = (stream(), stream());
    let (mut input, mut output) = (main.alloc_zeros(1)?, main.alloc_zeros::<u32>(1)?);
    add_one_late(&main, &main.clone_htod(&[1])?, &mut input)?;
    {
        let (from, _reading) = input.device_ptr(&side);
        let (to, _writing) = output.device_ptr_mut(&side);
        // SAFETY: both are lent to the stream.
        unsafe { add_one_late_at(&side, from, to) }?;
    }
    drop(input);
    let _reused = [main.clone_htod(&[50u32])?, main.clone_htod(&[60])?];
    assert_eq!(main.clone_dtoh(&output)?, [3]);
    Ok(())
}

#[test]
fn an_output_that_is_lent_without_mut_still_orders_its_readers() -> Outcome {
    let (main, side, late) = (stream(), stream(), kernel("add_one_late"));
    let (value, mut seen) = (main.clone_htod(&[1])?, side.alloc_zeros(1)?);
    add_one_late(&side, &value, &mut seen)?;
    for _ in 0..3 {
        // SAFETY: the kernel uses one element of its own stream's.
        unsafe {
            main.launch_builder(&late)
                .arg(&value)
                .arg(&value)
                .launch(ONE)
        }?;
    }
    add_one_late(&side, &value, &mut seen)?;
    assert_eq!(side.clone_dtoh(&seen)?, [5]);
    Ok(())
}

#[test]
fn forks_joins_and_events_order_bare_addresses() -> Outcome {
    let main = stream();
    let value = main.clone_htod(&[0u32])?;
    let at = value.device_ptr(&main).0;
    // SAFETY: the slice outlives the last wait, and each step follows the one before.
    let step = |stream: &CudaStream| unsafe { add_one_late_at(stream, at, at) };
    step(&main)?;
    step(&main)?;
    let (forked, third) = (main.fork()?, stream());
    step(&forked)?;
    third.wait(&forked.record_event(None)?)?;
    step(&third)?;
    main.join(&third)?;
    assert_eq!(main.clone_dtoh(&value)?, [4]);
    Ok(())
}

#[test]
fn events_time_a_kernel() -> Outcome {
    let stream = stream();
    let (from, mut to) = (stream.clone_htod(&[1])?, stream.alloc_zeros(1)?);
    let (start, end) = (
        stream.record_event(None)?,
        stream.context().new_event(None)?,
    );
    assert!(end.is_complete());
    assert_says(start.elapsed_ms(&end), "never recorded");
    add_one_late(&stream, &from, &mut to)?;
    end.record(&stream)?;
    assert!(start.elapsed_ms(&end)? > 0.0 && end.elapsed_ms(&start)? < 0.0);
    Ok(())
}

#[test]
fn a_slice_moves_between_threads_with_its_pending_work() -> Outcome {
    let context = CudaContext::new(0)?;
    let here = context.per_thread_stream();
    assert_eq!(here, CudaContext::new(0)?.per_thread_stream());
    assert_eq!(
        context.default_stream(),
        CudaContext::new(0)?.default_stream()
    );
    let mut late = here.alloc_zeros(1)?;
    add_one_late(&here, &here.clone_htod(&[1])?, &mut late)?;
    let worker = thread::spawn(move || {
        let there = context.per_thread_stream();
        assert_ne!(&there, late.stream());
        let mut later = there.alloc_zeros(1).unwrap();
        add_one_late(&there, &late, &mut later).unwrap();
        later
    });
    assert_eq!(here.clone_dtoh(&worker.join().unwrap())?, [3]);
    Ok(())
}

#[test]
fn a_recorded_error_is_reported_once() {
    let stream = stream();
    stream.context().record_err(CudaContext::new(999));
    assert_says(stream.synchronize(), "no device 999");
    assert_eq!(stream.synchronize(), Ok(()));
}
