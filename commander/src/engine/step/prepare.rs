//! Fills in a step's values as it starts, and says in words what it is about to do.

use super::known_problem::KnownProblem;
use crate::engine::state::frame::Frame;
use crate::engine::state::readings::Origin;
use crate::engine::state::recorder::seconds;
use crate::engine::state::scope::{Local, NameScope};
use crate::engine::work::call::PreparedCall;
use crate::engine::work::command::Command;
use crate::engine::work::readiness::Readiness;
use crate::engine::work::resident::Target;
use crate::engine::work::service::Recipe;
use crate::engine::work::service_wait::{Awaited, ServiceWaitRequest};
use crate::engine::work::wait::{Increase, Since, WaitRequest};
use crate::engine::work::watcher::Watch;
use crate::expression::{EvaluationError, Expression, Names, Number, Value};
use crate::input::limits::NESTING;
use crate::record::{StepInfo, StepOutcome, Verdict, join_id};
use crate::schedule::{
    Action, Assigned, CAPTURE, EventOptions, ForLoop, LoopValues, MOST_ROUNDS, NumberRange, Observation,
    OnFailure, Parameter, ReadySign, ServiceSign, ServiceWait, Step, Template, WrittenCondition, quote,
};
use bytes::Bytes;
use humantime::format_duration;
use std::cell::RefCell;
use std::time::Duration;
use variable_service::MASK;

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const DEFAULT_MAX_ROUNDS: u32 = 1000;
static NO_EVENT_OPTIONS: EventOptions =
    EventOptions { since: None, label: None, count: None, increases_by: None, modulo: None };
const DEFAULT_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A step with its values filled in, ready to be recorded and performed.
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

