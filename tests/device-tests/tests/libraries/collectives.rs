//! Collectives among two devices of this process, and on one alone.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use device_tests::lacks_a_second_device;
use hip_libs::collectives::{Communicator, Element, Id, Operation, Reduction, run_together};
use hip_libs::{ErrorKind, bf16, f16};
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::{assert_refused, is_cpu};

const LONG: Duration = Duration::from_secs(900);
const SHORT: Duration = Duration::from_millis(300);

pub fn tests() -> Vec<Test> {
    let pairs = tests![
        every_pattern,
        every_type_and_reduction,
        extremes_pass_over_a_nan,
        one_thread_drives_both,
        disagreements_write_nothing,
        a_rank_that_never_calls,
        a_rank_that_has_left,
        a_rank_may_free_memory_on_its_way,
        a_queued_call_has_a_deadline,
        graphs_replay_queued_calls,
    ];
    let mut all = tests![
        one_rank_alone,
        a_drop_spares_a_capture,
        a_callbacks_panic_is_reported_and_aborts_nothing,
        refusals,
        nobody_else_joins,
        ids_are_text
    ];
    let reaches_other_processes = |_| (!is_cpu()).then(|| "needs the CPU device".to_owned());
    let foreign = tests![a_foreign_id_is_explained].into_iter();
    all.extend(foreign.map(|test| test.ignore_if(reaches_other_processes)));
    all.extend(
        pairs
            .into_iter()
            .map(|test| test.ignore_if(lacks_a_second_device)),
    );
    all
}

/// On a GPU, two communicators that wait at once may keep each other from running.
static TURN: Mutex<()> = Mutex::new(());

fn with_pair(stream: &Stream, test: impl FnOnce(Vec<Communicator>) -> TestResult) -> TestResult {
    let _turn = TURN.lock();
    test(Communicator::for_streams(
        &[stream.clone(), Device::new(1)?.stream()?],
        LONG,
    )?)
}

fn a_callbacks_panic_is_reported_and_aborts_nothing(stream: &Stream) -> TestResult {
    let _turn = TURN.lock();
    let rank = Communicator::for_streams(std::slice::from_ref(stream), LONG)?.remove(0);
    let mut values = stream.upload(&[1u32])?;
    let panic = || stream.on_complete(|| std::panic::resume_unwind(Box::new("on purpose")));
    let is_the_panic = |error: &dyn std::error::Error| error.to_string().contains("on purpose");
    panic()?;
    assert!(is_the_panic(&rank.wait().unwrap_err()));
    panic()?;
    assert!(is_the_panic(
        &rank
            .all_reduce_in_place(&mut values, Reduction::Sum)
            .unwrap_err()
    ));
    // SAFETY: there is no other rank.
    unsafe { rank.enqueue([Operation::all_reduce_in_place(&mut values, Reduction::Sum)]) }?;
    panic()?;
    drop(rank);
    assert!(is_the_panic(&stream.synchronize().unwrap_err()));
    Ok(())
}

fn on_each_rank(
    stream: &Stream,
    test: impl Fn(&Communicator, &Stream) -> hip_libs::Result<()> + Sync,
) -> TestResult {
    with_pair(stream, |ranks| {
        thread::scope(|scope| {
            let threads: Vec<_> = ranks
                .iter()
                .map(|rank| scope.spawn(|| test(rank, rank.stream())))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| Ok(thread.join().unwrap()?))
        })
    })
}

