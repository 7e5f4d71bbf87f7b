//! What the suites share.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use hip_safe::{Backend, Device};
use hiptensor_test_util::harness::{self, Test};

/// Runs each module's tests under its name.
pub fn run_modules(modules: impl IntoIterator<Item = (&'static str, Vec<Test>)>) -> ExitCode {
    let named = |(module, tests): (&'static str, Vec<Test>)| {
        tests.into_iter().map(move |test| test.in_module(module))
    };
    harness::run(modules.into_iter().flat_map(named).collect())
}

/// This program once more, through any dynamic loader that it was started with.
pub fn this_program() -> Command {
    let line = std::fs::read("/proc/self/cmdline").unwrap();
    let mut words = line.split(|&byte| byte == 0).map(OsStr::from_bytes);
    let mut command = Command::new(env::current_exe().unwrap());
    let program = env::args_os().next().unwrap();
    if words.next().is_some_and(|first| first != program) {
        command.args(words.take_while(|word| *word != program));
        command.arg(std::path::absolute(program).unwrap());
    }
    command.stdin(Stdio::null());
    command
}

/// Whether `condition` comes true within a minute, for what another thread or process is about to do.
#[must_use]
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > Duration::from_secs(60) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

/// Runs a future to its end.
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let executor = tokio::runtime::Builder::new_current_thread().build();
    executor.unwrap().block_on(future.into_future())
}

/// Whether the tests run on the CPU device.
pub fn is_cpu() -> bool {
    matches!(hip_safe::backend(), Ok(Backend::Cpu))
}

/// A reason to ignore a test.
pub fn lacks_a_second_device(_: Device) -> Option<String> {
    Device::new(1).err().map(|_| "needs two devices".to_owned())
}
