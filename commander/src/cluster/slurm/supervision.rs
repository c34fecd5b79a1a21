//! Stays with a submitted job until its last task has ended: progress, stopping, and merging each shard.

use super::OUTPUTS_FOLDER;
use super::follower::Follower;
use super::job::{Job, TaskState};
use crate::cluster::merger::Merger;
use crate::cluster::shard_folder;
use crate::engine::{Clock, Inbox, Message, SharedResults, Stop};
use crate::record::{Entry, Event, Owner, Results, RunFolder, Verdict};
use crate::report::text::{counted, one_line};
use crate::schedule::quote;
use foldhash::HashSet;
use std::collections::BTreeMap;
use std::io::Read;
use std::time::{Duration, Instant};

const READ_JOURNALS_EVERY: Duration = Duration::from_millis(200);
/// Questions load the controller, which everyone shares, so they get rarer as a run goes on.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_QUOTE: usize = 400;

pub struct Supervision {
    job: Job,
    merger: Merger,
    /// The shards as they go. The record takes each only when it has ended.
    shown: SharedResults,
    /// Those that have not ended.
    tasks: Vec<Task>,
    inbox: Inbox,
    clock: Clock,
    stop: Option<Stop>,
    told: HashSet<String>,
    /// The latest start, end or stop, after which there is reason to ask Slurm again soon.
    last_change: Instant,
    last_question: Instant,
}

struct Task {
    follower: Follower,
    /// Their ids in the schedule.
    cases: HashSet<String>,
}

impl Supervision {
    pub(super) fn new(
        job: Job,
        merger: Merger,
        shown: SharedResults,
        shards: Vec<HashSet<String>>,
        inbox: Inbox,
        clock: Clock,
    ) -> Self {
        let follow = |number| Follower::new(number, merger.folder.path().join(shard_folder(number)));
        let tasks =
            (1..).zip(shards).map(|(number, cases)| Task { follower: follow(number), cases }).collect();
        let (told, now) = (HashSet::default(), Instant::now());
        Self {
            job,
            merger,
            shown,
            tasks,
            inbox,
            clock,
            stop: None,
            told,
            last_change: now,
            last_question: now,
        }
    }

    pub fn folder(&self) -> &RunFolder {
        &self.merger.folder
    }

    pub fn shown(&self) -> SharedResults {
        self.shown.clone()
    }

    pub fn results(&self) -> &Results {
        &self.merger.results
    }

