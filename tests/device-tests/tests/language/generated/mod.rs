//! Random kernels around ballots and shuffles, against a model of a wavefront.
//!
//! `HIP_TEST_SEEDS` sets how many sources are tried.

mod model;
mod program;
mod spelling;

use std::env;

use hip_safe::Stream;
use hip_safe::rtc::Compiler;
use hiptensor_test_util::harness::{Test, TestResult};

use crate::lanes::lanes_drift;
use crate::support::{run, threads};
use program::Program;

/// The last wavefront is a partial one at either size.
const THREADS: u32 = 75;

pub fn tests() -> Vec<Test> {
    let seeds = env::var("HIP_TEST_SEEDS").map_or(6, |count| count.parse().unwrap());
    let test = |seed| Test::new(format!("seed_{seed}"), move |stream| check(stream, seed));
    (0..seeds)
        .map(|seed| test(seed).ignore_if(lanes_drift))
        .collect()
}

fn check(stream: &Stream, seed: u64) -> TestResult {
    let program = Program::random(seed);
    let source = spelling::source(&program);
    let module = stream.device().load(&Compiler::new(&source).compile()?)?;
    let wavefront = stream.device().properties().wavefront_size as usize;
    let before: Vec<u32> = (0..THREADS)
        .map(|it| (it + 1).wrapping_mul(0x9e37_79b9))
        .collect();
    for (number, body) in program.kernels.iter().enumerate() {
        let found = run(
            &module,
            stream,
            &format!("k{number}"),
            threads(THREADS),
            &before,
        )?;
        let mut expected = before.clone();
        for lanes in expected.chunks_mut(wavefront) {
            model::run(&program, body, lanes);
        }
        assert!(
            found == expected,
            "k{number} differs from the model:\n{source}"
        );
    }
    Ok(())
}
