use cudarc::driver::sys::{CUdevice_attribute, CUresult};
use cudarc::driver::{CudaContext, DevicePtr};

use crate::{Outcome, add_one_late, assert_says, stream};

#[test]
fn a_device_looks_like_one_of_capability_8_9() -> Outcome {
    let context = CudaContext::new(0)?;
    assert_eq!(context.compute_capability()?, (8, 9));
    assert_eq!(
        context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        32
    );
    assert_eq!(
        CudaContext::new(999).unwrap_err().0,
        CUresult::CUDA_ERROR_INVALID_DEVICE
    );
    Ok(())
}

#[test]
fn copies_of_every_size_come_back() -> Outcome {
    let stream = stream();
    for len in [0, 1, 16 << 10, (16 << 10) + 1, 1 << 20] {
        let values: Vec<u32> = (0..len).collect();
        let clone = stream.clone_dtod(&stream.clone_htod(&values)?)?.clone();
        assert!(Vec::try_from(clone)? == values, "{len}");
    }
    assert_eq!(
        stream.clone_dtoh(&stream.alloc_zeros::<bool>(2)?)?,
        [false; 2]
    );
    Ok(())
}

#[test]
fn views_reach_only_their_range() -> Outcome {
    let stream = stream();
    let mut all = stream.clone_htod(&[1u16, 2, 3, 4, 5, 6])?;
    let (mut front, back) = all.split_at_mut(3);
    stream.memcpy_dtod(&back.slice(1..=1), &mut front)?;
    stream.memset_zeros(&mut front.slice_mut(2..))?;
    for mut pair in all.slice_mut(4..).chunks_exact_mut(2) {
        stream.memcpy_htod(&[9], &mut pair)?;
    }
    let mut longer = [7; 7];
    stream.memcpy_dtoh(&all, &mut longer)?;
    assert_eq!(longer, [5, 2, 0, 4, 9, 6, 7]);

    assert!(all.try_slice(..7).is_none() && all.try_slice(..=usize::MAX).is_none());
    // SAFETY: any bytes are integers, and the start is aligned.
    let (words, too_many) = unsafe { (all.transmute::<u32>(1), all.transmute::<u32>(4)) };
    assert_eq!(stream.clone_dtoh(&words.unwrap())?, [0x2_0005]);
    assert!(too_many.is_none());
    Ok(())
}

#[test]
fn wrong_sizes_are_errors() -> Outcome {
    let stream = stream();
    let (mut two, three) = (stream.alloc_zeros::<u64>(2)?, stream.alloc_zeros(3)?);
    assert_says(stream.memcpy_htod(&[0; 3], &mut two), "3 elements into 2");
    assert_says(stream.memcpy_dtod(&three, &mut two), "3 elements into 2");
    assert_says(stream.memcpy_dtoh(&three, &mut [0; 2]), "3 elements into 2");
    assert_says(
        stream.alloc_zeros::<u64>(usize::MAX),
        "no allocation can hold",
    );
    let too_much = stream.alloc_zeros::<u8>(1 << 50).unwrap_err();
    assert_eq!(too_much.0, CUresult::CUDA_ERROR_OUT_OF_MEMORY);
    Ok(())
}

#[test]
fn a_small_upload_does_not_wait_for_the_stream() -> Outcome {
    let stream = stream();
    let (from, mut to) = (stream.clone_htod(&[1])?, stream.alloc_zeros(1)?);
    // This thread can be held up for longer than one kernel takes.
    for _attempt in 0..20 {
        add_one_late(&stream, &from, &mut to)?;
        let end = stream.record_event(None)?;
        let shape = stream.clone_htod(&vec![2usize, 3])?;
        let has_waited = end.is_complete();
        assert_eq!(stream.clone_dtoh(&shape)?, [2, 3]);
        if !has_waited {
            return Ok(());
        }
    }
    Err("every upload waited".into())
}

#[test]
fn uploads_behind_a_busy_stream_keep_their_values() -> Outcome {
    let stream = stream();
    let (from, mut to) = (stream.clone_htod(&[1])?, stream.alloc_zeros(1)?);
    let mut rows = stream.alloc_zeros::<u8>(100 * 20_001)?;
    add_one_late(&stream, &from, &mut to)?;
    for (mut row, value) in rows.as_view_mut().chunks_exact_mut(20_001).zip(0..) {
        stream.memcpy_htod(&[value; 20_001], &mut row)?;
    }
    for (row, value) in stream.clone_dtoh(&rows)?.chunks(20_001).zip(0..) {
        assert!(row == [value; 20_001], "row {value}");
    }
    Ok(())
}

#[test]
fn pinned_slices_are_copied_both_ways() -> Outcome {
    let stream = stream();
    let context = stream.context();
    // SAFETY: zeros are valid numbers.
    let (mut pinned, empty) =
        unsafe { (context.alloc_pinned(2)?, context.alloc_pinned::<f64>(0)?) };
    pinned.as_mut_slice()?.copy_from_slice(&[1.5f64, 2.5]);
    let on_device = stream.clone_htod(&pinned)?;
    stream.memcpy_dtoh(&on_device.slice(1..), &mut pinned)?;
    assert_eq!(pinned.as_slice()?, [2.5, 2.5]);
    assert_eq!(empty.as_slice()?, []);
    Ok(())
}

#[test]
fn a_leaked_slice_can_be_taken_back() -> Outcome {
    let stream = stream();
    let slice = stream.clone_htod(&[4, 5, 6])?;
    let address = slice.device_ptr(&stream).0;
    assert_eq!(slice.leak(), address);
    assert_ne!(stream.alloc_zeros::<i32>(3)?.device_ptr(&stream).0, address);
    // SAFETY: it was leaked on this stream, and holds three elements.
    let again = unsafe { stream.upgrade_device_ptr::<i32>(address, 2) };
    assert_eq!(stream.clone_dtoh(&again)?, [4, 5]);
    Ok(())
}

#[test]
fn a_slice_is_copied_to_the_last_device() -> Outcome {
    let (here, last) = (stream(), CudaContext::device_count()? as usize - 1);
    let there = CudaContext::new(last)?.default_stream();
    let mut late = here.alloc_zeros(1)?;
    add_one_late(&here, &here.clone_htod(&[1])?, &mut late)?;
    let copy = there.clone_dtod(&late)?;
    assert_eq!((copy.ordinal(), there.clone_dtoh(&copy)?), (last, vec![2]));
    Ok(())
}
