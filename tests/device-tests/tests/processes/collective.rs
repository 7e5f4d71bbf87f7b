//! A collective beside a thread whose frees are postponed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use device_tests::lacks_a_second_device;
use hip_libs::collectives::{Communicator, Reduction};
use hip_safe::{Device, Result};
use hiptensor_test_util::harness::{Size, Test, TestResult, size};

use crate::{Program, output_of, program};

const NAME: &str = "no_rank_runs_a_postponed_free";

pub const PROGRAMS: &[Program] = &[(NAME, reduce_beside_a_loader)];

pub fn tests() -> Vec<Test> {
    let test = Test::new(NAME, |_| {
        output_of(&mut program(NAME), 0);
        Ok(())
    });
    vec![test.ignore_if(lacks_a_second_device)]
}

fn reduce_beside_a_loader() -> TestResult {
    let streams = [Device::new(0)?.stream()?, Device::new(1)?.stream()?];
    let ranks = Communicator::for_streams(&streams, Duration::from_secs(240))?;
    let (steps, is_over) = (
        if size() == Size::Small { 20 } else { 2000 },
        AtomicBool::new(false),
    );
    let load = || -> Result<()> {
        let copies = Device::new(0)?.stream()?;
        let source = copies.zeros::<f32>(16)?;
        while !is_over.load(Ordering::Acquire) {
            let batch = copies.device().pinned_zeros::<f32>(16)?;
            copies.on_complete(move || drop(batch))?;
            drop(
                source
                    .start_download(copies.device().pinned_zeros(16)?)?
                    .into_future(),
            );
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    };
    let reduce = |rank: &Communicator| -> hip_libs::Result<()> {
        let mut values = rank.stream().upload(&[rank.rank() as u32])?;
        (0..steps).try_for_each(|_| rank.all_reduce_in_place(&mut values, Reduction::Max))?;
        assert_eq!(values.to_vec()?, [1]);
        Ok(())
    };
    thread::scope(|scope| {
        let loader = scope.spawn(load);
        let reducers: Vec<_> = ranks
            .iter()
            .map(|rank| scope.spawn(|| reduce(rank)))
            .collect();
        let outcomes: Vec<_> = reducers.into_iter().map(|reducer| reducer.join()).collect();
        is_over.store(true, Ordering::Release);
        loader.join().unwrap()?;
        Ok(outcomes
            .into_iter()
            .try_for_each(|outcome| outcome.unwrap())?)
    })
}
