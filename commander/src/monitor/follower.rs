//! Follows a model beside the system. Each output that a rule owes is an instance, as is each that none does.

use super::panel::{Judge, Origin};
use super::sample::FailureSample;
use super::wording::{MOST_DESCRIBED, describe_open, quote_value, show_time, tell};
use crate::expression::Value;
use crate::input::{Micros, counted, micros};
use crate::model::{Model, Output, State, Stimulus};
use crate::record::{Moment, Observed, Sight, StepOutcome, Verdict, Witness};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub struct Follower {
    model: Arc<Model>,
    is_required: bool,
    state: State,
    /// The inputs in the model's order, then the outputs that are not inputs too.
    variables: Vec<String>,
    /// For each of `variables`, what is owed to it, by deadline and number.
    debts: Vec<BTreeMap<(Micros, u64), Debt>>,
    /// Until then, a cancelled output might still come.
    wary_until: Option<Micros>,
    has_begun: bool,
    numbered: u64,
    /// Its witnesses are the failed ones.
    seen: Observed,
    passed: Option<Witness>,
    sample: FailureSample,
    /// Why the model can no longer be followed.
    lost: Option<String>,
}

/// An output that a rule has called for, and that has not come yet.
struct Debt {
    rule: usize,
    output: usize,
    value: Value,
    /// The write that fired the rule.
    cause: (Micros, Bytes),
    /// False if it arose while no instance could start: then its output may come, but need not.
    is_judged: bool,
}

impl Follower {
    pub fn new(model: Arc<Model>, is_required: bool, sample: FailureSample) -> Self {
        let variables: Vec<String> = model.message_names().map(str::to_owned).collect();
        Self {
            is_required,
            state: model.initial_state(),
            debts: variables.iter().map(|_| BTreeMap::new()).collect(),
            variables,
            model,
            wary_until: None,
            has_begun: false,
            numbered: 0,
            seen: Observed::default(),
            passed: None,
            sample,
            lost: None,
        }
    }

    fn take_input(
        &mut self,
        input: usize,
        time: Micros,
        value: &Bytes,
        may_start: bool,
    ) -> Result<(), String> {
        let model = self.model.clone();
        let name = &model.inputs[input].name;
        let write = || format!("{name} = {} at {}", quote_value(value), show_time(time));
        let data = model.inputs[input]
            .data_from(value)
            .map_err(|field| format!("{} has no usable field {field}", write()))?;
        let reaction = model.react(&self.state, &Stimulus { input, data });
        let reaction = reaction.map_err(|fault| format!("on {}, {}", write(), model.explain(&fault)))?;
        self.cancel(input);
        self.state = reaction.effect.state;
        let Some(rule) = reaction.rule else { return Ok(()) };
        for (position, (output, expected)) in reaction.effect.outputs.into_iter().enumerate() {
            let Some(variable) = self.variables.iter().position(|name| *name == output.name) else {
                continue;
            };
            // A value may be a slice of a much larger buffer, which a kept one must not hold on to.
            let cause = (time, Bytes::copy_from_slice(value));
            self.numbered += 1;
            let debt = Debt { rule, output: position, value: expected, cause, is_judged: may_start };
            self.debts[variable].insert((time.saturating_add(micros(output.within)), self.numbered), debt);
        }
        Ok(())
    }

    fn cancel(&mut self, input: usize) {
        let outputs = self.model.rules.iter().flat_map(|rule| &rule.outputs);
        for name in outputs.filter(|output| output.unless == Some(input)).map(|output| &output.name) {
            let Some(variable) = self.variables.iter().position(|known| known == name) else { continue };
            self.debts[variable].retain(|(deadline, _), debt| {
                let is_cancelled = debt.output(&self.model).unless == Some(input);
                if is_cancelled && debt.is_judged {
                    self.seen.cancelled += 1;
                    self.wary_until = self.wary_until.max(Some(*deadline));
                }
                !is_cancelled
            });
        }
    }

    /// The debt that the write pays, or failing that the one that it was most likely meant for.
    fn take_debt(&mut self, variable: usize, time: Micros, value: &Bytes) -> Option<(u64, Debt, bool)> {
        let debts = &mut self.debts[variable];
        let is_right = |debt: &Debt| debt.output(&self.model).is_met_by(&debt.value, value);
        let is_due = |debt: &Debt| time - debt.cause.0 >= micros(debt.output(&self.model).after);
        let paid = debts.iter().find(|(_, debt)| is_due(debt) && is_right(debt));
        let meant = || debts.iter().find(|(_, debt)| is_right(debt)).or(debts.first_key_value());
        let (key, is_paid) = (*paid.or_else(meant)?.0, paid.is_some());
        debts.remove(&key).map(|debt| (key.1, debt, is_paid))
    }

    fn settle(&mut self, instance: u64, debt: &Debt, sight: Sight, end: (Micros, Option<&Bytes>)) {
        if !debt.is_judged {
            return;
        }
        let witness = |verdict| Witness { instance, verdict, moments: debt.moments(&self.model, sight, end) };
        if sight == Sight::Seen {
            self.seen.completed += 1;
            self.passed.get_or_insert_with(|| witness(Verdict::Passed));
        } else {
            self.seen.broken += 1;
            self.seen.witnesses.extend(self.sample.choose("", || witness(Verdict::Failed)));
        }
    }

    fn note_stray(&mut self, variable: usize, time: Micros, value: &Bytes) {
        self.numbered += 1;
        self.seen.broken += 1;
        self.seen.witnesses.extend(self.sample.choose("", || {
            let rule = "no output that no rule owes".to_owned();
            let stray = moment(Sight::Violation, rule, &self.variables[variable], (time, Some(value)), time);
            Witness { instance: self.numbered, verdict: Verdict::Failed, moments: vec![stray] }
        }));
    }

