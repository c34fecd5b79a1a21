//! The syntax tree. Operator chains are flat, so a tree is only as deep as its brackets.

use super::{Arithmetic, Function, Relation, Value};
use std::ops::Range;
use std::sync::Arc;

/// Added to the `as` of a `<wait>`, this gives the hidden name that `time(…)` reads. No expression can spell it.
pub const TIME_SUFFIX: &str = "@time";

/// One part of an expression, with its place in the source text.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// Bytes of the source text, with any brackets around the node.
    pub span: Range<usize>,
}

/// What a node of the syntax tree does, with its operands.
#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Name(Name),
    Call(&'static Function, Vec<Node>),
    List(Vec<Node>),
    /// A list or an object, and the keys that lead into it, as in `reply['items'][0].id`.
    Index(Box<Node>, Vec<Node>),
    Negative(Box<Node>),
    /// Operators of one precedence, applied from left to right.
    Chain(Box<Node>, Vec<(Arithmetic, Node)>),
    Comparison(Box<Node>, Relation, Box<Node>),
    /// A value, and the list in which it is looked for.
    In(Box<Node>, Box<Node>),
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
    Choice(Box<Choice>),
}

/// The parts of `then if condition else otherwise`.
#[derive(Clone, Debug)]
pub struct Choice {
    pub then: Node,
    pub condition: Node,
    pub otherwise: Node,
}

/// One use of a name in an expression.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: Arc<str>,
    /// Its position among the expression's names, for readers that resolve each name once.
    pub index: usize,
    /// Whether this use reads the value as text, whatever it spells. That is so in `text(name)`, and where the
    /// name is compared for equality with text.
    pub is_text: bool,
}

impl Name {
    /// The `sent` of `time(sent)`, if this is the hidden name of a wait's time.
    pub fn wait(&self) -> Option<&str> {
        self.text.strip_suffix(TIME_SUFFIX)
    }
}

impl Node {
    /// Calls `visit` on each operand of this node, in the order of the text.
    pub fn for_each_operand<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        match &self.kind {
            Kind::Literal(_) | Kind::Name(_) => {}
            Kind::Negative(operand) | Kind::Not(operand) => visit(operand),
            Kind::Chain(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            Kind::Index(container, keys) => [&**container].into_iter().chain(keys).for_each(visit),
            Kind::Comparison(left, _, right) | Kind::In(left, right) => {
                visit(left);
                visit(right);
            }
            Kind::Call(_, operands) | Kind::List(operands) | Kind::And(operands) | Kind::Or(operands) => {
                operands.iter().for_each(visit)
            }
            Kind::Choice(choice) => {
                [&choice.then, &choice.condition, &choice.otherwise].into_iter().for_each(visit)
            }
        }
    }

    /// Calls `visit` on this node and all below it, in the order of the text.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        self.for_each_operand(&mut |operand| operand.walk(visit));
    }

    /// Calls `visit` on each use of a name in this node or below it.
    pub fn for_each_name<'a>(&'a self, visit: &mut impl FnMut(&'a Name)) {
        self.walk(&mut |node| {
            if let Kind::Name(name) = &node.kind {
                visit(name);
            }
        });
    }

    /// The name, if the node is nothing else.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(&name.text),
            _ => None,
        }
    }
}
