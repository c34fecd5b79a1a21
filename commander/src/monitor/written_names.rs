//! The names that a run is known to write, by which a case's monitor tells a silent variable from a misspelt one.

use crate::plan::Plan;
use crate::schedule::{Step, all_steps};
use foldhash::HashSet;
use std::cell::RefCell;
use std::sync::Arc;

/// The set of variables that a run writes. It reads the write history only when it is asked, and no write twice.
#[derive(Default)]
pub struct WrittenNames {
    names: RefCell<HashSet<String>>,
    unread: RefCell<Option<Box<dyn Iterator<Item = String>>>>,
}

impl WrittenNames {
    /// Starts with the names that the steps of cases set, so that those count in whatever order the cases run.
    /// `history` gives the name of each write so far, and goes on after its end once more have been made.
    pub fn begin(&self, plan: &Plan, history: impl Iterator<Item = String> + 'static) {
        let mut seen = HashSet::default();
        let cases = plan.cases.iter().filter(|case| seen.insert(Arc::as_ptr(&case.written)));
        let steps = cases.flat_map(|case| all_steps(&case.written.steps));
        self.names.borrow_mut().extend(steps.filter_map(variable_written_by).map(str::to_owned));
        self.unread.replace(Some(Box::new(history)));
    }

    pub fn contains(&self, name: &str) -> bool {
        let (mut names, mut unread) = (self.names.borrow_mut(), self.unread.borrow_mut());
        while !names.contains(name) {
            let Some(written) = unread.as_mut().and_then(|history| history.next()) else { return false };
            names.insert(written);
        }
        true
    }
}

/// The variable that a step writes, unless its name is filled in at run time.
pub fn variable_written_by(step: &Step) -> Option<&str> {
    step.action.parts().writes?.plain()
}
