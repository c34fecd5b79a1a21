//! Picks out the parts of an expression that decided it, so that a message can show their values.

use super::lookup::{self, Names};
use super::{Expression, Kind, Name, Node, Reader, Value, json};
use bytes::Bytes;
use indexmap::IndexMap;

/// A list or an object that is longer than this is left out if the message is about a part of it, or about a
/// value worked out from it.
const LONGEST_SHOWN_BESIDE_A_RESULT: usize = 80;

impl Expression {
    /// The parts that gave it its outcome, each as it is written and with its value. For `a gt 1 and b gt 1`
    /// with only `b` too low, that is `b`. Parts that have no value are left out.
    pub fn deciding_parts(&self, names: &dyn Names) -> Vec<(&str, Bytes)> {
        let read = |name: &Name| lookup::read(names, &name.text);
        let mut parts = Parts { text: self.text(), read, found: IndexMap::new() };
        parts.collect(self.root(), false);
        parts.found.into_iter().collect()
    }
}

struct Parts<'a, R> {
    text: &'a str,
    read: R,
    found: IndexMap<&'a str, Bytes>,
}

impl<'a, R: Reader> Parts<'a, R> {
    /// `is_summarised` says that the message is about a part of this node, or about a value worked out from it.
    fn collect(&mut self, node: &'a Node, is_summarised: bool) {
        match &node.kind {
            Kind::Literal(_) => {}
            Kind::Name(name) if name.wait().is_some() => _ = self.show(self.written(node), node, false),
            Kind::Name(name) => _ = self.show(&name.text, node, is_summarised),
            Kind::Not(operand) | Kind::Negative(operand) => self.collect(operand, is_summarised),
            Kind::And(operands) | Kind::Or(operands) => {
                // One false operand decides an `and`, and one true operand an `or`. Without one, all count.
                let deciding = Ok(matches!(node.kind, Kind::Or(_)));
                let (decisive, others): (Vec<_>, Vec<_>) =
                    operands.iter().partition(|operand| operand.holds(&self.read) == deciding);
                for operand in if decisive.is_empty() { others } else { decisive } {
                    self.collect(operand, is_summarised);
                }
            }
            Kind::Comparison(left, _, right) | Kind::In(left, right) => {
                self.collect(left, is_summarised);
                self.collect(right, is_summarised);
            }
            Kind::Choice(choice) => {
                self.collect(&choice.condition, is_summarised);
                if let Ok(branch) = choice.branch(&self.read) {
                    self.collect(branch, is_summarised);
                }
            }
            Kind::List(items) => items.iter().for_each(|item| self.collect(item, is_summarised)),
            Kind::Chain(first, rest) => {
                self.collect(first, is_summarised);
                rest.iter().for_each(|(_, operand)| self.collect(operand, is_summarised));
                self.show_result(node, is_summarised);
            }
            Kind::Call(function, arguments) if function.asks_if_set() => {
                if arguments[0].evaluate(&self.read).is_ok() {
                    self.collect(&arguments[0], false);
                } else {
                    self.show_result(node, false);
                }
            }
            Kind::Call(_, arguments) => {
                // A truth value says nothing of what was seen, so it cannot stand in for the arguments.
                let is_truth = matches!(node.evaluate(&self.read), Ok(Value::Truth(_)));
                let is_shown = !is_truth && self.show_result(node, is_summarised);
                arguments.iter().for_each(|argument| self.collect(argument, is_summarised || is_shown));
            }
            Kind::Index(container, keys) => {
                if !self.show_result(node, is_summarised) {
                    self.collect(container, true);
                }
                keys.iter().for_each(|key| self.collect(key, is_summarised));
            }
        }
    }

    /// Shows what a node works out to, unless it reads no name and so can be read off the schedule.
    fn show_result(&mut self, node: &'a Node, is_summarised: bool) -> bool {
        let mut reads_a_name = false;
        node.for_each_name(&mut |_| reads_a_name = true);
        reads_a_name && self.show(self.written(node), node, is_summarised)
    }

    /// Returns whether the node has a value.
    fn show(&mut self, label: &'a str, node: &Node, is_summarised: bool) -> bool {
        let Ok(value) = node.evaluate(&self.read).map(|value| value.to_bytes()) else { return false };
        if !(is_summarised && value.len() > LONGEST_SHOWN_BESIDE_A_RESULT && json::begins_container(&value)) {
            self.found.entry(label).or_insert(value);
        }
        true
    }

    fn written(&self, node: &Node) -> &'a str {
        &self.text[node.span.clone()]
    }
}
