use std::sync::Arc;

use hip_safe::{Error, ErrorKind, PinnedBuffer, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        parts_of_a_pinned_buffer_move,
        a_bad_range_hands_the_buffer_back,
        a_copy_stream_takes_its_turn_with_the_buffers_own,
        many_pending_uploads_all_arrive,
        a_users_memory_is_pinned_in_place,
        neighbours_on_one_page_are_pinned_apart,
        pinned_memory_is_not_pinned_again,
        managed_memory_is_prefetched_both_ways,
    ]
}

fn parts_of_a_pinned_buffer_move(stream: &Stream) -> TestResult {
    let (mut buffer, pinned) = (
        stream.zeros(2)?,
        stream.device().pinned_from(&[1, 2, 3, 4, 5])?,
    );
    let pinned = stream.start_upload(&mut buffer, pinned, 1..3)?.wait()?;
    let mut front = stream.start_download(&buffer, pinned, 3..)?.wait()?;
    assert_eq!(*front, [1, 2, 3, 2, 3]);

    let back = front.split_off(3)?;
    assert_eq!(back.as_device_ptr(), front.as_device_ptr().wrapping_add(3));
    buffer.zero()?;
    let download = buffer.start_download(back)?;
    assert_eq!(*front, [1, 2, 3]);
    assert_fails(front.split_off(4), ErrorKind::InvalidInput, "within 3");
    drop(front);
    assert_eq!(*download.wait()?, [0, 0]);
    Ok(())
}

fn a_bad_range_hands_the_buffer_back(stream: &Stream) -> TestResult {
    let (mut buffer, mut pinned) = (stream.zeros(2)?, stream.device().pinned_from(&[1, 2, 3])?);
    for (range, reason) in [(2..4, "no range within 3"), (0..3, "3 elements into 2")] {
        let failure = stream.start_upload(&mut buffer, pinned, range).unwrap_err();
        assert!(failure.error().to_string().contains(reason), "{failure}");
        pinned = failure.into_buffer();
    }
    assert_eq!(*pinned, [1, 2, 3]);
    Ok(())
}

fn a_copy_stream_takes_its_turn_with_the_buffers_own(stream: &Stream) -> TestResult {
    let (device, kernel): (_, Add) = (stream.device(), module(stream)?.kernel("add")?);
    let (copies, mut values) = (device.stream()?, stream.zeros(4)?);
    let (ones, landing) = (device.pinned_from(&[1; 4])?, device.pinned_zeros(4)?);
    delay(&copies)?;
    let _upload = copies.start_upload(&mut values, ones, ..)?.detach();
    delay(stream)?;
    add(&kernel, &mut values, 10)?;
    let download = copies.start_download(&values, landing, ..)?.detach();
    values.zero()?;
    assert_eq!(*download.wait()?, [11; 4]);
    Ok(())
}

fn many_pending_uploads_all_arrive(stream: &Stream) -> TestResult {
    let (copies, mut values) = (stream.device().stream()?, stream.zeros(200)?);
    let (mut pinned, mut uploads) = (
        stream.device().pinned_from(&Vec::from_iter(0..200))?,
        Vec::new(),
    );
    delay(&copies)?;
    for index in (0..200).rev() {
        let (mut slot, part) = (values.slice_mut(index..=index)?, pinned.split_off(index)?);
        uploads.push(copies.start_upload(&mut slot, part, ..)?.detach());
    }
    assert_eq!(values.slice(199..)?.to_vec()?, [199]);
    assert_eq!(values.to_vec()?, Vec::from_iter(0..200));
    Ok(())
}

/// Tells when it is dropped.
struct Watched(Vec<u32>, #[expect(dead_code)] Arc<()>);

impl AsMut<[u32]> for Watched {
    fn as_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

fn a_users_memory_is_pinned_in_place(stream: &Stream) -> TestResult {
    let (device, values) = (stream.device(), vec![1u32, 2, 3]);
    let (address, mut buffer) = (values.as_ptr(), stream.zeros(3)?);
    let mut pinned = buffer.start_upload(device.pin(values)?)?.wait()?;
    assert_eq!(
        (pinned.as_ptr(), buffer.to_vec()?),
        (address, vec![1, 2, 3])
    );

    let part = pinned.split_off(1)?;
    let shared = pinned.unpin::<Vec<u32>>().unwrap_err();
    assert_eq!(shared.error().kind(), ErrorKind::InvalidState);
    drop(part);
    let mistyped = shared.into_memory().unpin::<Vec<u8>>().unwrap_err();
    assert_eq!(mistyped.error().kind(), ErrorKind::InvalidInput);
    let values = mistyped.into_memory().unpin::<Vec<u32>>()?;
    assert_eq!(device.pin(values)?.unpin::<Vec<u32>>()?, [1, 2, 3]);

    let alive = Arc::new(());
    drop(device.pin(Watched(vec![0; 9], alive.clone()))?);
    assert_eq!(Arc::strong_count(&alive), 1);
    assert!(device.pin(Vec::<u8>::new())?.unpin::<Vec<u8>>()?.is_empty());
    Ok(())
}

fn neighbours_on_one_page_are_pinned_apart(stream: &Stream) -> TestResult {
    let pin = |value: u8| stream.device().pin(vec![value; 24]).map_err(Error::from);
    let mut all = (0..8).map(pin).collect::<Result<Vec<_>, _>>()?;
    let (mut buffer, ordinary) = (stream.zeros(24)?, vec![99; 24]);
    while let Some(pinned) = all.pop() {
        drop(buffer.start_upload(pinned)?);
        assert_eq!(buffer.to_vec()?, [all.len() as u8; 24]);
        buffer.copy_from_host(&ordinary)?;
        assert_eq!(buffer.to_vec()?, ordinary);
    }
    Ok(())
}

fn pinned_memory_is_not_pinned_again(stream: &Stream) -> TestResult {
    struct Wrapped(PinnedBuffer<u8>);
    impl AsMut<[u8]> for Wrapped {
        fn as_mut(&mut self) -> &mut [u8] {
            &mut self.0
        }
    }
    let device = stream.device();
    for pinned in [device.pinned_from(&[5])?, device.pin(vec![5])?] {
        let failure = device.pin(Wrapped(pinned)).unwrap_err();
        assert!(failure.to_string().contains("pinned already"), "{failure}");
        assert_eq!(*failure.into_memory().0, [5]);
    }
    Ok(())
}

fn managed_memory_is_prefetched_both_ways(stream: &Stream) -> TestResult {
    let (kernel, mut values): (Add, _) =
        (module(stream)?.kernel("add")?, stream.managed_zeros(4096)?);
    values.as_mut_slice()?.fill(1);
    values.prefetch_to(stream.device())?;
    add(&kernel, &mut values, 2)?;
    values.prefetch_to_host()?;
    assert_eq!(values.as_slice()?, [3; 4096]);
    stream.managed_zeros::<u8>(0)?.prefetch_to_host()?;
    Ok(())
}
