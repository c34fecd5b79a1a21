//! The directed postman problem: the shortest walks from one start that take in every required edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The cost of starting a new walk. It exceeds any walk's length, so a new walk begins only when none can
/// continue.
const RESTART_COST: i64 = 1 << 36;

/// A directed edge, which the walks must include if it is required.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub is_required: bool,
}

/// Returns the fewest walks, and among those the shortest, each as positions in `edges`. A walk may end
/// anywhere.
///
/// The result is optimal when every edge is required. Otherwise the required edges may form disconnected
/// components, whose tours are appended to the last walk with no path between them.
pub fn walks(vertices: usize, start: usize, edges: &[Edge]) -> Vec<Vec<usize>> {
    // Every vertex may leave for a hub that leads back to the start, which makes the walks one circuit.
    let hub = vertices;
    let arc = |from, to, cost, is_required| Arc { from, to, cost, least: usize::from(is_required), extra: 0 };
    let mut arcs: Vec<Arc> = edges.iter().map(|edge| arc(edge.from, edge.to, 1, edge.is_required)).collect();
    arcs.push(arc(hub, start, RESTART_COST, true));
    arcs.extend((0..vertices).map(|vertex| arc(vertex, hub, 0, false)));
    Balancer::new(vertices + 1, &mut arcs).run();

    let mut exits = vec![Vec::new(); vertices + 1];
    for (index, arc) in arcs.iter().enumerate().rev() {
        exits[arc.from].extend(std::iter::repeat_n(index, arc.least + arc.extra));
    }
    let mut walks: Vec<Vec<usize>> = Vec::new();
    for index in [hub].into_iter().chain(0..vertices).flat_map(|vertex| circuit(vertex, &arcs, &mut exits)) {
        match walks.last_mut() {
            _ if index == edges.len() => walks.push(Vec::new()),
            Some(walk) if index < edges.len() => walk.push(index),
            _ => {}
        }
    }
    walks
}

struct Arc {
    from: usize,
    to: usize,
    cost: i64,
    /// The arc is walked `least + extra` times.
    least: usize,
    extra: usize,
}

/// Hierholzer's algorithm: uses up every arc that can be reached from the vertex.
fn circuit(start: usize, arcs: &[Arc], exits: &mut [Vec<usize>]) -> Vec<usize> {
    let (mut open, mut closed) = (Vec::<usize>::new(), Vec::new());
    loop {
        let vertex = open.last().map_or(start, |arc| arcs[*arc].to);
        if let Some(arc) = exits[vertex].pop() {
            open.push(arc);
        } else if let Some(arc) = open.pop() {
            closed.push(arc);
        } else {
            closed.reverse();
            return closed;
        }
    }
}

/// Repeats arcs, at least cost, until every vertex is left as often as it is entered: successive shortest paths.
struct Balancer<'a> {
    arcs: &'a mut [Arc],
    /// The arcs that begin or end at each vertex.
    touching: Vec<Vec<usize>>,
    /// For each vertex, its arrivals minus its departures.
    surplus: Vec<i64>,
    /// Keeps costs from going negative, so that Dijkstra's algorithm applies.
    potential: Vec<i64>,
    /// For the current search: the distance of each vertex, and the arc by which it was reached.
    reached: Vec<Option<(i64, usize)>>,
}

impl<'a> Balancer<'a> {
    fn new(vertices: usize, arcs: &'a mut [Arc]) -> Self {
        let (mut touching, mut surplus) = (vec![Vec::new(); vertices], vec![0; vertices]);
        for (index, arc) in arcs.iter().enumerate().filter(|(_, arc)| arc.from != arc.to) {
            touching[arc.from].push(index);
            touching[arc.to].push(index);
            surplus[arc.from] -= arc.least as i64;
            surplus[arc.to] += arc.least as i64;
        }
        Self { arcs, touching, surplus, potential: vec![0; vertices], reached: vec![None; vertices] }
    }

