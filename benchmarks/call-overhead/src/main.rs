//! The cost of one call through hip-sys, beside a linked call and cubecl-hip-sys. No GPU is needed.
//!
//! ```text
//! ROCM_PATH=$(scripts/fetch-rocm 6.3) cargo run --release --manifest-path benchmarks/call-overhead/Cargo.toml
//! ```
//!
//! All three call the same `hipGetErrorName`, which does next to nothing. `--features trace` shows
//! what tracing costs when it is compiled in and off.

use std::ffi::{c_char, c_uint};
use std::hint::black_box;
use std::time::Instant;

unsafe extern "C" {
    fn hipGetErrorName(status: c_uint) -> *const c_char;
}

/// Short and many, so that the median is of batches that nothing interrupted.
const CALLS: u32 = 20_000;
const ROUNDS: usize = 501;

#[inline(never)]
fn nanoseconds_per_call(call: impl Fn(c_uint) -> *const c_char) -> f64 {
    let start = Instant::now();
    for _ in 0..CALLS {
        black_box(call(black_box(0)));
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
}

fn main() -> Result<(), hip_sys::LoadError> {
    // SAFETY: the function takes any number.
    let linked = |status| unsafe { hipGetErrorName(status) };
    // SAFETY: as above.
    let ours = |status| unsafe { hip_sys::hipGetErrorName(hip_sys::hipError_t(status)) };
    // SAFETY: as above.
    let cubecl = |status| unsafe { cubecl_hip_sys::hipGetErrorName(status) };

    println!("HIP {}", hip_sys::load()?.version());
    assert!(
        ours(0) == linked(0) && cubecl(0) == linked(0),
        "the three must reach one library"
    );

    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| {
            [
                nanoseconds_per_call(linked),
                nanoseconds_per_call(ours),
                nanoseconds_per_call(cubecl),
            ]
        })
        .collect();
    let medians = [0, 1, 2].map(|column| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[column]).collect();
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("{:<16}{:>10}{:>14}", "", "ns/call", "over linked");
    for (name, median) in ["linked", "hip-sys", "cubecl-hip-sys"]
        .into_iter()
        .zip(medians)
    {
        println!("{name:<16}{median:>10.2}{:>+14.2}", median - medians[0]);
    }
    Ok(())
}
