//! Whose steps they are, and how their full ids are made.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A case, by its id, or the set-up and teardown of a schedule, by its position.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    Case(Arc<str>),
    Schedule(usize),
}

impl Owner {
    pub fn case(&self) -> Option<&Arc<str>> {
        match self {
            Self::Case(id) => Some(id),
            Self::Schedule(_) => None,
        }
    }

    /// What the full ids of its steps begin with.
    pub fn path(&self) -> &str {
        self.case().map_or("", |id| id)
    }
}

/// The full id of a step, from that of what holds it and its own id or position.
pub fn join_id(path: &str, segment: &str) -> String {
    if path.is_empty() { segment.to_owned() } else { [path, "/", segment].concat() }
}
