//! What the caching allocator takes from the runtime, and gives back.

use device_tests::eventually;
use hip_safe::hip_sys::{hipFree, hipMemGetInfo};
use hip_safe::{Device, Result};
use hiptensor_test_util::harness::{Size, size};

use crate::waits::beside;
use crate::{alone, hold};

const MIB: usize = 1 << 20;

fn free_in_the_runtime(device: Device) -> Result<usize> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the pointers are to locals.
    let status = device.with_current(|| unsafe { hipMemGetInfo(&mut free, &mut total) })?;
    assert_eq!(status.result(), Ok(()));
    Ok(free)
}

#[test]
fn buffers_come_and_go_behind_pending_work_without_the_runtime() -> Result<()> {
    let (_turn, stream) = alone()?;
    let device = stream.device();
    device.trim_memory()?;
    stream.zeros::<u8>(4000)?;
    let before = device.memory_statistics();
    // SAFETY: the memory is never read.
    let allocate = |bytes| unsafe { stream.uninit::<u8>(bytes) }.map(drop);
    beside(hold(&stream)?, || (3900..4000).try_for_each(allocate))?;
    let after = device.memory_statistics();
    assert_eq!(after.allocations, before.allocations + 100);
    assert_eq!(after.runtime_allocations, before.runtime_allocations);
    assert_eq!((after.in_use, after.cached), (before.in_use, before.cached));
    Ok(())
}

#[test]
fn trimming_gives_the_cache_back_after_its_work() -> Result<()> {
    let (_turn, stream) = alone()?;
    let device = stream.device();
    let mut seen = device.stream()?.zeros::<u8>(2)?;
    let mut source = stream.zeros::<u8>(16 * MIB)?;
    source.slice_mut(..2)?.copy_from_host(&[1, 2])?;
    (seen.stream()).on_complete(|| std::thread::sleep(std::time::Duration::from_millis(50)))?;
    seen.copy_from(&source.slice(..2)?)?;
    drop(source);
    let before = free_in_the_runtime(device)?;
    assert!(device.memory_statistics().cached >= 16 * MIB);
    device.trim_memory()?;
    assert_eq!(device.memory_statistics().cached, 0);
    assert!(free_in_the_runtime(device)? >= before + 16 * MIB);
    assert_eq!(seen.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
fn a_reused_buffer_can_be_given_to_hip_free() -> Result<()> {
    let (_turn, stream) = alone()?;
    let in_use = stream.device().memory_statistics().in_use;
    stream.zeros::<u8>(4000)?;
    let start = stream.zeros::<u8>(3900)?.into_raw().unwrap();
    assert_eq!(stream.device().memory_statistics().in_use, in_use);
    stream.synchronize()?;
    // SAFETY: the memory is ours, and idle.
    assert_eq!(unsafe { hipFree(start.cast()) }.result(), Ok(()));
    Ok(())
}

#[test]
fn a_long_run_of_changing_sizes_stays_bounded() -> Result<()> {
    let (_turn, stream) = alone()?;
    let device = stream.device();
    device.trim_memory()?;
    let streams = (0..6)
        .map(|_| device.stream())
        .collect::<Result<Vec<_>>>()?;
    let (before, mut random) = (free_in_the_runtime(device)?, fastrand::Rng::with_seed(1));
    for _ in 0..if size() == Size::Small { 60 } else { 300 } {
        let stream = random.choice(&streams).unwrap();
        // SAFETY: the memory is never read.
        unsafe { stream.uninit::<u8>(random.usize(1..32 * MIB)) }?;
    }
    // Without eviction it would hold about 1 GiB. The limit is 256 MiB, since the peak is small.
    assert!(device.memory_statistics().peak_in_use <= 128 * MIB);
    assert!(eventually(|| {
        before.saturating_sub(free_in_the_runtime(device).unwrap()) < 340 * MIB
    }));
    device.trim_memory()?;
    assert_eq!(device.memory_statistics().cached, 0);
    Ok(())
}
