//! One job array, watched with `squeue` and stopped with `scancel`. Nothing here needs Slurm's accounting.

use super::client::{apart, complaint};
use super::order::Orders;
use super::sbatch::{self, SbatchOptions};
use crate::input::printable_lines;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// The states of `squeue` from which a task does not come back.
const FINAL_STATES: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];
/// A plain `scancel` would signal every process of a task, and kill its teardown after `KillWait`. So running
/// tasks get a signal for their commander alone, and one that starts meanwhile finds no order.
const STOP: &str = r#"rm -rf -- "$1"; signal=$2; shift 2; scancel --state=PENDING "$@"; scancel --batch --signal="$signal" "$@""#;

pub struct Job {
    pub id: String,
    /// The option that names the cluster, where `sbatch` named one.
    cluster: Option<String>,
    orders: Orders,
    /// It stops the job if this process dies without a word.
    watchdog: Option<Child>,
}

pub struct TaskState {
    pub name: String,
    pub reason: String,
}

impl TaskState {
    pub fn is_final(&self) -> bool {
        FINAL_STATES.contains(&self.name.as_str())
    }
}

impl Job {
    /// What task N prints goes to `N.txt` in `outputs`.
    pub fn submit(
        count: u32,
        orders: Orders,
        outputs: &Path,
        options: &SbatchOptions,
    ) -> Result<Self, String> {
        let (id, cluster) = sbatch::submit(count, &orders, outputs, options)?;
        let cluster = cluster.map(|name| format!("--clusters={name}"));
        let mut job = Self { id, cluster, orders, watchdog: None };
        let mut watchdog = job.shell(&format!("read -r _ || {{ {STOP}; }}"), "TERM");
        job.watchdog = watchdog.stdin(Stdio::piped()).spawn().ok();
        Ok(job)
    }

    /// By the number of the task. One that Slurm has forgotten is absent, and has ended.
    pub fn states(&self) -> Result<BTreeMap<u32, TaskState>, String> {
        let mut squeue = apart("squeue");
        squeue.args([
            "--noheader",
            "--array",
            "--states=all",
            "--format=%K|%T|%r",
            &format!("--jobs={}", self.id),
        ]);
        let output =
            squeue.args(&self.cluster).output().map_err(|cause| format!("cannot run squeue: {cause}"))?;
        if output.status.success() {
            parse_states(&String::from_utf8_lossy(&output.stdout))
        } else if complaint(&output).contains("Invalid job id") {
            Ok(BTreeMap::new())
        } else {
            Err(complaint(&output))
        }
    }

    /// Whether it worked shows only in what the tasks do: `scancel` also fails when none was left to signal.
    pub fn stop(&self, signal: &str) {
        let _ = self.shell(STOP, signal).status();
    }

    /// Once every task has ended.
    pub fn close(&mut self) {
        let _ = std::fs::remove_dir_all(&self.orders.0);
        if let Some(mut watchdog) = self.watchdog.take() {
            let _ = watchdog.stdin.take().map(|mut input| input.write_all(b"\n"));
            let _ = watchdog.wait();
        }
    }

    fn shell(&self, script: &str, signal: &str) -> Command {
        let mut shell = apart("/bin/sh");
        shell.args(["-c", script, "sh"]).arg(&self.orders.0).args([signal, &self.id]).args(&self.cluster);
        shell.stdout(Stdio::null()).stderr(Stdio::null());
        shell
    }
}

fn parse_states(listing: &str) -> Result<BTreeMap<u32, TaskState>, String> {
    let mut states = BTreeMap::new();
    for line in listing.lines() {
        let [number, name, reason] = line.trim().splitn(3, '|').collect::<Vec<_>>()[..] else { continue };
        let state = TaskState { name: name.into(), reason: reason.into() };
        match number.parse() {
            Ok(number) => drop(states.insert(number, state)),
            // Tasks that were cancelled before they began share a line without a number.
            Err(_) if state.is_final() => {}
            Err(_) => {
                return Err(format!("squeue lists a task without its number: {}", printable_lines(line)));
            }
        }
    }
    Ok(states)
}
