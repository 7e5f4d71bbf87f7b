//! What each kind of wait reports and lets go of, and who must not be made to wait.

use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use device_tests::eventually;
use hip_safe::rtc::Compiler;
use hip_safe::{Backend, Buffer, Device, Error, ErrorKind, In, Launch, Out, Result, backend};

use crate::{alone, block_on, hold};

type Wait = fn(&mut Buffer<u8>) -> Result<()>;

/// Each waits for the buffer's stream.
const WAITS: [Wait; 9] = [
    |buffer| buffer.stream().synchronize(),
    |buffer| buffer.stream().device().synchronize(),
    |buffer| buffer.stream().record()?.synchronize(),
    |buffer| block_on(buffer.stream().finished()),
    |buffer| block_on(buffer.stream().record()?.finished()),
    |buffer| buffer.to_vec().map(drop),
    |buffer| buffer.copy_from_host(&[1]),
    |buffer| {
        (buffer
            .start_download(buffer.stream().device().pinned_zeros(1)?)?
            .wait())
        .map(drop)
    },
    |buffer| block_on(buffer.start_download(buffer.stream().device().pinned_zeros(1)?)?).map(drop),
];

/// Runs `calls` while another stream is held up, and fails if they wait for it.
pub fn beside<R: Send>(held: mpsc::Sender<()>, calls: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| {
        let caller = scope.spawn(calls);
        let has_returned = eventually(|| caller.is_finished());
        drop(held);
        assert!(has_returned, "the calls waited for the held stream");
        caller.join().unwrap()
    })
}

#[test]
fn the_next_wait_of_any_kind_reports_a_panic_once() -> Result<()> {
    let (_turn, stream) = alone()?;
    let mut buffer = stream.zeros(1)?;
    for wait in WAITS {
        stream.on_complete(|| std::panic::resume_unwind(Box::new("on purpose")))?;
        let error = wait(&mut buffer).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CallbackPanicked);
        assert!(error.to_string().contains("panicked: on purpose"));
        wait(&mut buffer)?;
    }
    Ok(())
}

#[test]
fn a_wait_for_an_earlier_point_leaves_a_panic_alone() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (buffer, device) = (stream.upload(&[1u8])?, stream.device());
    let (transfer, event) = (
        buffer.start_download(device.pinned_zeros(1)?)?,
        stream.record()?,
    );
    stream.on_complete(|| std::panic::resume_unwind(Box::new("on purpose")))?;
    hip_safe::Stream::deferring_panics(|| stream.synchronize())?;
    event.synchronize()?;
    assert_eq!(block_on(transfer)?[..], [1]);
    assert_eq!(
        stream.synchronize().unwrap_err().kind(),
        ErrorKind::CallbackPanicked
    );
    Ok(())
}

#[test]
fn a_postponed_destructor_holds_up_no_capture() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (device, busy) = (stream.device(), stream.device().stream()?);
    let (held, waited_for, (sender, ended)) = (hold(&busy)?, busy.clone(), mpsc::channel());
    stream.work("drop").enqueue(|_| {
        device.destroy_outside_captures(move || sender.send(waited_for.synchronize()).unwrap());
        Ok::<_, Error>(())
    })?;
    thread::sleep(std::time::Duration::from_millis(50));
    let graph = beside(held, || stream.capture(|| Ok::<_, Error>(())))?;
    drop(graph);
    ended.recv().unwrap()
}

#[test]
fn any_wait_lets_go_of_what_the_stream_kept() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (mut buffer, alive) = (stream.zeros(1)?, Arc::new(()));
    for wait in WAITS {
        let work = stream.work("keep").keep(&Arc::new(alive.clone()));
        work.enqueue(|_| Ok::<_, Error>(()))?;
        assert_eq!(Arc::strong_count(&alive), 2);
        wait(&mut buffer)?;
        assert!(eventually(|| Arc::strong_count(&alive) == 1));
    }
    Ok(())
}