fn every_pattern(stream: &Stream) -> TestResult {
    on_each_rank(stream, |comm, stream| {
        let (rank, other) = (comm.rank(), 1 - comm.rank());
        let values = [[1, 2, 3, 4], [10, 20, 30, 40]];
        let (own, mut whole, mut part) = (
            stream.upload(&values[rank])?,
            stream.zeros::<i32>(4)?,
            stream.zeros(2)?,
        );
        comm.all_reduce(&own, &mut whole, Reduction::Sum)?;
        assert_eq!(whole.to_vec()?, [11, 22, 33, 44]);
        comm.reduce_scatter(&own, &mut part, Reduction::Sum)?;
        assert_eq!(part.to_vec()?, [[11, 22], [33, 44]][rank]);
        comm.all_gather(&*own.slice(1..3)?, &mut whole)?;
        assert_eq!(whole.to_vec()?, [2, 3, 20, 30]);
        whole.copy_from(&own)?;
        comm.broadcast(&mut whole, 1)?;
        assert_eq!(whole.to_vec()?, values[1]);
        if rank == 0 {
            comm.send(&own, 1)
        } else {
            comm.receive(&mut whole, 0)
        }?;
        assert_eq!(whole.to_vec()?, values[other]);
        whole.zero()?;
        comm.run([
            Operation::receive(&mut whole, other),
            Operation::send(&own, other),
        ])?;
        assert_eq!(whole.to_vec()?, values[other]);
        comm.all_reduce_in_place(&mut *whole.slice_mut(..0)?, Reduction::Max)
    })
}

fn every_type_and_reduction(stream: &Stream) -> TestResult {
    fn check<T: Element + PartialEq + std::fmt::Debug>(
        comm: &Communicator,
        from: fn(u8) -> T,
    ) -> hip_libs::Result<()> {
        use Reduction::{Average, Max, Min, Product, Sum};
        let own = comm
            .stream()
            .upload(&[[2, 9], [6, 3]][comm.rank()].map(from))?;
        let mut result = comm.stream().zeros(2)?;
        for (how, expected) in [
            (Sum, [8, 12]),
            (Product, [12, 27]),
            (Max, [6, 9]),
            (Min, [2, 3]),
            (Average, [4, 6]),
        ] {
            comm.all_reduce(&own, &mut result, how)?;
            assert_eq!(result.to_vec()?, expected.map(from), "{how:?}");
        }
        Ok(())
    }
    on_each_rank(stream, |comm, _| {
        check(comm, u8::cast_signed)?;
        macro_rules! each { ($($type:ty),*) => { $(check(comm, <$type>::from)?;)* }; }
        each!(u8, i32, u32, i64, u64, f16, bf16, f32, f64);
        Ok(())
    })
}

/// RCCL reduces with `fmax` and `fmin`.
fn extremes_pass_over_a_nan(stream: &Stream) -> TestResult {
    const NAN: f32 = f32::NAN;
    on_each_rank(stream, |comm, stream| {
        for how in [Reduction::Max, Reduction::Min] {
            let mut values = stream.upload(&[[NAN, 1.0, NAN], [2.0, NAN, NAN]][comm.rank()])?;
            comm.all_reduce_in_place(&mut values, how)?;
            let values = values.to_vec()?;
            assert!(
                values[..2] == [2.0, 1.0] && values[2].is_nan(),
                "{how:?}: {values:?}"
            );
        }
        Ok(())
    })
}

fn one_thread_drives_both(stream: &Stream) -> TestResult {
    with_pair(stream, |ranks| {
        let mut buffers = [
            ranks[0].stream().upload(&[1f32; 64])?,
            ranks[1].stream().upload(&[2f32; 64])?,
        ];
        let [first, second] = &mut buffers;
        let wrong = [
            Operation::broadcast(first, 0),
            Operation::broadcast(second, 2),
        ];
        assert_refused(
            run_together(ranks.iter().zip(wrong)),
            ErrorKind::InvalidInput,
            "there is no rank 2 among 2",
        );
        let sums = buffers
            .iter_mut()
            .map(|it| Operation::all_reduce_in_place(it, Reduction::Sum));
        run_together(ranks.iter().zip(sums))?;
        assert_eq!([buffers[0].to_vec()?, buffers[1].to_vec()?], [[3.0; 64]; 2]);
        Ok(())
    })
}

