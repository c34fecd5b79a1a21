//! Fires every reachable rule in as few cases, and then as few stimuli, as can be found.

use super::case::Case;
use super::explorer::Explorer;
use super::observe::Observer;
use super::postman::{self, Edge};
use super::survey::{Survey, Witness};
use super::wording;
use crate::model::{Graph, State, Stimulus};
use rand::{Rng, RngExt};
use std::cell::Cell;
use std::cmp::Reverse;

/// How many states a walk searches for its next rule before it restarts with the survey's path.
const MIN_LOOKAHEAD_STATES: usize = 5000;
const MOST_GREEDY_TRIES: usize = 30;
/// The tries stop sooner once they have taken this much work.
const GREEDY_WORK: usize = 300_000;
const ALTERNATIVES_WORK: usize = 1_000_000;
const EXACT_STATES: usize = 100_000;

type Walks = Vec<Vec<Stimulus>>;

pub fn cases(observer: &Observer, random: &mut impl Rng) -> Vec<Case> {
    let Observer { explorer, targets, survey } = observer;
    let witnesses = (0..explorer.model.rules.len()).map(|rule| survey.firing(targets, rule));
    let tour = Tour { explorer, survey, witnesses: witnesses.collect(), work_limit: usize::MAX.into() };
    let name = |stimuli: &[Stimulus]| {
        let fired: indexmap::IndexSet<usize> =
            explorer.follow(stimuli).filter_map(|reaction| reaction.rule).collect();
        let ids: Vec<&str> = fired.iter().map(|rule| explorer.model.rules[*rule].id.as_str()).collect();
        format!("A walk through {}", wording::some_of(&ids))
    };
    tour.shortest(random).into_iter().map(|stimuli| Case::new(name(&stimuli), stimuli)).collect()
}

struct Tour<'a, 'm> {
    explorer: &'a Explorer<'m>,
    survey: &'a Survey,
    /// For each rule that is reachable, where it can fire.
    witnesses: Vec<Option<&'a Witness>>,
    /// The amount of work after which walks stop searching for short paths and use the survey's.
    work_limit: Cell<usize>,
}

/// The model as a graph.
struct RuleGraph {
    vertices: usize,
    start: usize,
    /// Each transition as its source vertex, its rule and its destination vertex.
    transitions: Vec<(usize, usize, usize)>,
    /// Whether the graph allows exactly the walks that the model does.
    is_exact: bool,
}

impl<'m> Tour<'_, 'm> {
    fn shortest(&self, random: &mut impl Rng) -> Walks {
        if self.witnesses.iter().all(Option::is_none) {
            return Walks::new();
        }
        let (guide, is_plain) = self.guide();
        let mut best = self.follow(&guide, Walker::take);
        if is_plain {
            return best;
        }
        let work = &self.explorer.solver.work;
        let last_try = work.get() + GREEDY_WORK;
        self.work_limit.set(work.get() + ALTERNATIVES_WORK);
        let greedy =
            (0..MOST_GREEDY_TRIES).take_while(|_| work.get() < last_try).map(|_| self.greedy(random));
        let guided =
            [vec![guide.concat()], guide].into_iter().map(|guide| self.follow(&guide, Walker::cover));
        for walks in greedy.chain(guided) {
            best = std::cmp::min_by_key(best, walks, |walks| {
                (walks.len(), walks.iter().map(Vec::len).sum::<usize>())
            });
        }
        let longest = if let [walk] = &best[..] { walk.len() - 1 } else { usize::MAX };
        self.exact(longest).map_or(best, |walk| vec![walk])
    }

    /// The rules in the order of the postman's walks, and whether the model is a plain graph, for which
    /// those are the shortest there are.
    fn guide(&self) -> (Vec<Vec<usize>>, bool) {
        let (model, walker) = (self.explorer.model, Walker::new(self));
        let RuleGraph { vertices, start, transitions, is_exact } = match &model.graph {
            Some(graph) => self.declared_graph(graph, &walker),
            None => self.explored_graph(&walker),
        };
        let mut is_open = walker.is_open;
        let edge = |&(from, rule, to): &(usize, usize, usize)| Edge {
            from,
            to,
            is_required: std::mem::take(&mut is_open[rule]),
        };
        let edges: Vec<Edge> = transitions.iter().map(edge).collect();
        let walks = postman::walks(vertices, start, &edges);
        let guide = walks.iter().map(|walk| walk.iter().map(|edge| transitions[*edge].1).collect()).collect();
        (guide, is_exact && edges.iter().all(|edge| edge.is_required))
    }

    fn declared_graph(&self, graph: &Graph, walker: &Walker) -> RuleGraph {
        let exits = graph
            .exits
            .iter()
            .enumerate()
            .flat_map(|(from, exits)| exits.iter().map(move |rule| (from, *rule)));
        let reachable = exits.filter(|(_, rule)| self.witnesses[*rule].is_some());
        RuleGraph {
            vertices: graph.exits.len(),
            start: Graph::vertex(&walker.state),
            transitions: reachable.map(|(from, rule)| (from, rule, graph.destinations[rule])).collect(),
            is_exact: self.explorer.model.rules.iter().all(|rule| rule.guard.is_none()),
        }
    }

    /// Builds a graph whose vertices are states. The search is limited to a few times the number of rules,
    /// since a plain graph has hardly more states than rules.
    fn explored_graph(&self, walker: &Walker) -> RuleGraph {
        let (mut search, mut transitions) = (self.explorer.search(), Vec::new());
        let limit = self.explorer.limit(4 * self.witnesses.len() + 500);
        search.add_root(&walker.state, self.explorer.prefix.len());
        let mut node = 0;
        while node < search.size() && self.explorer.is_within(&limit, &search) {
            for (stimulus, rule, next) in self.explorer.firings(&search.state(node), search.depth(node)) {
                let (to, _) = search.add(&next, node, &stimulus);
                transitions.extend(rule.map(|rule| (node, rule, to)));
            }
            node += 1;
        }
        RuleGraph { vertices: search.size(), start: 0, transitions, is_exact: node == search.size() }
    }

    fn follow<'a>(&'a self, guide: &[Vec<usize>], go_for: fn(&mut Walker<'a, 'm>, usize)) -> Walks {
        let mut walker = Walker::new(self);
        for rules in guide {
            if rules.iter().any(|rule| walker.is_open[*rule]) {
                walker.restart();
            }
            rules.iter().for_each(|rule| go_for(&mut walker, *rule));
        }
        (0..self.witnesses.len()).for_each(|rule| walker.cover(rule));
        walker.finish()
    }

    /// Always goes for the nearest open rule, and breaks ties at random.
    fn greedy(&self, random: &mut impl Rng) -> Walks {
        let mut walker = Walker::new(self);
        let mut first_open = 0;
        while let Some(offset) = walker.is_open[first_open..].iter().position(|is_open| *is_open) {
            first_open += offset;
            let firings = self.explorer.firings(&walker.state, walker.walk.len());
            let open = firings.filter(|(_, rule, _)| rule.is_some_and(|rule| walker.is_open[rule]));
            // A step that leaves the state as it is costs nothing now, and a return trip later.
            let next = open.min_by_key(|(.., next)| (*next != walker.state, random.random::<u32>()));
            match next
                .map(|(stimulus, ..)| vec![stimulus])
                .or_else(|| walker.path_to(|rule| walker.is_open[rule]))
            {
                Some(path) => walker.send(path),
                None if walker.has_moved() => walker.restart(),
                None => walker.cover(first_open),
            }
        }
        walker.finish()
    }

    /// The shortest single walk, by A* over states and sets of rules, if that is quick to find.
    fn exact(&self, longest: usize) -> Option<Vec<Stimulus>> {
        let walker = Walker::new(self);
        let open: Vec<usize> = (0..self.witnesses.len()).filter(|rule| walker.is_open[*rule]).collect();
        if !(1..i128::BITS as usize).contains(&open.len()) {
            return None;
        }
        let missing = |fired: i128| open.len() - fired.count_ones() as usize;
        let advance = |fired: i128, rule| {
            Some(fired | open.binary_search(&rule).map_or(0, |bit| 1 << bit))
                .filter(|fired| missing(*fired) > 0)
        };
        let rank = |depth: usize, fired| {
            Some((depth + missing(fired), Reverse(depth))).filter(|(least, _)| *least <= longest)
        };
        let path =
            self.explorer.best_first_path((&walker.state, walker.walk.len()), EXACT_STATES, advance, rank)?;
        Some([walker.walk, path].concat())
    }
}

