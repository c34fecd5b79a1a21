//! Finds the instances that a write may match where no equality gives a key, as with `value gt first + 5`.
//!
//! A segment tree over the slots holds the extents of each group of instances, so a whole group is ruled out at once.

use super::chains::Slot;
use super::extent::{Extent, Unjudgeable};
use std::ops::ControlFlow;

/// A segment tree of the value ranges of the instances that wait at one filter.
///
/// Node 1 is the root, node `n` has the children `2n` and `2n + 1`, and the second half has a leaf for each slot.
#[derive(Default)]
pub struct ExtentTree {
    /// One extent for each name of the condition, or none where no instance is below the node.
    nodes: Vec<Vec<Extent>>,
    spare: Vec<Extent>,
}

impl ExtentTree {
    pub fn set(&mut self, slot: Slot, extents: impl IntoIterator<Item = Extent>) {
        if slot as usize >= self.leaves() {
            self.grow((slot as usize + 1).next_power_of_two());
        }
        let mut node = self.leaves() + slot as usize;
        self.nodes[node].clear();
        self.nodes[node].extend(extents);
        while node > 1 && self.refresh(node / 2) {
            node /= 2;
        }
    }

    pub fn remove(&mut self, slot: Slot) {
        if (slot as usize) < self.leaves() {
            self.set(slot, []);
        }
    }

    /// Visits every instance for which `holds` may be true, and at least one for which it fails, if there is any.
    pub fn search(
        &self,
        holds: impl Fn(&[Extent]) -> Result<Option<bool>, Unjudgeable>,
        mut visit: impl FnMut(Slot) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.search_below(1, &holds, &mut visit)
    }

    fn search_below(
        &self,
        mut node: usize,
        holds: &impl Fn(&[Extent]) -> Result<Option<bool>, Unjudgeable>,
        visit: &mut impl FnMut(Slot) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(extents) = self.nodes.get(node).filter(|extents| !extents.is_empty()) else {
            return ControlFlow::Continue(());
        };
        if node < self.leaves() {
            match holds(extents) {
                Ok(Some(false)) => return ControlFlow::Continue(()),
                Err(Unjudgeable::ForAll) => {
                    while node < self.leaves() {
                        node = 2 * node + usize::from(self.nodes[2 * node].is_empty());
                    }
                }
                Ok(_) | Err(Unjudgeable::Perhaps) => {
                    self.search_below(2 * node, holds, visit)?;
                    return self.search_below(2 * node + 1, holds, visit);
                }
            }
        }
        visit((node - self.leaves()) as Slot)
    }

    fn leaves(&self) -> usize {
        self.nodes.len() / 2
    }

    fn grow(&mut self, leaves: usize) {
        let old_leaves = self.nodes.split_off(self.leaves());
        self.nodes = vec![Vec::new(); leaves];
        self.nodes.extend(old_leaves);
        self.nodes.resize(2 * leaves, Vec::new());
        for node in (1..leaves).rev() {
            self.refresh(node);
        }
    }

    /// Recomputes a node from its children, and returns whether that changed it.
    fn refresh(&mut self, node: usize) -> bool {
        self.spare.clear();
        match (&self.nodes[2 * node][..], &self.nodes[2 * node + 1][..]) {
            ([], only) | (only, []) => self.spare.extend_from_slice(only),
            (left, right) => self.spare.extend(left.iter().zip(right).map(|(left, right)| left.union(right))),
        }
        std::mem::swap(&mut self.spare, &mut self.nodes[node]);
        self.spare != self.nodes[node]
    }
}
