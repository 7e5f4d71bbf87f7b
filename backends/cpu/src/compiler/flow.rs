//! Puts the calls of one function in the order in which a wavefront runs them.
//!
//! A block follows all that can reach it without a turn of a loop, and a loop's blocks stay together.
//! If the lanes at the earliest call always go first, those that parted at a branch meet again at
//! the first place that they share. Lanes that would turn a loop wait for the rest at its end.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::assembly::Line;

/// A place where lanes wait, as the number of a line.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Call(usize),
    /// The label at which a loop begins each turn.
    Turn(usize),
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

pub(super) struct Order {
    pub stops: Vec<Stop>,
    /// The calls among them that lie on a way out of a loop.
    pub leaving: Vec<usize>,
}

struct Block {
    first_line: usize,
    meetings: Vec<usize>,
}

enum Pending {
    Component(Vec<NodeIndex>),
    Turn(usize),
}

pub(super) fn order(
    lines: &[Line<'_>],
    callee: impl Fn(Option<&str>) -> Callee,
) -> Result<Order, Tangle> {
    let graph = graph(lines, callee);
    let live: Vec<_> = Dfs::new(&graph, NodeIndex::new(0)).iter(&graph).collect();
    if let Some(jump) = lines.iter().position(|&line| line == Line::ComputedJump) {
        return Err(Tangle::ComputedJump(jump));
    }
    let mut is_live = vec![false; graph.node_count()];
    live.iter().for_each(|node| is_live[node.index()] = true);

    let (mut stops, mut leaving) = (Vec::new(), Vec::new());
    let mut pending = components(&graph, &live, None, &mut leaving);
    while let Some(next) = pending.pop() {
        let members = match next {
            Pending::Component(members) => members,
            Pending::Turn(line) => {
                stops.push(Stop::Turn(line));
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
        pending.push(Pending::Turn(graph[header].first_line));
        pending.extend(components(&graph, &members, Some(header), &mut leaving));
    }
    Ok(Order { stops, leaving })
}

/// The loops and single blocks among `nodes`, the last to run first, without the edges to `header`.
fn components(
    graph: &DiGraph<Block, ()>,
    nodes: &[NodeIndex],
    header: Option<NodeIndex>,
    leaving: &mut Vec<usize>,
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
    let mut components: Vec<Vec<NodeIndex>> = Vec::new();
    // For each component, the block that ends it if it is a loop.
    let mut loop_ends = Vec::new();
    let mut owners = vec![usize::MAX; nodes.len()];
    for found in kosaraju_scc(&part).into_iter().rev() {
        let last = found.iter().map(|&it| part[it]).max();
        let sources =
            (found.iter()).flat_map(|&it| part.neighbors_directed(it, petgraph::Incoming));
        let mut sources = sources
            .map(|it| owners[it.index()])
            .filter(|&it| it != usize::MAX);
        // A way out of a loop that is written inside it runs in the turn that takes it.
        let around =
            (sources.next()).filter(|&it| last < loop_ends[it] && sources.all(|other| other == it));
        if around.is_some() {
            leaving.extend(found.iter().flat_map(|&it| &graph[part[it]].meetings));
        }
        let owner = around.unwrap_or_else(|| {
            loop_ends.push(last.filter(|_| found.len() > 1));
            components.push(Vec::new());
            components.len() - 1
        });
        found.iter().for_each(|it| owners[it.index()] = owner);
        components[owner].extend(found.into_iter().map(|it| part[it]));
    }
    components.iter_mut().for_each(|members| members.sort());
    components
        .into_iter()
        .rev()
        .map(Pending::Component)
        .collect()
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
