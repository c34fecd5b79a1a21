//! The states that a search has met, and how it came to each.

use crate::expression::Value;
use crate::model::Stimulus;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// The states that a search has found. Nodes are numbered in the order of discovery, so visiting them in
/// order is a breadth-first search.
pub struct Search {
    /// The length of the prefix. Within the prefix, equal states at different depths are different nodes,
    /// because different stimuli follow.
    prefix: usize,
    values: IndexSet<Value, RandomState>,
    /// Each state as indices into `values`. That takes a twelfth of the memory, which matters at a million
    /// states.
    keys: IndexSet<Box<[u32]>, RandomState>,
    nodes: Vec<NodeInfo>,
}

struct NodeInfo {
    depth: usize,
    origin: Option<(usize, Stimulus)>,
}

impl Search {
    pub fn new(prefix: usize) -> Self {
        Self { prefix, values: IndexSet::default(), keys: IndexSet::default(), nodes: Vec::new() }
    }

    /// Adds a start node that `depth` stimuli have led to. Returns the node and whether it is new.
    pub fn add_root(&mut self, state: &[Value], depth: usize) -> (usize, bool) {
        self.insert(state, NodeInfo { depth, origin: None })
    }

    pub fn add(&mut self, state: &[Value], parent: usize, stimulus: &Stimulus) -> (usize, bool) {
        self.insert(
            state,
            NodeInfo { depth: self.depth(parent) + 1, origin: Some((parent, stimulus.clone())) },
        )
    }

    fn insert(&mut self, state: &[Value], info: NodeInfo) -> (usize, bool) {
        let values = state.iter().map(|value| self.values.insert_full(value.clone()).0);
        let key = values.chain([info.depth.min(self.prefix)]).map(|index| index as u32).collect();
        let (node, is_new) = self.keys.insert_full(key);
        if is_new {
            self.nodes.push(info);
        }
        (node, is_new)
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn state(&self, node: usize) -> Vec<Value> {
        let key = &self.keys[node];
        key[..key.len() - 1].iter().map(|index| self.values[*index as usize].clone()).collect()
    }

    pub fn depth(&self, node: usize) -> usize {
        self.nodes[node].depth
    }

    pub fn root_of(&self, node: usize) -> usize {
        self.origins(node).last().map_or(node, |(parent, _)| *parent)
    }

    /// Returns the stimuli from the root to the node, followed by `last`.
    pub fn path(&self, node: usize, last: &Stimulus) -> Vec<Stimulus> {
        let earlier = self.origins(node).map(|(_, stimulus)| stimulus);
        let mut path: Vec<Stimulus> = [last].into_iter().chain(earlier).cloned().collect();
        path.reverse();
        path
    }

    fn origins(&self, node: usize) -> impl Iterator<Item = &(usize, Stimulus)> {
        std::iter::successors(self.nodes[node].origin.as_ref(), |(parent, _)| {
            self.nodes[*parent].origin.as_ref()
        })
    }
}