/// What a step is to do, with its values filled in.
pub enum Work<'a> {
    Process(Box<Command<'a>>),
    Service(Box<Recipe>),
    RestartService(String),
    ServiceWait(Box<ServiceWaitRequest>),
    DriverCall(Box<PreparedCall<'a>>),
    Restart(Box<Target<'a>>),
    Stop(String),
    Call {
        steps: &'a [Step],
        scope: Box<NameScope<'static>>,
        capture: Option<String>,
    },
    Set {
        variable: String,
        value: Bytes,
        origin: Origin,
    },
    Let {
        name: &'a str,
        value: Bytes,
        origin: Origin,
    },
    Return(Option<(Bytes, Origin)>),
    /// The text of these two is the step's `action`.
    Log,
    Fail,
    If {
        condition: &'a Expression,
        holds: bool,
        steps: &'a [Step],
    },
    Never(Box<Prohibition<'a>>, &'a [Step]),
    Check {
        watch: Watch,
        fresh: Option<bool>,
    },
    Wait(Box<WaitRequest<'a>>),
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
    Loop(Rounds<'a>, &'a [Step]),
    Poll {
        every: Duration,
        limit: Duration,
        steps: &'a [Step],
    },
}

/// What decides the rounds of a loop. The two kinds of `<for>` have the name that takes each value.
pub enum Rounds<'a> {
    Times(u32),
    List(&'a str, Vec<Bytes>, Origin),
    Range(&'a str, NumberRange),
    While { condition: &'a Expression, max: u32 },
}

/// The writes that a `<never>` forbids, and for how long if it holds no steps.
pub struct Prohibition<'a> {
    pub watch: Watch,
    pub that: Option<&'a Expression>,
    pub wording: String,
    pub span: Option<Duration>,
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
    let (id, owner) = (join_id(frame.position.path, &step.segment), frame.attempt.owner.clone());
    StepInfo {
        parent: frame.position.parent,
        phase: frame.position.phase,
        name: step.name.as_ref().map(|name| name.fill_known(&|name| frame.value(name))),
        round: frame.position.round,
        loop_value: frame.position.round.and(frame.position.loop_value).map(String::from),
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
            let mut parameters = Vec::new();
            for ready in ready {
                if let ReadySign::Variable(WrittenCondition::That(that)) = &ready.sign {
                    parameters.extend(
                        that.candidates().filter_map(|name| Some((name.to_owned(), frame.parameter(name)?))),
                    );
                }
            }
            Work::Service(Box::new(Recipe::new(command, signs, parameters)))
        }
        Action::RestartService(service) => {
            info.action = frame.text(service)?;
            Work::RestartService(info.action.clone())
        }
        Action::ServiceWait(wait) => Work::ServiceWait(Box::new(service_wait(frame, wait, info)?)),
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
            let (variable, (value, origin)) = (frame.text(variable)?, assigned(frame, value, false)?);
            let shown =
                if frame.run.variables.is_secret(&variable) { MASK.into() } else { frame.shown(&value) };
            info.action = format!("{variable} = {shown}");
            Work::Set { variable, value, origin }
        }
        Action::Let { name, value } => {
            let (value, origin) = assigned(frame, value, true)?;
            info.action = format!("{name} = {}", frame.shown(&value));
            Work::Let { name, value, origin }
        }
        Action::Return(value) => {
            let value = value.as_ref().map(|value| assigned(frame, value, true)).transpose()?;
            info.action = value.iter().map(|(value, _)| frame.shown(value)).collect();
            Work::Return(value)
        }
        Action::Log(text) => {
            // Telling of a loop's value is no use of it that could make a check another one.
            let was_read = frame.scope.was_read.get();
            info.action = frame.shown(&frame.fill(text)?);
            frame.scope.was_read.set(was_read);
            Work::Log
        }
        Action::Fail(text) => {
            info.action = frame.shown(&frame.fill(text)?);
            Work::Fail
        }
        Action::If { condition, steps } => {
            info.action = condition.to_string();
            Work::If { condition, holds: frame.truth_of(condition)?, steps }
        }
        Action::While { condition, max, steps } => {
            info.action = condition.to_string();
            Work::Loop(
                Rounds::While {
                    condition,
                    max: frame.optional(max)?.unwrap_or(DEFAULT_MAX_ROUNDS).min(MOST_ROUNDS),
                },
                steps,
            )
        }
        Action::For(each) => {
            info.action =
                step.action.describe(&|name| frame.value(name).map(|value| frame.shown(&value).into()));
            Work::Loop(loop_values(frame, each)?, &each.steps)
        }
        Action::Never(never) => {
            let observation = Observation { condition: never.filter.condition.clone(), unit: None };
            let (watch, that) = (watch(frame, &observation, info)?, never.filter.that.as_ref());
            that.and_then(|that| frame.ambiguity_in(that)).map_or(Ok(()), Err)?;
            if let Some(bare) = info.action.strip_suffix(" is set") {
                info.action = bare.into();
            }
            info.action.extend(that.map(|that| format!(" with {that}")));
            let (wording, span) = (info.action.clone(), frame.optional(&never.span)?);
            info.action.extend(span.map(|span| format!(" for {}", format_duration(span))));
            Work::Never(Box::new(Prohibition { watch, that, wording, span }), &never.steps)
        }
        Action::Check { observation, fresh } => {
            let (watch, fresh) = (watch(frame, observation, info)?, frame.optional(fresh)?);
            if fresh == Some(true) {
                info.action.push_str(" (fresh)");
            }
            info.fresh = fresh == Some(true);
            Work::Check { watch, fresh }
        }
        Action::Wait { observation, timeout, fresh, events } => {
            let limit = frame.optional(timeout)?.unwrap_or(frame.context.schedule.wait_timeout);
            info.limit = Some(seconds(limit));
            let watch = watch(frame, observation, info)?;
            let events = events.as_deref().unwrap_or(&NO_EVENT_OPTIONS);
            let (count, by) = (frame.optional(&events.count)?, frame.optional(&events.increases_by)?);
            let increase = by
                .map(|by| Ok::<_, String>(Increase { by, modulo: frame.optional(&events.modulo)? }))
                .transpose()?;
            if let Some(increase) = &increase {
                info.action = format!("{} {increase}", info.reads.first().map_or("", String::as_str));
            }
            match count {
                Some(0) => return Err("a wait for no writes judges nothing".into()),
                count => info.action.extend(count.map(|count| format!(", {count} times"))),
            }
            let since = match (frame.optional_text(&events.since)?, frame.optional(fresh)?) {
                (Some(id), _) => {
                    info.action.push_str(&format!(" (since {id})"));
                    Since::Step(id)
                }
                (None, Some(true)) => {
                    info.action.push_str(" (fresh)");
                    Since::LastCommand
                }
                (None, Some(false)) => Since::Anytime,
                // The writes that answer a command may all have come before the wait begins.
                (None, None) if count.is_some() || increase.is_some() => Since::LastCommand,
                (None, None) => Since::Unspent,
            };
            info.fresh = matches!(since, Since::Step(_) | Since::LastCommand);
            Work::Wait(Box::new(WaitRequest {
                watch,
                limit,
                since,
                count: count.unwrap_or(1),
                increase,
                label: events.label.as_deref(),
            }))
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
        Action::Sequence(steps) | Action::Else(steps) => Work::Sequence(steps),
        Action::Repeat { times, steps } => {
            let times = frame.resolve(times)?;
            info.action = format!("{times} times");
            Work::Loop(Rounds::Times(times), steps)
        }
        Action::Poll { every, timeout, steps } => {
            let every = frame.optional(every)?.unwrap_or(DEFAULT_POLL_INTERVAL);
            let limit = frame.optional(timeout)?.unwrap_or(DEFAULT_WAIT);
            (info.action, info.limit) = (format!("every {}", format_duration(every)), Some(seconds(limit)));
            Work::Poll { every, limit, steps }
        }
    })
}

fn service_wait(
    frame: &Frame,
    wait: &ServiceWait,
    info: &mut StepInfo,
) -> Result<ServiceWaitRequest, String> {
    let limit = frame.optional(&wait.timeout)?.unwrap_or(frame.context.schedule.wait_timeout);
    let awaited = match &wait.sign {
        ServiceSign::Exits(results) => Awaited::Exit(frame.resolve(results)?),
        ServiceSign::Output(pattern) => Awaited::Line(frame.resolve(pattern)?),
    };
    info.action = wait.describe(&|name| frame.value(name).map(|value| frame.shown(&value).into()));
    let since = match (frame.optional_text(&wait.since)?, frame.optional(&wait.fresh)?) {
        (Some(id), _) => {
            info.action.push_str(&format!(" (since {id})"));
            Since::Step(id)
        }
        (None, Some(false)) => Since::Anytime,
        (None, _) => Since::LastCommand,
    };
    info.limit = Some(seconds(limit));
    Ok(ServiceWaitRequest { service: frame.text(&wait.service)?, awaited, limit, since })
}

fn call<'a>(
    frame: &Frame<'a>,
    name: &Template,
    given: &'a [(String, Template)],
    info: &mut StepInfo,
) -> Result<Work<'a>, String> {
    let name = frame.text(name)?;
    let block =
        frame.context.schedule.blocks.get(&name).ok_or_else(|| format!("there is no block named {name}"))?;
    // The loader refuses deeper nesting, but cannot follow a block whose name is filled in.
    if frame.position.depth >= NESTING {
        return Err(format!("calling {name} would pass the limit of {NESTING} nested steps"));
    }
    let (scope, mut capture) = (Box::new(NameScope::of_block()), None);
    let since = frame.attempt.variables.mark().sequence();
    let give = |parameter: &Parameter, frame: &Frame, written: &Template| {
        let (value, origin) = frame.fill_noting(written)?;
        // A parameter is the caller's statement, and no reading.
        let origin = origin.stated();
        let words = frame.words_argument(parameter, written, &value)?;
        for (name, value) in words.into_iter().chain([(&*parameter.name, value)]) {
            scope.set(Local { is_parameter: true, origin: origin.clone(), ..Local::new(name, value, since) });
        }
        Ok::<_, String>(())
    };
    for (parameter, value) in given {
        match block.parameters.iter().find(|own| own.name == *parameter) {
            Some(parameter) => give(parameter, frame, value)?,
            None if parameter == CAPTURE => capture = Some(frame.text(value)?),
            None => return Err(format!("the block {name} has no parameter {parameter}")),
        }
    }
    for parameter in block.parameters.iter().filter(|own| given.iter().all(|(given, _)| own.name != *given)) {
        let default =
            parameter.default.as_ref().ok_or_else(|| format!("the block {name} needs {}", parameter.name))?;
        // A default is written in the block, and so sees the block's parameters and folder.
        give(parameter, &Frame { scope: &scope, here: &block.place.source.folder, ..*frame }, default)?;
    }
    info.action = name;
    for given in scope.own().iter().filter(|given| !given.name.ends_with(Template::SPREAD)) {
        info.action += &format!(" {}={}", given.name, quote(&frame.shown(&given.value)));
    }
    Ok(Work::Call { steps: &block.steps, scope, capture })
}

