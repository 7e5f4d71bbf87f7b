//! Puts the calls of one function in the order in which a wavefront runs them.
//!
//! A block comes after all that can reach it within one iteration, and a loop's blocks stay together.
//! If the lanes at the earliest call always go first, those that diverged at a branch reconverge at
//! the first place that they share. At the end of an iteration, lanes wait for the rest before they
//! start the next. A block that ends in `break` is no part of its loop, so as on AMD it runs once,
//! after the loop, for all the lanes that took it.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::assembly::Line;

/// A place where lanes wait, as the number of a line.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Call(usize),
    /// The label at which a loop begins each iteration.
    Iteration(usize),
}

pub(super) struct Callee {
    /// Whether it can reach a wavefront function.
    pub meets: bool,
    /// Whether all lanes that call it leave it together, from one wavefront function.
    pub meets_once: bool,
    pub returns: bool,
}

/// Control flow with no such order, and the line of a call inside it.
pub(super) enum Tangle {
    SideEntry(usize),
    ComputedJump(usize),
}

struct Block {
    first_line: usize,
    meetings: Vec<usize>,
    /// Whether the lanes leave the last of those together.
    ends_together: bool,
}

enum Pending {
    Component(Vec<NodeIndex>),
    Iteration(usize),
}

pub(super) fn order(
    lines: &[Line<'_>],
    callee: impl Fn(Option<&str>) -> Callee,
) -> Result<Vec<Stop>, Tangle> {
    let graph = graph(lines, callee);
    let live: Vec<_> = Dfs::new(&graph, NodeIndex::new(0)).iter(&graph).collect();
    if let Some(jump) = lines.iter().position(|&line| line == Line::ComputedJump) {
        return Err(Tangle::ComputedJump(jump));
    }
    let mut is_live = vec![false; graph.node_count()];
    live.iter().for_each(|node| is_live[node.index()] = true);

    let mut stops = Vec::new();
    let outermost = components(&graph, &live, None).into_iter();
    let mut pending = Vec::from_iter(outermost.map(Pending::Component));
    while let Some(next) = pending.pop() {
        let members = match next {
            Pending::Component(members) => members,
            Pending::Iteration(line) => {
                stops.push(Stop::Iteration(line));
                continue;
            }
        };
        let Some(&meeting) = members.iter().find_map(|&it| graph[it].meetings.first()) else {
            continue;
        };
        if let [only] = members[..] {
            stops.extend(graph[only].meetings.iter().map(|&line| Stop::Call(line)));
            continue;
        }
        let is_entry = |&node: &NodeIndex| {
            (graph.neighbors_directed(node, petgraph::Incoming))
                .any(|from| is_live[from.index()] && members.binary_search(&from).is_err())
        };
        let [header] = members.iter().copied().filter(is_entry).collect::<Vec<_>>()[..] else {
            return Err(Tangle::SideEntry(meeting));
        };
        let body = components(&graph, &members, Some(header));
        if !ends_together(&graph, &members, header, &body) {
            pending.push(Pending::Iteration(graph[header].first_line));
        }
        pending.extend(body.into_iter().map(Pending::Component));
    }
    Ok(stops)
}

/// Whether each iteration of a loop passes the loop's last wavefront function, as in a reduction.
/// The lanes then leave that together, and need not wait again.
fn ends_together(
    graph: &DiGraph<Block, ()>,
    members: &[NodeIndex],
    header: NodeIndex,
    body: &[Vec<NodeIndex>],
) -> bool {
    let meets = |part: &&Vec<_>| {
        part.iter()
            .any(|&node: &NodeIndex| !graph[node].meetings.is_empty())
    };
    let Some(&[last]) = body.iter().find(meets).map(Vec::as_slice) else {
        return false;
    };
    let others = Vec::from_iter(members.iter().copied().filter(|&node| node != last));
    let can_skip_it = |part: &Vec<_>| part.len() > 1 && part.contains(&header);
    graph[last].ends_together && !components(graph, &others, None).iter().any(can_skip_it)
}

/// The loops and single blocks among `nodes`, the last to run first, without the edges to `header`.
fn components(
    graph: &DiGraph<Block, ()>,
    nodes: &[NodeIndex],
    header: Option<NodeIndex>,
) -> Vec<Vec<NodeIndex>> {
    let mut part = DiGraph::<NodeIndex, ()>::new();
    let inner: HashMap<_, _> = nodes.iter().map(|&it| (it, part.add_node(it))).collect();
    for from in nodes {
        for to in graph.neighbors(*from).filter(|&to| Some(to) != header) {
            if let Some(&to) = inner.get(&to) {
                part.add_edge(inner[from], to, ());
            }
        }
    }
    let members = |found: Vec<NodeIndex>| {
        let mut members: Vec<_> = found.into_iter().map(|node| part[node]).collect();
        members.sort();
        members
    };
    kosaraju_scc(&part).into_iter().map(members).collect()
}

/// A label is a block by itself, so no block leads straight to itself.
fn graph(lines: &[Line<'_>], callee: impl Fn(Option<&str>) -> Callee) -> DiGraph<Block, ()> {
    let mut graph = DiGraph::new();
    let (mut labels, mut jumps) = (HashMap::new(), Vec::new());
    let start = |graph: &mut DiGraph<_, _>, first_line, after: Option<NodeIndex>| {
        let meetings = Vec::new();
        let block = graph.add_node(Block {
            first_line,
            meetings,
            ends_together: false,
        });
        after.map(|before| graph.add_edge(before, block, ()));
        block
    };
    let mut block = start(&mut graph, 0, None);
    for (number, &line) in lines.iter().enumerate() {
        let goes_on = match line {
            Line::Other | Line::Store | Line::Division => continue,
            Line::Label(name) => {
                block = start(&mut graph, number, Some(block));
                labels.insert(name, block);
                true
            }
            Line::Call(name) => {
                let callee = callee(name);
                if callee.meets {
                    graph[block].meetings.push(number);
                    graph[block].ends_together = callee.meets_once;
                }
                if callee.returns {
                    continue;
                }
                false
            }
            Line::Branch(label) | Line::Jump(label) => {
                jumps.push((block, label));
                matches!(line, Line::Branch(_))
            }
            Line::ComputedJump | Line::Return | Line::Trap => false,
        };
        block = start(&mut graph, number, goes_on.then_some(block));
    }
    for (from, label) in jumps {
        labels.get(label).map(|&to| graph.add_edge(from, to, ()));
    }
    graph
}
