//! Follows one step on a host: keeps its output, hears the reports of `step.sh`, and gives it orders.

use super::heard::Heard;
use super::link::{Session, SessionHandle};
use super::reports::Stream;
use super::visit::Visit;
use crate::launch::Request;
use crate::process::{Ending, Exit, Job, Log};
use bytes::{Buf, BytesMut};
use std::io::{self, PipeReader};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};
use variable_service::Secrets;

/// How long after SIGKILL is due the host has to say that the tree is gone.
const CONFIRMATION_LIMIT: Duration = Duration::from_secs(10);

enum Order {
    End { grace: Duration },
    Detach,
}

#[derive(Default)]
struct Progress {
    exit: Option<Exit>,
    /// Once the whole tree is gone: what was alive when the order to end it came.
    gone: Option<Vec<String>>,
}

/// Dropping it ends its tree.
pub struct Running {
    orders: mpsc::UnboundedSender<Order>,
    progress: watch::Receiver<Progress>,
    is_ending: bool,
}

impl Running {
    pub(super) fn start(
        visit: Rc<Visit>,
        session: Session,
        stderr: PipeReader,
        mark: &str,
        script: Vec<u8>,
        request: &Request,
    ) -> io::Result<Self> {
        let Session { stdin, stdout, handle } = session;
        let ((orders, inbox), (news, progress)) =
            (mpsc::unbounded_channel(), watch::channel(Progress::default()));
        let log = |path: &std::path::Path, keep| Log::new(path.into(), &request.secrets, keep);
        let stdin = pipe::Sender::from_owned_fd(stdin.into())?;
        let follower = Follower {
            stdout: Stream::new(stdout, mark, log(&request.stdout, request.keep_stdout))?,
            stderr: Stream::new(stderr, mark, log(&request.stderr, 0))?,
            visit,
            mark: mark.into(),
            secrets: request.secrets.clone(),
            news,
            orders: BytesMut::new(),
            heard: Heard::default(),
            phase: Phase::Running,
            give_up_at: None,
        };
        follower.visit.note_step_started();
        tokio::task::spawn_local(follower.follow(stdin, script, inbox, handle));
        Ok(Self { orders, progress, is_ending: false })
    }

    pub async fn wait(&mut self) -> Exit {
        let is_ending = self.is_ending;
        let is_over =
            |progress: &Progress| progress.exit.is_some() && (!is_ending || progress.gone.is_some());
        let exit = self.progress.wait_for(is_over).await.ok().and_then(|progress| progress.exit.clone());
        exit.unwrap_or_else(|| Ending::Broken("its result was lost".into()).into())
    }

    pub fn terminate(&mut self, at_once: bool) {
        self.is_ending = true;
        let _ =
            self.orders.send(Order::End { grace: if at_once { Duration::ZERO } else { Job::USUAL_GRACE } });
    }

    pub fn has_leftovers(&self) -> bool {
        self.progress.borrow().gone.is_none()
    }

    pub async fn end(mut self, at_once: bool) -> Vec<String> {
        self.terminate(at_once);
        self.wait().await;
        self.progress.borrow().gone.clone().unwrap_or_default()
    }

    pub fn detach(self) {
        let _ = self.orders.send(Order::Detach);
    }
}

#[derive(PartialEq)]
enum Phase {
    Running,
    /// Its own process has ended, and the host is looking for others.
    Looking,
    /// Its own process has ended, and others live on.
    Lingering,
    Ending,
    Detached,
    Over,
}

struct Follower {
    visit: Rc<Visit>,
    mark: String,
    secrets: Arc<Secrets>,
    stdout: Stream,
    stderr: Stream,
    news: watch::Sender<Progress>,
    /// Not yet sent. They wait for `begun`, since until then the shell may read beyond its script.
    orders: BytesMut,
    heard: Heard,
    phase: Phase,
    give_up_at: Option<Instant>,
}

