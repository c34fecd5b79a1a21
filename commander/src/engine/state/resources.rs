//! `uses`: waits for resources, and holds them against every other run on this machine.

use super::halt::Halt;
use super::pause::RecordedPause;
use super::resource_file::{Claim, Resource, ResourceError};
use super::run::Run;
use crate::launch::is_leased;
use crate::record::{Owner, PauseReason, Verdict};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

const LONGEST_CIRCLE: usize = 16;
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Why a case cannot have its resources.
pub struct ResourceRefusal {
    pub verdict: Verdict,
    pub message: String,
}

/// The resources that a schedule or a case has taken.
#[derive(Default)]
pub struct Held(Vec<Resource>);

pub fn claim(run: &Run, owner: Owner, owes_teardown: bool) -> Claim {
    let holder = match &owner {
        Owner::Case(id) => format!("the case {id}"),
        Owner::Schedule(position) => format!("the schedule \"{}\"", run.plan.schedules[*position].name),
    };
    let started = run.recorder.results().header.started;
    let run = run.folder.path().to_string_lossy().into_owned();
    Claim { owner, holder, run, started, process: std::process::id(), owes_teardown, waits_for: None }
}

/// Takes them in the order of their names, so that two runs never each wait for the other's.
/// `outer` is what the schedule holds already, which can still bring that about.
pub async fn acquire(
    run: &Run,
    names: &[String],
    claim: Claim,
    outer: &Held,
    halt: &Halt,
) -> Result<Held, ResourceRefusal> {
    let refusal = |verdict, message| ResourceRefusal { verdict, message };
    let broken = |fault: ResourceError| refusal(Verdict::Error, fault.to_string());
    let mut held = Vec::new();
    for name in names.iter().collect::<BTreeSet<_>>() {
        let resource = Resource::open(name).map_err(broken)?;
        let waited = halt.unless_triggered(wait_for_lock(&resource, run, &claim, outer)).await;
        outer.note_waiting(None).map_err(broken)?;
        match waited {
            Ok(Ok(())) => {}
            Ok(Err(circle @ ResourceError::Deadlock { .. })) => {
                return Err(refusal(Verdict::Blocked, circle.to_string()));
            }
            Ok(Err(fault)) => return Err(broken(fault)),
            Err(cause) if run.stopping.is_triggered() => {
                return Err(refusal(Verdict::NotRun, cause.message.clone()));
            }
            Err(cause) => return Err(refusal(Verdict::Blocked, cause.message.clone())),
        }
        if let Some(earlier) =
            resource.claim().filter(|earlier| earlier.owes_teardown && !earlier.is_same_as(&claim))
        {
            let message = format!(
                "{name} is unsafe: the teardown of {} did not complete; run `commander resume {}`, \
                 or make it safe by hand and run `commander release {name}`",
                earlier.holder, earlier.run
            );
            return Err(refusal(Verdict::Blocked, message));
        }
        held.push(resource);
    }
    held.iter().try_for_each(|resource| resource.write(Some(&claim))).map_err(broken)?;
    Ok(Held(held))
}

/// A run that was killed just before or after using a resource left a claim, though its journal owes nothing.
pub fn withdraw_settled_claims(run: &Run) -> Result<(), ResourceError> {
    let of_cases = run.plan.cases.iter().flat_map(|case| &case.written.uses);
    let names: BTreeSet<_> =
        run.plan.schedules.iter().flat_map(|schedule| &schedule.uses).chain(of_cases).collect();
    let results = run.recorder.results();
    for name in names {
        let resource = Resource::open(name)?;
        let is_settled =
            |claim: Claim| claim.started == results.header.started && !results.leaves_unsafe(&claim.owner);
        if resource.try_lock()? && resource.claim().is_some_and(is_settled) {
            resource.write(None)?;
        }
    }
    Ok(())
}

impl Held {
    fn note_waiting(&self, name: Option<&str>) -> Result<(), ResourceError> {
        self.0.iter().try_for_each(|resource| {
            match resource.claim().filter(|claim| claim.waits_for.as_deref() != name) {
                Some(claim) => resource.write(Some(&Claim { waits_for: name.map(String::from), ..claim })),
                None => Ok(()),
            }
        })
    }

    /// An unsafe resource keeps its claim, which blocks the next user.
    pub fn release(self, run: &Run, owner: &Owner) {
        for resource in self.0 {
            // The record of the teardown must outlast the claim that stands in for it.
            run.recorder.flush();
            if run.recorder.results().leaves_unsafe(owner) {
                run.notice(format!("{} is unsafe, because a teardown did not complete", resource.name));
            } else if let Err(fault) = resource.write(None) {
                run.internal_error(fault.to_string());
            }
        }
    }
}

async fn wait_for_lock(
    resource: &Resource,
    run: &Run,
    claim: &Claim,
    outer: &Held,
) -> Result<(), ResourceError> {
    let (mut told, mut pause) = (None, None);
    let mut begin_pause = || {
        let reason = || PauseReason::Resource(resource.name.clone());
        pause.get_or_insert_with(|| RecordedPause::begin(&run.recorder, claim.owner.clone(), reason()));
    };
    while !resource.try_lock()? {
        begin_pause();
        // Between two of its cases a run holds the lock for a moment with no claim in the file.
        let holder = resource.claim().map(|claim| claim.started);
        if holder.is_some() && told != holder {
            told = holder;
            run.notice(format!(
                "{} is waiting for {}, which is held by {}",
                claim.holder,
                resource.name,
                resource.holder()
            ));
        }
        outer.note_waiting(Some(&resource.name))?;
        if closes_a_circle(resource, claim) {
            return Err(ResourceError::Deadlock { name: resource.name.clone(), holder: resource.holder() });
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
    // The steps of a killed holder drive the resource until their grace period is over.
    let killed =
        resource.claim().filter(|earlier| !earlier.owes_teardown && earlier.started != claim.started);
    while killed.as_ref().is_some_and(|killed| is_leased(Path::new(&killed.run))) {
        begin_pause();
        tokio::time::sleep(LOOK_EVERY).await;
    }
    Ok(())
}

/// Whether its holder waits, through any others, for this run. Only the youngest run of them gives way.
fn closes_a_circle(resource: &Resource, own: &Claim) -> bool {
    let next = |claim: &Claim| Resource::open(claim.waits_for.as_ref()?).ok()?.claim();
    let mut holders = std::iter::successors(resource.claim(), next).take(LONGEST_CIRCLE);
    holders.find(|holder| holder.started >= own.started).is_some_and(|holder| {
        holder.started == own.started && holder.waits_for.as_ref() == Some(&resource.name)
    })
}
