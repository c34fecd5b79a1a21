//! Asks the operator, as confirmations and manual steps do.

use crate::engine::operator::presence::Operator;
use crate::engine::operator::prompt::{Action, Preview, Question};
use crate::engine::state::actions::{WRITER, Whereabouts, act, end_of_input};
use crate::engine::state::frame::Frame;
use crate::engine::state::inbox::Stop;
use crate::record::{Skip, StepInfo, StepOutcome, Verdict};

pub enum Consent {
    Given,
    /// The step does not start, and this is its outcome.
    Withheld(Box<StepOutcome>),
    /// The operator has set a variable, so the step must be filled in and shown again.
    Outdated,
}

pub async fn confirm(frame: &Frame<'_>, step: &StepInfo, warning: &str) -> Consent {
    let blocked = |why: &str| StepOutcome::because(Verdict::Blocked, format!("{why}: {warning}"));
    let Some(operator) = &frame.run.operator else {
        return Consent::Withheld(blocked("no operator is here to confirm it (run with --attended)").into());
    };
    let question = Question::Confirm { warning: frame.shown(warning.as_bytes()) };
    Consent::Withheld(Box::new(match ask(frame, operator, question, || step.clone().into()).await {
        Some(Action::Yes) => return Consent::Given,
        Some(Action::Set { .. }) => return Consent::Outdated,
        Some(Action::Skip(reason)) => skipped(reason),
        Some(_) => blocked("the operator declined"),
        None if frame.halt.is_triggered() => StepOutcome::of(Verdict::NotRun),
        None => blocked("the operator has left without confirming it"),
    }))
}

pub async fn manual_step(
    frame: &Frame<'_>,
    step: StepInfo,
    expected: Option<String>,
    variable: Option<String>,
) -> StepOutcome {
    let Some(operator) = &frame.run.operator else {
        return StepOutcome::because(
            Verdict::Blocked,
            "a manual step needs an operator (run with --attended)",
        );
    };
    let question = Question::Manual { expected: expected.clone(), variable: variable.clone() };
    let (outcome, actual) = match ask(frame, operator, question, || step.clone().into()).await {
        Some(Action::Pass(text)) => (StepOutcome::of(Verdict::Passed), text),
        Some(Action::Fail(text)) => (StepOutcome::because(Verdict::Failed, "the operator failed it"), text),
        Some(Action::Skip(reason)) => (skipped(reason), None),
        _ => match frame.halt.cause() {
            Some(cause) => (cause.into(), None),
            None => (StepOutcome::because(Verdict::Blocked, "the operator has left without answering"), None),
        },
    };
    let measurement = variable.filter(|_| actual.is_some()).and_then(|name| {
        let value = frame.attempt.variables.get(&name)?;
        Some(Box::new(frame.measure(name, &value)))
    });
    StepOutcome { expected, actual, measurement, ..outcome }
}

/// The action that settles the question, or `None` if the step was halted or the operator quit.
/// A `set` settles a confirmation too, since it may change what is to be confirmed.
pub async fn ask(
    frame: &Frame<'_>,
    operator: &Operator,
    question: Question,
    preview: impl Fn() -> Preview,
) -> Option<Action> {
    let (clock, _paused) = (&frame.run.recorder.clock, frame.attempt.stopwatch.pause());
    let began = clock.now();
    let action = settle(frame, operator, question, preview).await;
    operator.show_pause(frame.attempt.owner.clone(), began..clock.now());
    action
}

async fn settle(
    frame: &Frame<'_>,
    operator: &Operator,
    question: Question,
    preview: impl Fn() -> Preview,
) -> Option<Action> {
    let (run, attempt) = (frame.run, frame.attempt);
    let _turn = frame.halt.unless_triggered(operator.take_turn()).await.ok()?;
    let (owner, variables) = (Some(attempt.owner.clone()), attempt.variables.clone());
    let here = Whereabouts { owner, variables, step: Some(preview().step.id) };
    while !operator.is_gone() {
        run.recorder.flush();
        let answer = operator.hear(question.clone(), attempt.variables.clone(), &preview);
        let Some(action) = frame.halt.unless_triggered(answer).await.ok()? else {
            end_of_input(run, operator, &here);
            break;
        };
        if action.is_aside() || question.is_settled_by(&action) {
            // Stored first, so that a secret value is already masked in the record of the action.
            store_reading(frame, &question, &action);
            act(run, operator, &here, &action);
            let outdates = matches!((&question, &action), (Question::Confirm { .. }, Action::Set { .. }));
            if outdates || !action.is_aside() {
                return (action != Action::Quit).then_some(action);
            }
        }
    }
    run.stop(Stop::Operator);
    None
}

pub fn skipped(reason: Option<String>) -> StepOutcome {
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    StepOutcome::skipped(Skip::Operator, format!("skipped by the operator{reason}"))
}

fn store_reading(frame: &Frame, question: &Question, action: &Action) {
    if let Question::Manual { variable: Some(name), .. } = question
        && let Action::Pass(Some(value)) | Action::Fail(Some(value)) = action
    {
        frame.run.readings.borrow_mut().typed_over.remove(name);
        if let Err(refusal) = frame.attempt.variables.set(name, value.clone().into(), WRITER) {
            frame.run.trouble(format!("the operator's reading could not be kept in {name}: {refusal}"));
        }
    }
}
