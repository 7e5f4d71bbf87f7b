//! What the raw calls answer. The expected values are those of AMD's runtime, HIP 6.4 and 7.2.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes locals and handles that the test owns"
)]

mod capture_faults;
mod captures;
mod capturing;
mod clients;
mod devices;
mod forks;
mod graph_updates;
mod memory;
mod modules;
mod registering;
#[cfg(hip_at_least = "6.0")]
mod statuses;
mod streams;
mod support;

use std::sync::Mutex;

use hip_safe::{Backend, Stream};
use hiptensor_test_util::harness::{self, Test, TestResult};
use hiptensor_test_util::test_stream;

type Case = (&'static str, fn(&Stream) -> TestResult);

/// Lists functions as [`Case`]s.
macro_rules! cases {
    ($($function:ident),* $(,)?) => { &[$((stringify!($function), $function)),*] };
}
use cases;

/// A test that runs alone, as its synchronous calls would spoil another's capture or wait for its
/// held stream. Dropping a stream is such a call, so the stream too lives only under the lock.
fn alone(name: &str, body: impl FnOnce(&Stream) -> TestResult + Send + 'static) -> Test {
    static RUNNING: Mutex<()> = Mutex::new(());
    Test::without_device(name, || {
        let _running = RUNNING.lock();
        let stream = test_stream([])?;
        body(&stream)
    })
}

fn tests(module: &str, cases: &[Case]) -> impl Iterator<Item = Test> {
    (cases.iter()).map(move |&(name, body)| alone(name, body).in_module(module))
}

fn main() -> std::process::ExitCode {
    let everywhere = [
        ("capture_faults", capture_faults::CASES),
        ("captures", captures::CASES),
        ("clients", clients::CASES),
        ("devices", devices::CASES),
        ("forks", forks::CASES),
        ("graph_updates", graph_updates::CASES),
        ("memory", memory::CASES),
        ("modules", modules::CASES),
        ("registering", registering::CASES),
        ("streams", streams::CASES),
    ]
    .into_iter()
    .flat_map(|(module, cases)| tests(module, cases));
    let not_on_cuda = tests("capture_faults", capture_faults::NOT_ON_CUDA).map(|test| {
        test.ignore_if(|_| {
            matches!(hip_safe::backend(), Ok(Backend::Cuda))
                .then(|| "CUDA's captures do not have this fault".to_owned())
        })
    });
    let all = everywhere.chain(not_on_cuda);
    #[cfg(hip_at_least = "6.0")]
    let all = all.chain(statuses::tests());
    harness::run(all.collect())
}
