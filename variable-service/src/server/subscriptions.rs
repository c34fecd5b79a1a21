//! Handles `AWAIT` and subscriptions, whose replies reach a client later.

use super::errors::{valid_name, valid_pattern};
use crate::protocol::Reply;
use crate::store::{Inbox, Message, StoreGuard, Topic};
use bytes::Bytes;
use std::future::poll_fn;
use std::iter;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use tokio::time::Sleep;

const MAX_TOPICS: usize = 10_000;

/// Whether a subscription is to a name or to a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TopicKind {
    Name,
    Pattern,
}

struct Wait {
    name: String,
    answer: oneshot::Receiver<Bytes>,
    deadline: Pin<Box<Sleep>>,
}

/// One client's subscriptions and its pending `AWAIT`.
pub struct Subscriptions {
    client: u64,
    wait: Option<Wait>,
    /// The reply to a wait that has ended.
    outcome: Option<Reply>,
    inbox: Option<Arc<Inbox>>,
    topic_count: usize,
}

impl Subscriptions {
    pub fn new(client: u64) -> Self {
        Self { client, wait: None, outcome: None, inbox: None, topic_count: 0 }
    }

    pub fn is_waiting(&self) -> bool {
        self.wait.is_some()
    }

    pub fn is_subscribed(&self) -> bool {
        self.topic_count > 0
    }

    /// Waits until there is an outcome or a message to take.
    pub async fn arrival(&mut self) {
        poll_fn(|context| {
            if let Some(wait) = self.wait.as_mut().filter(|_| self.outcome.is_none()) {
                self.outcome = match Pin::new(&mut wait.answer).poll(context) {
                    Poll::Ready(value) => Some(value.ok().into()),
                    Poll::Pending => wait.deadline.as_mut().poll(context).is_ready().then_some(Reply::Null),
                };
            }
            if self.outcome.is_some() {
                return Poll::Ready(());
            }
            self.inbox.as_ref().map_or(Poll::Pending, |inbox| inbox.poll_filled(context))
        })
        .await;
    }

    pub fn take_outcome(&mut self) -> Option<Reply> {
        self.outcome.take()
    }

    pub fn take_message(&self) -> Option<Reply> {
        let Message { pattern, name, value } = self.inbox.as_ref()?.take()?;
        let (name, value) = (Reply::Bulk(name), value.into());
        Some(Reply::Push(match pattern {
            Some(pattern) => vec![Reply::text("pmessage"), Reply::Bulk(pattern), name, value],
            None => vec![Reply::text("message"), name, value],
        }))
    }

    /// Starts an `AWAIT`. Returns the reply at once if there is no need to wait.
    pub fn start_waiting(
        &mut self,
        access: &mut StoreGuard,
        arguments: &[&[u8]],
    ) -> Result<Option<Reply>, Reply> {
        let name = valid_name(arguments[0])?;
        let seconds = str::from_utf8(arguments[1]).ok().and_then(|text| text.parse::<f64>().ok());
        let seconds = seconds
            .filter(|seconds| *seconds >= 0.0)
            .ok_or_else(|| Reply::error("the time to wait must be a number of seconds, such as 5 or 0.25"))?;
        let wanted = arguments.get(2).copied();
        let value = access.get(name).filter(|value| wanted.is_none_or(|wanted| wanted == *value));
        if value.is_some() || seconds == 0.0 {
            return Ok(Some(value.cloned().into()));
        }
        let case = access.case_id();
        let answer = access.listeners().wait(self.client, case, name, wanted.map(Bytes::copy_from_slice));
        let deadline =
            Box::pin(tokio::time::sleep(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)));
        self.wait = Some(Wait { name: name.to_owned(), answer, deadline });
        Ok(None)
    }

    pub fn stop_waiting(&mut self, access: &mut StoreGuard) {
        if let Some(wait) = self.wait.take() {
            access.listeners().stop_waiting(self.client, &wait.name);
        }
    }

    pub fn subscribe(
        &mut self,
        access: &mut StoreGuard,
        by: TopicKind,
        texts: &[&[u8]],
        task: &AbortHandle,
    ) -> Result<Vec<Reply>, Reply> {
        if self.topic_count + texts.len() > MAX_TOPICS {
            return Err(Reply::error("a client may have 10,000 subscriptions at most; use a pattern"));
        }
        texts.iter().try_for_each(|text| valid_pattern(text).map(drop))?;
        let inbox = self.inbox.get_or_insert_with(|| Inbox::new(task.clone()));
        let case = access.case_id();
        let word = if by == TopicKind::Name { "subscribe" } else { "psubscribe" };
        let confirm = |text: &&[u8]| {
            self.topic_count = access.listeners().subscribe(self.client, case, inbox, topic(by, text));
            Reply::Push(vec![Reply::text(word), Reply::text(text), Reply::count(self.topic_count)])
        };
        Ok(texts.iter().map(confirm).collect())
    }

    /// Unsubscribes from these topics, or from all topics of that kind if none is given.
    pub fn unsubscribe(&mut self, access: &mut StoreGuard, by: TopicKind, texts: &[&[u8]]) -> Vec<Reply> {
        let mut topics: Vec<_> = texts.iter().map(|text| topic(by, text)).collect();
        if topics.is_empty() {
            topics = access.listeners().topics(self.client);
            topics.retain(|topic| matches!(topic, Topic::Name(_)) == (by == TopicKind::Name));
        }
        let word = if by == TopicKind::Name { "unsubscribe" } else { "punsubscribe" };
        let confirm = |text, count| Reply::Push(vec![Reply::text(word), text, Reply::count(count)]);
        // No message may follow the last confirmation, or it would be taken for the next reply.
        let mut replies: Vec<_> = iter::from_fn(|| self.take_message()).collect();
        if topics.is_empty() {
            replies.push(confirm(Reply::Null, self.topic_count));
        }
        for topic in topics {
            self.topic_count = access.listeners().unsubscribe(self.client, &topic);
            let (Topic::Name(text) | Topic::Pattern(text)) = topic;
            replies.push(confirm(Reply::Bulk(text), self.topic_count));
        }
        replies
    }
}

fn topic(by: TopicKind, text: &[u8]) -> Topic {
    let text = Bytes::copy_from_slice(text);
    if by == TopicKind::Name { Topic::Name(text) } else { Topic::Pattern(text) }
}
