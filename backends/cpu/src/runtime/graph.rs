//! Graphs. A graph is the captured operations in the order of their submission.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use hip_sys::{hipError_t, hipGraphNodeType};
use parking_lot::Mutex;

use super::launch::Launch;
use super::operation::Operation;
use crate::Result;

/// A captured operation's number, which is never reused and serves as its `hipGraphNode_t`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node(pub usize);

/// The nodes of all graphs that exist, as a node's handle does not name its graph.
static KINDS: Mutex<BTreeMap<Node, hipGraphNodeType>> = Mutex::new(BTreeMap::new());

impl Node {
    pub fn kind(self) -> Result<hipGraphNodeType> {
        let kind = KINDS.lock().get(&self).copied();
        kind.ok_or(hipError_t::hipErrorInvalidValue)
    }
}

fn kind_of(operation: &Operation) -> hipGraphNodeType {
    match operation {
        Operation::Launch { .. } => hipGraphNodeType::hipGraphNodeTypeKernel,
        Operation::Copy { .. } => hipGraphNodeType::hipGraphNodeTypeMemcpy,
        Operation::Fill { .. } => hipGraphNodeType::hipGraphNodeTypeMemset,
        Operation::Callback { .. } => hipGraphNodeType::hipGraphNodeTypeHost,
        Operation::Graph { .. } => hipGraphNodeType::hipGraphNodeTypeGraph,
        // Nothing else is ever captured.
        _ => hipGraphNodeType::hipGraphNodeTypeEmpty,
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    /// One for each operation, in ascending order.
    nodes: Vec<Node>,
    operations: Vec<Operation>,
}

impl Graph {
    pub(super) fn push(&mut self, operation: Operation) -> Node {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let node = Node(NEXT.fetch_add(1, Ordering::Relaxed));
        self.nodes.push(node);
        KINDS.lock().insert(node, kind_of(&operation));
        self.operations.push(operation);
        node
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let mut kinds = KINDS.lock();
        for node in &self.nodes {
            kinds.remove(node);
        }
    }
}

pub(crate) struct Executable {
    /// Its nodes end with the graph.
    graph: Weak<Graph>,
    operations: Mutex<Arc<[Operation]>>,
}

impl Executable {
    pub fn new(graph: &Arc<Graph>) -> Self {
        Self {
            graph: Arc::downgrade(graph),
            operations: Mutex::new(graph.operations.as_slice().into()),
        }
    }

    pub fn replay(&self) -> Operation {
        Operation::Graph(Arc::clone(&self.operations.lock()))
    }

    /// Changes a kernel's node for later replays. Pending ones keep the list that they hold.
    pub fn replace_launch(&self, node: Node, launch: Launch) -> Result<()> {
        let graph = self.graph.upgrade();
        let index = graph.and_then(|graph| graph.nodes.binary_search(&node).ok());
        let mut operations = self.operations.lock();
        match index.and_then(|index| Arc::make_mut(&mut operations).get_mut(index)) {
            Some(Operation::Launch(old))
                if old.function.device.ordinal == launch.function.device.ordinal =>
            {
                *old = Arc::new(launch);
                Ok(())
            }
            _ => Err(hipError_t::hipErrorInvalidValue),
        }
    }
}
