//! What an inference engine does between its large products: it allocates, copies and reduces.
//!
//! PyTorch runs in a process of its own, and takes turns with us. Figures are medians.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use benchmarks::{Contender, Result, medians, to_the_end};
use clap::Parser;
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use hip_libs::bf16;
use hip_libs::blas::{Blas, Matrix};
use hip_safe::rtc::Compiler;
use hip_safe::{Backend, Buffer, Device, In, Launch, Out, Stream};
use hiptensor_test_util::Fill;

/// Times allocations, copies and 16-bit vector operations.
#[derive(Parser)]
struct Options {
    /// A Python with PyTorch, to time that as well
    #[arg(long)]
    python: Option<String>,
    /// Runs only the cases whose names contain one of these
    filters: Vec<String>,
}

const ROUNDS: usize = 11;
const MIB: usize = 1 << 20;

struct PyTorch {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl PyTorch {
    fn start(python: &str) -> Result<Self> {
        let mut process = Command::new(python)
            .args(["-c", include_str!("../../inference.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run {python}: {error}"))?;
        let answers = BufReader::new(process.stdout.take().ok_or("Python has no output")?);
        Ok(Self { process, answers })
    }

    fn time(&mut self, case: &str, size: usize, calls: u32) -> Result<f64> {
        let questions = self.process.stdin.as_mut().ok_or("Python has no input")?;
        writeln!(questions, "{case} {size} {calls}")?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        Ok(answer.trim().parse().map_err(|_| "PyTorch failed")?)
    }
}

struct Bench {
    torch: Option<PyTorch>,
    filters: Vec<String>,
}

impl Bench {
    fn selects(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    /// Times `call`, which has finished when it returns. `size` is what the script takes.
    fn case(&mut self, case: &str, size: usize, mut call: impl FnMut() -> Result) -> Result {
        if !self.selects(case) {
            return Ok(());
        }
        call()?;
        let calls = (5e-3 / to_the_end(1, &mut call, || Ok(()))?).clamp(1.0, 500.0) as u32;
        let mut contenders: Vec<Contender<'_>> = vec![Box::new(|| {
            call().and_then(|()| to_the_end(calls, &mut call, || Ok(())))
        })];
        if let Some(torch) = &mut self.torch {
            contenders.push(Box::new(|| torch.time(case, size, calls)));
        }
        let times = medians(ROUNDS, &mut contenders)?;
        let theirs = times.get(1).map(|theirs| {
            let ratio = times[0] / theirs;
            format!(", PyTorch {:.1} µs, ratio {ratio:.2}", theirs * 1e6)
        });
        let (ours, theirs) = (times[0] * 1e6, theirs.unwrap_or_default());
        println!("{case} of {size}: {ours:.1} µs{theirs}");
        Ok(())
    }
}

/// Each call's time includes dropping its result.
fn memory(bench: &mut Bench, stream: &Stream) -> Result {
    for bytes in [256, 4 * MIB] {
        bench.case("zeros", bytes, || {
            stream.zeros::<u8>(bytes)?;
            Ok(stream.synchronize()?)
        })?;
    }
    let sizes = [
        4,
        50_000,
        256 << 10,
        1_500_000,
        5_000_000,
        16 * MIB,
        100_000_000,
        1024 * MIB,
    ];
    for bytes in sizes {
        let values = vec![1u8; bytes];
        bench.case("upload", bytes, || Ok(stream.upload(&values).map(drop)?))?;
    }
    for bytes in sizes {
        let buffer = stream.zeros::<u8>(bytes)?;
        bench.case(
            "to_vec",
            bytes,
            || Ok(black_box(buffer.to_vec()).map(drop)?),
        )?;
    }
    Ok(())
}

fn vectors(bench: &mut Bench, stream: &Stream) -> Result {
    let blas = Blas::new(stream)?;
    let random = |len, seed| -> Result<Buffer<bf16>> {
        let mut values = stream.zeros(len)?;
        Fill::fast_normal(0.0, 1.0, seed).on_device(&mut values)?;
        Ok(values)
    };
    for len in [4096, 3_000_001, 1 << 28] {
        let (x, y) = (random(len, 1)?, random(len, 2)?);
        bench.case("dot", len, || Ok(blas.dot(&x, &y).map(drop)?))?;
        bench.case("nrm2", len, || Ok(blas.nrm2(&x).map(drop)?))?;
    }
    for len in [1000, 14_336] {
        let (weights, x, mut y) = (random(len * len, 1)?, random(len, 2)?, random(len, 3)?);
        let by_rows = Matrix::row_major(&weights, len, len);
        for (case, a) in [
            ("gemv_by_rows", by_rows),
            ("gemv_by_columns", by_rows.transposed()),
        ] {
            bench.case(case, len, || {
                blas.gemv(1.0, a, &x, 0.0, &mut y)?;
                Ok(stream.synchronize()?)
            })?;
        }
    }
    Ok(())
}

