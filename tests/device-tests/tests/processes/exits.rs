//! A program ends with its own status, whatever its other threads and its streams are doing.

use std::sync::mpsc;
use std::{process, thread};

use hip_libs::blas::Blas;
use hip_safe::Device;
use hiptensor_test_util::harness::{Size, Test, TestResult, size};

use crate::{Program, output_of, program};

const STATUS: i32 = 7;

pub const PROGRAMS: &[Program] = &[
    ("main_returns_beside_a_busy_thread", || {
        start_workers(copies)
    }),
    ("main_returns_as_the_runtime_starts", || {
        watch_the_exit();
        thread::spawn(|| Device::new(0)?.stream());
        thread::sleep(std::time::Duration::from_millis(u64::from(
            process::id() % 40,
        )));
        Ok(())
    }),
    ("a_stranger_exits_beside_a_library", || {
        start_workers(dot_products)?;
        thread::spawn(|| process::exit(STATUS)).join().unwrap_or(());
        Err("the exit returned".into())
    }),
    ("a_stranger_exits_as_a_library_loads", || {
        watch_the_exit();
        Device::new(0)?.load_library(|| {
            add_a_librarys_handler();
            thread::sleep(std::time::Duration::from_millis(500));
            thread::spawn(|| process::exit(STATUS)).join().unwrap_or(());
        })?;
        Err("the exit returned".into())
    }),
    ("a_callback_exits", || {
        watch_the_exit();
        let stream = Device::new(0)?.stream()?;
        stream.on_complete(|| process::exit(STATUS))?;
        Ok(stream.synchronize()?)
    }),
    ("work_never_ends", || {
        watch_the_exit();
        let stream = Device::new(0)?.stream()?;
        stream.on_complete(|| {
            loop {
                thread::park()
            }
        })?;
        process::exit(STATUS)
    }),
];

pub fn tests() -> Vec<Test> {
    let test = |&(name, _): &Program| {
        Test::new(name, move |_| {
            let returns = name.starts_with("main_returns");
            let runs = if returns && size() != Size::Small {
                10
            } else {
                2
            };
            for _ in 0..runs {
                let printed = output_of(&mut program(name), if returns { 0 } else { STATUS });
                assert!(printed.ends_with("its own handler ran"), "{printed}");
            }
            Ok(())
        })
    };
    PROGRAMS.iter().map(test).collect()
}

/// Adds an exit handler, which leaves its text in C's buffer.
fn watch_the_exit() {
    extern "C" fn handler() {
        // SAFETY: the format is a C string without conversions.
        unsafe { libc::printf(c"its own handler ran".as_ptr()) };
    }
    // SAFETY: the handler lives as long as the program.
    unsafe { libc::atexit(handler) };
}

/// It stands for a teardown, which must not run under a thread that is in the library.
fn add_a_librarys_handler() {
    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*const u8),
            argument: *const u8,
            owner: *const u8,
        ) -> i32;
    }
    extern "C" fn handler(_: *const u8) {
        process::abort();
    }
    static LIBRARY: u8 = 0;
    // SAFETY: the handler lives as long as the program, and ignores its argument.
    unsafe { __cxa_atexit(handler, std::ptr::null(), &LIBRARY) };
}

/// Returns once the workers have made some calls. They go on for ever.
fn start_workers(worker: fn(&dyn Fn()) -> TestResult) -> TestResult {
    watch_the_exit();
    let (sender, receiver) = mpsc::channel();
    for sender in [sender.clone(), sender] {
        thread::spawn(move || worker(&|| sender.send(()).unwrap_or(())).unwrap());
    }
    Ok((0..6).try_for_each(|_| receiver.recv())?)
}

fn copies(report: &dyn Fn()) -> TestResult {
    let stream = Device::new(0)?.stream()?;
    loop {
        assert_eq!(stream.upload(&[1u32; 4])?.to_vec()?, [1; 4]);
        report();
    }
}

fn dot_products(report: &dyn Fn()) -> TestResult {
    let stream = Device::new(0)?.stream()?;
    let (blas, x) = (Blas::new(&stream)?, stream.upload(&[2f32; 4])?);
    loop {
        assert_eq!(blas.dot(&x, &x)?, 16.0);
        report();
    }
}