/// A variable can be declared secret. A local name cannot, so it `inherits_secrecy` from its inputs.
fn assigned(frame: &Frame, written: &Assigned, inherits_secrecy: bool) -> Result<(Bytes, Origin), String> {
    match written {
        Assigned::Text(text) => frame.fill_noting(text),
        Assigned::Computed(expression) => {
            let (value, origin) = evaluated(frame, expression, |names| expression.evaluate(names))?;
            let bytes = value.to_bytes();
            if inherits_secrecy {
                frame.keep_secret(expression, [value]);
            }
            Ok((bytes, origin))
        }
    }
}

fn evaluated<T>(
    frame: &Frame,
    expression: &Expression,
    evaluate: impl FnOnce(&dyn Names) -> Result<T, EvaluationError>,
) -> Result<(T, Origin), String> {
    frame.ambiguity_in(expression).map_or(Ok(()), Err)?;
    let origin = RefCell::default();
    let value = evaluate(&|name: &str| frame.value_noting(name, &origin));
    Ok((value.map_err(|fault| frame.explain_in(expression, fault))?, origin.into_inner()))
}

fn loop_values<'a>(frame: &Frame, each: &'a ForLoop) -> Result<Rounds<'a>, String> {
    Ok(match &each.values {
        LoopValues::List(list) => {
            let (values, origin) = evaluated(frame, list, |names| list.evaluate_list(names))?;
            frame.keep_secret(list, values.iter().cloned().map(Value::Stored));
            Rounds::List(&each.each, values, origin)
        }
        LoopValues::Range { from, to, by } => {
            let by = frame.optional(by)?.unwrap_or(Number::whole(1));
            Rounds::Range(&each.each, NumberRange::new(frame.resolve(from)?, frame.resolve(to)?, by)?)
        }
    })
}

fn watch(frame: &Frame, observation: &Observation, info: &mut StepInfo) -> Result<Watch, String> {
    let origin = RefCell::<Origin>::default();
    let condition = frame.resolving(|lookup| {
        observation.condition.resolve(&|name| {
            frame.value_noting(name, &origin);
            lookup(name)
        })
    })?;
    (info.action, info.reads) = (condition.to_string(), condition.candidate_names());
    Ok(Watch {
        condition,
        unit: frame.optional_text(&observation.unit)?,
        typed_input: origin.into_inner().typed_variable,
    })
}
