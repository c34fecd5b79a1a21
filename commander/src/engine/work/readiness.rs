//! `<ready>`: the signs by which a service is seen to be ready.

use super::output::GrowingLog;
use super::search::Search;
use super::watcher::Watch;
use crate::engine::state::frame::Frame;
use crate::engine::state::logs::Logs;
use crate::launch::Executor;
use crate::record::{StepOutcome, Verdict};
use crate::schedule::{Pattern, Ready, ReadySign};
use humantime::format_duration;
use std::time::Duration;
use variable_service::Mark;

/// How often the logs are searched for a sign.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A `<ready>` with its values filled in.
pub struct Readiness {
    sign: Sign,
    pub limit: Duration,
}

enum Sign {
    Variable(Box<Watch>),
    Port(u16),
    Output(Pattern),
}

impl Readiness {
    pub fn prepare(frame: &Frame, ready: &Ready, default_limit: Duration) -> Result<Self, String> {
        let sign = match &ready.sign {
            ReadySign::Variable(written) => {
                let condition = frame.resolving(|lookup| written.resolve(lookup))?;
                Sign::Variable(Box::new(Watch { condition, unit: None, typed_input: None }))
            }
            ReadySign::Port(port) => Sign::Port(frame.resolve(port)?),
            ReadySign::Output(pattern) => Sign::Output(frame.resolve(pattern)?),
        };
        Ok(Self { sign, limit: frame.optional(&ready.timeout)?.unwrap_or(default_limit) })
    }
}

impl Sign {
    async fn appears(
        &self,
        frame: &Frame<'_>,
        began: &Mark,
        logs: &Logs,
        executor: &Executor<'_>,
    ) -> std::io::Result<()> {
        match self {
            // A value left by an earlier start of the service says nothing of this one.
            Self::Variable(watch) => Search::since(frame, watch, began, 1).until_satisfied().await?,
            Self::Port(port) => executor.await_open_port(*port).await?,
            Self::Output(pattern) => {
                let (mut stdout, mut stderr) = (GrowingLog::new(&logs.stdout), GrowingLog::new(&logs.stderr));
                while !stdout.matches(pattern.regex())? && !stderr.matches(pattern.regex())? {
                    tokio::time::sleep(POLL_INTERVAL).await;
                }
            }
        }
        Ok(())
    }

    fn describe(&self) -> String {
        match self {
            Self::Variable(watch) => watch.condition.to_string(),
            Self::Port(port) => format!("port {port} is open"),
            Self::Output(pattern) => format!("its output matches {pattern}"),
        }
    }
}

pub async fn until_ready(
    frame: &Frame<'_>,
    signs: &[Readiness],
    began: &Mark,
    logs: &Logs,
    executor: &Executor<'_>,
) -> Result<(), StepOutcome> {
    let waits = signs.iter().map(|Readiness { sign, limit }| async move {
        let failure = tokio::select! {
            biased;
            seen = sign.appears(frame, began, logs, executor) => match seen {
                Ok(()) => return Ok(()),
                Err(cause) => StepOutcome::because(Verdict::Error, format!("cannot see whether it is ready: {cause}")),
            },
            () = frame.attempt.stopwatch.after(*limit) => {
                StepOutcome::because(Verdict::Timeout, format!("not ready after {}", format_duration(*limit)))
            }
        };
        Err(StepOutcome { expected: Some(sign.describe()), ..failure })
    });
    futures_util::future::try_join_all(waits).await.map(drop)
}

/// A port that the service is to open, and that is open already.
pub async fn port_in_use(signs: &[Readiness], executor: &Executor<'_>) -> Option<u16> {
    for readiness in signs {
        if let Sign::Port(port) = readiness.sign
            && executor.is_port_open(port).await.unwrap_or(false)
        {
            return Some(port);
        }
    }
    None
}
