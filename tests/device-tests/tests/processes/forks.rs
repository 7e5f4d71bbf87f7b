//! A forked child has none of the CPU device's threads, and must get errors where it would wait.

use std::sync::mpsc;

use device_tests::block_on;
use hip_libs::blas::Blas;
use hip_libs::rocblas_sys::rocblas_create_handle;
use hip_safe::Device;
use hiptensor_test_util::harness::{Test, TestResult};

use crate::{Program, output_of, program};

pub const PROGRAMS: &[Program] = &[("fork", fork)];

pub fn tests() -> Vec<Test> {
    let test = Test::new("a_child_gets_errors_and_its_parent_goes_on", |_| {
        output_of(&mut program("fork"), 0);
        Ok(())
    });
    let is_elsewhere = |_| {
        let is_cpu = device_tests::is_cpu();
        (!is_cpu).then(|| "a GPU's driver decides what a child may do".to_owned())
    };
    vec![test.ignore_if(is_elsewhere)]
}

/// Runs `body` in a forked child, and returns how that ended.
fn in_child(body: impl FnOnce() -> TestResult) -> i32 {
    let mut status = 0;
    // SAFETY: the child ends without returning, and the status is a local.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // So that a child that hangs does not outlive the test.
            libc::alarm(60);
            body().unwrap();
            std::process::exit(0);
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    status
}

fn fork() -> TestResult {
    let before_the_first_use = in_child(|| {
        assert_eq!(Device::new(0)?.stream()?.upload(&[1u8])?.to_vec()?, [1]);
        Ok(())
    });
    assert_eq!(before_the_first_use, 0);

    let device = Device::new(0)?;
    let (stream, pooled) = (device.stream()?, device.pooled_stream()?);
    let (values, spare) = (stream.upload(&[2f32; 4])?, pooled.zeros::<u8>(4)?);
    let blas = Blas::new(&stream)?;
    let (gate, closed) = mpsc::channel::<()>();
    stream.on_complete(move || assert!(closed.recv().is_err()))?;
    let (event, finished) = (stream.record()?, stream.finished());
    let mut inherited = Some((stream, pooled, values, spare, blas, event, finished));
    let status = in_child(|| {
        let (stream, _pooled, values, _spare, blas, event, finished) = inherited.take().unwrap();
        let errors = [
            values.to_vec().unwrap_err().to_string(),
            stream.synchronize().unwrap_err().to_string(),
            event.synchronize().unwrap_err().to_string(),
            device.synchronize().unwrap_err().to_string(),
            device.stream().unwrap_err().to_string(),
            blas.dot(&values, &values).unwrap_err().to_string(),
            block_on(event.finished()).unwrap_err().to_string(),
            block_on(finished).unwrap_err().to_string(),
        ];
        let is_apt = |text: &String| text.contains("forked") && !text.contains("faulted");
        assert!(errors.iter().all(is_apt), "{errors:#?}");
        // SAFETY: the output is a local.
        let status = unsafe { rocblas_create_handle(&mut std::ptr::null_mut()) };
        assert!(status.result().is_err());
        Ok(())
    });

    drop(gate);
    assert_eq!(status, 0);
    let (_, _, values, .., finished) = inherited.unwrap();
    block_on(finished)?;
    assert_eq!(values.to_vec()?, [2.0; 4]);
    Ok(())
}