fn disagreements_write_nothing(stream: &Stream) -> TestResult {
    on_each_rank(stream, |comm, stream| {
        let (rank, other) = (comm.rank(), 1 - comm.rank());
        let disagree = |outcome, text| assert_refused::<()>(outcome, ErrorKind::Disagreement, text);
        let (mut values, mut more) = (stream.upload(&[1f32; 8])?, stream.upload(&[1f32; 8])?);
        disagree(
            comm.all_reduce_in_place(&mut *values.slice_mut(..[8, 2][rank])?, Reduction::Sum),
            "all_reduce (sum) of 2 f32",
        );
        disagree(
            comm.all_reduce_in_place(&mut values, [Reduction::Sum, Reduction::Min][rank]),
            "(min)",
        );
        disagree(comm.broadcast(&mut values, rank), "from rank 1");
        let typed = if rank == 0 {
            comm.broadcast(&mut values, 0)
        } else {
            comm.broadcast(&mut *values.cast_mut::<u32>()?, 0)
        };
        disagree(typed, "8 u32");
        let lists = [
            Operation::broadcast(&mut values, 0),
            Operation::broadcast(&mut more, rank),
        ];
        disagree(
            comm.run(lists),
            "and 1 more; the difference lies after the first",
        );
        disagree(comm.send(&values, other), "sends 8 f32");
        let short = if rank == 0 {
            comm.send(&values, 1)
        } else {
            comm.receive(&mut *values.slice_mut(..3)?, 0)
        };
        disagree(short, "receives 3 f32");
        comm.all_reduce_in_place(&mut values, Reduction::Sum)?;
        assert_eq!(values.to_vec()?, [2.0; 8]);
        Ok(())
    })
}

fn a_rank_that_has_left(stream: &Stream) -> TestResult {
    with_pair(stream, |mut ranks| {
        ranks.pop();
        let sent = ranks[0].send(&stream.zeros::<f32>(1)?, 1);
        assert_refused(sent, ErrorKind::InvalidState, "rank 1 has left");
        Ok(())
    })
}

/// Freeing may wait for every device, and so for a kernel that waits for this very rank.
fn a_rank_may_free_memory_on_its_way(stream: &Stream) -> TestResult {
    on_each_rank(stream, |comm, stream| {
        let (mut values, spare) = (stream.upload(&[1u8])?, stream.zeros::<u8>(1)?);
        thread::sleep(SHORT * comm.rank() as u32);
        drop(spare);
        comm.all_reduce_in_place(&mut values, Reduction::Sum)?;
        assert_eq!(values.to_vec()?, [2]);
        Ok(())
    })
}

fn a_rank_that_never_calls(stream: &Stream) -> TestResult {
    with_pair(stream, |mut ranks| {
        ranks[0].set_deadline(SHORT);
        let (mut values, start) = (stream.upload(&[1f32; 8])?, Instant::now());
        assert_refused(
            ranks[0].all_reduce_in_place(&mut values, Reduction::Sum),
            ErrorKind::TimedOut,
            "within 300ms",
        );
        assert!(start.elapsed() >= SHORT);
        assert_eq!(values.to_vec()?, [1.0; 8]);
        for rank in &ranks {
            assert_refused(
                rank.run([]),
                ErrorKind::InvalidState,
                "was aborted: the other ranks did not answer",
            );
        }
        Ok(())
    })
}

fn a_queued_call_has_a_deadline(stream: &Stream) -> TestResult {
    with_pair(stream, |mut ranks| {
        let mut buffers = [stream.zeros::<f32>(8)?, ranks[1].stream().zeros(8)?];
        // The first call connects the ranks, and would itself wait for that.
        run_together(
            ranks.iter().zip(
                buffers
                    .iter_mut()
                    .map(|it| Operation::all_reduce_in_place(it, Reduction::Sum)),
            ),
        )?;
        ranks[0].set_deadline(SHORT);
        // SAFETY: the other rank makes no other call.
        let queued = unsafe {
            ranks[0].enqueue([Operation::all_reduce_in_place(
                &mut buffers[0],
                Reduction::Sum,
            )])
        };
        assert_refused(
            queued.and_then(|()| ranks[0].wait()),
            ErrorKind::TimedOut,
            "did not answer",
        );
        Ok(stream.synchronize()?)
    })
}

fn graphs_replay_queued_calls(stream: &Stream) -> TestResult {
    on_each_rank(stream, replay_a_sum)
}

