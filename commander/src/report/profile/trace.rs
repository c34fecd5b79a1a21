//! The run as a timeline in the Trace Event format, which Perfetto opens.

use crate::expression::Number;
use crate::record::{Attempt, Results, Seconds, StepKey, StepResult};
use serde_json::{Value, json};
use std::io::{self, Write};

/// How every timeline begins.
pub const OPENING: &str = r#"{"displayTimeUnit":"ms","traceEvents":["#;

/// Slices on one track must nest, so work that overlaps goes to other tracks.
#[derive(Default)]
struct Tracks {
    /// For each track, the microsecond from which it is free.
    free_from: Vec<u64>,
}

impl Tracks {
    fn take(&mut self, start: u64, end: u64) -> usize {
        let track = self.free_from.iter().position(|&free| free <= start).unwrap_or_else(|| {
            self.free_from.push(0);
            self.free_from.len() - 1
        });
        self.free_from[track] = end;
        track
    }
}

/// A slice that holds no overlapping work, with the steps that nest in it.
struct Tree<'a> {
    start: u64,
    end: u64,
    root: Root<'a>,
    nested: Vec<&'a StepResult>,
}

enum Root<'a> {
    Attempt { name: &'a str, category: &'static str, attempt: &'a Attempt },
    Step(&'a StepResult),
}

pub fn write(output: &mut dyn Write, results: &Results) -> io::Result<()> {
    let process = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "commander"}});
    write!(output, "{OPENING}\n{process}")?;
    let mut emit = |event: Value| write!(output, ",\n{event}");
    let mut tracks = Tracks::default();
    for tree in trees(results) {
        let track = tracks.take(tree.start, tree.end) + 1;
        emit(match tree.root {
            Root::Attempt { name, category, attempt } => {
                slice(name, category, (tree.start, tree.end), track, json!({"verdict": attempt.verdict}))
            }
            Root::Step(step) => step_slice(step, track),
        })?;
        tree.nested.into_iter().try_for_each(|step| emit(step_slice(step, track)))?;
    }
    for track in 1..=tracks.free_from.len() {
        emit(json!({"ph": "M", "pid": 1, "tid": track, "name": "thread_name", "args": {"name": "track"}}))?;
    }
    results.steps.iter().filter_map(counter).chain(instants(results)).try_for_each(emit)?;
    writeln!(output, "\n]}}")
}

/// In the order in which they start.
fn trees(results: &Results) -> Vec<Tree<'_>> {
    let schedules = results.header.schedules.iter().zip(&results.schedules);
    let schedules = schedules.map(|(info, schedule)| (info.name.as_str(), "schedule", &schedule.attempts));
    let cases = results.cases.iter().map(|case| (&*case.info.id, "case", &case.attempts));
    let (mut trees, mut apart) = (Vec::new(), Vec::new());
    let mut add_tree = |root, (start, end), steps, apart: &mut Vec<_>| {
        let mut nested = Vec::new();
        nest(results, steps, (start, end), &mut nested, apart);
        trees.push(Tree { start, end, root, nested });
    };
    for (name, category, attempts) in schedules.chain(cases) {
        for attempt in attempts {
            let span = span(attempt.started, attempt.ended);
            add_tree(Root::Attempt { name, category, attempt }, span, &attempt.steps, &mut apart);
        }
    }
    while let Some(step) = apart.pop() {
        add_tree(Root::Step(step), span(step.started, step.ended), &step.children, &mut apart);
    }
    trees.sort_by_key(|tree| tree.start);
    trees
}

/// Sorts steps into those that fit one after another in a span, and those that need a track apart.
fn nest<'a>(
    results: &'a Results,
    steps: &[StepKey],
    (mut free, limit): (u64, u64),
    nested: &mut Vec<&'a StepResult>,
    apart: &mut Vec<&'a StepResult>,
) {
    for step in steps.iter().map(|&key| &results[key]).filter(|step| !step.omitted) {
        let (start, end) = span(step.started, step.ended);
        if free <= start && end <= limit {
            free = end;
            nested.push(step);
            nest(results, &step.children, (start, end), nested, apart);
        } else {
            apart.push(step);
        }
    }
}

fn slice(name: &str, category: &str, (start, end): (u64, u64), track: usize, details: Value) -> Value {
    json!({"ph": "X", "pid": 1, "tid": track, "ts": start, "dur": end - start,
        "name": name, "cat": category, "args": details})
}

fn step_slice(step: &StepResult, track: usize) -> Value {
    let process = step.outcome.process.as_ref();
    let mut details = json!({
        "verdict": step.verdict(), "name": step.info.name, "action": step.info.action,
        "driver": step.info.driver, "message": step.outcome.message,
        "cpu": process.map(|process| process.cpu), "max_rss": process.map(|process| process.max_rss),
    });
    if let Some(details) = details.as_object_mut() {
        details.retain(|_, value| !value.is_null());
    }
    slice(&step.info.id, step.info.kind.name(), span(step.started, step.ended), track, details)
}

fn counter(step: &StepResult) -> Option<Value> {
    let measurement = step.outcome.measurement.as_ref()?;
    let value = Number::parse(&measurement.value)?.as_f64();
    let time = microseconds(step.ended?);
    Some(json!({"ph": "C", "pid": 1, "ts": time, "name": measurement.variable, "args": {"value": value}}))
}

fn instants(results: &Results) -> impl Iterator<Item = Value> {
    let notes = results.notices.iter().chain(&results.troubles).map(|note| (note.time, note.what.clone()));
    let actions = results
        .actions
        .iter()
        .map(|timed| (timed.time, format!("{}: {}", timed.what.operator, timed.what.action)));
    notes
        .chain(actions)
        .map(|(time, name)| json!({"ph": "i", "s": "p", "pid": 1, "ts": microseconds(time), "name": name}))
}

fn span(started: Seconds, ended: Option<Seconds>) -> (u64, u64) {
    (microseconds(started), microseconds(ended.unwrap_or(started).max(started)))
}

fn microseconds(time: Seconds) -> u64 {
    (time * 1e6).round() as u64
}
