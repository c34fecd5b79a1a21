//! Decides which instances a write matches, without asking each of them.
//!
//! A `that` is split at its `and`s. The parts that read only the write are judged once. Each equality
//! between the write and earlier writes goes into a key, by which instances are filed and found.

use super::chains::Key;
use crate::expression::{Condition, EvaluationError, Expression, Kind, Name, Node, Relation, Value, json};
use crate::input::Micros;
use crate::schedule::{self, Lookup, THIS_WRITE, Unresolved};
use bytes::Bytes;
use foldhash::fast::RandomState;
use std::cell::{Cell, OnceCell};
use std::hash::{BuildHasher, Hash, Hasher};

/// How an instance passed one stage: by a write, or for a `<never>` by its time running out.
#[derive(Clone, Debug)]
pub struct Passage {
    pub time: Micros,
    pub value: Option<Bytes>,
}

pub struct Filter {
    pub variable: String,
    /// Its tests in words, to follow the variable's name.
    pub wording: String,
    tests: Option<Condition>,
    /// The write as a number, where `min` or `max` needs one.
    limited: Option<Part>,
    /// For each name in `that`, by its index.
    sources: Vec<Source>,
    about_the_write: Vec<Part>,
    about_the_instance: Vec<Part>,
    /// The two sides of each equality: the write's, and the instance's.
    joins: Vec<(Part, Part)>,
    hashing: RandomState,
    /// What the names stand for in the write last examined.
    read: Vec<Option<Value>>,
}

/// A piece of a condition, which remembers whether it could be worked out.
struct Part {
    node: Node,
    has_worked: Cell<bool>,
    first_fault: OnceCell<EvaluationError>,
}

struct Source {
    /// `None` for the write itself.
    stage: Option<usize>,
    field: Option<String>,
}

impl Filter {
    /// `labels` has the `as` of each stage.
    pub fn resolve(
        written: &schedule::Filter,
        labels: &[Option<&str>],
        lookup: &Lookup,
    ) -> Result<Self, Unresolved> {
        let condition = written.condition.resolve(lookup)?;
        let variable = condition.candidate_names().concat();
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
            Source { stage, field: field.map(String::from) }
        };
        let has_limits =
            matches!(condition, Condition::Variable { min, max, .. } if min.is_some() || max.is_some());
        let mut filter = Self {
            variable,
            wording,
            tests: has_tests.then_some(condition),
            limited: Expression::parse(THIS_WRITE).ok().filter(|_| has_limits).map(|it| Part::of(it.root())),
            sources: written.that.iter().flat_map(Expression::names).map(source).collect(),
            about_the_write: Vec::new(),
            about_the_instance: Vec::new(),
            joins: Vec::new(),
            hashing: RandomState::default(),
            read: Vec::new(),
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
            self.joins.extend(join.map(|(write, instance)| (Part::of(write), Part::of(instance))));
        }
        // A key only finds candidates, so an equality is judged all the same.
        self.about_the_instance.push(Part::of(node));
    }

    fn reads_only(&self, node: &Node, earlier_writes: bool) -> bool {
        let mut only = true;
        node.walk(&mut |node| {
            if let Kind::Name(name) | Kind::Defined(name) = &node.kind {
                only &= self.sources[name.index].stage.is_some() == earlier_writes;
            }
        });
        only
    }

    /// The key under which the instances that this write may match are filed, if it can match any.
    pub fn examine(&mut self, value: &Bytes) -> Result<Option<Key>, EvaluationError> {
        if let Some(part) = &self.limited {
            part.work_out(|node| node.number(&|_: &Name| Some(Value::Stored(value.clone()))))?;
        }
        if self.tests.as_ref().is_some_and(|tests| tests.holds(&|_: &str| Some(value.clone())) != Ok(true)) {
            return Ok(None);
        }
        self.read.clear();
        self.read
            .extend(self.sources.iter().map(|source| source.stage.is_none().then(|| source.pick(value))?));
        let read = |name: &Name| self.read[name.index].clone();
        for part in &self.about_the_write {
            if !part.work_out(|node| node.holds(&read))? {
                return Ok(None);
            }
        }
        self.key(self.joins.iter().map(|(write, _)| write.work_out(|node| node.evaluate(&read)))).map(Some)
    }

    /// The key under which to file an instance, once it has seen all that the key is made of.
    pub fn key_of(&self, passages: &[Passage]) -> Result<Key, EvaluationError> {
        let read = |name: &Name| self.value(name, passages);
        self.key(self.joins.iter().map(|(_, instance)| instance.work_out(|node| node.evaluate(&read))))
    }

    /// Whether the write last examined matches this instance.
    pub fn accepts(&self, passages: &[Passage]) -> Result<bool, EvaluationError> {
        for part in &self.about_the_instance {
            if !part.work_out(|node| node.holds(&|name: &Name| self.value(name, passages)))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Why no write could have matched, if some part was tried and never once could be worked out.
    pub fn standing_fault(&self) -> Option<&EvaluationError> {
        let sides = self.joins.iter().flat_map(|(write, instance)| [write, instance]);
        let parts =
            self.limited.iter().chain(&self.about_the_write).chain(sides).chain(&self.about_the_instance);
        parts.filter(|part| !part.has_worked.get()).find_map(|part| part.first_fault.get())
    }

    fn value(&self, name: &Name, passages: &[Passage]) -> Option<Value> {
        let source = &self.sources[name.index];
        match source.stage {
            Some(stage) => source.pick(passages.get(stage)?.value.as_ref()?),
            None => self.read[name.index].clone(),
        }
    }

    fn key(
        &self,
        values: impl Iterator<Item = Result<Value, EvaluationError>>,
    ) -> Result<Key, EvaluationError> {
        let mut hasher = self.hashing.build_hasher();
        for value in values {
            value?.equality_key().hash(&mut hasher);
        }
        Ok(hasher.finish() as Key)
    }
}

impl Part {
    fn of(node: &Node) -> Self {
        Self { node: node.clone(), has_worked: Cell::new(false), first_fault: OnceCell::new() }
    }

    fn work_out<T>(
        &self,
        work: impl FnOnce(&Node) -> Result<T, EvaluationError>,
    ) -> Result<T, EvaluationError> {
        work(&self.node)
            .inspect(|_| self.has_worked.set(true))
            .inspect_err(|fault| _ = self.first_fault.get_or_init(|| fault.clone()))
    }
}

impl Source {
    fn pick(&self, write: &Bytes) -> Option<Value> {
        self.field
            .as_ref()
            .map_or_else(|| Some(write.clone()), |path| json::field(write, path))
            .map(Value::Stored)
    }
}
