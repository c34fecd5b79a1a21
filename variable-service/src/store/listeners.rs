//! The clients that wait for a value or subscribe to names, and the writes that are on their way to them.

use crate::glob;
use crate::lock::lock;
use bytes::Bytes;
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

/// A subscriber with more than this still to be sent is disconnected.
const MAX_BACKLOG: usize = 64 * 1024 * 1024;

/// A name or a pattern that a client subscribes to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Name(Bytes),
    Pattern(Bytes),
}

/// One write on its way to a subscriber, with the pattern that matched it, if any.
pub struct Message {
    pub pattern: Option<Bytes>,
    pub name: Bytes,
    pub value: Option<Bytes>,
}

impl Message {
    fn size(&self) -> usize {
        2 * size_of::<Self>() + self.name.len() + self.value.as_ref().map_or(0, Bytes::len)
    }
}

#[derive(Default)]
struct Backlog {
    messages: VecDeque<Message>,
    bytes: usize,
    has_overflowed: bool,
    reader: Option<Waker>,
}

/// The queue of messages that one subscriber has yet to be sent.
pub struct Inbox {
    backlog: Mutex<Backlog>,
    task: AbortHandle,
}

impl Inbox {
    pub fn new(task: AbortHandle) -> Arc<Self> {
        Arc::new(Self { backlog: Mutex::default(), task })
    }

    fn deliver(&self, message: Message) {
        let mut backlog = lock(&self.backlog);
        backlog.bytes += message.size();
        backlog.has_overflowed |= backlog.bytes > MAX_BACKLOG;
        if backlog.has_overflowed {
            return self.task.abort();
        }
        backlog.messages.push_back(message);
        if let Some(reader) = backlog.reader.take() {
            reader.wake();
        }
    }

    pub fn take(&self) -> Option<Message> {
        let mut backlog = lock(&self.backlog);
        let message = backlog.messages.pop_front()?;
        backlog.bytes -= message.size();
        Some(message)
    }

    pub fn poll_filled(&self, context: &mut Context) -> Poll<()> {
        let mut backlog = lock(&self.backlog);
        if backlog.messages.is_empty() {
            backlog.reader = Some(context.waker().clone());
            return Poll::Pending;
        }
        Poll::Ready(())
    }
}

struct Subscriber {
    case: Option<u64>,
    inbox: Arc<Inbox>,
    names: BTreeSet<Bytes>,
    patterns: BTreeSet<Bytes>,
}

impl Subscriber {
    fn count(&self) -> usize {
        self.names.len() + self.patterns.len()
    }
}

struct Waiter {
    client: u64,
    case: Option<u64>,
    wanted: Option<Bytes>,
    answer: oneshot::Sender<Bytes>,
}

/// All clients that wait for a value or subscribe to writes.
#[derive(Default)]
pub struct Listeners {
    waiters: HashMap<Box<str>, Vec<Waiter>>,
    subscribers: BTreeMap<u64, Subscriber>,
}

impl Listeners {
    pub fn notify(&mut self, name: &str, value: Option<&Bytes>, owner: Option<u64>) {
        let sees = |case: Option<u64>| owner.is_none() || owner == case;
        if let (Some(value), Some(waiters)) = (value, self.waiters.get_mut(name)) {
            let is_satisfied = |waiter: &mut Waiter| {
                sees(waiter.case) && waiter.wanted.as_ref().is_none_or(|wanted| wanted == value)
            };
            for waiter in waiters.extract_if(.., is_satisfied) {
                // A client that has just left needs no answer.
                let _ = waiter.answer.send(value.clone());
            }
        }
        let mut copy = None;
        for subscriber in self.subscribers.values().filter(|subscriber| sees(subscriber.case)) {
            let by_name = subscriber.names.contains(name.as_bytes()).then_some(None);
            let by_pattern =
                subscriber.patterns.iter().filter(|pattern| glob::matches(pattern, name.as_bytes()));
            for pattern in by_name.into_iter().chain(by_pattern.cloned().map(Some)) {
                let name = copy.get_or_insert_with(|| Bytes::copy_from_slice(name.as_bytes())).clone();
                subscriber.inbox.deliver(Message { pattern, name, value: value.cloned() });
            }
        }
    }

    /// Whether a write to this name would reach any client.
    pub fn would_notify(&self, name: &str, owner: Option<u64>) -> bool {
        let sees = |case: Option<u64>| owner.is_none() || owner == case;
        let wants = |subscriber: &Subscriber| {
            subscriber.names.contains(name.as_bytes())
                || subscriber.patterns.iter().any(|pattern| glob::matches(pattern, name.as_bytes()))
        };
        self.waiters.get(name).into_iter().flatten().any(|waiter| sees(waiter.case))
            || self.subscribers.values().any(|subscriber| sees(subscriber.case) && wants(subscriber))
    }

    pub fn wait(
        &mut self,
        client: u64,
        case: Option<u64>,
        name: &str,
        wanted: Option<Bytes>,
    ) -> oneshot::Receiver<Bytes> {
        let (answer, answered) = oneshot::channel();
        self.waiters.entry(name.into()).or_default().push(Waiter { client, case, wanted, answer });
        answered
    }

    pub fn stop_waiting(&mut self, client: u64, name: &str) {
        let Some(waiters) = self.waiters.get_mut(name) else { return };
        waiters.retain(|waiter| waiter.client != client);
        if waiters.is_empty() {
            self.waiters.remove(name);
        }
    }

    /// Adds a subscription, and returns how many the client now has.
    pub fn subscribe(&mut self, client: u64, case: Option<u64>, inbox: &Arc<Inbox>, topic: Topic) -> usize {
        let subscriber = self.subscribers.entry(client).or_insert_with(|| Subscriber {
            case,
            inbox: inbox.clone(),
            names: BTreeSet::new(),
            patterns: BTreeSet::new(),
        });
        match topic {
            Topic::Name(name) => subscriber.names.insert(name),
            Topic::Pattern(pattern) => subscriber.patterns.insert(pattern),
        };
        subscriber.count()
    }

    /// Removes a subscription, and returns how many the client still has.
    pub fn unsubscribe(&mut self, client: u64, topic: &Topic) -> usize {
        let Some(subscriber) = self.subscribers.get_mut(&client) else { return 0 };
        match topic {
            Topic::Name(name) => subscriber.names.remove(name),
            Topic::Pattern(pattern) => subscriber.patterns.remove(pattern),
        };
        let count = subscriber.count();
        if count == 0 {
            self.unsubscribe_from_all(client);
        }
        count
    }

    pub fn unsubscribe_from_all(&mut self, client: u64) {
        self.subscribers.remove(&client);
    }

    pub fn topics(&self, client: u64) -> Vec<Topic> {
        let Some(subscriber) = self.subscribers.get(&client) else { return Vec::new() };
        let names = subscriber.names.iter().cloned().map(Topic::Name);
        names.chain(subscriber.patterns.iter().cloned().map(Topic::Pattern)).collect()
    }
}
