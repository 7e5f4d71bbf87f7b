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
    let mut pending = components(&graph, &live, None);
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
        pending.push(Pending::Iteration(graph[header].first_line));
        pending.extend(components(&graph, &members, Some(header)));
    }
    Ok(stops)
}

/// The loops and single blocks among `nodes`, the last to run first, without the edges to `header`.
fn components(
    graph: &DiGraph<Block, ()>,
    nodes: &[NodeIndex],
    header: Option<NodeIndex>,
) -> Vec<Pending> {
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
        Pending::Component(members)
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
                let Callee { meets, returns } = callee(name);
                graph[block].meetings.extend(meets.then_some(number));
                if returns {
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
