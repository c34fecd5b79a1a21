//! The names that belong to a case, a call of a block or a round of a loop, as opposed to variables.

use super::readings::Origin;
use bytes::Bytes;
use std::cell::{Cell, Ref, RefCell};

/// One level of names. The scope of a round lies within that of its case or block, and a block sees no other.
#[derive(Default)]
pub struct NameScope<'a> {
    outer: Option<&'a NameScope<'a>>,
    is_block: bool,
    names: RefCell<Vec<Local>>,
    /// Whether one of its own names has been read.
    pub was_read: Cell<bool>,
    /// The value of a block's `<return>`.
    pub returned: RefCell<Option<(Bytes, Origin)>>,
}

/// A parameter, a loop's value, or a name that `<let>` or a wait's `as` has made.
#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub value: Bytes,
    /// The sequence number of the last write before it got this value.
    pub since: u64,
    pub is_parameter: bool,
    pub origin: Origin,
}

impl Local {
    pub fn new(name: &str, value: Bytes, since: u64) -> Self {
        Self { name: name.into(), value, since, is_parameter: false, origin: Origin::default() }
    }
}

impl<'a> NameScope<'a> {
    pub fn of_block() -> Self {
        Self { is_block: true, ..Self::default() }
    }

    pub fn of_round(outer: &'a NameScope<'a>, value: Local) -> Self {
        Self { outer: Some(outer), names: RefCell::new(vec![value]), ..Self::default() }
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    /// The scope of the block or case that this one is part of.
    pub fn root(&self) -> &Self {
        self.chain().last().unwrap_or(self)
    }

    pub fn is_in_block(&self) -> bool {
        self.root().is_block
    }

    /// Reads the innermost local of this name.
    pub fn read<T>(&self, name: &str, take: impl Fn(&Local) -> T) -> Option<T> {
        self.chain().find_map(|scope| {
            let found = scope.names.borrow().iter().find(|local| local.name == name).map(&take)?;
            scope.was_read.set(true);
            Some(found)
        })
    }

    /// Changes the innermost local of that name, or makes one in the block or case.
    /// Returns whether it is the case's own.
    pub fn set(&self, local: Local) -> bool {
        let has_it = |scope: &&Self| scope.names.borrow().iter().any(|own| own.name == local.name);
        let scope = self.chain().find(has_it).unwrap_or(self.root());
        let mut names = scope.names.borrow_mut();
        names.retain(|own| own.name != local.name);
        names.push(local);
        scope.outer.is_none() && !scope.is_block
    }

    /// Forgets a name of the block or case.
    pub fn remove(&self, name: &str) {
        self.root().names.borrow_mut().retain(|own| own.name != name);
    }

    /// Its own names, in the order in which they got their values.
    pub fn own(&self) -> Ref<'_, Vec<Local>> {
        self.names.borrow()
    }
}
