//! What hip-safe adds to a launch and to a copy, beside the raw calls and cudarc.
//!
//! The contenders take turns in every round, so that drift hits all alike. Figures are medians.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use benchmarks::{BATCH, Contender, Result, batch, medians};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use hip_safe::hip_sys::{
    hipMemcpyAsync, hipMemcpyKind, hipModuleLaunchKernel, hipStreamSynchronize,
};
use hip_safe::rtc::Compiler;
use hip_safe::{Backend, Device, In, Launch, Out, Stream};

const SAXPY: &str = r#"
extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"#;
const ELEMENTS: u32 = 256;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn cudarc_launches() -> Result<Contender<'static>> {
    let context = CudaContext::new(0)?;
    // cudarc at its fastest: by default it also records events for every buffer of a launch.
    // SAFETY: only one stream uses the buffers.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    let saxpy = context
        .load_module(cudarc::nvrtc::compile_ptx(SAXPY)?)?
        .load_function("saxpy")?;
    let x = stream.alloc_zeros::<f32>(ELEMENTS as usize)?;
    let mut y = stream.alloc_zeros::<f32>(ELEMENTS as usize)?;
    let shape = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (ELEMENTS, 1, 1),
        shared_mem_bytes: 0,
    };
    Ok(Box::new(move || {
        let launch = || {
            // SAFETY: the arguments match the kernel, and both buffers have that many elements.
            unsafe {
                stream
                    .launch_builder(&saxpy)
                    .arg(&2f32)
                    .arg(&x)
                    .arg(&mut y)
                    .arg(&ELEMENTS)
                    .launch(shape)
            }?;
            Ok(())
        };
        batch(launch, || Ok(stream.synchronize()?))
    }))
}

fn launches(stream: &Stream) -> Result {
    let module = stream.device().load(&Compiler::new(SAXPY).compile()?)?;
    let saxpy = module.kernel::<(f32, In<f32>, Out<f32>, u32)>("saxpy")?;
    let (x, mut y) = (
        stream.zeros::<f32>(ELEMENTS as usize)?,
        stream.zeros::<f32>(ELEMENTS as usize)?,
    );
    let (mut a, mut x_address, mut y_address, mut n) = (2f32, x.as_ptr(), y.as_mut_ptr(), ELEMENTS);
    let wait = || Ok(stream.synchronize()?);

    let mut raw = || {
        let mut args: [*mut c_void; 4] = [
            (&raw mut a).cast(),
            (&raw mut x_address).cast(),
            (&raw mut y_address).cast(),
            (&raw mut n).cast(),
        ];
        let (function, queue, args) = (saxpy.as_raw(), stream.as_raw(), args.as_mut_ptr());
        // SAFETY: the arguments match the kernel, and both buffers have that many elements.
        Ok(unsafe {
            hipModuleLaunchKernel(
                function,
                1,
                1,
                1,
                ELEMENTS,
                1,
                1,
                0,
                queue,
                args,
                null_mut(),
            )
        }
        .result()?)
    };
    let mut typed = || {
        let shape = std::hint::black_box(Launch::new(1, ELEMENTS));
        // SAFETY: both buffers have that many elements.
        Ok(unsafe { saxpy.launch(stream, shape, (2.0, &x, &mut y, ELEMENTS)) }?)
    };

    let (kernel, mut z) = (
        module.dynamic_kernel("saxpy")?,
        stream.zeros::<f32>(ELEMENTS as usize)?,
    );
    let mut dynamic = || {
        let shape = std::hint::black_box(Launch::new(1, ELEMENTS));
        // SAFETY: both buffers have that many elements.
        Ok(unsafe {
            kernel
                .call()
                .arg(2f32)
                .arg(&x)
                .arg(&mut z)
                .arg(ELEMENTS)
                .launch(stream, shape)
        }?)
    };

    batch(&mut typed, wait)?;
    let before = ALLOCATIONS.load(Relaxed);
    batch(|| typed().and_then(|()| dynamic()), || Ok(()))?;
    let allocations = ALLOCATIONS.load(Relaxed) - before;
    println!("allocations in {BATCH} launches of each kind: {allocations}");
    wait()?;

    let mut contenders: Vec<Contender<'_>> = vec![
        Box::new(|| batch(&mut typed, wait)),
        Box::new(|| batch(&mut dynamic, wait)),
        Box::new(|| batch(&mut raw, wait)),
    ];
    if hip_safe::backend()? == Backend::Cuda {
        contenders.push(cudarc_launches()?);
    }
    let costs = medians(1501, &mut contenders)?;
    let (typed, dynamic) = (costs[0], costs[1]);
    println!("typed launch: {typed:.0} ns; dynamic launch: {dynamic:.0} ns");
    for (name, cost) in ["raw call", "cudarc"].iter().zip(&costs[2..]) {
        let (typed, dynamic) = (typed / cost, dynamic / cost);
        println!("{name}: {cost:.0} ns; typed is {typed:.3} of it, dynamic {dynamic:.3}");
    }
    Ok(())
}