#[test]
fn a_postponed_free_blocks_no_other_call() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (device, mut buffer) = (stream.device(), stream.upload(&[1u8])?);
    let (busy, dropped) = (device.stream()?, device.pinned_zeros::<u8>(1)?);
    let kept = Arc::new(device.pinned_zeros::<u8>(1)?);
    buffer.to_vec()?;
    let held = hold(&busy)?;
    // Freeing either waits for the whole device.
    stream.work("drop").keep(&kept).enqueue(|_| {
        drop((dropped, kept));
        Ok::<_, Error>(())
    })?;
    let fresh = beside(held, || {
        buffer.copy_from_host(&[2])?;
        assert_eq!(buffer.to_vec()?, [2]);
        block_on(stream.finished())?;
        stream.synchronize()?;
        stream.zeros::<u8>(1)
    })?;
    assert_eq!(fresh.to_vec()?, [0]);
    Ok(())
}

#[test]
fn pending_futures_hold_up_no_other_stream() -> Result<()> {
    let (_turn, stream) = alone()?;
    let other = stream.device().stream()?;
    let held = hold(&stream)?;
    let events = (0..20)
        .map(|_| stream.record())
        .collect::<Result<Vec<_>>>()?;
    let futures: Vec<_> = events.iter().rev().map(|event| event.finished()).collect();
    beside(held, || block_on(other.finished()))?;
    futures.into_iter().try_for_each(block_on)
}

#[test]
fn a_future_keeps_its_point_when_the_event_moves() -> Result<()> {
    let (_turn, stream) = alone()?;
    let first = hold(&stream)?;
    let mut event = stream.record()?;
    let (earlier, second) = (event.finished(), hold(&stream)?);
    event.record_again()?;
    drop(first);
    beside(second, || {
        block_on(earlier)?;
        let context = &mut Context::from_waker(Waker::noop());
        assert!(pin!(event.finished()).poll(context).is_pending());
        Ok(())
    })
}

#[test]
fn a_wait_for_the_device_does_not_keep_captures_out() -> Result<()> {
    let (_turn, stream) = alone()?;
    let idle = Device::new(Device::count()? - 1)?.stream()?;
    let (mut buffer, device) = (idle.upload(&[1u8])?, stream.device());
    let held = hold(&stream)?;
    let waiter = thread::spawn(move || device.synchronize());
    thread::sleep(Duration::from_millis(50));
    let graph = beside(held, || idle.capture(|| buffer.zero()))?;
    waiter.join().unwrap()?;
    graph.launch()?;
    assert_eq!(buffer.to_vec()?, [0]);
    Ok(())
}

#[test]
fn a_destructor_waits_for_the_end_of_a_capture() -> Result<()> {
    let (_turn, stream) = alone()?;
    let (device, (sender, receiver)) = (stream.device(), mpsc::channel());
    let mut buffer = stream.zeros::<u8>(1)?;
    stream.capture(|| {
        device.destroy_outside_captures(move || sender.send(()).unwrap());
        assert!(receiver.recv_timeout(Duration::from_millis(20)).is_err());
        buffer.zero()
    })?;
    assert!(eventually(|| receiver.try_recv().is_ok()));
    let nested = device.unless_any_capture(|| stream.capture(|| buffer.zero()))?;
    assert_eq!(nested.unwrap().unwrap_err().kind(), ErrorKind::InvalidState);
    Ok(())
}

#[test]
fn a_stream_that_reads_shared_weights_does_not_wait_for_their_owner() -> Result<()> {
    let (_turn, owner) = alone()?;
    let source = r#"extern "C" __global__ void k(const int* x, int* y) { *y += *x; }"#;
    let module = owner.device().load(&Compiler::new(source).compile()?)?;
    let (kernel, guest) = (
        module.kernel::<(In<i32>, Out<i32>)>("k")?,
        owner.device().stream()?,
    );
    let (weights, mut sum) = (owner.upload(&[2; 100])?, guest.zeros(1)?);
    let mut add = |index| {
        let weight = weights.slice(index..=index)?;
        // SAFETY: one thread uses one element of each.
        unsafe { kernel.launch(&guest, Launch::new(1, 1), (&weight, &mut sum)) }
    };
    // While a callback blocks, AMD's runtime finishes no long run of launches, even on unrelated streams.
    let launches = if backend()? == Backend::Amd { 4 } else { 100 };
    add(0)?;
    beside(hold(&owner)?, || {
        (1..launches)
            .try_for_each(add)
            .and_then(|()| block_on(guest.finished()))
    })?;
    assert_eq!(sum.to_vec()?, [2 * launches as i32]);
    Ok(())
}