const STEP: &str = r#"
extern "C" __global__ void step(const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] + 1;
}"#;
const STEPS: usize = 50;
const ELEMENTS: u32 = 4096;
const THREADS: u32 = 256;

fn check_chain(result: &[f32]) -> Result {
    let is_right = result == [STEPS as f32; ELEMENTS as usize];
    Ok(is_right
        .then_some(())
        .ok_or("the chain's result is wrong")?)
}

fn cudarc_chain(tracks_events: bool) -> Result<Contender<'static>> {
    let context = CudaContext::new(0)?;
    if !tracks_events {
        // SAFETY: only one stream uses the buffers.
        unsafe { context.disable_event_tracking() };
    }
    let stream = context.new_stream()?;
    let step = (context.load_module(cudarc::nvrtc::compile_ptx(STEP)?)?).load_function("step")?;
    let input = stream.alloc_zeros::<f32>(ELEMENTS as usize)?;
    let shape = LaunchConfig {
        grid_dim: (ELEMENTS / THREADS, 1, 1),
        block_dim: (THREADS, 1, 1),
        shared_mem_bytes: 0,
    };
    let chain = move || {
        let mut latest = None;
        for _ in 0..STEPS {
            let x = latest.as_ref().unwrap_or(&input);
            // SAFETY: the kernel writes every element, and its arguments match.
            latest = Some(unsafe {
                let mut y = stream.alloc::<f32>(ELEMENTS as usize)?;
                (stream
                    .launch_builder(&step)
                    .arg(x)
                    .arg(&mut y)
                    .arg(&ELEMENTS))
                .launch(shape)?;
                y
            });
        }
        check_chain(&stream.clone_dtoh(latest.as_ref().unwrap_or(&input))?)
    };
    Ok(Box::new(move || to_the_end(20, &chain, || Ok(()))))
}

/// Small operations that each allocate their result, and a download of the last.
fn chain(stream: &Stream) -> Result {
    let module = stream.device().load(&Compiler::new(STEP).compile()?)?;
    let step = module.kernel::<(In<f32>, Out<f32>, u32)>("step")?;
    let input = stream.zeros::<f32>(ELEMENTS as usize)?;
    let steps = || -> Result<Option<Buffer<f32>>> {
        let mut latest = None;
        for _ in 0..STEPS {
            let x = latest.as_ref().unwrap_or(&input);
            // SAFETY: the kernel writes every element.
            latest = Some(unsafe {
                let mut y = stream.uninit(ELEMENTS as usize)?;
                let shape = Launch::new(ELEMENTS / THREADS, THREADS);
                step.launch(stream, shape, (x, &mut y, ELEMENTS))?;
                y
            });
        }
        Ok(latest)
    };
    let check =
        |last: &Option<Buffer<f32>>| check_chain(&last.as_ref().unwrap_or(&input).to_vec()?);
    let mut replayed = None;
    let graph = stream.capture(|| steps().map(|last| replayed = last))?;
    let replay = || {
        graph
            .launch()
            .map_err(Into::into)
            .and_then(|()| check(&replayed))
    };
    let mut contenders: Vec<Contender<'_>> = vec![
        Box::new(|| to_the_end(20, || check(&steps()?), || Ok(()))),
        Box::new(|| to_the_end(20, replay, || Ok(()))),
    ];
    if hip_safe::backend()? == Backend::Cuda {
        contenders.extend([cudarc_chain(true)?, cudarc_chain(false)?]);
    }
    let times = medians(5 * ROUNDS, &mut contenders)?;
    let (ours, replay) = (times[0] * 1e6, times[1] * 1e6);
    println!("chain of {STEPS}: {ours:.0} µs, and {replay:.0} µs as a graph");
    for (name, theirs) in ["cudarc", "cudarc without its events"]
        .iter()
        .zip(&times[2..])
    {
        let ratio = times[0] / theirs;
        println!("{name}: {:.0} µs, ratio {ratio:.2}", theirs * 1e6);
    }
    Ok(())
}

fn main() -> Result {
    let Options { python, filters } = Options::parse();
    let stream = Device::new(0)?.stream()?;
    println!("{}", stream.device());
    let torch = python.as_deref().map(PyTorch::start).transpose()?;
    let mut bench = Bench { torch, filters };
    memory(&mut bench, &stream)?;
    if ["dot", "nrm2", "gemv_by_rows", "gemv_by_columns"]
        .iter()
        .any(|case| bench.selects(case))
    {
        vectors(&mut bench, &stream)?;
    }
    if bench.selects("chain") {
        chain(&stream)?;
    }
    Ok(())
}