fn replay_a_sum(comm: &Communicator, stream: &Stream) -> hip_libs::Result<()> {
    let (own, mut sum) = (stream.upload(&[1f32; 8])?, stream.zeros(8)?);
    let graph = stream.capture(|| {
        assert_refused(
            comm.all_reduce(&own, &mut sum, Reduction::Sum),
            ErrorKind::InvalidState,
            "enqueue can be captured",
        );
        // SAFETY: each rank replays this twice, and the test ends if that fails.
        unsafe { comm.enqueue([Operation::all_reduce(&own, &mut sum, Reduction::Sum)]) }
    })?;
    drop(own);
    for _ in 0..2 {
        sum.zero()?;
        graph.launch()?;
        comm.wait()?;
        assert_eq!(sum.to_vec()?, [comm.size() as f32; 8]);
    }
    Ok(())
}

fn one_rank_alone(stream: &Stream) -> TestResult {
    let _turn = TURN.lock();
    let comm = Communicator::join(stream, &Id::new()?, 0, 1, LONG)?;
    let (own, mut copy) = (stream.upload(&[1u64, 2])?, stream.zeros::<u64>(2)?);
    comm.run([Operation::send(&own, 0), Operation::receive(&mut copy, 0)])?;
    assert_eq!(copy.to_vec()?, [1, 2]);
    Ok(replay_a_sum(&comm, stream)?)
}

/// RCCL waits for the whole device as a communicator ends.
fn a_drop_spares_a_capture(stream: &Stream) -> TestResult {
    let _turn = TURN.lock();
    let comm = Communicator::for_streams(&[stream.device().stream()?], LONG)?;
    let mut values = stream.upload(&[1u8])?;
    let graph = stream.capture(|| {
        drop(comm);
        thread::sleep(SHORT);
        values.zero()
    })?;
    graph.launch()?;
    assert_eq!(values.to_vec()?, [0]);
    Ok(())
}

fn refusals(stream: &Stream) -> TestResult {
    let _turn = TURN.lock();
    let refused = |outcome, text| assert_refused::<()>(outcome, ErrorKind::InvalidInput, text);
    let id = Id::new()?;
    refused(
        Communicator::for_streams(&[], LONG).map(drop),
        "at least one stream",
    );
    refused(
        Communicator::for_streams(&[stream.clone(), stream.clone()], LONG).map(drop),
        "a device of its own",
    );
    refused(
        Communicator::join(stream, &id, 2, 2, LONG).map(drop),
        "no rank 2 among 2",
    );
    refused(
        Communicator::join(stream, &id, 0, usize::MAX, LONG).map(drop),
        "more than",
    );

    let comm = Communicator::join(stream, &id, 0, 1, Duration::MAX)?;
    let (two, mut three) = (stream.zeros::<f32>(2)?, stream.zeros(3)?);
    refused(
        comm.all_reduce(&two, &mut three, Reduction::Sum),
        "all_reduce: output has 3 elements, but input has 2",
    );
    refused(
        comm.all_gather(&two, &mut three),
        "all_gather: whole has 3 elements",
    );
    refused(
        comm.reduce_scatter(&two, &mut three, Reduction::Sum),
        "reduce_scatter: whole has 2 elements",
    );
    refused(comm.send(&two, usize::MAX), "send: there is no rank");
    Ok(comm.broadcast(&mut three, 0)?)
}

fn nobody_else_joins(stream: &Stream) -> TestResult {
    let _turn = TURN.lock();
    let joined = Communicator::join(stream, &Id::new()?, 0, 2, SHORT);
    assert_refused(joined, ErrorKind::TimedOut, "joining as rank 0 of 2");
    Ok(())
}

fn a_foreign_id_is_explained(stream: &Stream) -> TestResult {
    let joined = Communicator::join(stream, &Id::from_bytes([7; 128]), 0, 2, LONG);
    assert_refused(joined, ErrorKind::Library, "this id is from another");
    Ok(())
}

fn ids_are_text(_: &Stream) -> TestResult {
    let id = Id::from_bytes(std::array::from_fn(|at| (at * 7) as u8));
    assert_eq!(
        format!("\u{feff}{}\r\n", id.to_string().to_uppercase()).parse::<Id>()?,
        id
    );
    for text in [
        "",
        &id.to_string()[1..],
        &"é".repeat(128),
        &"+f".repeat(128),
    ] {
        assert_refused(
            text.parse::<Id>(),
            ErrorKind::InvalidInput,
            "256 hexadecimal digits",
        );
    }
    Ok(())
}
