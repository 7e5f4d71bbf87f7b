//! BLAS among streams, threads and graphs.

use std::thread;
use std::time::Duration;

use hip_libs::blas::{Blas, Matrix};
use hip_libs::{ErrorKind, markers};
use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::assert_refused;

pub fn tests() -> Vec<Test> {
    tests![
        a_graph_outlives_all_that_it_uses,
        a_capture_refuses_what_waits,
        buffers_of_other_streams_take_turns,
        threads_share_one_handle,
        a_call_within_a_call_is_refused,
        handles_come_and_go_beside_a_capture,
    ]
}

fn a_graph_outlives_all_that_it_uses(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let a = stream.upload(&[1f32; 64 * 64])?;
    let (mut c, mut sum) = (stream.zeros::<f32>(64 * 64)?, stream.zeros::<f32>(1)?);
    let graph = stream.capture(|| {
        let _range = markers::range("a product\0 and its sum");
        let square = Matrix::row_major(&a, 64, 64);
        blas.gemm(0.5, square, square, 1.0, Matrix::row_major(&mut c, 64, 64))?;
        blas.dot_into(&a, &c, &mut sum)
    })?;
    assert_eq!(sum.to_vec()?, [0.0]);
    drop((blas, a, c));
    // It would get the freed memory.
    let _other = [(); 2].map(|()| stream.upload(&[f32::NAN; 64 * 64]));
    for replays in [1.0, 2.0] {
        graph.launch()?;
        assert_eq!(sum.to_vec()?, [replays * 32.0 * 4096.0]);
    }
    Ok(())
}

fn a_capture_refuses_what_waits(stream: &Stream) -> TestResult {
    let (blas, mut x) = (Blas::new(stream)?, stream.upload(&[3f32, 4.0])?);
    let graph = stream.capture(|| {
        assert_refused(blas.nrm2(&x), ErrorKind::InvalidState, "use nrm2_into");
        assert_refused(
            Blas::new(stream),
            ErrorKind::InvalidState,
            "captures a graph",
        );
        blas.scal(2.0, &mut x)
    })?;
    graph.launch()?;
    assert_eq!(blas.nrm2(&x)?, 10.0);
    Ok(())
}

fn buffers_of_other_streams_take_turns(stream: &Stream) -> TestResult {
    let (blas, other) = (Blas::new(stream)?, stream.device().stream()?);
    let (x, mut y) = (
        other.upload(&[1f32; 1 << 12])?,
        other.zeros::<f32>(1 << 12)?,
    );
    for _ in 0..5 {
        y.copy_from(&x)?;
        blas.axpy(2.0, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [3.0; 1 << 12]);
    }
    Ok(())
}

/// A number is computed in another pointer mode than the products beside it.
fn threads_share_one_handle(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let count = |step: f32| -> hip_libs::Result<()> {
        let (one, mut total) = (stream.upload(&[1f32])?, stream.zeros::<f32>(1)?);
        for turn in 1..=10 {
            blas.axpy(step, &one, &mut total)?;
            assert_eq!(blas.dot(&one, &total)?, step * turn as f32);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [1.0, 2.0, 3.0].map(|step| scope.spawn(move || count(step)));
        threads
            .into_iter()
            .try_for_each(|thread| Ok(thread.join().unwrap()?))
    })
}

/// A library that waits for the whole device as it makes or ends a handle would spoil the capture.
fn handles_come_and_go_beside_a_capture(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let (blas, spare) = (Blas::new(stream)?, Blas::new(&other)?);
    let mut x = stream.upload(&[1f32])?;
    thread::scope(|scope| {
        let mut maker = None;
        let graph = stream.capture(|| {
            blas.scal(2.0, &mut x)?;
            let use_and_drop = || {
                let norm = spare.nrm2(&other.upload(&[2f32])?);
                drop(spare);
                other.synchronize()?;
                norm
            };
            assert_eq!(scope.spawn(use_and_drop).join().unwrap()?, 2.0);
            maker = Some(scope.spawn(|| Blas::new(&other)));
            thread::sleep(Duration::from_millis(200));
            blas.scal(3.0, &mut x)
        })?;
        graph.launch()?;
        assert_eq!(maker.unwrap().join().unwrap()?.nrm2(&x)?, 6.0);
        Ok(())
    })
}

fn a_call_within_a_call_is_refused(stream: &Stream) -> TestResult {
    let (blas, mut x) = (Blas::new(stream)?, stream.upload(&[1f32])?);
    let inner = blas.enqueue(stream.work("outer"), |_| blas.scal(2.0, &mut x))?;
    assert_refused(inner, ErrorKind::Device, "only raw calls");
    Ok(())
}
