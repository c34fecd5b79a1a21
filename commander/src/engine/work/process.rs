//! Runs a process step to its end, or ends it.

use super::command::{Command, Invocation};
use super::ending::await_end;
use super::imported::Awaited;
use super::judge::usage;
use super::output::Printed;
use super::remote::{self, AwaitedResults, Placement};
use crate::engine::state::frame::Frame;
use crate::engine::state::logs::Logs;
use crate::engine::state::run::Run;
use crate::launch::remote::Berth;
use crate::launch::{Ending, Exit, Request, Running, start_remote};
use crate::record::{Phase, StepInfo, StepKind, StepOutcome, Verdict};
use variable_service::MAX_VALUE;

const NOWHERE: &str = "/dev/null";

pub async fn run(frame: &Frame<'_>, step: &StepInfo, command: Command<'_>) -> StepOutcome {
    let berth = match remote::prepare(frame, command.invocation.placement.as_ref()).await {
        Ok(berth) => berth,
        Err(outcome) => return outcome,
    };
    match berth {
        None => run_at(None, frame, step, command).await,
        Some(berth) => Box::pin(run_on_host(berth, frame, step, command)).await,
    }
}

async fn run_on_host(
    berth: Berth,
    frame: &Frame<'_>,
    step: &StepInfo,
    mut command: Command<'_>,
) -> StepOutcome {
    let (visit, mut awaited) = (berth.visit.clone(), None);
    if let Some(path) = command.results.take() {
        match AwaitedResults::at(frame, &visit, &path).await {
            Ok(results) => awaited = Some(results),
            Err(outcome) => return outcome,
        }
    }
    let mut outcome = run_at(Some(berth), frame, step, command).await;
    if let Some(awaited) = awaited {
        outcome = awaited.judge(frame, step, outcome).await;
    }
    remote::bring_back(frame.run, &visit, outcome).await
}

async fn run_at(
    berth: Option<Berth>,
    frame: &Frame<'_>,
    step: &StepInfo,
    command: Command<'_>,
) -> StepOutcome {
    let Command { invocation, criteria, limit, capture, results, detach } = command;
    let (run, attempt) = (frame.run, frame.attempt);
    let reads_output = capture.is_some() || !criteria.outputs.is_empty();
    let mut logs = Logs::of(run, step);
    if capture.as_ref().is_some_and(|variable| run.variables.is_secret(variable)) {
        // Its value is not known until it has been printed, too late for masking.
        logs.stdout = NOWHERE.into();
    }
    let awaited = match results {
        Some(path) => Some(Awaited::at(path).await),
        None => None,
    };
    frame.note_stimulus();
    let mut running = match launch(frame, step, invocation, berth, &logs, reads_output).await {
        Ok(running) => running,
        Err(why) => return StepOutcome::because(Verdict::Error, why),
    };
    run.case_folders.prepare_upcoming();
    let (mut exit, interruption) = await_end(frame, &mut running, limit).await;
    let printed = Printed::new(&logs, &mut exit);
    if logs.stdout.as_os_str() == NOWHERE {
        exit.stdout_bytes = 0;
    }
    run.driver_hashes.record_modules(&run.recorder, running.report());
    let reason = running.report().reason.as_deref();
    let mut outcome = interruption.unwrap_or_else(|| criteria.judge(&exit.ending, reason, &printed));
    if let Some(variable) = capture.filter(|_| !matches!(exit.ending, Ending::Broken(_)))
        && let Err(why) = store_output(frame, step, &variable, printed)
        && !outcome.verdict.went_wrong()
    {
        outcome =
            StepOutcome::because(Verdict::Error, format!("cannot capture its output in {variable}: {why}"));
    }
    let leftovers = running.into_leftovers();
    if let Some(awaited) = awaited {
        outcome = awaited.judge(frame, step, outcome, leftovers.is_some()).await;
    }
    match leftovers {
        None => attempt.keep_masked(run, logs),
        Some(leftovers) if detach => {
            attempt.folder.pin();
            leftovers.detach();
        }
        Some(leftovers) => attempt.adopt(leftovers, logs),
    }
    conclude(run, outcome, &exit)
}

pub async fn launch(
    frame: &Frame<'_>,
    step: &StepInfo,
    invocation: Invocation,
    berth: Option<Berth>,
    logs: &Logs,
    reads_output: bool,
) -> Result<Running, String> {
    let (run, attempt) = (frame.run, frame.attempt);
    let Invocation { program, dir, mut env, stdin, placement } = invocation;
    let folder = run.case_folders.make(&attempt.folder).map_err(|cause| {
        let message = format!("cannot make the folder {}: {cause}", attempt.folder.relative());
        run.trouble(message.clone());
        message
    });
    // Teardown has to run even where evidence can no longer be kept.
    let folder = match folder {
        Err(_) if frame.phase == Phase::Teardown && berth.is_some() => attempt.folder.path(),
        Err(_) if frame.phase == Phase::Teardown => run.folder.path(),
        folder => folder?,
    };
    match &placement {
        Some(placement) => {
            placement.driver_files.iter().for_each(|file| run.driver_hashes.record_file(&run.recorder, file))
        }
        None => run.driver_hashes.record(&run.recorder, &program, &dir),
    }
    // A step that runs beside others gets a token of its own, so that its writes are known to be its own.
    let runs_beside_others = step.kind == StepKind::Service || frame.branch_stimulus.is_some();
    let own_token = runs_beside_others.then(|| attempt.variables.with_writer(&step.id));
    let variables = own_token.as_ref().unwrap_or(&attempt.variables);
    variables.attribute_to(&step.id);
    env.extend([
        ("COMMANDER_VARS".into(), run.server.url(variables).into()),
        ("COMMANDER_CASE".into(), frame.case.map_or("", |case| &case.id).into()),
        ("COMMANDER_STEP".into(), step.id.as_str().into()),
        ("COMMANDER_CASE_DIR".into(), folder.into()),
        ("COMMANDER_RUN_DIR".into(), run.folder.path().into()),
    ]);
    let request = Request {
        program,
        dir,
        env,
        stdin,
        stdout: logs.stdout.clone(),
        stderr: logs.stderr.clone(),
        // Room for the line ends that `capture` takes off.
        keep_stdout: if reads_output { MAX_VALUE + 2 } else { 0 },
        secrets: logs.secrets.clone(),
    };
    match berth.zip(placement) {
        Some((berth, Placement { expect, detach, .. })) => {
            start_remote(berth, &request, detach, move |status| {
                expect.as_ref().is_some_and(|expect| expect.lists_code(status))
            })
        }
        None => run.launcher.start(request).await,
    }
}

/// Adds what the process used. A step whose output was lost cannot pass, and the run stops.
pub fn conclude(run: &Run, mut outcome: StepOutcome, exit: &Exit) -> StepOutcome {
    if let Some(cause) = &exit.log_error {
        run.trouble(cause.clone());
        if !outcome.verdict.went_wrong() {
            outcome = StepOutcome::because(Verdict::Error, cause);
        }
    }
    StepOutcome { process: Some(usage(exit)), ..outcome }
}

fn store_output(frame: &Frame, step: &StepInfo, variable: &str, printed: Printed) -> Result<(), String> {
    let mut text = printed.into_kept().ok_or("it is longer than the limit of 16 MiB for a value")?;
    while text.pop_if(|last| matches!(last, b'\n' | b'\r')).is_some() {}
    frame.attempt.variables.set(variable, text.into(), &step.id).map_err(|refusal| refusal.to_string())
}
