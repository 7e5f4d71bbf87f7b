//! Whole programs, each in a process of its own: how they end, what they print and what they hold.

mod collective;
mod exits;
mod forks;
mod leaks;

use std::io::{Read, Seek};
use std::process::{Command, ExitCode};

use device_tests::{eventually, this_program};
use hip_safe::rtc::Compiler;
use hip_safe::{Device, Launch};
use hiptensor_test_util::harness::{Test, TestResult};

type Program = (&'static str, fn() -> TestResult);

const PROGRAMS: &[&[Program]] = &[
    collective::PROGRAMS,
    exits::PROGRAMS,
    forks::PROGRAMS,
    leaks::PROGRAMS,
    &[("launch", launch)],
];

fn main() -> ExitCode {
    if let Ok(name) = std::env::var("CHILD_PROGRAM") {
        let (_, program) = *(PROGRAMS.concat().iter().find(|(known, _)| *known == name)).unwrap();
        program().unwrap();
        return ExitCode::SUCCESS;
    }
    let trace = Test::new("a_launch_has_its_kernels_name", |_| {
        let log = output_of(
            program("launch").env("HIP_TRACE", "hipModuleLaunchKernel"),
            0,
        );
        let launch = log
            .lines()
            .find(|line| line.starts_with("hipModuleLaunchKernel(f=0x"));
        assert!(
            launch.is_some_and(|line| line.contains(r#" "named", gridDimX=1"#)),
            "{log}"
        );
        Ok(())
    });
    device_tests::run_modules([
        ("collective", collective::tests()),
        ("exits", exits::tests()),
        ("forks", forks::tests()),
        ("leaks", leaks::tests()),
        ("trace", vec![trace]),
    ])
}

fn launch() -> TestResult {
    let stream = Device::new(0)?.stream()?;
    let code = Compiler::new(r#"extern "C" __global__ void named() {}"#).compile()?;
    let kernel = stream.device().load(&code)?.dynamic_kernel("named")?;
    // SAFETY: the kernel does nothing.
    Ok(unsafe { kernel.call().launch(&stream, Launch::new(1, 1)) }?)
}

fn program(name: &str) -> Command {
    let mut command = this_program();
    command.env("CHILD_PROGRAM", name);
    command
}

/// All that a program prints. It must end in time, with this status.
#[track_caller]
fn output_of(program: &mut Command, status: i32) -> String {
    let (mut log, mut text) = (tempfile::tempfile().unwrap(), String::new());
    program
        .stdout(log.try_clone().unwrap())
        .stderr(log.try_clone().unwrap());
    let mut child = program.spawn().unwrap();
    if !(0..5).any(|_| eventually(|| child.try_wait().unwrap().is_some())) {
        child.kill().unwrap();
    }
    let ended = child.wait().unwrap();
    log.rewind()
        .and_then(|()| log.read_to_string(&mut text))
        .unwrap();
    assert_eq!(ended.code(), Some(status), "{ended}: {text}");
    text
}
