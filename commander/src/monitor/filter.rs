//! Decides which instances a write matches, without asking each of them.
//!
//! A `that` is split at its `and`s. The parts that read only the write are judged once. Each equality
//! between the write and earlier writes goes into a key, by which instances are filed and found. Without one,
//! instances are found by the ranges of their values.

use super::chains::Key;
use super::extent::{self, Extent, Unjudgeable};
use crate::expression::{
    Condition, Content, EvaluationError, Expression, Kind, Name, Node, Number, Reading, Relation, Value,
    compare, json,
};
use crate::input::Micros;
use crate::schedule::{self, Lookup, THIS_WRITE, Unresolved};
use bytes::Bytes;
use foldhash::fast::RandomState;
use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::{Discriminant, discriminant};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

/// How an instance passed one stage: by a write, or for a `<never>` by its time running out.
#[derive(Clone, Debug)]
pub struct Passage {
    pub time: Micros,
    pub value: Option<Bytes>,
    /// A field is picked once to file the instance and again to judge it, and parsing the JSON is most of the work.
    last_field: Cell<Option<FieldPlace>>,
}

/// Where in a write the field lies that one name of one filter picks.
#[derive(Clone, Copy, Debug)]
struct FieldPlace {
    source: SourceId,
    start: u16,
    length: u16,
}

/// Tells apart the names of all filters of all monitors.
type SourceId = NonZeroU64;

impl Passage {
    pub fn new(time: Micros, value: Option<Bytes>) -> Self {
        Self { time, value, last_field: Cell::new(None) }
    }
}

/// The condition of a stage or an `<unless>`, split up so that matching instances can be looked up.
pub struct Filter {
    pub variable: String,
    /// Its tests in words, to follow the variable's name.
    pub wording: String,
    /// Whether a write that does not match helps the monitor to pass. Then no write may go unjudged.
    pub prohibits: bool,
    /// `equals` and `matches`.
    tests: Option<Condition>,
    limits: Option<Limits>,
    /// For each name in `that`, by its index.
    sources: Vec<Source>,
    about_the_write: Vec<Part>,
    about_the_instance: Vec<Part>,
    joins: Vec<Join>,
    hashing: RandomState,
    /// What the names stand for in the write last examined.
    read: Vec<Reading>,
    /// Why that write could not be judged. It matters only if the write is otherwise for some open instance.
    pending_fault: Option<EvaluationError>,
}

/// A `min` and a `max`.
struct Limits {
    /// The write as a number.
    value: Part,
    min: Option<Number>,
    max: Option<Number>,
}

/// An equality between the write and earlier writes.
struct Join {
    write: Part,
    instance: Part,
    /// One value of each type that is filed. A key of another type finds nothing, and would pass for no match.
    filed_types: RefCell<Vec<(Discriminant<Content>, Value)>>,
}

/// Where to look for the instances that a write may match.
pub struct Candidates {
    pub key: Key,
    /// Why the write cannot be compared with some instances that are filed under other keys.
    pub fault: Option<EvaluationError>,
}

/// A piece of a condition, which remembers whether it could ever be evaluated.
struct Part {
    node: Node,
    has_worked: Cell<bool>,
    first_fault: OnceCell<EvaluationError>,
}

/// Which write a name in `that` reads, and which field of it.
struct Source {
    id: SourceId,
    /// `None` for the write itself.
    stage: Option<usize>,
    field: Option<String>,
}

impl Filter {
    /// `labels` has the `as` of each stage.
    pub fn resolve(
        written: &schedule::Filter,
        prohibits: bool,
        labels: &[Option<&str>],
        lookup: &Lookup,
    ) -> Result<Self, Unresolved> {
        let mut condition = written.condition.resolve(lookup)?;
        let variable = condition.only_name().unwrap_or_default().to_owned();
        let has_tests = !matches!(
            condition,
            Condition::Variable { equals: None, matches: None, min: None, max: None, .. }
        );
        let mut wording =
            if has_tests { condition.to_string()[variable.len()..].to_owned() } else { String::new() };
        wording.extend(written.that.iter().map(|that| format!(" with {that}")));
        let source = |name: &Name| {
            let (root, field) =
                name.text.split_once('.').map_or((&*name.text, None), |(root, field)| (root, Some(field)));
            let stage = labels.iter().position(|label| root != THIS_WRITE && *label == Some(root));
            Source { id: Source::next_id(), stage, field: field.map(String::from) }
        };
        let (has_text_tests, min, max) = match &mut condition {
            Condition::Variable { equals, matches, min, max, .. } => {
                (equals.is_some() || matches.is_some(), min.take(), max.take())
            }
            Condition::That(_) => (true, None, None),
        };
        let value = Expression::parse(THIS_WRITE).ok().filter(|_| min.or(max).is_some());
        let mut filter = Self {
            variable,
            wording,
            prohibits,
            tests: has_text_tests.then_some(condition),
            limits: value.map(|value| Limits { value: Part::of(value.root()), min, max }),
            sources: written.that.iter().flat_map(Expression::names).map(source).collect(),
            about_the_write: Vec::new(),
            about_the_instance: Vec::new(),
            joins: Vec::new(),
            hashing: RandomState::default(),
            read: Vec::new(),
            pending_fault: None,
        };
        written.that.iter().for_each(|that| filter.sort_parts(that.root()));
        Ok(filter)
    }

