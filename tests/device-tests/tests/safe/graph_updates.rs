use hip_safe::{Buffer, ErrorKind, Graph, KernelNode, Launch, Result, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::{Add, add, assert_fails, delay, module};

pub fn tests() -> Vec<Test> {
    tests![
        an_update_changes_only_later_replays,
        a_graph_keeps_and_orders_the_buffers_of_an_update,
        a_long_loop_renews_the_instance_and_loses_no_update,
        a_wrong_node_or_shape_is_refused,
        only_a_launch_that_was_just_captured_has_a_node,
    ]
}

fn record(kernel: &Add, values: &mut Buffer<u32>) -> Result<(Graph, KernelNode)> {
    let (stream, mut node) = (values.stream().clone(), None);
    let graph = stream.capture(|| {
        add(kernel, values, 1)?;
        node = Some(stream.last_launch()?);
        add(kernel, values, 1000)
    })?;
    Ok((graph, node.unwrap()))
}

fn an_update_changes_only_later_replays(stream: &Stream) -> TestResult {
    let (kernel, mut values) = (module(stream)?.kernel("add")?, stream.zeros(3)?);
    let (mut graph, node) = record(&kernel, &mut values)?;
    delay(stream)?;
    graph.launch()?;
    for position in 0..3 {
        let args = (
            &mut values.slice_mut(position..=position)?,
            10 << position,
            1,
        );
        // SAFETY: one thread writes one element.
        unsafe { kernel.update(&mut graph, node, Launch::new(1, 1), args) }?;
        graph.launch()?;
    }
    assert_eq!(values.to_vec()?, [4011, 4021, 4041]);
    Ok(())
}

fn a_graph_keeps_and_orders_the_buffers_of_an_update(stream: &Stream) -> TestResult {
    let module = module(stream)?;
    let (mut graph, node) = record(&module.kernel("add")?, &mut stream.zeros(1)?)?;
    let (kernel, other) = (module.dynamic_kernel("add")?, stream.device().stream()?);
    let mut update = |values: &mut Buffer<u32>| {
        let mut call = kernel.call();
        // SAFETY: the kernel checks its index against the length.
        unsafe {
            (call.arg(values).arg(5u32).arg(300u64)).update(&mut graph, node, Launch::covering(300))
        }?;
        delay(stream).and_then(|()| graph.launch())
    };
    update(&mut other.zeros(300)?)?;
    let mut values = other.zeros(300)?;
    update(&mut values)?;
    assert_eq!(values.to_vec()?, [5; 300]);
    assert!(values.into_raw().is_err());
    Ok(())
}

fn a_long_loop_renews_the_instance_and_loses_no_update(stream: &Stream) -> TestResult {
    let (kernel, mut values): (Add, _) = (module(stream)?.kernel("add")?, stream.zeros(1)?);
    let mut nodes = Vec::new();
    let mut graph = stream.capture(|| {
        (0..3).try_for_each(|_| {
            add(&kernel, &mut values, 1)?;
            stream.last_launch().map(|node| nodes.push(node))
        })
    })?;
    let mut update = |graph: &mut Graph, node, amount| {
        // SAFETY: one thread writes one element.
        unsafe { kernel.update(graph, node, Launch::new(1, 1), (&mut values, amount, 1)) }
    };
    update(&mut graph, nodes[0], 100)?;
    graph.launch()?;
    let (first, mut updates) = (graph.as_raw(), 0);
    while graph.as_raw() == first {
        update(&mut graph, nodes[1], 20)?;
        updates += 1;
        assert!(updates < 40_000);
    }
    graph.launch()?;
    assert_eq!(values.to_vec()?, [102 + 121]);
    Ok(())
}

fn a_wrong_node_or_shape_is_refused(stream: &Stream) -> TestResult {
    let (kernel, mut values) = (module(stream)?.kernel("add")?, stream.zeros(1)?);
    let ((mut graph, node), (_, foreign)) =
        (record(&kernel, &mut values)?, record(&kernel, &mut values)?);
    let (twin, one): (Add, _) = (module(stream)?.kernel("add")?, Launch::new(1, 1));
    for (kernel, node, launch, reason) in [
        (&kernel, foreign, one, "another graph"),
        (&twin, node, one, "another kernel"),
        (&kernel, node, Launch::covering(0), "is empty"),
        (&kernel, node, one.cooperative(), "cooperative"),
    ] {
        // SAFETY: one thread would write one element.
        let updated = unsafe { kernel.update(&mut graph, node, launch, (&mut values, 7, 1)) };
        assert_fails(updated, ErrorKind::InvalidInput, reason);
    }
    // SAFETY: as above.
    let managed =
        unsafe { kernel.update(&mut graph, node, one, (&mut stream.managed_zeros(1)?, 7, 1)) };
    assert_fails(managed, ErrorKind::InvalidState, "managed");
    graph.launch()?;
    assert_eq!(values.to_vec()?, [1001]);
    Ok(())
}

fn only_a_launch_that_was_just_captured_has_a_node(stream: &Stream) -> TestResult {
    let (kernel, mut values): (Add, _) = (module(stream)?.kernel("add")?, stream.zeros(1)?);
    let none = || {
        drop(assert_fails(
            stream.last_launch(),
            ErrorKind::InvalidState,
            "a launch",
        ))
    };
    none();
    stream.capture(|| {
        none();
        add(&kernel, &mut values, 1).and_then(|()| values.zero())?;
        none();
        add(&kernel, &mut values, 1)?;
        // SAFETY: nothing is launched.
        unsafe { kernel.launch(stream, Launch::covering(0), (&mut values, 1, 0)) }.map(|()| none())
    })?;
    Ok(())
}