    /// Returns why the run was stopped, if it was.
    pub async fn until_the_end(&mut self) -> Option<Stop> {
        let message = format!("Slurm job {} runs {}", self.job.id, counted(self.tasks.len(), "shard"));
        self.announce(Event::Notice { message });
        while !self.tasks.is_empty() {
            if let Ok(Message::Signal(number)) =
                tokio::time::timeout(READ_JOURNALS_EVERY, self.inbox.next()).await
            {
                self.hear(number);
            }
            self.read_journals();
            if self.last_question.elapsed()
                >= (self.last_change.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
            {
                self.ask_slurm();
            }
        }
        self.job.close();
        for conflict in self.merger.drivers.conflicts() {
            let advice = "`commander merge --mixed` takes the folders in shards/ together nonetheless";
            self.announce(Event::Trouble { message: format!("{conflict}; {advice}") });
        }
        self.merger.weave_traces().unwrap_or_else(|message| self.announce(Event::Trouble { message }));
        self.merger.finish().unwrap_or_else(|message| self.announce(Event::Trouble { message }));
        self.stop
    }

    fn hear(&mut self, signal: i32) {
        if self.stop.is_some() && signal != libc::SIGQUIT {
            return self.show(Event::Notice {
                message: "teardown is running; SIGQUIT (Ctrl-\\) would cut it short".into(),
            });
        }
        self.stop(Stop::Signal(signal));
    }

    fn stop(&mut self, stop: Stop) {
        let is_first = self.stop.replace(stop).is_none();
        self.signal_tasks();
        self.last_change = Instant::now();
        if is_first {
            self.announce(Event::Stopping { reason: stop.reason() });
        }
    }

    fn signal_tasks(&self) {
        self.job.stop(match self.stop {
            Some(Stop::Signal(libc::SIGINT)) => "INT",
            Some(Stop::Signal(libc::SIGQUIT)) => "QUIT",
            _ => "TERM",
        });
    }

    fn read_journals(&mut self) {
        for Task { follower, .. } in self.tasks.iter_mut().filter(|task| !task.follower.has_finished) {
            let _ = follower.catch_up(&self.shown);
            if follower.has_finished {
                self.last_change = Instant::now();
            }
        }
    }

    fn ask_slurm(&mut self) {
        let answer = self.job.states();
        self.last_question = Instant::now();
        let gives_up = self.stop == Some(Stop::Signal(libc::SIGQUIT));
        let has_ended = |task: &mut Task| match &answer {
            Ok(states) => states.get(&task.follower.number).is_none_or(TaskState::is_final),
            Err(_) => task.follower.has_finished || gives_up,
        };
        for task in self.tasks.extract_if(.., has_ended).collect::<Vec<_>>() {
            let state = answer.as_ref().ok().and_then(|states| states.get(&task.follower.number));
            self.take_in(task, state);
        }
        match answer {
            Ok(states) => self.tell_of_waits(&states),
            Err(cause) => self.tell_once(format!(
                "Slurm does not say how the job stands, and will be asked again: {cause}"
            )),
        }
        // A task that was just starting may have missed the signal, and the controller may have been away.
        let goes_on = |task: &Task| !task.follower.is_stopping && !task.follower.has_finished;
        if self.stop.is_some() && self.tasks.iter().any(goes_on) {
            self.signal_tasks();
        }
    }

    fn tell_of_waits(&mut self, states: &BTreeMap<u32, TaskState>) {
        for state in states.values().filter(|state| state.name == "PENDING" && state.reason != "None") {
            self.tell_once(format!("tasks wait in the queue: {}", state.reason));
        }
    }

    fn take_in(&mut self, Task { mut follower, cases }: Task, state: Option<&TaskState>) {
        let _ = follower.catch_up(&self.shown);
        follower.leave(&self.shown);
        let (number, id) = (follower.number, &self.job.id);
        let fate = match state {
            Some(state) => format!("Slurm task {id}_{number} ended as {}", state.name),
            None => format!("Slurm task {id}_{number} was cancelled or lost"),
        };
        if !follower.has_begun {
            return self.record_absence(number, &cases, &fate);
        }
        if !follower.has_finished {
            self.show(Event::Notice { message: format!("shard {number}: {fate}") });
        }
        match self.merger.add(number, Some(fate)) {
            Ok(shard) => self.tell_of_missed_teardown(number, &shard),
            Err(cause) => self.announce(Event::Trouble { message: format!("shard {number}: {cause}") }),
        }
    }

    /// After `scancel` or the time limit, Slurm kills a teardown that takes longer than its `KillWait`.
    fn tell_of_missed_teardown(&mut self, number: u32, shard: &Results) {
        let is_owed = |position| shard.leaves_unsafe(&Owner::Schedule(position));
        if !shard.finished && (0..shard.schedules.len()).any(is_owed) {
            let folder = self.folder().shown().join(shard_folder(number));
            let message = format!(
                "shard {number} was killed before its teardown was done; to finish it, run on its node: commander resume {}",
                quote(&folder.to_string_lossy())
            );
            self.announce(Event::Trouble { message });
        }
    }

    fn record_absence(&mut self, number: u32, cases: &HashSet<String>, fate: &str) {
        let mut output = Vec::new();
        let file = self.folder().open_file(&format!("{OUTPUTS_FOLDER}/{number}.txt"));
        let _ = file.map(|file| file.take(LONGEST_QUOTE as u64).read_to_end(&mut output));
        let reason = match one_line(String::from_utf8_lossy(&output).trim(), LONGEST_QUOTE) {
            said if said.is_empty() => format!("shard {number} never began: {fate}"),
            said => format!("shard {number} never began: {fate}, saying: {said}"),
        };
        let own = self.results().cases.iter().filter(|case| cases.contains(case.info.id_in_schedule()));
        for case in own.map(|case| case.info.id.clone()).collect::<Vec<_>>() {
            let event = Event::CaseFinished { case, verdict: Verdict::NotRun, message: Some(reason.clone()) };
            self.show(event.clone());
            let _ = self.merger.record(Entry { time: self.clock.now(), event });
        }
        self.announce(Event::Stopping { reason });
    }

    /// Records and shows an event of the run itself, which any results can take.
    fn announce(&mut self, event: Event) {
        self.show(event.clone());
        let _ = self.merger.record(Entry { time: self.clock.now(), event });
        if let Err(message) = self.merger.sync()
            && self.stop.is_none()
        {
            self.stop(Stop::Trouble);
            self.announce(Event::Trouble { message });
        }
    }

    fn tell_once(&mut self, message: String) {
        if self.told.insert(message.clone()) {
            self.show(Event::Notice { message });
        }
    }

    fn show(&self, event: Event) {
        let _ = self.shown.lock().apply(Entry { time: self.clock.now(), event });
    }
}