    fn sort_parts(&mut self, node: &Node) {
        if let Kind::And(parts) = &node.kind {
            return parts.iter().for_each(|part| self.sort_parts(part));
        }
        if self.reads_only(node, false) {
            return self.about_the_write.push(Part::of(node));
        }
        if let Kind::Comparison(left, Relation::Equal, right) = &node.kind {
            let is_join = |(write, instance): &(&Node, &Node)| {
                self.reads_only(write, false) && self.reads_only(instance, true)
            };
            let join = [(&**left, &**right), (&**right, &**left)].into_iter().find(is_join);
            self.joins.extend(join.map(|(write, instance)| Join {
                write: Part::of(write),
                instance: Part::of(instance),
                filed_types: RefCell::default(),
            }));
        }
        // A key only finds candidates, so an equality is judged all the same.
        self.about_the_instance.push(Part::of(node));
    }

    fn reads_only(&self, node: &Node, earlier_writes: bool) -> bool {
        let mut only = true;
        node.for_each_name(&mut |name| only &= self.sources[name.index].stage.is_some() == earlier_writes);
        only
    }

    /// `None` if the write can match no instance.
    pub fn examine(&mut self, value: &Bytes) -> Result<Option<Candidates>, EvaluationError> {
        if self.tests.as_ref().is_some_and(|tests| tests.holds(&|_: &str| Some(value.clone())) != Ok(true)) {
            return Ok(None);
        }
        self.read.clear();
        let pick = |source: &Source| if source.stage.is_none() { source.pick(value) } else { Ok(None) };
        self.read.extend(self.sources.iter().map(pick));
        self.pending_fault = match self.fits(value) {
            Ok(true) => None,
            Ok(false) => return Ok(None),
            Err(fault) if self.prohibits && !self.about_the_instance.is_empty() => Some(fault),
            Err(fault) => return Err(fault),
        };
        let (mut hasher, mut fault) = (self.hashing.build_hasher(), None);
        for join in &self.joins {
            let value = join
                .write
                .try_evaluate(|node| node.evaluate(&|name: &Name| self.read[name.index].clone()))?;
            let content = value.equality_key();
            content.hash(&mut hasher);
            if self.prohibits && fault.is_none() {
                fault = join.mismatch(&value, &content);
            }
        }
        Ok(Some(Candidates { key: hasher.finish() as Key, fault }))
    }

    /// The limits come last, so that `matches` or `that` can pass over writes that are not meant to be numbers.
    fn fits(&self, value: &Bytes) -> Result<bool, EvaluationError> {
        for part in &self.about_the_write {
            if !part.try_evaluate(|node| node.holds(&|name: &Name| self.read[name.index].clone()))? {
                return Ok(false);
            }
        }
        let Some(Limits { value: part, min, max }) = &self.limits else { return Ok(true) };
        let number =
            part.try_evaluate(|node| node.number(&|_: &Name| Ok(Some(Value::Stored(value.clone())))))?;
        Ok(min.is_none_or(|min| min <= number) && max.is_none_or(|max| number <= max))
    }

    /// The key under which to file an instance, once it has seen all that the key is made of.
    /// `is_alone` says that no other instance is filed.
    pub fn key_of(&self, passages: &[Passage], is_alone: bool) -> Result<Key, EvaluationError> {
        let mut hasher = self.hashing.build_hasher();
        for join in &self.joins {
            let value = join
                .instance
                .try_evaluate(|node| node.evaluate(&|name: &Name| self.value(name, passages)))?;
            let content = value.equality_key();
            content.hash(&mut hasher);
            if self.prohibits {
                let mut types = join.filed_types.borrow_mut();
                types.retain(|_| !is_alone);
                if types.iter().all(|(filed, _)| *filed != discriminant(&content)) {
                    types.push((discriminant(&content), value));
                }
            }
        }
        Ok(hasher.finish() as Key)
    }

