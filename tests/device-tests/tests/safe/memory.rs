use std::fmt::Debug;

use half::{bf16, f16};
use hip_safe::hip_sys::{float3, make_double4, make_float3};
use hip_safe::{ErrorKind, Launch, Out, Pod, Stream, Zeroable};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use num_complex::Complex;

use crate::support::{Add, add, assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        every_kind_of_element_round_trips,
        empty_buffers_work,
        sizes_that_overflow_are_refused,
        lengths_must_match,
        views_reach_only_their_range,
        bad_ranges_are_refused,
        copies_between_streams_take_their_turn,
        transfers_hand_the_pinned_buffer_back,
        a_refused_transfer_keeps_the_pinned_buffer,
        kernels_write_pinned_memory,
        managed_memory_waits_before_it_is_lent,
        pitched_copies_skip_the_padding,
        pitched_rows_hold_whole_elements,
        pitched_copies_check_the_other_side,
        large_copies_arrive_whole,
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    id: u32,
}

fn every_kind_of_element_round_trips(stream: &Stream) -> TestResult {
    fn check<T: Pod + PartialEq + Debug>(stream: &Stream, value: T) -> TestResult {
        assert_eq!(
            stream.upload(&[value; 5])?.try_clone()?.to_vec()?,
            [value; 5]
        );
        assert_eq!(stream.zeros::<T>(5)?.to_vec()?, [T::zeroed(); 5]);
        Ok(())
    }
    check(stream, 7u8)?;
    check(stream, f16::from_f32(1.5))?;
    check(stream, bf16::from_f32(-2.0))?;
    check(stream, Complex::new(1.0f64, -2.0))?;
    check(stream, make_double4(1.0, 2.0, 3.0, 4.0))?;
    check(
        stream,
        Particle {
            position: [1.0, 2.0, 3.0],
            id: 4,
        },
    )
}

fn empty_buffers_work(stream: &Stream) -> TestResult {
    let empty = stream.upload::<f32>(&[])?;
    assert!(empty.try_clone()?.slice(..)?.to_vec()?.is_empty());
    assert!(
        empty
            .start_download(stream.device().pinned_zeros(0)?)?
            .wait()?
            .is_empty()
    );
    assert!(stream.managed_zeros::<f32>(0)?.as_slice()?.is_empty());
    assert!(stream.pitched_zeros::<f32>(0, 3)?.to_vec()?.is_empty());
    assert_eq!(stream.zeros::<()>(3)?.to_vec()?, [(); 3]);
    Ok(())
}

fn sizes_that_overflow_are_refused(stream: &Stream) -> TestResult {
    // Multiplied by eight, this wraps to eight.
    let len = (1 << 61) + 1;
    assert_fails(
        stream.zeros::<f64>(len),
        ErrorKind::InvalidInput,
        "overflows",
    );
    assert_fails(
        stream.managed_zeros::<f64>(len),
        ErrorKind::InvalidInput,
        "overflows",
    );
    assert_fails(
        stream.device().pinned_zeros::<f64>(len),
        ErrorKind::InvalidInput,
        "overflows",
    );
    assert_fails(
        stream.pitched_zeros::<u8>(1 << 32, 1 << 32),
        ErrorKind::InvalidInput,
        "overflows",
    );
    assert_fails(
        stream.pitched_zeros::<u8>(usize::MAX, 1),
        ErrorKind::InvalidInput,
        "overflows",
    );
    Ok(())
}

fn lengths_must_match(stream: &Stream) -> TestResult {
    let mut buffer = stream.upload(&[1, 2, 3])?;
    assert_fails(
        buffer.copy_from_host(&[9; 4]),
        ErrorKind::InvalidInput,
        "4 elements into 3",
    );
    assert_fails(
        buffer.copy_to_host(&mut [0; 2]),
        ErrorKind::InvalidInput,
        "3 elements into 2",
    );
    assert_fails(
        buffer.copy_from(&stream.zeros(1)?),
        ErrorKind::InvalidInput,
        "1 elements into 3",
    );
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn views_reach_only_their_range(stream: &Stream) -> TestResult {
    let mut buffer = stream.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7])?;
    assert_eq!(buffer.slice(2..)?.slice(1..=2)?.to_vec()?, [3, 4]);
    add(
        &module(stream)?.kernel("add")?,
        &mut buffer.slice_mut(1..3)?,
        10,
    )?;
    buffer.slice_mut(3..4)?.zero()?;
    let (front, mut back) = buffer.split_at_mut(6)?;
    back.copy_from(&front.slice(1..3)?)?;
    assert_eq!(buffer.to_vec()?, [0, 11, 12, 0, 4, 5, 11, 12]);
    Ok(())
}

fn bad_ranges_are_refused(stream: &Stream) -> TestResult {
    let buffer = stream.zeros::<u8>(4)?;
    assert!(buffer.slice(4..)?.is_empty());
    assert_fails(
        buffer.slice(2..5),
        ErrorKind::InvalidInput,
        "2..5 is no range within 4",
    );
    assert_fails(buffer.slice(5..), ErrorKind::InvalidInput, "5..4");
    assert_fails(
        buffer.slice(..=usize::MAX),
        ErrorKind::InvalidInput,
        "no range",
    );
    Ok(())
}

fn copies_between_streams_take_their_turn(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let other = stream.device().stream()?;
    let (mut source, mut first, mut second) = (stream.zeros(4)?, other.zeros(4)?, other.zeros(4)?);

    delay(stream)?;
    add(&kernel, &mut source, 1)?;
    first.copy_from(&source)?;
    delay(&other)?;
    second.copy_from(&source)?;
    source.zero()?;
    assert_eq!(
        (first.to_vec()?, second.to_vec()?),
        (vec![1; 4], vec![1; 4])
    );
    Ok(())
}

