//! Where each variable was first written after a mark, so that many waits for the replies to one command do not
//! each read all of them.

use foldhash::HashMap;
use variable_service::Mark;

pub struct FirstWrites {
    since: u64,
    /// Just before each variable's first write.
    before: HashMap<String, Mark>,
    read_up_to: Mark,
}

impl FirstWrites {
    pub fn after(mark: &Mark) -> Self {
        Self { since: mark.sequence(), before: HashMap::default(), read_up_to: mark.clone() }
    }

    pub fn counts_from(&self, mark: &Mark) -> bool {
        self.since == mark.sequence()
    }

    /// A reader that begins there misses no write to these variables.
    pub fn start_for(&self, names: &[String]) -> Mark {
        let firsts = names.iter().filter_map(|name| self.before.get(name));
        firsts.min_by_key(|mark| mark.sequence()).unwrap_or(&self.read_up_to).clone()
    }

    /// To be told of every move that such a reader comes to, with the place just after it.
    pub fn note<'a>(&mut self, names: impl Iterator<Item = &'a str>, after: Mark) {
        if after.sequence() > self.read_up_to.sequence() {
            let before = std::mem::replace(&mut self.read_up_to, after);
            for name in names {
                if !self.before.contains_key(name) {
                    self.before.insert(name.into(), before.clone());
                }
            }
        }
    }
}
