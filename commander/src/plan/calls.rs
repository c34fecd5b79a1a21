//! Refuses recursion, and works out how far steps expand through their blocks without expanding them.

use super::Schedule;
use crate::input::{Diagnostic, Diagnostics, limits, quoted};
use crate::schedule::{Block, Step, all_steps};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Default)]
struct Extent {
    steps: u64,
    depth: usize,
}

/// The number and depth of the steps that each block expands to.
pub struct Calls<'a> {
    blocks: HashMap<&'a str, Extent>,
    diagnostics: &'a Diagnostics,
}

impl<'a> Calls<'a> {
    pub fn new(schedule: &'a Schedule, diagnostics: &'a Diagnostics) -> Self {
        let mut in_order: Vec<&Block> = schedule.blocks.values().collect();
        in_order.sort_by_key(|block| &block.name);
        let mut graph = DiGraph::<&Block, ()>::new();
        let nodes: HashMap<&str, _> =
            in_order.iter().map(|block| (&*block.name, graph.add_node(*block))).collect();
        for block in &in_order {
            for callee in all_steps(&block.steps).filter_map(|step| nodes.get(called(step)?)) {
                graph.add_edge(nodes[&*block.name], *callee, ());
            }
        }
        let mut calls = Self { blocks: HashMap::new(), diagnostics };
        // A group comes after all those that it calls.
        for group in kosaraju_scc(&graph) {
            if group.len() > 1 || graph.contains_edge(group[0], group[0]) {
                refuse_recursion(group.iter().map(|&node| graph[node]).collect(), diagnostics);
            } else {
                let block = graph[group[0]];
                calls.blocks.insert(&block.name, calls.measure(&block.steps));
            }
        }
        calls
    }

    /// How many steps these are with their blocks opened. Too deep a nesting is noted as a mistake.
    pub fn count(&self, parts: &[&[Step]]) -> u64 {
        let mut total: u64 = 0;
        for step in parts.iter().copied().flatten() {
            let extent = self.measure(std::slice::from_ref(step));
            if extent.depth > limits::NESTING {
                let message =
                    format!("steps and blocks are nested deeper than the limit of {}", limits::NESTING);
                self.diagnostics
                    .add(&step.place, Diagnostic::new(message, "call the blocks one after another"));
            }
            total = total.saturating_add(extent.steps);
        }
        total
    }

    fn measure(&self, steps: &[Step]) -> Extent {
        steps.iter().fold(Extent::default(), |so_far, step| {
            let inner = match called(step) {
                Some(block) => self.blocks.get(block).copied().unwrap_or_default(),
                None => self.measure(step.inner()),
            };
            Extent {
                steps: so_far.steps.saturating_add(inner.steps).saturating_add(1),
                depth: so_far.depth.max(inner.depth + 1),
            }
        })
    }
}

fn called(step: &Step) -> Option<&str> {
    step.action.parts().block?.plain()
}

fn refuse_recursion(mut group: Vec<&Block>, diagnostics: &Diagnostics) {
    group.sort_by_key(|block| (block.place.line, &block.name));
    let names: HashSet<&str> = group.iter().map(|block| &*block.name).collect();
    let others: Vec<&str> = group[1..].iter().map(|block| &*block.name).collect();
    let through =
        if others.is_empty() { String::new() } else { format!(" through {}", quoted(&others.join(", "))) };
    let message = format!("recursion: block {} calls itself{through}", quoted(&group[0].name));
    let call = all_steps(&group[0].steps).find(|step| called(step).is_some_and(|name| names.contains(name)));
    let place = call.map_or(&group[0].place, |call| &call.place).attribute("block");
    diagnostics.add(&place, Diagnostic::new(message, "use <repeat> or <poll> to run steps again"));
}
