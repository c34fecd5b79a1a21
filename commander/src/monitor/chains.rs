//! Lists of instances by key. Adding to one and removing from the middle of one both take constant time.

use foldhash::HashMap;
use std::collections::hash_map::Entry;

/// An instance's place in its monitor's table.
pub type Slot = u32;

/// A hash, which only finds candidates. It is short so that the table of many instances stays in the cache.
pub type Key = u32;

/// Doubly linked lists of instances, one for each key. Each list is a ring, oldest first, and an instance is in at
/// most one.
#[derive(Default)]
pub struct Chains {
    oldest: HashMap<Key, Slot>,
    links: Vec<Option<Link>>,
}

#[derive(Clone, Copy)]
struct Link {
    key: Key,
    previous: Slot,
    next: Slot,
}

impl Chains {
    pub fn contains(&self, slot: Slot) -> bool {
        self.links.get(slot as usize).is_some_and(Option::is_some)
    }

    pub fn is_empty(&self) -> bool {
        self.oldest.is_empty()
    }

    pub fn push(&mut self, key: Key, slot: Slot) {
        if self.links.len() <= slot as usize {
            self.links.resize(slot as usize + 1, None);
        }
        let next = *self.oldest.entry(key).or_insert(slot);
        let previous = if next == slot { slot } else { self.link(next).previous };
        self.links[slot as usize] = Some(Link { key, previous, next });
        self.link(previous).next = slot;
        self.link(next).previous = slot;
    }

    pub fn remove(&mut self, slot: Slot) {
        let Some(Link { key, previous, next }) = self.links.get_mut(slot as usize).and_then(Option::take)
        else {
            return;
        };
        if next == slot {
            self.oldest.remove(&key);
            return;
        }
        self.link(previous).next = next;
        self.link(next).previous = previous;
        if let Entry::Occupied(mut oldest) = self.oldest.entry(key)
            && *oldest.get() == slot
        {
            oldest.insert(next);
        }
    }

    pub fn list(&self, key: Key) -> impl Iterator<Item = Slot> {
        let oldest = self.oldest.get(&key).copied();
        std::iter::successors(oldest, move |&slot| {
            Some(self.links[slot as usize]?.next).filter(|&next| Some(next) != oldest)
        })
    }

    fn link(&mut self, slot: Slot) -> &mut Link {
        self.links[slot as usize].as_mut().expect("a ring holds only linked slots")
    }
}
