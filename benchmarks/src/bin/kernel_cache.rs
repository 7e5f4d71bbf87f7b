//! How much sooner a cached kernel is ready than a compiled one, with ROCm's real hiprtc.

use std::error::Error;
use std::time::{Duration, Instant};

use hip_safe::rtc::{Cache, Compiler};

const KERNEL: &str = "extern \"C\" __global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }";
const ROUNDS: usize = 11;

fn main() -> Result<(), Box<dyn Error>> {
    println!("HIP {}", hip_safe::hip_sys::load()?.version());
    for (label, includes) in [
        ("no includes", ""),
        ("hip_runtime.h", "#include <hip/hip_runtime.h>\n"),
    ] {
        let folder = tempfile::tempdir()?;
        let mut times: [Vec<Duration>; 2] = Default::default();
        for factor in 0..ROUNDS {
            for cached in [false, true] {
                let start = Instant::now();
                let code = Compiler::new(format!("{includes}{KERNEL}"))
                    .define("FACTOR", factor)
                    .target("gfx90a")
                    .cache(Cache::at(folder.path()))
                    .compile()?;
                times[usize::from(cached)].push(start.elapsed());
                assert_eq!(code.is_from_cache(), cached);
            }
        }
        let [compiled, cached] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
        let ratio = compiled.div_duration_f64(cached);
        println!("{label}: compiled {compiled:.1?}, cached {cached:.1?}; {ratio:.0} times sooner");
    }
    Ok(())
}
