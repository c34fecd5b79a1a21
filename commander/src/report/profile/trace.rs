//! The run as a timeline in the Trace Event format, which Perfetto opens.

use crate::expression::Number;
use crate::record::{Owner, Results, Seconds, StepKey, StepResult};
use itertools::Itertools;
use serde_json::{Value, json};
use std::io::{self, Write};

/// How every timeline begins.
pub const OPENING: &str = r#"{"displayTimeUnit":"ms","traceEvents":["#;

/// Slices on one track must nest, so work that overlaps goes to other tracks.
#[derive(Default)]
struct Tracks(Vec<Vec<OpenSlice>>);

/// A slice that later ones may still nest in.
struct OpenSlice {
    holder: Holder,
    end: u64,
}

/// What a step can lie within.
#[derive(PartialEq)]
enum Holder {
    Attempt(Owner),
    Step(StepKey),
}

impl Tracks {
    /// Gives the number of the track for a slice: that of its parent if it fits there, or else a free one.
    /// Slices must come in the order of their starts.
    fn place(&mut self, own: Holder, parent: Option<Holder>, (start, end): (u64, u64)) -> usize {
        let is_parent = |slice: &OpenSlice| Some(&slice.holder) == parent.as_ref();
        for track in &mut self.0 {
            while track
                .pop_if(|slice| slice.end < start || (slice.end == start && !is_parent(slice)))
                .is_some()
            {}
        }
        let fits = |track: &Vec<OpenSlice>| track.last().is_some_and(|top| is_parent(top) && end <= top.end);
        let position = self.0.iter().position(fits).or_else(|| self.0.iter().position(Vec::is_empty));
        let position = position.unwrap_or_else(|| {
            self.0.push(Vec::new());
            self.0.len() - 1
        });
        self.0[position].push(OpenSlice { holder: own, end });
        position + 1
    }
}

pub fn write(output: &mut dyn Write, results: &Results) -> io::Result<()> {
    let process = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "commander"}});
    write!(output, "{OPENING}\n{process}")?;
    let mut emit = |event: Value| write!(output, ",\n{event}");
    let schedules = results.header.schedules.iter().zip(&results.schedules).enumerate();
    let schedules =
        schedules.map(|(at, (info, own))| (Owner::Schedule(at), &*info.name, "schedule", &own.attempts));
    let cases = results
        .cases
        .iter()
        .map(|case| (Owner::Case(case.info.id.clone()), &*case.info.id, "case", &case.attempts));
    let attempts = schedules.chain(cases).flat_map(|(owner, name, category, attempts)| {
        attempts.iter().map(move |attempt| (owner.clone(), name, category, attempt))
    });
    let mut attempts = attempts.sorted_by(|one, other| one.3.started.total_cmp(&other.3.started)).peekable();
    let mut tracks = Tracks::default();
    for step in results.steps.in_order_of_time().map(Some).chain([None]) {
        let now = step.as_ref().map_or(Seconds::INFINITY, |step| step.started);
        for (owner, name, category, attempt) in
            attempts.peeking_take_while(|(.., attempt)| attempt.started <= now)
        {
            let span = span(attempt.started, attempt.ended);
            let track = tracks.place(Holder::Attempt(owner), None, span);
            emit(slice(name, category, span, track, json!({"verdict": attempt.verdict})))?;
        }
        let Some(step) = step else { break };
        let parent = step.info.parent.map_or_else(|| Holder::Attempt(step.info.owner.clone()), Holder::Step);
        let track = tracks.place(Holder::Step(step.info.key), Some(parent), span(step.started, step.ended));
        emit(step_slice(&step, track))?;
        counter(&step).map_or(Ok(()), &mut emit)?;
    }
    for track in 1..=tracks.0.len() {
        emit(json!({"ph": "M", "pid": 1, "tid": track, "name": "thread_name", "args": {"name": "track"}}))?;
    }
    instants(results).try_for_each(emit)?;
    writeln!(output, "\n]}}")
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
    let notes =
        results.notices.iter().chain(&results.internal_errors).map(|note| (note.time, note.what.clone()));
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
