//! A question in words, alike on both faces: the step that it is about, and what each answer will do.

use super::station::Station;
use crate::engine::{Preview, Question};
use crate::record::{Measurement, Phase, StepInfo, StepKind};
use humantime::format_duration;
use std::time::Duration;

/// All its text is masked and harmless.
pub struct Card {
    pub heading: String,
    /// Each text may have several lines.
    pub facts: Vec<(&'static str, String)>,
}

/// An answer that settles a question.
pub struct Choice {
    /// As it is typed on the plain face. Its first letter is its key on the full screen.
    pub line: &'static str,
    pub effect: &'static str,
}

impl Card {
    pub fn asking(station: &Station, question: &Question, preview: &Preview) -> Self {
        let step = &preview.step;
        let (heading, facts) = match question {
            Question::Before { .. } => {
                ("NEXT".into(), vec![what_it_does(step), ("problem", obstacle(preview))])
            }
            Question::WentWrong { outcome, .. } => {
                let reason = outcome.message.clone().unwrap_or_default();
                let told = |text: &Option<String>| {
                    text.clone().filter(|text| !reason.contains(text)).unwrap_or_default()
                };
                let facts = vec![
                    what_it_does(step),
                    ("reason", reason.clone()),
                    ("expected", told(&outcome.expected)),
                    ("actual", told(&outcome.actual)),
                ];
                (outcome.verdict.name().to_uppercase(), facts)
            }
            Question::Manual { expected, variable } => {
                let facts = vec![
                    ("do", unindented(&step.action)),
                    ("expected", expected.clone().unwrap_or_default()),
                    ("reading", variable.iter().map(|name| format!("goes into {name}")).collect()),
                ];
                ("MANUAL STEP".into(), facts)
            }
            Question::Confirm { warning } => {
                ("CONFIRM".into(), vec![("WARNING", warning.clone()), what_it_does(step)])
            }
        };
        Self::about(station, &heading, step, facts)
    }

    pub fn running(station: &Station, step: &StepInfo, facts: Vec<(&'static str, String)>) -> Self {
        Self::about(station, "RUNNING", step, [vec![what_it_does(step)], facts].concat())
    }

    fn about(
        station: &Station,
        heading: &str,
        step: &StepInfo,
        mut facts: Vec<(&'static str, String)>,
    ) -> Self {
        let mut whereabouts = step.place.clone();
        whereabouts.extend(step.round.map(|round| format!(", round {round}")));
        whereabouts.extend((step.retry > 0).then(|| format!(", try {}", step.retry + 1)));
        whereabouts.extend((step.phase == Phase::Teardown).then_some(", in teardown"));
        let limit = step.limit.filter(|_| step.kind != StepKind::Sleep);
        let limit = limit.and_then(|limit| Duration::try_from_secs_f64(limit).ok());
        whereabouts.extend(limit.map(|limit| format!(", time limit {}", format_duration(limit))));
        facts.extend([("host", step.host.clone().unwrap_or_default()), ("at", whereabouts)]);
        facts.retain(|(_, text)| !text.is_empty());
        facts.iter_mut().for_each(|(_, text)| *text = station.shown(text));
        let name = step.name.as_deref().unwrap_or_default();
        Self { heading: station.shown_in_line(format!("{heading}  {}  {name}", step.id)), facts }
    }
}

/// The step in a few words.
pub fn gist(kind: &str, name: Option<&str>, action: &str) -> String {
    let first_line = action.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    match (name, kind) {
        (Some(name), _) => name.into(),
        (None, "step") => first_line.into(),
        (None, _) => format!("{kind} {first_line}"),
    }
}

/// Such as `bus.volts = 28.1 V`.
pub fn reading(seen: &Measurement) -> String {
    format!("{} = {} {}", seen.variable, seen.value, seen.unit.as_deref().unwrap_or_default())
}

pub fn choices(question: &Question) -> Vec<Choice> {
    let choice = |line, effect| Choice { line, effect };
    let skip = choice("skip [REASON]", "omits it");
    match question {
        Question::Before { holds_steps: false } => {
            vec![choice("next", "runs it"), choice("continue", "runs on without pausing"), skip]
        }
        Question::Before { holds_steps: true } => {
            let run_on = choice("continue", "runs on");
            vec![choice("next", "runs it whole"), choice("into", "enters it"), run_on, skip]
        }
        Question::WentWrong { ends_case, .. } => vec![
            choice("retry", "runs it again"),
            choice("waive REASON", "goes on, verdict kept"),
            choice("next", if *ends_case { "ends the case" } else { "lets it stand" }),
        ],
        Question::Manual { variable: None, .. } => {
            vec![choice("pass [REMARK]", "it is as expected"), choice("fail [REMARK]", "it is not"), skip]
        }
        Question::Manual { variable: Some(_), .. } => {
            vec![choice("pass VALUE", "records your reading"), choice("fail [VALUE]", "fails the step"), skip]
        }
        Question::Confirm { .. } => {
            vec![choice("yes", "RUNS IT NOW"), choice("no", "blocks it; nothing runs"), skip]
        }
    }
}

impl Choice {
    pub fn word(&self) -> &'static str {
        self.line.split(' ').next().unwrap_or_default()
    }
}

fn what_it_does(step: &StepInfo) -> (&'static str, String) {
    let label = if step.kind == StepKind::Step { "command" } else { step.kind.name() };
    let action = if step.action.is_empty() { "the steps inside it".into() } else { unindented(&step.action) };
    (label, action)
}

fn obstacle(preview: &Preview) -> String {
    preview.obstacle.iter().map(|why| format!("it would be an error: {why}")).collect()
}

fn unindented(text: &str) -> String {
    textwrap::dedent(text).trim().into()
}
