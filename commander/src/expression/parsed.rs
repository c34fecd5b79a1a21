//! A whole expression: its text, its syntax tree and the names in it.

use super::lookup::{self, Names};
use super::token::Dialect;
use super::{EvaluationError, Kind, Name, Node, SyntaxError, Value, parse, types};
use bytes::Bytes;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A parsed expression. Cloning one is cheap.
#[derive(Clone, Debug)]
pub struct Expression(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    text: Box<str>,
    root: Node,
    names: Vec<Name>,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        Self::parse_in(Dialect::Words, text)
    }

    /// Like [`parse`](Self::parse), but refuses what can never be true or false, such as `x + 1`.
    pub fn parse_condition(text: &str) -> Result<Self, SyntaxError> {
        let expression = Self::parse(text)?;
        types::require_truth(expression.root(), text)?;
        Ok(expression)
    }

    /// Also takes JavaScript's `&&`, `||`, `!`, `===` and `!==`.
    pub fn parse_script(text: &str) -> Result<Self, SyntaxError> {
        Self::parse_in(Dialect::Script, text)
    }

    fn parse_in(dialect: Dialect, text: &str) -> Result<Self, SyntaxError> {
        let (root, names) = parse::parse(text, dialect)?;
        Ok(Self(Arc::new(Parsed { text: text.into(), root, names })))
    }

    pub fn evaluate(&self, names: &dyn Names) -> Result<Value, EvaluationError> {
        self.root().evaluate(&|name: &Name| lookup::read(names, &name.text))
    }

    /// The items of the list that it gives, each as a variable would store it.
    pub fn evaluate_list(&self, names: &dyn Names) -> Result<Vec<Bytes>, EvaluationError> {
        self.evaluate(names)?.to_list(self.root().name())
    }

    pub fn holds(&self, names: &dyn Names) -> Result<bool, EvaluationError> {
        self.root().holds(&|name: &Name| lookup::read(names, &name.text))
    }

    /// Whether values for the variables that are still unset could make it true.
    pub fn could_hold(&self, names: &dyn Names) -> bool {
        // A field or an item that is missing from a value is not awaited, since that value has come.
        let is_awaited = |name: &str| {
            self.names().iter().any(|own| *own.text == *name)
                && lookup::prefixes(name).all(|prefix| names.value(prefix).is_none())
        };
        self.root().could_be(true, &|name: &Name| lookup::read(names, &name.text), &is_awaited)
    }

    /// Whether a `defined(…)` in it could be about this variable.
    pub fn asks_if_defined(&self, variable: &str) -> bool {
        let mut asks = false;
        self.root().walk(&mut |node| {
            if matches!(&node.kind, Kind::Call(function, _) if function.asks_if_set()) {
                node.for_each_name(&mut |name| asks |= lookup::prefixes(&name.text).any(|it| it == variable));
            }
        });
        asks
    }

    /// Every variable that it could read: each name and its dotted prefixes, without repeats.
    pub fn candidate_names(&self) -> Vec<String> {
        let mut seen = foldhash::HashSet::default();
        self.candidates().filter(|name| seen.insert(*name)).map(str::to_owned).collect()
    }

    /// Every variable that it could read, with repeats.
    pub fn candidates(&self) -> impl Iterator<Item = &str> {
        self.names().iter().flat_map(|name| lookup::prefixes(&name.text))
    }

    pub fn root(&self) -> &Node {
        &self.0.root
    }

    /// The names as written, each once, at the position that its `index` gives.
    pub fn names(&self) -> &[Name] {
        &self.0.names
    }

    /// The source text, which a node's `span` points into.
    pub fn text(&self) -> &str {
        &self.0.text
    }
}

/// Two expressions are equal if they are written the same.
impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Eq for Expression {}

impl Hash for Expression {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text().hash(hasher);
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.text())
    }
}
