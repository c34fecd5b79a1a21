//! A question in words, alike on both consoles: the step that it is about, and what each answer will do.

use super::run_handle::RunHandle;
use crate::engine::Preview;
use crate::record::{Phase, Question, StepInfo, StepKind};
use crate::report::step_text;
use humantime::format_duration;
use std::time::Duration;

/// A heading and labelled facts about a step. Secrets are masked, and the text is safe to print.
pub struct StepDetails {
    pub heading: String,
    /// Each text may have several lines.
    pub facts: Vec<(&'static str, String)>,
}

/// An answer that settles a question.
pub struct Choice {
    /// As it is typed on the plain console. Its first letter is its key on the full screen.
    pub line: &'static str,
    pub effect: &'static str,
}

impl StepDetails {
    pub fn asking(run: &RunHandle, question: &Question, preview: &Preview) -> Self {
        let step = &preview.step;
        let (heading, facts) = match question {
            Question::Before { .. } => {
                ("NEXT".into(), vec![what_it_does(step), ("problem", obstacle(preview))])
            }
            Question::WentWrong { verdict, message, expected, actual, .. } => {
                let reason = message.clone().unwrap_or_default();
                let told = |text: &Option<String>| {
                    text.clone().filter(|text| !reason.contains(text)).unwrap_or_default()
                };
                let facts = vec![
                    what_it_does(step),
                    ("reason", reason.clone()),
                    ("expected", told(expected)),
                    ("actual", told(actual)),
                ];
                (verdict.name().to_uppercase(), facts)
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
        Self::about(run, &heading, step, facts)
    }

    pub fn running(run: &RunHandle, step: &StepInfo, facts: Vec<(&'static str, String)>) -> Self {
        Self::about(run, "RUNNING", step, [vec![what_it_does(step)], facts].concat())
    }

    fn about(
        run: &RunHandle,
        heading: &str,
        step: &StepInfo,
        mut facts: Vec<(&'static str, String)>,
    ) -> Self {
        let mut location = step.place.clone();
        location.extend(step_text::notes(step).map(|note| format!(", {note}")));
        location.extend((step.phase == Phase::Teardown).then_some(", in teardown"));
        let limit = step.limit.filter(|_| step.kind != StepKind::Sleep);
        let limit = limit.and_then(|limit| Duration::try_from_secs_f64(limit).ok());
        location.extend(limit.map(|limit| format!(", time limit {}", format_duration(limit))));
        facts.extend([("host", step.host.clone().unwrap_or_default()), ("at", location)]);
        facts.retain(|(_, text)| !text.is_empty());
        facts.iter_mut().for_each(|(_, text)| *text = run.shown(text));
        let name = step.name.as_deref().unwrap_or_default();
        Self { heading: run.shown_in_line(format!("{heading}  {}  {name}", step.id)), facts }
    }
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
