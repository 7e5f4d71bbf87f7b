//! Tests that watch or hold up the whole device, and so run one at a time.

mod allocator;
mod waits;

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::task::{Context, Waker};

use device_tests::block_on;
use hip_safe::hip_sys::{hipDeviceSynchronize, hipError_t, hipGetLastError};
use hip_safe::rtc::Compiler;
use hip_safe::{Code, Device, Launch, Out, Result, Stream};
use hiptensor_test_util::harness::{Size, size};

fn alone() -> Result<(MutexGuard<'static, ()>, Stream)> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let stream = Device::new(0)?.stream()?;
    // What an earlier test dropped may be yet to be freed. Postponed destructors run in order.
    stream.device().synchronize()?;
    // The poller takes streams in any order, so only the second future surely ends after dropped ones.
    block_on(stream.finished())?;
    block_on(stream.finished())?;
    let (device, (freed, all_freed)) = (stream.device(), mpsc::channel());
    stream.on_complete(move || device.destroy_outside_captures(move || freed.send(()).unwrap()))?;
    all_freed.recv().unwrap();
    Ok((turn, stream))
}

/// Holds the stream until the result is dropped.
fn hold(stream: &Stream) -> Result<mpsc::Sender<()>> {
    let (release, released) = mpsc::channel();
    stream.on_complete(move || released.recv().unwrap_or(()))?;
    Ok(release)
}

#[test]
fn pending_work_is_not_ready_and_no_error() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (mut buffer, pinned) = (stream.zeros(4)?, stream.device().pinned_from(&[1u8; 4])?);
    let held = hold(&stream)?;
    let transfer = buffer.start_upload(pinned)?;
    let ready = (transfer.is_done()?, stream.is_idle()?);
    drop(held);
    assert_eq!(ready, (false, false));
    // SAFETY: the function takes no arguments.
    assert_eq!(unsafe { hipGetLastError() }, hipError_t::hipSuccess);

    stream.device().synchronize()?;
    assert!(transfer.is_done()? && stream.is_idle()?);
    Ok(())
}

#[test]
fn a_forgotten_transfer_leaks_but_frees_nothing() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (mut buffer, mut copy) = (stream.zeros(4)?, stream.zeros(4)?);
    let pinned = stream.device().pinned_from(&[7u8; 4])?;
    let held = hold(&stream)?;
    std::mem::forget(buffer.start_upload(pinned)?);
    copy.copy_from(&buffer)?;
    // If this freed the memory, it would wait for ever for the held stream.
    drop(buffer);
    drop(held);
    assert_eq!(copy.to_vec()?, [7; 4]);
    Ok(())
}

#[test]
fn futures_are_pending_and_dropped_without_waiting() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (mut buffer, pinned) = (stream.zeros(4)?, stream.device().pinned_from(&[7u8; 4])?);
    let context = &mut Context::from_waker(Waker::noop());
    let held = hold(&stream)?;
    {
        let upload = buffer.start_upload(pinned)?.into_future();
        assert!(pin!(upload).poll(context).is_pending());
    }
    assert!(pin!(stream.finished()).poll(context).is_pending());
    assert!(pin!(stream.record()?.finished()).poll(context).is_pending());
    drop(held);
    assert_eq!(buffer.to_vec()?, [7; 4]);
    Ok(())
}

#[test]
fn a_stream_waits_for_an_upload_only_where_it_needs_the_memory() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (copies, mut values) = (stream.device().stream()?, stream.upload(&[1u8; 4])?);
    let pinned = stream.device().pinned_from(&[7; 2])?;
    assert_eq!(values.to_vec()?, [1; 4]);
    let held = hold(&copies)?;
    let upload = (copies.start_upload(&mut values.slice_mut(2..)?, pinned, ..)?).detach();
    values.slice_mut(..1)?.zero()?;
    let meanwhile = (
        values.slice(..2)?.to_vec()?,
        upload.is_done()?,
        stream.is_idle()?,
    );
    drop(held);
    assert_eq!(meanwhile, (vec![0, 1], false, false));
    assert_eq!(values.to_vec()?, [0, 1, 7, 7]);
    Ok(())
}