    /// Whether it reads earlier writes without an equality to give a key, so that instances are found by range.
    pub fn searches_by_extent(&self) -> bool {
        self.joins.is_empty() && !self.about_the_instance.is_empty()
    }

    /// What each name stands for in this instance.
    pub fn extents_of(&self, passages: &[Passage]) -> impl Iterator<Item = Extent> {
        self.sources.iter().map(|source| Extent::of(source.pick_from(passages)))
    }

    /// Whether the write last examined matches all of a group of instances, or none.
    pub fn accepts_group(&self, extents: &[Extent]) -> Result<Option<bool>, Unjudgeable> {
        let read = |name: &Name| match self.sources[name.index].stage {
            Some(_) => extents[name.index].clone(),
            None => Extent::of(self.read[name.index].clone()),
        };
        let holds = |part: &Part| extent::holds(&part.node, &read).inspect(|_| part.has_worked.set(true));
        extent::junction(false, self.about_the_instance.iter().map(holds))
    }

    /// Whether the write last examined matches this instance.
    pub fn accepts(&self, passages: &[Passage]) -> Result<bool, EvaluationError> {
        for part in &self.about_the_instance {
            if !part.try_evaluate(|node| node.holds(&|name: &Name| self.value(name, passages)))? {
                return Ok(false);
            }
        }
        self.pending_fault.clone().map_or(Ok(true), Err)
    }

    /// Whether the write last examined could match an instance, as opposed to only being unreadable for it.
    pub fn can_match(&self) -> bool {
        self.pending_fault.is_none()
    }

    /// Why no write could have matched, if some part was tried and never once could be worked out.
    pub fn standing_fault(&self) -> Option<&EvaluationError> {
        let sides = self.joins.iter().flat_map(|join| [&join.write, &join.instance]);
        let limited = self.limits.iter().map(|limits| &limits.value);
        let parts = self.about_the_write.iter().chain(limited).chain(sides).chain(&self.about_the_instance);
        parts.filter(|part| !part.has_worked.get()).find_map(|part| part.first_fault.get())
    }

    fn value(&self, name: &Name, passages: &[Passage]) -> Reading {
        let source = &self.sources[name.index];
        if source.stage.is_some() { source.pick_from(passages) } else { self.read[name.index].clone() }
    }
}

impl Join {
    fn mismatch(&self, value: &Value, content: &Content) -> Option<EvaluationError> {
        let types = self.filed_types.borrow();
        let mut suspects =
            types.iter().filter(|(filed, _)| *filed != discriminant(content) || content.has_nan());
        suspects.find_map(|(_, filed)| {
            compare((&self.write.node, value), Relation::Equal, (&self.instance.node, filed)).err()
        })
    }
}

impl Part {
    fn of(node: &Node) -> Self {
        Self { node: node.clone(), has_worked: Cell::new(false), first_fault: OnceCell::new() }
    }

    fn try_evaluate<T>(
        &self,
        work: impl FnOnce(&Node) -> Result<T, EvaluationError>,
    ) -> Result<T, EvaluationError> {
        work(&self.node)
            .inspect(|_| self.has_worked.set(true))
            .inspect_err(|fault| _ = self.first_fault.get_or_init(|| fault.clone()))
    }
}

impl Source {
    fn next_id() -> SourceId {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        SourceId::MIN.saturating_add(COUNT.fetch_add(1, Ordering::Relaxed))
    }

    fn pick(&self, write: &Bytes) -> Reading {
        let found = match &self.field {
            Some(path) => json::field(write, path)?,
            None => Some(write.clone()),
        };
        Ok(found.map(Value::Stored))
    }

    fn pick_from(&self, passages: &[Passage]) -> Reading {
        let Some(Passage { value: Some(write), last_field, .. }) =
            self.stage.and_then(|stage| passages.get(stage))
        else {
            return Ok(None);
        };
        if let Some(FieldPlace { start, length, .. }) =
            last_field.get().filter(|place| place.source == self.id)
        {
            return Ok(Some(Value::Stored(
                write.slice(usize::from(start)..usize::from(start) + usize::from(length)),
            )));
        }
        let picked = self.pick(write)?;
        if let Some(Value::Stored(field)) = &picked {
            last_field.set(self.place_of(field, write));
        }
        Ok(picked)
    }

    /// `None` if the field is no slice of the write, as with a string that had escapes, or if it lies far inside.
    fn place_of(&self, field: &[u8], write: &[u8]) -> Option<FieldPlace> {
        let start =
            field.as_ptr().addr().checked_sub(write.as_ptr().addr()).filter(|&start| start < write.len())?;
        Some(FieldPlace {
            source: self.id,
            start: start.try_into().ok()?,
            length: field.len().try_into().ok()?,
        })
    }
}
