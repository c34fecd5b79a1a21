//! Opens the merged run's folder, leaves each task its order there, and submits the job.

use super::OUTPUTS_FOLDER;
use super::job::Job;
use super::order::{Order, Orders, Surroundings};
use super::sbatch::SbatchOptions;
use super::supervision::Supervision;
use crate::cluster::merger::Merger;
use crate::cluster::{Division, shard_folder};
use crate::engine::{Choice, Clock, Inbox, SharedResults, copy_inputs, describe_run};
use crate::plan::{Plan, Request};
use crate::record::{Entry, Event, Invocation, Journal, Results, RunFolder};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, io};

pub struct Submission<'a> {
    pub request: &'a Request,
    pub plan: &'a Plan,
    pub choice: &'a Choice,
    pub division: Division<'a>,
    pub out: Option<PathBuf>,
    pub labels: BTreeMap<String, String>,
    pub invocation: Invocation,
    pub options: SbatchOptions,
}

impl Submission<'_> {
    /// Needs a runtime. If Slurm does not take the job, nothing is left of the run.
    pub fn submit(self) -> Result<Supervision, String> {
        self.options.check()?;
        self.choice.check(self.plan).map_err(|cause| cause.to_string())?;
        let inbox = Inbox::open().map_err(|cause| format!("cannot listen for signals: {cause}"))?;
        let (folder, journal) = RunFolder::create(self.out.as_deref()).map_err(|cause| cause.to_string())?;
        self.start(&folder, journal, inbox).inspect_err(|_| folder.discard())
    }

    fn start(&self, folder: &RunFolder, journal: Journal, inbox: Inbox) -> Result<Supervision, String> {
        let (count, secrets, clock) =
            (self.division.count(), self.plan.known_secrets(), Clock::starting_at(Duration::ZERO));
        let mut header = describe_run(
            self.plan,
            self.labels.clone(),
            Invocation { merged: Some(count), ..self.invocation.clone() },
        );
        let unwritable = |cause| format!("cannot write to {}: {cause}", folder.shown().display());
        copy_inputs(self.plan, &secrets, folder, &mut header.inputs).map_err(unwritable)?;
        let mut opening = vec![Event::RunStarted(Box::new(header))];
        self.choice.announce(self.plan, |event| opening.push(event));
        let mut shown = Results::default();
        for event in &mut opening {
            event.mask(&secrets);
            shown.apply(Entry { time: 0.0, event: event.clone() }).map_err(|cause| cause.to_string())?;
        }
        let merger = Merger::begin(folder.clone(), journal, opening)?;
        let outputs = folder.path().join(OUTPUTS_FOLDER);
        let orders = fs::create_dir(&outputs)
            .and_then(|()| Orders::create(outputs.join("orders")))
            .map_err(unwritable)?;
        self.give_orders(&orders, folder).map_err(unwritable)?;
        let job = Job::submit(count, orders, &outputs, &self.options)?;
        let shards = (1..=count).map(|number| self.cases_of(number)).collect();
        Ok(Supervision::new(job, merger, SharedResults::new(shown), shards, inbox, clock))
    }

    fn give_orders(&self, orders: &Orders, folder: &RunFolder) -> io::Result<()> {
        let surroundings =
            Surroundings { directory: env::current_dir()?, environment: env::vars_os().collect() };
        for number in 1..=self.division.count() {
            let Choice { selected, rounds } = self.division.choice(number);
            let order = Order {
                request: self.request.clone(),
                hashes: self.plan.inputs.iter().map(|input| input.sha256.clone()).collect(),
                selected: (0..selected.len()).filter(|&at| selected[at]).collect(),
                rounds,
                labels: self.labels.clone(),
                invocation: self.division.invocation(number, self.invocation.clone()),
                out: folder.path().join(shard_folder(number)),
            };
            fs::create_dir_all(&order.out)?;
            orders.give(number, &order, &surroundings)?;
        }
        Ok(())
    }

    /// Their ids in the schedule, without the monitors.
    fn cases_of(&self, number: u32) -> foldhash::HashSet<String> {
        let cases = self.plan.cases.iter().zip(self.division.choice(number).selected);
        cases
            .filter(|(case, selected)| *selected && !case.written.is_monitor)
            .map(|(case, _)| case.id.clone())
            .collect()
    }
}