struct Walker<'a, 'm> {
    tour: &'a Tour<'a, 'm>,
    finished: Walks,
    walk: Vec<Stimulus>,
    state: State,
    /// For each rule, whether it is reachable and has yet to fire.
    is_open: Vec<bool>,
}

impl<'a, 'm> Walker<'a, 'm> {
    fn new(tour: &'a Tour<'a, 'm>) -> Self {
        let is_open = tour.witnesses.iter().map(Option::is_some).collect();
        let mut walker = Self {
            tour,
            finished: Walks::new(),
            walk: Vec::new(),
            state: tour.explorer.start.clone(),
            is_open,
        };
        walker.send(tour.explorer.prefix.clone());
        walker
    }

    fn has_moved(&self) -> bool {
        self.walk.len() > self.tour.explorer.prefix.len()
    }

    fn restart(&mut self) {
        if self.has_moved() {
            self.finished.push(std::mem::replace(&mut self.walk, self.tour.explorer.prefix.clone()));
            self.state = self.tour.explorer.state_after(&self.walk);
        }
    }

    fn send(&mut self, stimuli: Vec<Stimulus>) {
        for stimulus in stimuli {
            let Some(reaction) = self.tour.explorer.react(&self.state, &stimulus) else { return };
            reaction.rule.into_iter().for_each(|rule| self.is_open[rule] = false);
            self.state = reaction.effect.state;
            self.walk.push(stimulus);
        }
    }

    fn path_to(&self, is_wanted: impl Fn(usize) -> bool) -> Option<Vec<Stimulus>> {
        if self.tour.explorer.solver.work.get() > self.tour.work_limit.get() {
            return None;
        }
        let lookahead = MIN_LOOKAHEAD_STATES.max(2 * self.is_open.len());
        self.tour.explorer.path_to((&self.state, self.walk.len()), lookahead, is_wanted)
    }

    /// Fires the rule next if it can, whether or not it is open.
    fn take(&mut self, rule: usize) {
        let step = self
            .tour
            .explorer
            .firings(&self.state, self.walk.len())
            .find(|(_, fired, _)| *fired == Some(rule));
        match step {
            Some((stimulus, ..)) => self.send(vec![stimulus]),
            None => self.cover(rule),
        }
    }

    /// Fires the rule by the shortest way, if it is still open.
    fn cover(&mut self, rule: usize) {
        let Some(witness) = self.tour.witnesses[rule].filter(|_| self.is_open[rule]) else { return };
        let path = self.path_to(|fired| fired == rule).unwrap_or_else(|| {
            self.restart();
            self.tour.survey.path(witness).into_iter().skip(self.walk.len()).collect()
        });
        self.send(path);
    }

    fn finish(mut self) -> Walks {
        if self.has_moved() || self.finished.is_empty() {
            self.finished.push(self.walk);
        }
        self.finished
    }
}
