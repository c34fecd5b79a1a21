//! Fills in the steps that watch variables or a service.

use super::work::Prohibition;
use crate::engine::state::frame::Frame;
use crate::engine::state::readings::Origin;
use crate::engine::state::recorder::seconds;
use crate::engine::work::service_wait::{Awaited, ServiceWaitRequest};
use crate::engine::work::wait::{Increase, Since, WaitRequest};
use crate::engine::work::watcher::Watch;
use crate::record::StepInfo;
use crate::schedule::{EventOptions, Never, Observation, ServiceSign, ServiceWait};
use humantime::format_duration;
use std::cell::RefCell;
use std::time::Duration;

static NO_EVENT_OPTIONS: EventOptions =
    EventOptions { since: None, label: None, count: None, increases_by: None, modulo: None };

pub fn watch(frame: &Frame, observation: &Observation, info: &mut StepInfo) -> Result<Watch, String> {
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

pub fn wait<'a>(
    frame: &Frame,
    watch: Watch,
    limit: Duration,
    fresh: Option<bool>,
    events: Option<&'a EventOptions>,
    info: &mut StepInfo,
) -> Result<WaitRequest<'a>, String> {
    info.limit = Some(seconds(limit));
    let events = events.unwrap_or(&NO_EVENT_OPTIONS);
    let (count, by) = (frame.optional(&events.count)?, frame.optional(&events.increases_by)?);
    let increase =
        by.map(|by| Ok::<_, String>(Increase { by, modulo: frame.optional(&events.modulo)? })).transpose()?;
    if let Some(increase) = &increase {
        info.action = format!("{} {increase}", info.reads.first().map_or("", String::as_str));
    }
    match count {
        Some(0) => return Err("a wait for no writes judges nothing".into()),
        count => info.action.extend(count.map(|count| format!(", {count} times"))),
    }
    let since = match (frame.optional_text(&events.since)?, fresh) {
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
    Ok(WaitRequest {
        watch,
        limit,
        since,
        count: count.unwrap_or(1),
        increase,
        label: events.label.as_deref(),
    })
}

pub fn prohibition<'a>(
    frame: &Frame,
    never: &'a Never,
    info: &mut StepInfo,
) -> Result<Prohibition<'a>, String> {
    let observation = Observation { condition: never.filter.condition.clone(), unit: None };
    let (watch, that) = (watch(frame, &observation, info)?, never.filter.that.as_ref());
    that.and_then(|that| frame.ambiguity_in(that)).map_or(Ok(()), Err)?;
    if let Some(bare) = info.action.strip_suffix(" is set") {
        info.action = bare.into();
    }
    info.action.extend(that.map(|that| format!(" with {that}")));
    let (wording, span) = (info.action.clone(), frame.optional(&never.span)?);
    info.action.extend(span.map(|span| format!(" for {}", format_duration(span))));
    Ok(Prohibition { watch, that, wording, span })
}

pub fn service_wait(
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