    fn run(mut self) {
        for source in 0..self.surplus.len() {
            while self.surplus[source] > 0
                && let Some(path) = self.cheapest_path(source)
            {
                for (index, is_forward) in path {
                    let arc = &mut self.arcs[index];
                    let change = if is_forward { 1 } else { -1 };
                    arc.extra = arc.extra.saturating_add_signed(change);
                    self.surplus[arc.from] -= change as i64;
                    self.surplus[arc.to] += change as i64;
                }
            }
        }
    }

    /// Finds the cheapest path to a vertex that has more departures than arrivals. Following an arc backwards
    /// removes one of its repeats.
    fn cheapest_path(&mut self, source: usize) -> Option<Vec<(usize, bool)>> {
        let (mut touched, mut pending) = (vec![source], BinaryHeap::from([Reverse((0, 0, source))]));
        self.reached[source] = Some((0, usize::MAX));
        let mut found = None;
        while let Some(Reverse((distance, _, vertex))) = pending.pop() {
            if self.surplus[vertex] < 0 {
                found = Some((distance, vertex));
                break;
            }
            if self.reached[vertex].is_some_and(|(best, _)| best < distance) {
                continue;
            }
            for &index in &self.touching[vertex] {
                let arc = &self.arcs[index];
                let (next, cost) =
                    if arc.from == vertex { (arc.to, arc.cost) } else { (arc.from, -arc.cost) };
                let total = distance + cost + self.potential[vertex] - self.potential[next];
                if (arc.from == vertex || arc.extra > 0)
                    && self.reached[next].is_none_or(|(best, _)| total < best)
                {
                    touched.push(next);
                    self.reached[next] = Some((total, index));
                    // Ties go to the vertex that was reached first, which keeps the search near its source.
                    pending.push(Reverse((total, touched.len(), next)));
                }
            }
        }
        let path = found.map(|(_, sink)| self.path_back(source, sink));
        for vertex in touched {
            if let Some(((distance, _), (furthest, _))) = self.reached[vertex].take().zip(found) {
                self.potential[vertex] += (distance - furthest).min(0);
            }
        }
        path
    }

    fn path_back(&self, source: usize, mut vertex: usize) -> Vec<(usize, bool)> {
        let mut path = Vec::new();
        while let Some((_, index)) = self.reached[vertex].filter(|_| vertex != source) {
            let arc = &self.arcs[index];
            path.push((index, arc.to == vertex));
            vertex = if arc.to == vertex { arc.from } else { arc.to };
        }
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::HashSet;

    /// The fewest walks, then the fewest edges, by trying everything.
    fn optimum(edges: &[Edge]) -> (usize, usize) {
        let (mut seen, mut pending) = (HashSet::new(), BinaryHeap::from([Reverse((1, 0, 0, 0u32))]));
        loop {
            let Reverse((walks, length, vertex, taken)) = pending.pop().unwrap();
            if taken.count_ones() as usize == edges.len() {
                return (walks, length);
            }
            if seen.insert((vertex, taken)) {
                pending.push(Reverse((walks + 1, length, 0, taken)));
                let exits = edges.iter().enumerate().filter(|(_, edge)| edge.from == vertex);
                pending.extend(
                    exits.map(|(index, edge)| Reverse((walks, length + 1, edge.to, taken | 1 << index))),
                );
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_walks_are_as_short_as_any(choices in prop::collection::vec((0..100usize, 0..6usize), 1..10)) {
            let (mut reachable, mut edges) = (vec![0], Vec::new());
            for (from, to) in choices {
                edges.push(Edge { from: reachable[from % reachable.len()], to, is_required: true });
                reachable.push(to);
            }
            let walks = walks(6, 0, &edges);
            for walk in &walks {
                prop_assert_eq!(edges[walk[0]].from, 0);
                prop_assert!(walk.windows(2).all(|pair| edges[pair[0]].to == edges[pair[1]].from));
            }
            prop_assert_eq!(walks.concat().into_iter().collect::<HashSet<_>>().len(), edges.len());
            prop_assert_eq!((walks.len(), walks.concat().len()), optimum(&edges));
        }
    }
}