    fn open(&self) -> impl Iterator<Item = (&(Micros, u64), &Debt)> {
        self.debts.iter().flatten().filter(|(_, debt)| debt.is_judged)
    }
}

impl Debt {
    fn output<'m>(&self, model: &'m Model) -> &'m Output {
        &model.rules[self.rule].outputs[self.output]
    }

    fn moments(&self, model: &Model, sight: Sight, (time, value): (Micros, Option<&Bytes>)) -> Vec<Moment> {
        let (rule, (start, cause)) = (&model.rules[self.rule], &self.cause);
        let input = &model.inputs[rule.input].name;
        let fired =
            moment(Sight::Seen, format!("{} takes {input}", rule.id), input, (*start, Some(cause)), *start);
        let end = moment(sight, self.wording(model), &self.output(model).name, (time, value), *start);
        match value {
            Some(_) => vec![fired, end],
            None => [fired].into_iter().chain(end.missed()).collect(),
        }
    }

    fn wording(&self, model: &Model) -> String {
        let Output { name, after, within, .. } = self.output(model);
        let value = quote_value(&self.value.to_bytes());
        let what = if value.is_empty() { name.clone() } else { format!("{name} = {value}") };
        let after = if after.is_zero() {
            String::new()
        } else {
            format!(" after {}", humantime::format_duration(*after))
        };
        format!(
            "{} owes {what}{after} within {}",
            model.rules[self.rule].id,
            humantime::format_duration(*within)
        )
    }
}

fn moment(
    sight: Sight,
    rule: String,
    variable: &str,
    (time, value): (Micros, Option<&Bytes>),
    start: Micros,
) -> Moment {
    let (value, offset) = (value.map(|value| quote_value(value)), Some((time - start) as f64 / 1e6));
    Moment { sight, rule, variable: variable.to_owned(), value, time: Some(show_time(time)), offset }
}

impl Judge for Follower {
    fn wording(&self) -> String {
        format!("the system follows the model {}", self.model.name)
    }

    fn variables(&self) -> &[String] {
        &self.variables
    }

    /// A name that is both is an output while one is owed, and otherwise an input.
    fn write(&mut self, variable: usize, time: Micros, value: &Bytes, origin: Origin, may_start: bool) {
        self.has_begun |= may_start;
        if self.lost.is_some() {
            return;
        }
        match self.take_debt(variable, time, value) {
            Some((instance, debt, is_paid)) => {
                let sight = if is_paid { Sight::Seen } else { Sight::Violation };
                self.settle(instance, &debt, sight, (time, Some(value)));
            }
            None if variable < self.model.inputs.len() => {
                self.lost = self.take_input(variable, time, value, may_start).err();
                if self.lost.is_some() {
                    self.abandon_open();
                }
            }
            None if self.has_begun && origin == Origin::Written => self.note_stray(variable, time, value),
            None => {}
        }
    }

    fn advance(&mut self, now: Micros) {
        self.wary_until.take_if(|until| *until < now);
        for variable in 0..self.debts.len() {
            while let Some(overdue) = self.debts[variable].first_entry().filter(|debt| debt.key().0 < now) {
                let ((deadline, instance), debt) = overdue.remove_entry();
                self.settle(instance, &debt, Sight::Violation, (deadline, None));
            }
        }
    }

    /// Its verdict rests on outputs that were seen to come.
    fn note_gap(&mut self, _: Range<Micros>) {}

    fn next_deadline(&self) -> Option<Micros> {
        let soonest = self.debts.iter().filter_map(|debts| debts.iter().find(|(_, debt)| debt.is_judged));
        soonest.map(|((deadline, _), _)| *deadline).chain(self.wary_until).min()
    }

    /// A resumed run sets its system up again, so the model starts again too.
    fn abandon_open(&mut self) -> Option<Micros> {
        let oldest = self.open().map(|(_, debt)| debt.cause.0).min();
        self.seen.open += self.open().count() as u64;
        self.debts.iter_mut().for_each(BTreeMap::clear);
        (self.state, self.wary_until) = (self.model.initial_state(), None);
        oldest
    }

    fn is_content_with_one_pass(&self) -> bool {
        false
    }

    fn has_passed_once(&self) -> bool {
        self.seen.completed > 0
    }

    fn is_failed_for_good(&self) -> bool {
        self.seen.broken > 0
    }

    fn outcome(&self, _is_armed: bool) -> StepOutcome {
        let open = self.seen.open + self.open().count() as u64;
        let Observed { completed, broken, cancelled, .. } = self.seen;
        let tally = format!(
            "{} as owed, {broken} failed, {cancelled} cancelled, {open} open",
            counted(completed, "output")
        );
        let (verdict, message) = match (self.seen.witnesses.first(), &self.lost) {
            (Some(witness), _) => (Verdict::Failed, format!("{} ({tally})", tell(witness))),
            (_, Some(why)) => (Verdict::Error, format!("the model cannot be followed: {why}")),
            _ if completed > 0 => (Verdict::Passed, tally),
            _ => {
                let verdict = if self.is_required { Verdict::Failed } else { Verdict::Skipped };
                (verdict, format!("no output of the model was decided ({tally})"))
            }
        };
        let describe = |((deadline, instance), debt): (&(Micros, u64), &Debt)| {
            describe_open(*instance, *deadline, &debt.wording(&self.model))
        };
        let waiting = self.open().take(MOST_DESCRIBED).map(describe).collect();
        let mut observed = Observed { open, waiting, ..self.seen.clone() };
        observed.witnesses.extend(self.passed.clone());
        StepOutcome { observed: Some(Box::new(observed)), ..StepOutcome::because(verdict, message) }
    }
}