impl Follower {
    async fn follow(
        mut self,
        mut stdin: pipe::Sender,
        script: Vec<u8>,
        mut inbox: mpsc::UnboundedReceiver<Order>,
        _handle: SessionHandle,
    ) {
        let (site, mut script) = (self.visit.site.clone(), &script[..]);
        let why = loop {
            let unsent = if self.stdout.has_begun { &self.orders[..] } else { script };
            let takes_orders = !matches!(self.phase, Phase::Detached | Phase::Over);
            tokio::select! {
                reports = self.stdout.next(), if !self.stdout.is_closed => {
                    reports.iter().for_each(|report| self.heard.take(report, self.visit.host(), &self.secrets));
                }
                _ = self.stderr.next(), if !self.stderr.is_closed => {}
                sent = stdin.write(unsent), if !unsent.is_empty() => {
                    // A session that has ended shows by its output closing.
                    let count = sent.unwrap_or(unsent.len());
                    if self.stdout.has_begun { self.orders.advance(count) } else { script.advance(count) }
                }
                order = inbox.recv(), if takes_orders => match order {
                    Some(order) => self.obey(order),
                    None => break "it was given up".into(),
                },
                () = sleep_until(self.give_up_at.unwrap_or_else(Instant::now)), if self.give_up_at.is_some() => {
                    break format!("{} did not confirm that its processes have ended", self.visit.host());
                }
            }
            self.advance();
            if self.stdout.is_closed && self.stderr.is_closed {
                if matches!(self.phase, Phase::Over | Phase::Detached) {
                    break String::new();
                }
                if let Some(why) = site.link.loss().await {
                    break why;
                }
                if self.stdout.has_begun {
                    site.end_orphans(&self.mark).await;
                }
                break self.last_words();
            }
        };
        self.break_off(why);
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Detach => self.enter(Phase::Detached, "leave\n"),
            Order::End { grace } => {
                let naming = if self.phase == Phase::Lingering { "name\n" } else { "" };
                self.enter(Phase::Ending, &format!("{naming}end {}\n", grace.as_secs()));
                self.give_up_at = Some(Instant::now() + grace + CONFIRMATION_LIMIT);
            }
        }
    }

    fn enter(&mut self, phase: Phase, orders: &str) {
        self.phase = phase;
        self.orders.extend_from_slice(orders.as_bytes());
    }

    fn advance(&mut self) {
        if !(self.stdout.has_ended && self.stderr.has_ended) {
            return;
        }
        match (&self.phase, self.heard.is_alone) {
            (Phase::Running, None) => self.enter(Phase::Looking, "look\n"),
            (Phase::Running | Phase::Looking, Some(true)) => self.finish(self.heard.has_files),
            (Phase::Looking, Some(false)) => {
                self.phase = Phase::Lingering;
                self.tell_exit(self.heard.ending(self.visit.host()));
            }
            (Phase::Ending, _) if self.stdout.is_gone && self.stderr.is_gone => self.finish(true),
            _ => {}
        }
    }

    fn finish(&mut self, may_have_left_files: bool) {
        self.enter(Phase::Over, "leave\n");
        self.give_up_at = Some(Instant::now() + CONFIRMATION_LIMIT);
        self.tell_gone(self.heard.ending(self.visit.host()), may_have_left_files);
    }

    fn break_off(mut self, why: String) {
        if self.phase != Phase::Over {
            if self.news.borrow().exit.is_some() {
                self.heard.left.push(why.clone());
            }
            self.tell_gone(Ending::Broken(why), true);
        }
    }

    fn last_words(&self) -> String {
        let host = self.visit.host();
        match self.stdout.has_begun {
            true => format!("the shell that watched over it on {host} died, so its result is unknown"),
            false => format!(
                "it did not start on {host}: {}",
                String::from_utf8_lossy(&self.stderr.preamble).trim()
            ),
        }
    }

    fn tell_exit(&mut self, ending: Ending) {
        let (stdout, stderr) = (&mut self.stdout.log, &mut self.stderr.log);
        stdout.flush();
        stderr.flush();
        let log_error = stdout.error.clone().or(stderr.error.clone());
        if self.news.borrow().exit.is_some() {
            return self.heard.left.extend(log_error);
        }
        let exit = Exit {
            was_unprompted: !self.heard.was_prompted,
            lasted: self.heard.lasted,
            cpu: self.heard.cpu,
            stdout_bytes: stdout.bytes,
            stderr_bytes: stderr.bytes,
            kept_stdout: stdout.kept.take(),
            log_error,
            note: std::mem::take(&mut self.heard.note),
            ..ending.into()
        };
        self.news.send_modify(|progress| progress.exit = Some(exit));
    }

    fn tell_gone(&mut self, ending: Ending, may_have_left_files: bool) {
        self.tell_exit(ending);
        self.visit.note_step_gone(may_have_left_files);
        self.news.send_modify(|progress| progress.gone = Some(std::mem::take(&mut self.heard.left)));
    }
}