#[test]
fn streams_survive_a_capture_that_a_raw_call_spoils() -> Result<()> {
    let (_turn, stream) = alone()?;
    let side = stream.device().stream()?;
    let mut buffers = [stream.upload(&[1u8])?, side.upload(&[1])?];
    let spoiled = stream.capture(|| {
        buffers[0].zero()?;
        side.wait_for(&stream)?;
        buffers[1].zero()?;
        // SAFETY: the functions take no arguments.
        unsafe {
            assert_ne!(hipDeviceSynchronize(), hipError_t::hipSuccess);
            let _ = hipGetLastError();
        }
        Ok::<_, hip_safe::Error>(())
    });
    assert!(spoiled.unwrap_err().to_string().contains("spoiled"));
    for buffer in &mut buffers {
        assert_eq!(buffer.to_vec()?, [1]);
        buffer
            .stream()
            .clone()
            .capture(|| buffer.zero())?
            .launch()?;
        assert_eq!(buffer.to_vec()?, [0]);
    }
    Ok(())
}

#[test]
fn memory_in_use_follows_a_buffer() -> Result<()> {
    const BYTES: usize = 64 << 20;
    let (_turn, stream) = alone()?;
    let before = stream.device().memory()?.used();
    // SAFETY: it is never read.
    let buffer = unsafe { stream.uninit::<u8>(BYTES) }?;
    let during = stream.device().memory()?.used();
    drop(buffer);
    assert!(
        during >= before + BYTES,
        "{before} bytes before, {during} with the buffer"
    );
    assert!(stream.device().memory()?.used() <= during - BYTES);
    Ok(())
}

fn create_and_drop(device: Device, code: &Code) -> Result<()> {
    let stream = device.stream()?;
    let kernel = device.load(code)?.kernel::<(Out<u32>,)>("bump")?;
    let mut buffer = stream.zeros(1024)?;
    // SAFETY: one thread writes one element.
    let graph =
        stream.capture(|| unsafe { kernel.launch(&stream, Launch::new(1, 1), (&mut buffer,)) })?;
    graph.launch()?;
    stream.on_complete(|| ())?;
    assert_eq!(
        buffer.start_download(device.pinned_zeros(1024)?)?.wait()?[0],
        1
    );
    Ok(())
}

#[test]
fn create_and_drop_cycles_leak_nothing() -> Result<()> {
    let (_turn, stream) = alone()?;
    let device = stream.device();
    let code =
        Compiler::new("extern \"C\" __global__ void bump(unsigned* x) { *x += 1; }").compile()?;
    let run = |cycles| (0..cycles).try_for_each(|_| create_and_drop(device, &code));

    // The runtime sets up queues and pools of its own in the first few.
    run(8)?;
    let before = device.memory()?.used();
    run(if size() == Size::Small { 20 } else { 10_000 })?;
    let after = device.memory()?.used();
    assert!(
        after <= before,
        "{before} bytes in use before, {after} after"
    );
    Ok(())
}

#[test]
fn dropping_a_finished_future_waits_for_no_other_stream() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (device, mut buffer) = (stream.device(), stream.zeros::<u8>(4)?);
    let (busy, other) = (device.stream()?, stream.zeros::<u8>(4)?);
    let upload = buffer.start_upload(device.pinned_zeros(4)?)?.into_future();
    device.synchronize()?;
    let held = hold(&busy)?;
    // If either freed the pinned memory, it would wait for ever for the held stream.
    drop((upload, other));
    drop(held);
    Ok(())
}

#[test]
fn a_loop_that_only_awaits_frees_what_its_transfers_outlived() -> Result<()> {
    struct Counted([u8; 4], #[expect(dead_code)] Arc<()>);
    impl AsMut<[u8]> for Counted {
        fn as_mut(&mut self) -> &mut [u8] {
            &mut self.0
        }
    }
    let (_turn, stream) = alone()?;
    let (mut buffer, alive) = (stream.zeros::<u8>(4)?, Arc::new(()));
    for _ in 0..8 {
        let pinned = stream.device().pin(Counted([1; 4], alive.clone()))?;
        drop(buffer.start_upload(pinned)?.into_future());
        block_on(stream.record()?.finished())?;
    }
    assert!(device_tests::eventually(|| Arc::strong_count(&alive) == 1));
    Ok(())
}
