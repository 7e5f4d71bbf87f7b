//! Which calls reach the libraries, and when. Each test reads the trace of a process of its own.

use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use hip_libs::blas::linear::{Epilogue, Linear};
use hip_libs::blas::{Blas, Matrix};
use hip_libs::collectives::{Communicator, Operation, Reduction};
use hip_libs::{Result, f16};
use hip_safe::{Device, Stream};

const LONG: Duration = Duration::from_secs(60);
/// Enough for another thread to make a call that nothing holds back.
const MOMENT: Duration = Duration::from_millis(300);

/// Checks the functions that `program` calls on two CPU devices, of those that `filter` selects.
fn assert_calls(filter: &str, expected: &[&str], program: fn([Stream; 2]) -> Result<()>) {
    if env::var_os("HIP_TRACE").is_some_and(|value| value == filter) {
        let streams = [0, 1].map(|ordinal| Device::new(ordinal).unwrap().stream().unwrap());
        return program(streams).unwrap();
    }
    let output = Command::new(env::args_os().next().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .envs([
            ("HIP_TRACE", filter),
            ("HIP_BACKEND", "cpu"),
            ("HIP_CPU_DEVICES", "2"),
        ])
        .output()
        .unwrap();
    let trace = String::from_utf8_lossy(&output.stderr);
    let heads = trace.lines().filter_map(|line| line.split('(').next());
    let calls: Vec<_> = heads
        .filter_map(|head| head.split(' ').next_back())
        .collect();
    assert!(output.status.success(), "{trace}");
    assert_eq!(calls, expected, "{trace}");
}

#[test]
fn only_several_operations_make_a_group() {
    let one = ["ncclAllGather", "ncclAllReduce"];
    let two = [
        "ncclAllGather",
        "ncclGroupStart",
        "ncclAllReduce",
        "ncclAllReduce",
        "ncclGroupEnd",
    ];
    assert_calls(
        "ncclGroup*,ncclAll*",
        &[&one[..], &two].concat(),
        |[stream, _]| {
            let mut buffers = [stream.zeros::<f32>(4)?, stream.zeros(4)?];
            let rank = Communicator::for_streams(&[stream], LONG)?.remove(0);
            rank.all_reduce_in_place(&mut buffers[0], Reduction::Sum)?;
            rank.run(
                buffers
                    .iter_mut()
                    .map(|values| Operation::all_reduce_in_place(values, Reduction::Sum)),
            )
        },
    );
}

#[test]
fn ranks_end_together_and_after_a_capture() {
    let expected = ["hipStreamEndCapture", "ncclCommAbort", "ncclCommAbort"];
    assert_calls("hipStreamEndCapture,ncclCommAbort", &expected, |streams| {
        let mut ranks = Communicator::for_streams(&streams, LONG)?;
        ranks.pop();
        streams[0].device().stream()?.capture(|| {
            drop(ranks);
            thread::sleep(MOMENT);
            Result::<()>::Ok(())
        })?;
        thread::sleep(5 * MOMENT);
        Ok(())
    });
}

#[test]
fn a_blas_begins_and_ends_after_a_capture() {
    let (end, create, destroy) = (
        "hipStreamEndCapture",
        "rocblas_create_handle",
        "rocblas_destroy_handle",
    );
    assert_calls(
        &[end, create, destroy].join(","),
        &[end, create, end, destroy],
        |[first, second]| {
            let mut maker = None;
            first.capture(|| {
                maker = Some(thread::spawn(move || Blas::new(&second)));
                thread::sleep(MOMENT);
                Result::<()>::Ok(())
            })?;
            let blas = maker.unwrap().join().unwrap()?;
            first.capture(|| {
                drop(blas);
                thread::sleep(MOMENT);
                Result::<()>::Ok(())
            })?;
            thread::sleep(5 * MOMENT);
            Ok(())
        },
    );
}

#[test]
fn an_algorithm_is_chosen_once_for_each_shape() {
    let (choose, run) = ("hipblasLtMatmulAlgoGetHeuristic", "hipblasLtMatmul");
    let expected = [choose, run, run, choose, run, run];
    assert_calls(&[choose, run].join(","), &expected, |[stream, _]| {
        let linear = Linear::new(&stream)?;
        for size in [2, 2, 3, 2] {
            let [a, bias, mut c] =
                [size * size, size, size * size].map(|len| stream.zeros::<f16>(len).unwrap());
            let (a, c) = (
                Matrix::row_major(&a, size, size),
                Matrix::row_major(&mut c, size, size),
            );
            linear.product(a, a, c, Epilogue::new().bias(&bias))?;
        }
        Ok(())
    });
}
