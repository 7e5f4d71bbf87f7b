//! How much sooner a cached kernel is ready than a compiled one, with ROCm's real hiprtc.

use std::error::Error;
use std::time::{Duration, Instant};

use hip_safe::rtc::{Cache, Compiler};

const KERNEL: &str = "extern \"C\" __global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }";
const ROUNDS: usize = 11;
const HITS_IN_A_ROUND: usize = 25;

fn main() -> Result<(), Box<dyn Error>> {
    println!("HIP {}", hip_safe::hip_sys::load()?.version());
    for (label, includes) in [
        ("no includes", ""),
        ("hip_runtime.h", "#include <hip/hip_runtime.h>\n"),
    ] {
        let folder = tempfile::tempdir()?;
        let mut times: [Vec<Duration>; 3] = Default::default();
        for factor in 0..ROUNDS {
            for turn in 0..=HITS_IN_A_ROUND {
                let start = Instant::now();
                let code = Compiler::new(format!("{includes}{KERNEL}"))
                    .define("FACTOR", factor)
                    .target("gfx90a")
                    .cache(Cache::at(folder.path()))
                    .compile()?;
                times[turn.min(2)].push(start.elapsed());
                assert_eq!(code.is_from_cache(), turn > 0);
            }
        }
        // The first hit finds the processor's caches emptied by the compiler.
        let [compiled, first, cached] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2]
        });
        println!(
            "{label}: compiled {compiled:.1?}, first hit {first:.1?}, later hits {cached:.1?}"
        );
    }
    Ok(())
}
