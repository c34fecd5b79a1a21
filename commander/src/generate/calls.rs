//! Turns a case into calls of the binding's four blocks, with their times.

use super::case::Case;
use crate::expression::Value;
use crate::model::{Model, Output, Reaction, Stimulus};
use std::time::Duration;

/// Each time counts from the start of its own call.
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
    let (mut clock, mut strays_until) = (Clock::default(), Duration::ZERO);
    for (position, Reaction { rule, effect }) in reactions.enumerate() {
        let stimulus = &case.stimuli[position];
        clock.send(stimulus, rule, effect.outputs);
        if let Some(rule) = rule.filter(|_| case.prompt_answer == Some(position)) {
            model.rules[rule].slow_outputs().for_each(|output| clock.take_as_prompt(output));
        }
        strays_until = strays_until.max(clock.now + longest_stray(model, stimulus, rule));
        if case.telling.contains(&position) || position + 1 == case.stimuli.len() {
            clock.silent_until = clock.silent_until.max(strays_until);
        }
        match case.interruption_of(position) {
            Some(input) => clock.make_way_for(input),
            None => clock.wait_for_all(),
        }
    }
    clock.calls
}

/// How late a delayed output may come from a system that wrongly fires another of the input's rules.
fn longest_stray(model: &Model, stimulus: &Stimulus, fired: Option<usize>) -> Duration {
    let others = model.inputs[stimulus.input].rules.iter().filter(|rule| Some(**rule) != fired);
    let outputs = others.flat_map(|rule| &model.rules[*rule].outputs);
    outputs.filter(|output| !output.after.is_zero()).map(|output| output.within).max().unwrap_or_default()
}

struct Due<'a> {
    output: &'a Output,
    value: Value,
    earliest: Duration,
    latest: Duration,
    /// `latest`, had every `expect` before its input taken all its time.
    at_worst: Duration,
}

/// How long an `expect` takes cannot be known here, so the time is known only between two bounds.
#[derive(Default)]
struct Clock<'a> {
    calls: Vec<Call<'a>>,
    /// The time spent being quiet.
    now: Duration,
    /// The time, if the outputs came as late as they may.
    at_worst: Duration,
    due: Vec<Due<'a>>,
    /// When the last output that must not come no longer could.
    silent_until: Duration,
}

impl<'a> Clock<'a> {
    fn send(&mut self, stimulus: &'a Stimulus, rule: Option<usize>, outputs: Vec<(&'a Output, Value)>) {
        self.calls.push(Call::Send { stimulus, rule });
        if self.due.is_empty() {
            self.at_worst = self.now;
        }
        self.due.extend(outputs.into_iter().map(|(output, value)| Due {
            output,
            value,
            earliest: self.now + output.after,
            latest: self.now + output.within,
            at_worst: self.at_worst + output.within,
        }));
    }

    fn take_as_prompt(&mut self, output: &Output) {
        for due in self.due.iter_mut().filter(|due| std::ptr::eq(due.output, output)) {
            due.at_worst = self.at_worst;
        }
    }

    /// Expects only what has no delay, so that the input is sent while delayed outputs are still held back.
    fn make_way_for(&mut self, input: usize) {
        for cancelled in self.due.extract_if(.., |due| due.output.can_be_cancelled_by(input)) {
            self.silent_until = self.silent_until.max(cancelled.latest);
        }
        self.expect_undelayed(Duration::MAX);
        if self.room_for_silence().is_some() || self.due.is_empty() {
            self.calls.push(Call::Quiet(Duration::ZERO));
        }
    }

    fn wait_for_all(&mut self) {
        self.expect_undelayed(Output::USUAL_DEADLINE);
        self.due.sort_by_key(|due| std::cmp::Reverse((due.latest, due.earliest)));
        while !self.due.is_empty() {
            self.room_for_silence().into_iter().for_each(|time| self.be_quiet_for(time));
            self.due.pop().into_iter().for_each(|due| self.expect(due));
        }
        self.be_quiet_for(self.silent_until.saturating_sub(self.now));
    }

    /// How long it is sure to be until the first output that is still due may come.
    fn room_for_silence(&self) -> Option<Duration> {
        let earliest = self.due.iter().map(|due| due.earliest).min()?;
        earliest.checked_sub(self.at_worst).filter(|time| !time.is_zero())
    }

    /// Those whose `within` is no longer than this.
    fn expect_undelayed(&mut self, longest: Duration) {
        let is_chosen = |due: &mut Due| due.output.after.is_zero() && due.output.within <= longest;
        let chosen: Vec<Due> = self.due.extract_if(.., is_chosen).collect();
        chosen.into_iter().for_each(|due| self.expect(due));
    }

    fn expect(&mut self, Due { output, value, latest, at_worst, .. }: Due<'a>) {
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