fn copies(stream: &Stream, upload: bool) -> Result {
    const BYTES: usize = 256 << 20;
    let mut buffer = stream.zeros::<u8>(BYTES)?;
    let mut pinned = stream.device().pinned_zeros::<u8>(BYTES)?;
    let (host, device) = (
        pinned.as_mut_ptr().cast::<c_void>(),
        buffer.as_mut_ptr().cast::<c_void>(),
    );
    let mut pinned = Some(pinned);

    let safe = || {
        let (lent, start) = (pinned.take().ok_or("a transfer failed")?, Instant::now());
        let transfer = if upload {
            buffer.start_upload(lent)
        } else {
            buffer.start_download(lent)
        };
        pinned = Some(transfer?.wait()?);
        Ok(start.elapsed().as_secs_f64())
    };
    let raw = || {
        let (to, from, kind) = match upload {
            true => (device, host, hipMemcpyKind::hipMemcpyHostToDevice),
            false => (host, device, hipMemcpyKind::hipMemcpyDeviceToHost),
        };
        let start = Instant::now();
        // SAFETY: both ranges have that many bytes and are idle, and the copy is waited for.
        unsafe {
            hipMemcpyAsync(to, from, BYTES, kind, stream.as_raw()).result()?;
            hipStreamSynchronize(stream.as_raw()).result()?;
        }
        Ok(start.elapsed().as_secs_f64())
    };
    let seconds = medians(51, &mut [Box::new(safe), Box::new(raw)])?;
    let [safe, raw] = [0, 1].map(|index| BYTES as f64 / seconds[index] / 1e9);
    let direction = if upload { "upload" } else { "download" };
    println!(
        "pinned {direction}: {safe:.2} GB/s, raw {raw:.2} GB/s; safe / raw = {:.3}",
        safe / raw
    );
    Ok(())
}

/// The time for each buffer stays level if a capture is linear in their number.
fn captures(stream: &Stream) -> Result {
    let capture_over = |count: usize| -> Result<Contender<'_>> {
        let buffers = (0..count).map(|_| stream.zeros::<u8>(1));
        let mut buffers = buffers.collect::<hip_safe::Result<Vec<_>>>()?;
        Ok(Box::new(move || {
            let start = Instant::now();
            let _graph =
                stream.capture(|| buffers.iter_mut().try_for_each(|buffer| buffer.zero()))?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / count as f64)
        }))
    };
    let costs = medians(5, &mut [capture_over(2_500)?, capture_over(25_000)?])?;
    println!(
        "capture, for each buffer: {:.2} µs of 2,500, {:.2} µs of 25,000; ratio {:.2}",
        costs[0],
        costs[1],
        costs[1] / costs[0]
    );
    Ok(())
}

fn main() -> Result {
    let stream = Device::new(0)?.stream()?;
    println!("{}", stream.device());
    launches(&stream)?;
    copies(&stream, true)?;
    copies(&stream, false)?;
    captures(&stream)
}
