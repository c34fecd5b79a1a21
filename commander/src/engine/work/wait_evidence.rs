//! Gathers what helps to explain a `<wait>` that failed.

use crate::engine::state::attempt::Attempt;
use crate::engine::state::frame::Frame;
use crate::engine::state::recorder::seconds;
use crate::engine::state::run::Run;
use crate::record::{JudgedWrite, Results, ServiceLog, StepInfo, Stream, WaitEvidence};
use variable_service::Mark;

const MOST_WRITES: usize = 5;
const LOG_BYTES: u64 = 1000;

/// `since` is where the wait counted from, if it did not just begin at `start`. `named` is its `since` attribute.
pub fn gather(
    frame: &Frame,
    names: &[String],
    since: Option<&Mark>,
    start: &Mark,
    named: Option<&str>,
) -> Option<Box<WaitEvidence>> {
    let variables = &frame.attempt.variables;
    // The wait has just read this history, and has said so if it could not.
    let writes = variables
        .writes_before(names, Some(since.unwrap_or(start)), &variables.mark(), MOST_WRITES)
        .unwrap_or_default();
    let writes = writes.into_iter().rev().map(|write| JudgedWrite {
        time: seconds(write.time),
        variable: write.name,
        value: write.value.map(|value| frame.shown(&value)),
    });
    assemble(frame, writes.collect(), since, named)
}

/// As [`gather`], for a wait that judges no variable.
pub fn of_services(frame: &Frame, since: Option<&Mark>, named: Option<&str>) -> Option<Box<WaitEvidence>> {
    assemble(frame, Vec::new(), since, named)
}

fn assemble(
    frame: &Frame,
    writes: Vec<JudgedWrite>,
    since: Option<&Mark>,
    named: Option<&str>,
) -> Option<Box<WaitEvidence>> {
    let results = frame.run.recorder.results();
    let evidence = WaitEvidence {
        since: named.map(String::from).or_else(|| step_at(frame, &results, since?)),
        writes,
        service_logs: service_logs(frame),
    };
    (evidence != WaitEvidence::default()).then(|| Box::new(evidence))
}

/// The step whose start is this mark.
fn step_at(frame: &Frame, results: &Results, mark: &Mark) -> Option<String> {
    let began = seconds(frame.attempt.began.time());
    let earlier = results.steps.held().rev().take_while(|step| step.started >= began);
    let mut own = earlier.filter(|step| step.info.owner == frame.attempt.owner && !step.omitted);
    own.find(|step| step.started <= seconds(mark.time())).map(|step| step.info.id.clone())
}

fn service_logs(frame: &Frame) -> Vec<ServiceLog> {
    let (folder, began) = (&frame.run.folder, frame.attempt.service_logs_began.borrow());
    let owners = [frame.context.attempt].into_iter().chain(frame.case.map(|_| frame.attempt));
    let services: Vec<_> = owners.flat_map(|owner| owner.services.all()).collect();
    let logs = services.iter().flat_map(|service| Stream::BOTH.map(|stream| (&service.info, stream)));
    let quote = |(service, stream): (&StepInfo, Stream)| {
        let file = service.log_file(stream)?;
        let added = length_of(frame.run, &file).saturating_sub(began.get(&file).copied().unwrap_or(0));
        // One more byte takes in the line end before the case's part, so that its first line is seen to be whole.
        let excerpt =
            folder.excerpt(service, stream, (added + 1).min(LOG_BYTES) as usize).filter(|_| added > 0)?;
        (!excerpt.text.trim().is_empty()).then(|| ServiceLog {
            service: service.id.clone(),
            file,
            text: excerpt.text,
        })
    };
    logs.filter_map(quote).collect()
}

/// Call it when a case begins, so that a wait can later quote this case's part of the logs of the schedule's services.
pub fn note_service_logs(run: &Run, attempt: &Attempt, schedule: &Attempt) {
    let services = schedule.services.all();
    let files = services.iter().flat_map(|service| Stream::BOTH.map(|stream| service.info.log_file(stream)));
    attempt
        .service_logs_began
        .replace(files.flatten().map(|file| (file.clone(), length_of(run, &file))).collect());
}

fn length_of(run: &Run, file: &str) -> u64 {
    run.folder.path().join(file).metadata().map_or(0, |found| found.len())
}
