//! Fills in a step's values as it starts, and says in words what it is about to do.

use super::known_problem::KnownProblem;
use crate::engine::state::frame::Frame;
use crate::engine::state::recorder::seconds;
use crate::engine::work::call::PreparedCall;
use crate::engine::work::command::Command;
use crate::engine::work::readiness::Readiness;
use crate::engine::work::resident::Target;
use crate::engine::work::wait::Since;
use crate::engine::work::watcher::Watch;
use crate::input::limits::NESTING;
use crate::record::{StepInfo, StepOutcome, Verdict, join_id};
use crate::schedule::{Action, Assigned, Observation, OnFailure, Step, Template, Unset, quote};
use bytes::Bytes;
use humantime::format_duration;
use std::cell::RefCell;
use std::time::Duration;
use variable_service::{MASK, Value};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const DEFAULT_POLL_INTERVAL: Duration = Duration::from_millis(500);

pub struct Prepared<'a> {
    pub info: StepInfo,
    /// Otherwise its outcome.
    pub ready: Result<(Controls, Work<'a>), Box<StepOutcome>>,
}

/// The attributes that every step takes.
#[derive(Default)]
pub struct Controls {
    pub retries: u32,
    pub retry_delay: Option<Duration>,
    pub on_failure: Option<OnFailure>,
    pub confirm: Option<String>,
    pub known_problems: Vec<KnownProblem>,
}

