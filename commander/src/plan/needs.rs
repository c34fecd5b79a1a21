//! Links each case to those that it needs.

use super::Case;
use super::matching::CaseIndex;
use crate::input::{Diagnostic, Diagnostics, limits, quoted};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use std::ops::Range;

pub fn link(cases: &mut [Case], diagnostics: &Diagnostics) {
    if cases.iter().all(|case| case.written.needs.is_empty()) {
        return;
    }
    let index = CaseIndex::new(cases);
    let (mut links, mut start, mut pairs) = (Vec::new(), 0, 0);
    for rows in cases.chunk_by(Case::shares_written_case) {
        let needed = needed_by(&rows[0], cases, &index, diagnostics);
        pairs += rows.len() * needed.iter().map(Range::len).sum::<usize>();
        if pairs > limits::NEEDS {
            let message = "with tables expanded, `needs` passes the limit of 10 million pairs of cases";
            let diagnostic =
                Diagnostic::new(message, "let one case need the whole table, and need that case");
            return diagnostics.add(&rows[0].written.place.attribute("needs"), diagnostic);
        }
        let mut needed: Vec<usize> = needed.into_iter().flatten().collect();
        needed.sort_unstable();
        needed.dedup();
        links.push((start..start + rows.len(), needed));
        start += rows.len();
    }
    for (rows, needed) in links {
        cases[rows].iter_mut().for_each(|case| case.needs.clone_from(&needed));
    }
    refuse_cycles(cases, diagnostics);
}

fn needed_by(case: &Case, cases: &[Case], index: &CaseIndex, diagnostics: &Diagnostics) -> Vec<Range<usize>> {
    let find = |id: &String| {
        let diagnostic = match index.named(id) {
            Some(needed) if cases[needed.start].schedule <= case.schedule => return Some(needed),
            Some(_) => {
                let message = format!("the needed case {} is in a schedule that runs later", quoted(id));
                Diagnostic::new(message, "name that schedule first")
            }
            None => {
                let message = format!("the needed case {} does not exist", quoted(id));
                diagnostics.unknown(message, id, index.ids(), "give the id of a case in this run")
            }
        };
        diagnostics.add(&case.written.place.attribute("needs"), diagnostic);
        None
    };
    case.written.needs.iter().filter_map(find).collect()
}

fn refuse_cycles(cases: &[Case], diagnostics: &Diagnostics) {
    let pairs = || {
        cases
            .iter()
            .enumerate()
            .flat_map(|(index, case)| case.needs.iter().map(move |&needed| (index, needed)))
    };
    if pairs().all(|(index, needed)| needed < index) {
        return;
    }
    let graph = DiGraph::<(), ()>::from_edges(pairs().map(|(index, needed)| (index as u32, needed as u32)));
    for group in kosaraju_scc(&graph) {
        let mut group: Vec<usize> = group.into_iter().map(NodeIndex::index).collect();
        group.sort_unstable();
        let first = &cases[group[0]];
        let message = match group[..] {
            [only] if !first.needs.contains(&only) => continue,
            [_] => format!("case {} needs itself, which is a cycle", quoted(&first.id)),
            _ => {
                let ids: Vec<&str> = group.iter().map(|&index| &*cases[index].id).collect();
                format!("these cases need each other in a cycle: {}", quoted(&ids.join(", ")))
            }
        };
        let diagnostic = Diagnostic::new(message, "remove one `needs`, so that one of them can start");
        diagnostics.add(&first.written.place.attribute("needs"), diagnostic);
    }
}