fn transfers_hand_the_pinned_buffer_back(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let (input, output) = (
        stream.device().pinned_from(&[1, 2, 3])?,
        stream.device().pinned_zeros(3)?,
    );
    let mut buffer = stream.zeros(3)?;

    delay(stream)?;
    let upload = buffer.start_upload(input)?.detach();
    add(&kernel, &mut buffer, 10)?;
    assert_eq!(*buffer.start_download(output)?.wait()?, [11, 12, 13]);
    assert!(upload.is_done()?);
    assert_eq!(*upload.wait()?, [1, 2, 3]);
    Ok(())
}

fn a_refused_transfer_keeps_the_pinned_buffer(stream: &Stream) -> TestResult {
    let mut buffer = stream.zeros(3)?;
    let refused = buffer
        .start_upload(stream.device().pinned_from(&[1, 2])?)
        .unwrap_err();
    assert_eq!(refused.to_string(), "cannot copy 2 elements into 3");
    assert_eq!(*refused.into_buffer(), [1, 2]);
    Ok(())
}

fn kernels_write_pinned_memory(stream: &Stream) -> TestResult {
    let pinned = stream.device().pinned_from(&[1u32, 2])?;
    let kernel: Add = module(stream)?.kernel("add")?;
    // SAFETY: the length is right, and the host waits before it reads.
    unsafe { kernel.launch(stream, Launch::covering(2), (pinned.as_device_ptr(), 5, 2)) }?;
    stream.synchronize()?;
    assert_eq!(*pinned, [6, 7]);
    Ok(())
}

fn managed_memory_waits_before_it_is_lent(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let mut managed = stream.managed_zeros(3)?;
    managed.as_mut_slice()?[1] = 5;
    delay(stream)?;
    add(&kernel, &mut managed, 1)?;
    assert_eq!(managed.as_slice()?, [1, 6, 1]);
    Ok(())
}

fn pitched_copies_skip_the_padding(stream: &Stream) -> TestResult {
    let mut image = stream.pitched_zeros::<u32>(3, 2)?;
    assert_eq!((image.width(), image.height(), image.pitch()), (3, 2, 64));
    image.copy_from_host(&[1, 2, 3, 99, 4, 5, 6], 4)?;
    assert_eq!(image.to_vec()?, [1, 2, 3, 4, 5, 6]);
    assert_eq!(image.as_ref().slice(2..5)?.to_vec()?, [3, 0, 0]);
    image.copy_from(&stream.upload(&[6, 5, 4, 3, 2, 1])?, 3)?;
    assert_eq!(image.row(1)?.to_vec()?, [3, 2, 1]);

    let number_rows = module(stream)?.kernel::<(Out<u32>, u32)>("number_rows")?;
    // SAFETY: there is one block per row and one thread per column.
    unsafe { number_rows.launch(stream, Launch::new(2, 3), (&mut image, 64)) }?;
    let mut host = [99; 8];
    image.copy_to_host(&mut host, 5)?;
    assert_eq!(host, [0, 1, 2, 99, 99, 10, 11, 12]);
    Ok(())
}

fn pitched_rows_hold_whole_elements(stream: &Stream) -> TestResult {
    let mut image = stream.pitched_zeros::<float3>(1, 2)?;
    assert_eq!(image.row(1)?.as_ptr().addr() % 256, 0);
    let value = make_float3(1.0, 2.0, 3.0);
    image.row_mut(1)?.copy_from_host(&[value])?;
    assert_eq!(image.to_vec()?, [float3::zeroed(), value]);
    Ok(())
}

fn pitched_copies_check_the_other_side(stream: &Stream) -> TestResult {
    let mut image = stream.pitched_zeros::<u32>(3, 2)?;
    assert_fails(
        image.copy_from_host(&[0; 6], 4),
        ErrorKind::InvalidInput,
        "need 7 elements, got 6",
    );
    assert_fails(
        image.copy_to_host(&mut [0; 6], 2),
        ErrorKind::InvalidInput,
        "below the width",
    );
    assert_fails(
        image.copy_to_host(&mut [0; 6], usize::MAX),
        ErrorKind::InvalidInput,
        "overflows",
    );
    assert_fails(image.row(2), ErrorKind::InvalidInput, "no row 2");
    Ok(())
}

/// The sizes lie around those at which a copy is cut into pieces, and shared among threads.
fn large_copies_arrive_whole(stream: &Stream) -> TestResult {
    let mut shapes = vec![((1 << 20) + 1, 1), (777, 3)];
    if size() != Size::Small {
        shapes.extend([(1 << 20, 1), ((2 << 20) + 3, 1), (40_000_003, 1)]);
        shapes.extend([(777, 3001), (700_001, 5), (30, 80_000)]);
    }
    let mut random = fastrand::Rng::with_seed(1);
    for (width, height) in shapes {
        let (pitch, mut image) = (width + 5, stream.pitched_zeros::<u8>(width, height)?);
        let mut values = vec![0; pitch * height];
        (values.chunks_mut(pitch)).for_each(|row| random.fill(&mut row[..width]));
        delay(stream)?;
        image.as_mut().zero()?;
        image.copy_from_host(&values, pitch)?;
        let mut seen = vec![0; values.len()];
        image.copy_to_host(&mut seen, pitch)?;
        assert!(seen == values, "{height} rows of {width}");
        let rows: Vec<_> = values.chunks(pitch).map(|row| &row[..width]).collect();
        assert!(image.to_vec()? == rows.concat(), "{height} rows of {width}");
    }
    Ok(())
}
