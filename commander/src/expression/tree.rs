//! The syntax tree. Operator chains are flat, so a tree is only as deep as its brackets.

use super::{Arithmetic, Relation, Value};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// Bytes of the source text, with any brackets around the node.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Name(Name),
    Defined(Name),
    Negative(Box<Node>),
    /// Operators of one precedence, applied from left to right.
    Chain(Box<Node>, Vec<(Arithmetic, Node)>),
    Comparison(Box<Node>, Relation, Box<Node>),
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: Arc<str>,
    /// Its position among the expression's names, for readers that resolve each name once.
    pub index: usize,
    /// Here its value is text, whatever it spells: in `text(name)`, or compared for equality with text.
    pub is_text: bool,
}

impl Node {
    /// Calls `visit` on this node and all below it, in the order of the text.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        match &self.kind {
            Kind::Literal(_) | Kind::Name(_) | Kind::Defined(_) => {}
            Kind::Negative(operand) | Kind::Not(operand) => operand.walk(visit),
            Kind::Chain(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, operand)| operand.walk(visit));
            }
            Kind::Comparison(left, _, right) => {
                left.walk(visit);
                right.walk(visit);
            }
            Kind::And(operands) | Kind::Or(operands) => {
                operands.iter().for_each(|operand| operand.walk(visit))
            }
        }
    }
}
