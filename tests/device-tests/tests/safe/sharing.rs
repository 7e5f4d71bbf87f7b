//! Launches on the buffers of other streams.

use hip_safe::{DeviceSlice, In, Kernel, Launch, Out, Result, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, delay, module, set_bytes};

pub fn tests() -> Vec<Test> {
    tests![
        a_launch_takes_its_turn_with_the_owner,
        a_reader_sees_each_kind_of_later_write,
        the_owner_waits_for_more_readers_than_it_lists,
    ]
}

type Copy = Kernel<(In<u32>, Out<u32>)>;

fn copy(kernel: &Copy, from: &DeviceSlice<u32>, to: &mut DeviceSlice<u32>) -> Result<()> {
    let stream = to.stream().clone();
    // SAFETY: one thread copies one element, and neither slice is empty.
    unsafe { kernel.launch(&stream, Launch::new(1, 1), (from, to)) }
}

fn a_launch_takes_its_turn_with_the_owner(owner: &Stream) -> TestResult {
    let (guest, kernel): (_, Add) = (owner.device().stream()?, module(owner)?.kernel("add")?);
    let mut values = owner.upload(&[5])?;
    delay(owner)?;
    values.zero()?;
    // SAFETY: the length is right.
    unsafe { kernel.launch(&guest, Launch::covering(1), (&mut values, 1, 1)) }?;
    delay(&guest)?;
    // SAFETY: as above.
    unsafe { kernel.launch(&guest, Launch::covering(1), (&mut values, 2, 1)) }?;
    assert_eq!(values.to_vec()?, [3]);
    Ok(())
}

fn a_reader_sees_each_kind_of_later_write(owner: &Stream) -> TestResult {
    let (guest, third) = (owner.device().stream()?, owner.device().stream()?);
    let (adder, copier) = (
        module(owner)?.kernel("add")?,
        module(owner)?.kernel("copy_one")?,
    );
    let (mut values, mut seen) = (owner.upload(&[1, 1])?, guest.zeros(1)?);
    let (on_third, mut expect) = (
        third.upload(&[8, 8])?,
        |values: &DeviceSlice<u32>, value| {
            copy(&copier, values, &mut seen)?;
            assert_eq!(seen.to_vec()?, [value]);
            // The owner has waited for its guests, so that its next work takes the quick path.
            owner.synchronize()
        },
    );
    expect(&values, 1)?;

    delay(owner).and_then(|()| add(&adder, &mut values, 1))?;
    expect(&values, 2)?;
    delay(owner).and_then(|()| values.zero())?;
    expect(&values, 0)?;
    delay(&third).and_then(|()| values.copy_from(&on_third))?;
    expect(&values, 8)?;

    // A third stream writes, and the owner takes over the wait for it.
    delay(&third).and_then(|()| set_bytes(&third, &mut values, 1))?;
    drop(owner.record()?);
    expect(&values, 0x0101_0101)?;

    let graph = owner.capture(|| values.zero())?;
    expect(&values, 0x0101_0101)?;
    delay(owner).and_then(|()| graph.launch())?;
    Ok(expect(&values, 0)?)
}

fn the_owner_waits_for_more_readers_than_it_lists(owner: &Stream) -> TestResult {
    let (guest, kernel) = (owner.device().stream()?, module(owner)?.kernel("copy_one")?);
    let (mut values, mut seen) = (owner.upload(&[7; 70])?, guest.zeros(70)?);
    delay(&guest)?;
    for index in 0..70 {
        copy(
            &kernel,
            &values.slice(index..=index)?,
            &mut seen.slice_mut(index..=index)?,
        )?;
    }
    values.slice_mut(..1)?.zero()?;
    assert_eq!(seen.to_vec()?, [7; 70]);
    Ok(())
}
