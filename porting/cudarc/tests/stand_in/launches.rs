use cudarc::driver::sys::{CUevent_flags, CUfunction_attribute};
use cudarc::driver::{DevicePtr, DeviceRepr, LaunchConfig, PushKernelArg};

use crate::{MODULE, ONE, Outcome, assert_says, kernel, stream};

#[test]
fn arguments_are_taken_as_candle_passes_them() -> Outcome {
    let (stream, scale) = (stream(), kernel("scale"));
    let (x, y) = (
        stream.clone_htod(&[1f32, 2.0, 3.0])?,
        stream.alloc_zeros::<f32>(2)?,
    );
    let (address, _guard) = x.slice(1..).view_ptr(&stream);
    let mut builder = stream.launch_builder(&scale);
    builder.arg(&address).arg(&y).arg(&10f32).arg(&2usize);
    // Its product with Q5K weights passes one argument more than the kernel has.
    builder.arg(&7i32);
    // SAFETY: the kernel checks its index.
    unsafe { builder.launch(LaunchConfig::for_num_elems(2)) }?;
    // The slice moves while the builder is in scope.
    assert_eq!(Vec::try_from(y)?, [20.0, 30.0]);
    assert_eq!(address, x.device_ptr(&stream).0 + 4);
    Ok(())
}

#[test]
fn a_struct_with_padding_is_an_argument() -> Outcome {
    #[repr(C)]
    struct Padded(u8, f64);
    // SAFETY: the kernel's struct has the same fields.
    unsafe impl DeviceRepr for Padded {}

    let (stream, unpack) = (stream(), kernel("unpack"));
    let mut sums = stream.alloc_zeros::<f64>(2)?;
    let mut second = sums.slice_mut(1..);
    let mut builder = stream.launch_builder(&unpack);
    builder.arg(&Padded(3, 0.5)).arg(&true).arg(&mut second);
    builder.record_kernel_launch(CUevent_flags::CU_EVENT_DEFAULT);
    // SAFETY: the kernel writes one element.
    let (start, end) = unsafe { builder.launch(ONE) }?.unwrap();
    assert!(start.elapsed_ms(&end)? >= 0.0);
    assert_eq!(stream.clone_dtoh(&sums)?, [0.0, -3.5]);
    Ok(())
}

#[test]
fn wrong_arguments_and_shapes_are_refused() -> Outcome {
    let (stream, scale) = (stream(), kernel("scale"));
    let x = stream.alloc_zeros::<f32>(1)?;
    let start = || {
        let mut builder = stream.launch_builder(&scale);
        builder.arg(&x).arg(&x);
        builder
    };
    // SAFETY: none of these runs.
    unsafe {
        assert_says(start().launch(ONE), "takes 4 arguments, got 2");
        let wide = start().arg(&1f64).arg(&1usize).launch(ONE);
        assert_says(wide, "argument 3 of scale takes 4 bytes, got 8");
        let empty = LaunchConfig::for_num_elems(0);
        assert_says(start().arg(&1f32).arg(&1usize).launch(empty), "is empty");
    }
    Ok(())
}

#[test]
fn a_kernel_reads_a_variable_through_shared_memory() -> Outcome {
    let (stream, reverse) = (stream(), kernel("reverse_table"));
    let mut table = MODULE.get_global("table", &stream)?;
    assert_eq!(MODULE.get_global("table", &stream)?.len(), 16);
    // SAFETY: the variable is four `int`s.
    let mut table = unsafe { table.transmute_mut(4) }.unwrap();
    stream.memcpy_htod(&[1, 2, 3, 4], &mut table)?;
    let mut out = stream.alloc_zeros::<i32>(4)?;
    let config = LaunchConfig {
        block_dim: (4, 1, 1),
        shared_mem_bytes: 16,
        ..ONE
    };
    // SAFETY: each of four threads has an element of each array.
    unsafe { stream.launch_builder(&reverse).arg(&mut out).launch(config) }?;
    assert_eq!(stream.clone_dtoh(&out)?, [4, 3, 2, 1]);
    assert_says(MODULE.get_global("chair", &stream), "chair");
    Ok(())
}

#[test]
fn a_kernel_tells_its_limits() -> Outcome {
    extern "C" fn per_thread(block_size: std::ffi::c_int) -> usize {
        block_size as usize * 4
    }
    let scale = kernel("scale");
    let shared = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    scale.set_attribute(shared, 1024)?;
    assert_says(scale.set_attribute(shared, 1 << 30), "must lie in");
    assert_eq!(
        (scale.max_threads_per_block()?, scale.shared_size_bytes()?),
        (1024, 0)
    );
    let (grid, block) = scale.occupancy_max_potential_block_size(per_thread, 0, 256, None)?;
    assert!(grid > 0 && (1..=256).contains(&block), "{grid} of {block}");
    Ok(())
}
