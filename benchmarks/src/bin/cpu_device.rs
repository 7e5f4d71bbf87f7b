//! Kernels on the CPU device, beside the same loops in plain C++ on the same cores.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Backend, Device, In, Kernel, Launch, Out};

use benchmarks::Result;
type Map = Kernel<(In<f32>, Out<f32>, u32)>;

const ROUNDS: usize = 21;
/// Each one's name, and its statement for element `i`.
const LOOPS: [(&str, &str); 4] = [
    ("saxpy", "y[i] = 2.0f * x[i] + y[i];"),
    (
        "polynomial",
        "y[i] = (((x[i] * 0.1f + 0.2f) * x[i] + 0.3f) * x[i] + 0.4f) * x[i] + 0.5f;",
    ),
    ("clamp", "y[i] = min(max(x[i], 0.0f), 6.0f);"),
    ("sine", "y[i] = sinf(x[i]);"),
];

const KERNELS: &str = r#"
extern "C" __global__ void map(const float* x, float* y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) { STATEMENT }
}
extern "C" __global__ void barriers(const float*, float*, unsigned n) {
    for (unsigned round = 0; round < n; ++round) __syncthreads();
}
extern "C" __global__ void shuffles(const float*, float* y, unsigned n) {
    unsigned value = threadIdx.x;
    for (unsigned round = 0; round < n; ++round) value = __shfl_xor(value, 1);
    if (value == n + blockDim.x) *y = 0;
}"#;

/// Prints the least nanoseconds that a round took. Its threads stay up and spin between rounds.
const PLAIN: &str = r#"
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>
using std::max, std::min;
__attribute__((noinline)) void map(const float* x, float* y, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) { STATEMENT }
}
int main() {
    std::vector<float> x(COUNT, 0.5f), y(COUNT);
    std::atomic<int> begun{0}, done{0};
    const auto share = [&](size_t core) { map(x.data(), y.data(), COUNT * core / CORES, COUNT * (core + 1) / CORES); ++done; };
    std::vector<std::thread> threads;
    for (int core = 1; core < CORES; ++core)
        threads.emplace_back([&, core] {
            for (int round = 1; round <= ROUNDS; ++round) { while (begun < round) {} share(core); }
        });
    auto least = std::chrono::nanoseconds::max();
    for (int round = 1; round <= ROUNDS; ++round) {
        const auto start = std::chrono::steady_clock::now();
        ++begun;
        share(0);
        while (done < round * CORES) {}
        least = std::min(least, std::chrono::steady_clock::now() - start);
    }
    for (auto& thread : threads) thread.join();
    std::printf("%lld", (long long)least.count());
}"#;

fn main() -> Result<()> {
    if hip_safe::backend()? != Backend::Cpu {
        return Err("this measures the CPU device: set HIP_BACKEND=cpu".into());
    }
    let device = Device::new(0)?;
    let (stream, cores) = (device.stream()?, device.properties().compute_units);
    println!("{}; the best of {ROUNDS} rounds", device.properties().name);
    let compile = |statement| {
        Compiler::new(KERNELS)
            .define("STATEMENT", statement)
            .cache(Cache::off())
            .compile()
    };
    let time = |kernel: &Map, launch, count: usize, n| -> Result<Duration> {
        let (x, mut y) = (stream.upload(&vec![0.5; count])?, stream.zeros(count)?);
        least(|| {
            // SAFETY: `map` stays below `n`, which is the length; the others touch one element at most.
            unsafe { kernel.launch(&stream, launch, (&x, &mut y, n)) }?;
            stream.synchronize()
        })
    };

    for (name, statement) in LOOPS {
        let kernel = device.load(&compile(statement)?)?.kernel("map")?;
        for power in [20, 25] {
            let count = 1 << power;
            let ours = time(&kernel, Launch::covering(count), count, count as u32)?;
            let plain = time_plain(statement, count, cores)?;
            let ratio = ours.div_duration_f64(plain);
            println!(
                "{name:10} 2^{power}: kernel {ours:9.1?}, plain C++ {plain:9.1?}, {ratio:.2} times"
            );
        }
    }

    let module = device.load(&compile("")?)?;
    for name in ["barriers", "shuffles"] {
        let (blocks, threads, rounds) = (64, 256, 100);
        let total = time(
            &module.kernel(name)?,
            Launch::new(blocks, threads),
            1,
            rounds,
        )?;
        println!(
            "{name}: {:?} of a core for each thread",
            total * cores / (blocks * threads * rounds)
        );
    }
    println!(
        "an empty launch and its wait: {:.1?}",
        time(&module.kernel("map")?, Launch::new(1, 1), 1, 0)?
    );
    println!(
        "compiling these three kernels: {:.0?}",
        least(|| compile("").map(drop))?
    );
    Ok(())
}

fn least(mut run: impl FnMut() -> hip_safe::Result<()>) -> Result<Duration> {
    (0..ROUNDS).try_fold(Duration::MAX, |least, _| {
        let start = Instant::now();
        run()?;
        Ok(least.min(start.elapsed()))
    })
}

/// Builds the plain loop with the compiler and the level of optimisation that the device uses.
fn time_plain(statement: &str, count: usize, cores: u32) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let (source, program) = (folder.path().join("plain.cpp"), folder.path().join("plain"));
    fs::write(&source, PLAIN.replace("STATEMENT", statement))?;
    let mut compiler = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
    compiler
        .args(["-O3", "-fno-math-errno", "-pthread", "-o"])
        .args([&program, &source]);
    compiler.args([
        format!("-DCOUNT={count}ul"),
        format!("-DCORES={cores}"),
        format!("-DROUNDS={ROUNDS}"),
    ]);
    if !compiler.status()?.success() {
        return Err("the plain loop did not compile".into());
    }
    let nanoseconds = String::from_utf8(Command::new(program).output()?.stdout)?;
    Ok(Duration::from_nanos(nanoseconds.parse()?))
}
