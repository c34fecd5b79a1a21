//! Turns a case into calls of the binding's four blocks, with their times.

use super::case::Case;
use crate::expression::Value;
use crate::model::{Model, Output, Reaction, Stimulus};
use std::time::Duration;

/// One call of a binding block. Each duration counts from the start of its own call.
pub enum Call<'a> {
    Send { stimulus: &'a Stimulus, rule: Option<usize> },
    Expect { output: &'a str, value: Value, within: Duration },
    Quiet(Duration),
}

pub fn of_case<'a>(
    model: &Model,
    case: &'a Case,
    reactions: impl Iterator<Item = Reaction<'a>>,
) -> Vec<Call<'a>> {
    let (mut timeline, mut wrong_outputs_until) = (Timeline::default(), Duration::ZERO);
    for (position, Reaction { rule, effect }) in reactions.enumerate() {
        let stimulus = &case.stimuli[position];
        timeline.send(stimulus, rule, effect.outputs);
        if let Some(rule) = rule.filter(|_| case.assumed_immediate == Some(position)) {
            model.rules[rule].slow_outputs().for_each(|output| timeline.assume_immediate(output));
        }
        wrong_outputs_until =
            wrong_outputs_until.max(timeline.now + latest_wrong_output(model, stimulus, rule));
        if case.revealing.contains(&position) || position + 1 == case.stimuli.len() {
            timeline.silent_until = timeline.silent_until.max(wrong_outputs_until);
        }
        match case.interruption_of(position) {
            Some(input) => timeline.prepare_interruption(input),
            None => timeline.wait_for_all(),
        }
    }
    timeline.calls
}

/// Returns how late a delayed output may come from a system that wrongly fires another of the input's rules.
fn latest_wrong_output(model: &Model, stimulus: &Stimulus, fired: Option<usize>) -> Duration {
    let others = model.inputs[stimulus.input].rules.iter().filter(|rule| Some(**rule) != fired);
    let outputs = others.flat_map(|rule| &model.rules[*rule].outputs);
    outputs.filter(|output| !output.after.is_zero()).map(|output| output.within).max().unwrap_or_default()
}

struct PendingOutput<'a> {
    output: &'a Output,
    value: Value,
    earliest: Duration,
    latest: Duration,
    /// What `latest` would be if every `expect` before the output's input had taken its full time.
    at_worst: Duration,
}

/// Builds a case's calls and tracks the elapsed time. The duration of an `expect` is unknown here, so the
/// time is kept as a lower and an upper bound.
#[derive(Default)]
struct Timeline<'a> {
    calls: Vec<Call<'a>>,
    /// The lower bound, which is the sum of the `quiet` calls.
    now: Duration,
    /// The upper bound, reached if every output comes as late as it may.
    at_worst: Duration,
    pending: Vec<PendingOutput<'a>>,
    /// The time until which a forbidden output could still arrive.
    silent_until: Duration,
}

impl<'a> Timeline<'a> {
    fn send(&mut self, stimulus: &'a Stimulus, rule: Option<usize>, outputs: Vec<(&'a Output, Value)>) {
        self.calls.push(Call::Send { stimulus, rule });
        if self.pending.is_empty() {
            self.at_worst = self.now;
        }
        self.pending.extend(outputs.into_iter().map(|(output, value)| PendingOutput {
            output,
            value,
            earliest: self.now + output.after,
            latest: self.now + output.within,
            at_worst: self.at_worst + output.within,
        }));
    }

    fn assume_immediate(&mut self, output: &Output) {
        for pending in self.pending.iter_mut().filter(|pending| std::ptr::eq(pending.output, output)) {
            pending.at_worst = self.at_worst;
        }
    }

    /// Expects only the outputs without a delay, so that `input` is sent while the delayed outputs are still
    /// held back.
    fn prepare_interruption(&mut self, input: usize) {
        for cancelled in self.pending.extract_if(.., |pending| pending.output.can_be_cancelled_by(input)) {
            self.silent_until = self.silent_until.max(cancelled.latest);
        }
        self.expect_undelayed(Duration::MAX);
        if self.room_for_silence().is_some() || self.pending.is_empty() {
            self.calls.push(Call::Quiet(Duration::ZERO));
        }
    }

    fn wait_for_all(&mut self) {
        self.expect_undelayed(Output::USUAL_DEADLINE);
        self.pending.sort_by_key(|pending| std::cmp::Reverse((pending.latest, pending.earliest)));
        while !self.pending.is_empty() {
            self.room_for_silence().into_iter().for_each(|time| self.be_quiet_for(time));
            self.pending.pop().into_iter().for_each(|pending| self.expect(pending));
        }
        self.be_quiet_for(self.silent_until.saturating_sub(self.now));
    }

    /// Returns how long no pending output may arrive, even in the worst case.
    fn room_for_silence(&self) -> Option<Duration> {
        let earliest = self.pending.iter().map(|pending| pending.earliest).min()?;
        earliest.checked_sub(self.at_worst).filter(|time| !time.is_zero())
    }

    /// Expects the undelayed outputs whose `within` is at most `longest`.
    fn expect_undelayed(&mut self, longest: Duration) {
        let is_chosen =
            |pending: &mut PendingOutput| pending.output.after.is_zero() && pending.output.within <= longest;
        let chosen: Vec<PendingOutput> = self.pending.extract_if(.., is_chosen).collect();
        chosen.into_iter().for_each(|pending| self.expect(pending));
    }

    fn expect(&mut self, PendingOutput { output, value, latest, at_worst, .. }: PendingOutput<'a>) {
        self.at_worst = self.at_worst.max(at_worst);
        self.calls.push(Call::Expect {
            output: &output.name,
            value,
            within: latest.saturating_sub(self.now),
        });
    }

    fn be_quiet_for(&mut self, time: Duration) {
        self.calls.push(Call::Quiet(time));
        self.now += time;
        self.at_worst += time;
    }
}
