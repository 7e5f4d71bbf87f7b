use hip_safe::hip_sys::{float4, make_float4};
use hip_safe::{ErrorKind, In, Launch, Out, Pod, Stream, Zeroable};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};

use crate::support::{Add, assert_fails, module};

pub fn tests() -> Vec<Test> {
    tests![
        buffers_and_scalars_arrive,
        values_of_every_size_arrive,
        dynamic_shared_memory_is_given,
        a_wrong_signature_is_explained,
        a_bad_shape_is_refused_before_the_call,
        occupancy_is_within_the_devices_limits,
        a_covering_launch_fits_the_kernels_bounds,
        a_grid_is_made_from_lengths,
        blocks_meet_in_a_cooperative_launch_or_it_is_not_supported,
    ]
}

fn buffers_and_scalars_arrive(stream: &Stream) -> TestResult {
    let saxpy = module(stream)?.kernel::<(f32, In<f32>, Out<f32>, u32)>("saxpy")?;
    let (x, mut y) = (
        stream.upload(&[1.0f32; 300])?,
        stream.upload(&[0.5f32; 300])?,
    );
    // SAFETY: both buffers have that many elements.
    unsafe { saxpy.launch(stream, Launch::covering(300), (2.0, &x, &mut y, 300)) }?;
    assert_eq!(y.to_vec()?, [2.5; 300]);
    Ok(())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Affine {
    scale: f64,
    offset: i32,
    count: u32,
}

fn values_of_every_size_arrive(stream: &Stream) -> TestResult {
    let kernel = module(stream)?.kernel::<(u8, Affine, float4, i16, Out<f64>)>("by_value")?;
    let (affine, lanes) = (
        Affine {
            scale: 0.25,
            offset: -3,
            count: 9,
        },
        make_float4(1.0, 2.0, 3.0, 4.0),
    );
    let mut out = stream.zeros(6)?;
    // SAFETY: one thread writes six elements.
    unsafe {
        kernel.launch(
            stream,
            Launch::new(1, 1),
            (200, affine, lanes, -7, &mut out),
        )
    }?;
    assert_eq!(out.to_vec()?, [200.0, 0.25, -3.0, 9.0, 4.0, -7.0]);
    Ok(())
}

fn dynamic_shared_memory_is_given(stream: &Stream) -> TestResult {
    let reverse = module(stream)?.kernel::<(Out<u32>,)>("reverse")?;
    let mut values = stream.upload(&(0..100).collect::<Vec<u32>>())?;
    // SAFETY: each thread has one element and four shared bytes.
    unsafe {
        reverse.launch(
            stream,
            Launch::new(1, 100).shared_bytes(400),
            (&mut values,),
        )
    }?;
    assert_eq!(values.to_vec()?, (0..100).rev().collect::<Vec<_>>());
    Ok(())
}

fn a_wrong_signature_is_explained(stream: &Stream) -> TestResult {
    let module = module(stream)?;
    let messages = [
        module
            .kernel::<(f32, u32, Out<f32>, u32)>("saxpy")
            .map(drop),
        module.kernel::<(f32, In<f32>, Out<f32>)>("saxpy").map(drop),
        module.kernel::<(f32, In<f32>, u64, u32)>("saxpy").map(drop),
        module.kernel::<(Out<u32>, u32, In<u8>)>("add").map(drop),
        module.kernel::<()>("reverse").map(drop),
    ]
    .map(|checked| checked.unwrap_err().to_string());
    let expected = [
        "argument 2 of saxpy takes 8 bytes, got a 4-byte u32 for `x`",
        "saxpy takes 4 arguments, got 3",
        "argument 3 of saxpy takes a pointer, got an 8-byte u64 for `y`",
        "argument 3 of add takes a value, got an 8-byte pointer to u8 for `n`",
        "reverse takes 1 argument, got 0",
    ];
    assert_eq!(messages, expected);
    Ok(())
}

fn a_bad_shape_is_refused_before_the_call(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let mut values = stream.zeros(1)?;
    for (launch, reason) in [
        (Launch::new([1, 0], 1), "is empty"),
        (Launch::new(1, [1, 1, 0]), "is empty"),
        (Launch::new(1, 2048), "threads per block"),
        (Launch::new(1, (64, 64)), "threads per block"),
        (Launch::new(1 << 22, 1024), "2^32 or more threads in x"),
        (Launch::covering(usize::MAX), "blocks in x"),
        (Launch::covering(usize::MAX), "blocks in x"),
        (Launch::with_grid((1, (1 << 32) + 1), 1), "blocks in y"),
        (Launch::new(1, 1).shared_bytes(1 << 32), "shared memory"),
    ] {
        // SAFETY: the kernel checks its index against the length.
        let launched = unsafe { kernel.launch(stream, launch, (&mut values, 1, 1)) };
        let error = assert_fails(launched, ErrorKind::InvalidInput, reason);
        assert!(error.call().is_none() && error.to_string().starts_with("launching add: "));
    }
    assert_eq!(values.to_vec()?, [0]);
    Ok(())
}

fn occupancy_is_within_the_devices_limits(stream: &Stream) -> TestResult {
    let kernel: Add = module(stream)?.kernel("add")?;
    let threads = kernel.active_blocks_per_compute_unit(256, 0)? * 256;
    assert!((256..=stream.device().properties().max_threads_per_compute_unit).contains(&threads));
    assert!((1..=kernel.max_block_size()).contains(&kernel.suggested_block_size(0)?));
    assert_fails(
        kernel.active_blocks_per_compute_unit(0, 0),
        ErrorKind::InvalidInput,
        "is empty",
    );
    Ok(())
}

fn a_covering_launch_fits_the_kernels_bounds(stream: &Stream) -> TestResult {
    let narrow = module(stream)?.kernel::<(Out<u32>, usize)>("narrow")?;
    for len in [0, 1, 64, 1000] {
        let mut values = stream.zeros(len)?;
        // SAFETY: the kernel checks its index against the length.
        unsafe { narrow.launch(stream, Launch::covering(len), (&mut values, len)) }?;
        assert_eq!(values.to_vec()?, vec![64; len]);
        assert_eq!(Launch::for_elements(len), Launch::covering(len));
    }
    Ok(())
}

fn a_grid_is_made_from_lengths(stream: &Stream) -> TestResult {
    let number_rows = module(stream)?.kernel::<(Out<u32>, u32)>("number_rows")?;
    let mut rows = stream.zeros(3)?;
    // SAFETY: there is one block for each element.
    unsafe { number_rows.launch(stream, Launch::with_grid(rows.len(), 1), (&mut rows, 1)) }?;
    assert_eq!(rows.to_vec()?, [0, 10, 20]);
    Ok(())
}

fn blocks_meet_in_a_cooperative_launch_or_it_is_not_supported(stream: &Stream) -> TestResult {
    let meet = module(stream)?.kernel::<(Out<u32>,)>("meet")?;
    let mut arrived = stream.zeros(1)?;
    // SAFETY: each block writes one element atomically, and all run at once or not at all.
    let mut launch = |blocks: u32| unsafe {
        meet.launch(
            stream,
            Launch::new(blocks, 1).cooperative(),
            (&mut arrived,),
        )
    };
    if !stream.device().properties().cooperative_launch {
        assert_fails(launch(2), ErrorKind::NotSupported, "cooperative");
        assert_fails(
            meet.max_cooperative_blocks(1, 0),
            ErrorKind::NotSupported,
            "cooperative",
        );
        return Ok(());
    }
    let most = meet.max_cooperative_blocks(1, 0)?;
    assert_fails(launch(4 * most), ErrorKind::Runtime, "TooLarge");
    assert_fails(
        stream.capture(|| launch(2)),
        ErrorKind::InvalidState,
        "cooperative",
    );
    let blocks = if size() == Size::Small { 4 } else { most };
    launch(blocks)?;
    assert_eq!(arrived.to_vec()?, [blocks]);
    Ok(())
}