pub enum Work<'a> {
    Process(Box<Command<'a>>),
    Service(Box<Command<'a>>, Vec<Readiness>),
    DriverCall(Box<PreparedCall<'a>>),
    Restart(Box<Target<'a>>),
    Stop(String),
    Call {
        steps: &'a [Step],
        arguments: Vec<(&'a str, Bytes)>,
    },
    /// `inputs` are the variables from which the value was worked out.
    Set {
        variable: String,
        value: Bytes,
        inputs: Vec<(String, Value)>,
    },
    Check {
        watch: Watch,
        fresh: Option<bool>,
    },
    Wait {
        watch: Watch,
        limit: Duration,
        since: Since,
    },
    Hold {
        watch: Watch,
        max_gap: Option<Duration>,
        steps: &'a [Step],
    },
    Sleep(Duration),
    Manual {
        expected: Option<String>,
        variable: Option<String>,
    },
    Parallel(&'a [Step]),
    Sequence(&'a [Step]),
    Repeat {
        times: u32,
        steps: &'a [Step],
    },
    Poll {
        every: Duration,
        limit: Duration,
        steps: &'a [Step],
    },
}

impl Work<'_> {
    /// Whether it can act on the system by itself, and not only through steps inside it.
    pub fn is_command(&self, frame: &Frame) -> bool {
        match self {
            Self::Process(_) | Self::Service(..) | Self::Stop(_) | Self::Manual { .. } => true,
            Self::DriverCall(_) | Self::Restart(_) => true,
            Self::Set { variable, .. } => frame.is_command_variable(variable),
            Self::Check { .. } | Self::Wait { .. } | Self::Sleep(_) => false,
            Self::Call { .. } | Self::Hold { .. } | Self::Parallel(_) | Self::Sequence(_) => false,
            Self::Repeat { .. } | Self::Poll { .. } => false,
        }
    }

    pub fn has_logs(&self) -> bool {
        matches!(self, Self::Process(_) | Self::Service(..) | Self::DriverCall(_) | Self::Restart(_))
    }

    /// A `<poll>` is left out: what goes wrong inside it is never the last word.
    pub fn holds_steps(&self) -> bool {
        matches!(
            self,
            Self::Call { .. }
                | Self::Hold { .. }
                | Self::Parallel(_)
                | Self::Sequence(_)
                | Self::Repeat { .. }
        )
    }
}

impl Controls {
    fn of(frame: &Frame, step: &Step, id: &str) -> Result<Self, String> {
        Ok(Self {
            retries: frame.optional(&step.retries)?.unwrap_or(0),
            retry_delay: frame.optional(&step.retry_delay)?,
            on_failure: frame.optional(&step.on_failure)?,
            confirm: frame.optional_text(&step.confirm)?,
            known_problems: KnownProblem::all_on(frame, step, id)?,
        })
    }

    /// A step that cannot start still says what follows it.
    pub fn of_broken_step(frame: &Frame, step: &Step) -> Self {
        Self { on_failure: frame.optional(&step.on_failure).ok().flatten(), ..Self::default() }
    }
}

/// The step as written, for one that does not start. Its key is given when it is recorded.
pub fn blank_info(frame: &Frame, step: &Step) -> StepInfo {
    StepInfo { action: as_written(frame, step), ..placed(frame, step) }
}

/// `objection` is what its `if` has against it.
pub fn prepare<'a>(frame: &Frame<'a>, step: &'a Step, objection: Option<StepOutcome>) -> Prepared<'a> {
    let mut info = placed(frame, step);
    let mut fill_in = || -> Result<_, String> {
        info.name = frame.optional_text(&step.name)?;
        Ok((Controls::of(frame, step, &info.id)?, work(frame, step, &mut info)?))
    };
    let ready = match objection {
        Some(outcome) => Err(Box::new(outcome)),
        None => fill_in().map_err(|why| Box::new(StepOutcome::because(Verdict::Error, why))),
    };
    if ready.is_err() {
        info.action = as_written(frame, step);
    }
    Prepared { info, ready }
}

/// Only parameters are filled in: variables would give the values of a moment at which it did not start.
fn as_written(frame: &Frame, step: &Step) -> String {
    step.action.describe(&|name| frame.parameter(name).map(|value| frame.shown(&value).into()))
}

fn placed(frame: &Frame, step: &Step) -> StepInfo {
    let (id, owner) = (join_id(frame.path, &step.segment), frame.attempt.owner.clone());
    StepInfo {
        parent: frame.parent,
        phase: frame.phase,
        name: step.name.as_ref().map(|name| name.fill_known(&|name| frame.value(name))),
        round: frame.round,
        ..StepInfo::new(id, owner, step.action.kind(), step.place.to_string())
    }
}

fn work<'a>(frame: &Frame<'a>, step: &'a Step, info: &mut StepInfo) -> Result<Work<'a>, String> {
    Ok(match &step.action {
        Action::Process(process) => Work::Process(Box::new(Command::prepare(frame, process, info)?)),
        Action::Service { process, ready } => {
            let command = Command::prepare(frame, process, info)?;
            let default_limit = frame.optional(&process.timeout)?.unwrap_or(DEFAULT_WAIT);
            let signs = ready.iter().map(|ready| Readiness::prepare(frame, ready, default_limit));
            let signs: Vec<Readiness> = signs.collect::<Result<_, _>>()?;
            info.limit = signs.iter().map(|sign| sign.limit).max().map(seconds);
            Work::Service(Box::new(command), signs)
        }
        Action::DriverCall(call) => {
            let watch =
                call.observation.as_ref().map(|observation| watch(frame, observation, info)).transpose()?;
            Work::DriverCall(Box::new(PreparedCall::prepare(frame, call, watch, info)?))
        }
        Action::Restart(target) => Work::Restart(Box::new(Target::prepare(frame, target, None, info)?)),
        Action::Stop { service } => {
            info.action = frame.text(service)?;
            Work::Stop(info.action.clone())
        }
        Action::Call { block, arguments } => call(frame, block, arguments, info)?,
        Action::Set { variable, value } => {
            let variable = frame.text(variable)?;
            let inputs = RefCell::default();
            let lookup = |name: &str| look_up_noting(frame, name, &inputs);
            let value = match value {
                Assigned::Text(text) => text.fill(&lookup).map_err(|Unset(name)| frame.unset(&name))?.into(),
                Assigned::Computed(expression) => {
                    frame.ambiguity_in(expression).map_or(Ok(()), Err)?;
                    let value = expression.evaluate(&lookup);
                    value.map_err(|fault| frame.explain(fault))?.to_bytes()
                }
            };
            let shown =
                if frame.run.variables.is_secret(&variable) { MASK.into() } else { frame.shown(&value) };
            info.action = format!("{variable} = {shown}");
            Work::Set { variable, value, inputs: inputs.into_inner() }
        }
        Action::Check { observation, fresh } => {
            let (watch, fresh) = (watch(frame, observation, info)?, frame.optional(fresh)?);
            if fresh == Some(true) {
                info.action.push_str(" (fresh)");
            }
            info.fresh = fresh == Some(true);
            Work::Check { watch, fresh }
        }
        Action::Wait { observation, timeout, fresh, since } => {
            let limit = frame.optional(timeout)?.unwrap_or(frame.stage.schedule.wait_timeout);
            info.limit = Some(seconds(limit));
            let watch = watch(frame, observation, info)?;
            let since = match (frame.optional_text(since)?, frame.optional(fresh)?) {
                (Some(id), _) => {
                    info.action.push_str(&format!(" (since {id})"));
                    Since::Step(id)
                }
                (None, Some(true)) => {
                    info.action.push_str(" (fresh)");
                    Since::LastCommand
                }
                (None, Some(false)) => Since::Anytime,
                (None, None) => Since::Unspent,
            };
            info.fresh = matches!(since, Since::Step(_) | Since::LastCommand);
            Work::Wait { watch, limit, since }
        }
        Action::Hold { observation, max_gap, steps } => {
            Work::Hold { watch: watch(frame, observation, info)?, max_gap: frame.optional(max_gap)?, steps }
        }
        Action::Sleep(span) => {
            let span = frame.resolve(span)?;
            (info.action, info.limit) = (format_duration(span).to_string(), Some(seconds(span)));
            Work::Sleep(span)
        }
        Action::Manual { instruction, expected, variable } => {
            info.action = frame.text(instruction)?;
            let expected = frame.optional_text(expected)?.map(|text| frame.shown(text.as_bytes()));
            Work::Manual { expected, variable: frame.optional_text(variable)? }
        }
        Action::Monitor(_) => unreachable!("a monitor is started with its case, and is never performed"),
        Action::Parallel(steps) => Work::Parallel(steps),
        Action::Sequence(steps) => Work::Sequence(steps),
        Action::Repeat { times, steps } => {
            let times = frame.resolve(times)?;
            info.action = format!("{times} times");
            Work::Repeat { times, steps }
        }
        Action::Poll { every, timeout, steps } => {
            let every = frame.optional(every)?.unwrap_or(DEFAULT_POLL_INTERVAL);
            let limit = frame.optional(timeout)?.unwrap_or(DEFAULT_WAIT);
            (info.action, info.limit) = (format!("every {}", format_duration(every)), Some(seconds(limit)));
            Work::Poll { every, limit, steps }
        }
    })
}

fn call<'a>(
    frame: &Frame<'a>,
    name: &Template,
    given: &'a [(String, Template)],
    info: &mut StepInfo,
) -> Result<Work<'a>, String> {
    let name = frame.text(name)?;
    let block =
        frame.stage.schedule.blocks.get(&name).ok_or_else(|| format!("there is no block named {name}"))?;
    // The loader refuses deeper nesting, but cannot follow a block whose name is filled in.
    if frame.depth >= NESTING {
        return Err(format!("calling {name} would pass the limit of {NESTING} nested steps"));
    }
    if let Some((unknown, _)) =
        given.iter().find(|(given, _)| block.parameters.iter().all(|own| own.name != *given))
    {
        return Err(format!("the block {name} has no parameter {unknown}"));
    }
    let mut arguments: Vec<(&str, Bytes)> = Vec::with_capacity(block.parameters.len());
    for (parameter, value) in given {
        let filled = Bytes::from(frame.fill(value)?);
        let declared = block.parameters.iter().find(|own| own.name == *parameter);
        arguments.extend(declared.map_or(Ok(None), |own| frame.words_argument(own, value, &filled))?);
        arguments.push((parameter, filled));
    }
    for parameter in block.parameters.iter().filter(|own| given.iter().all(|(given, _)| own.name != *given)) {
        let default =
            parameter.default.as_ref().ok_or_else(|| format!("the block {name} needs {}", parameter.name))?;
        // A default is written in the block, and so sees the block's parameters and folder.
        let inside = Frame { arguments: Some(&arguments), here: &block.place.source.folder, ..*frame };
        let value = inside.fill(default)?;
        let words = inside.words_argument(parameter, default, &value)?;
        arguments.extend(words);
        arguments.push((&parameter.name, value.into()));
    }
    info.action = name;
    for (parameter, value) in arguments.iter().filter(|(name, _)| !name.ends_with(Template::SPREAD)) {
        info.action.push_str(&format!(" {parameter}={}", quote(&frame.shown(value))));
    }
    Ok(Work::Call { steps: &block.steps, arguments })
}

fn watch(frame: &Frame, observation: &Observation, info: &mut StepInfo) -> Result<Watch, String> {
    let inputs = RefCell::default();
    let condition = frame.resolving(|lookup| {
        observation.condition.resolve(&|name| {
            look_up_noting(frame, name, &inputs);
            lookup(name)
        })
    })?;
    (info.action, info.reads) = (condition.to_string(), condition.candidate_names());
    let typed = inputs.into_inner().into_iter().find(|(name, value)| frame.is_typed_over(name, value));
    Ok(Watch {
        condition,
        unit: frame.optional_text(&observation.unit)?,
        typed_input: typed.map(|(name, _)| name),
    })
}

/// Adds each variable that it finds to `inputs`.
fn look_up_noting(frame: &Frame, name: &str, inputs: &RefCell<Vec<(String, Value)>>) -> Option<Bytes> {
    frame.constant(name).or_else(|| {
        let value = frame.variable(name)?;
        inputs.borrow_mut().push((name.into(), value.clone()));
        Some(value.bytes)
    })
}
