//! The parts of a model: variables, inputs, and rules with their assignments and outputs.

use super::{Domain, Formula};
use crate::expression::{Arithmetic, Kind, Number, Value};
use crate::input::Place;
use std::time::Duration;

/// The value of each of the model's variables.
pub type State = Vec<Value>;

/// A specification of a system as state variables, inputs, and rules that react to the inputs.
#[derive(Debug, Default)]
pub struct Model {
    pub name: String,
    pub variables: Vec<Variable>,
    pub inputs: Vec<Input>,
    pub rules: Vec<Rule>,
    pub graph: Option<Graph>,
}

/// A state variable and its initial value.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub initial: Value,
}

/// A message that the system under test accepts.
#[derive(Debug)]
pub struct Input {
    pub name: String,
    pub fields: Vec<Field>,
    /// The indices of the rules that react to this input.
    pub rules: Vec<usize>,
}

/// One item of an input's data, with the values that it can take.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub domain: Domain,
    pub distribution: Option<rand_distr::Normal<f64>>,
}

/// What the system does on an input when a guard holds: assignments, then outputs.
#[derive(Debug, Default)]
pub struct Rule {
    pub id: String,
    pub place: Option<Place>,
    pub input: usize,
    pub guard: Option<Formula>,
    pub assignments: Vec<Assignment>,
    pub outputs: Vec<Output>,
    pub verifies: Vec<String>,
    pub reference: Option<String>,
}

/// A rule's update of one state variable.
#[derive(Debug)]
pub struct Assignment {
    pub variable: usize,
    pub formula: Formula,
}

/// A message that a rule requires of the system, and when it must come.
#[derive(Debug)]
pub struct Output {
    pub name: String,
    pub content: Content,
    /// The earliest time for the output. Both this and `within` count from the input.
    pub after: Duration,
    pub within: Duration,
    /// The input that cancels this output.
    pub unless: Option<usize>,
}

/// The data that an output carries: none, one value, or a JSON object.
#[derive(Debug)]
pub enum Content {
    Nothing,
    Single(Formula),
    Object(Vec<(String, Formula)>),
}

/// The graph of a GraphWalker model. Edge N is input N and rule N, and variable 0 holds the current vertex.
#[derive(Debug)]
pub struct Graph {
    /// The edges that leave each vertex.
    pub exits: Vec<Vec<usize>>,
    /// The vertex that each edge reaches.
    pub destinations: Vec<usize>,
    /// The edge with which every walk begins.
    pub first_edge: Option<usize>,
}

impl Graph {
    pub fn vertex(state: &[Value]) -> usize {
        state[0].as_number().and_then(|number| number.as_whole()).unwrap_or_default() as usize
    }
}

impl Model {
    pub fn initial_state(&self) -> State {
        self.variables.iter().map(|variable| variable.initial.clone()).collect()
    }

    /// The variables that the model's author declared, with their positions.
    pub fn declared_variables(&self) -> impl Iterator<Item = (usize, &Variable)> {
        self.variables.iter().enumerate().skip(usize::from(self.graph.is_some()))
    }

    /// The inputs that may be sent: all, or in a graph the edges that leave the vertex.
    pub fn inputs_in(&self, state: &[Value]) -> Vec<usize> {
        match &self.graph {
            Some(graph) => graph.exits[Graph::vertex(state)].clone(),
            None => (0..self.inputs.len()).collect(),
        }
    }

    /// The numbers written in the model's rules, each with both signs.
    pub fn constants(&self) -> Vec<Number> {
        let mut constants = Vec::new();
        for formula in self.rules.iter().flat_map(Rule::formulas) {
            formula.root().walk(&mut |node| {
                if let Kind::Literal(Value::Number(number)) = node.kind {
                    constants.push(number);
                    constants.extend(Number::from(0).apply(Arithmetic::Subtract, number));
                }
            });
        }
        constants
    }

    /// Whether any number in the model can be a fraction.
    pub fn has_fractions(&self) -> bool {
        let is_fraction = |value: &Value| value.as_number().is_some_and(|number| number.as_whole().is_none());
        let mut fields = self.inputs.iter().flat_map(|input| &input.fields);
        let mut found = self.variables.iter().any(|variable| is_fraction(&variable.initial))
            || fields.any(|field| match &field.domain {
                Domain::Whole { .. } => false,
                Domain::Real { .. } => true,
                Domain::Choice(values) => values.iter().any(is_fraction),
            });
        for formula in self.rules.iter().flat_map(Rule::formulas) {
            formula.root().walk(&mut |node| match &node.kind {
                Kind::Literal(value) => found |= is_fraction(value),
                Kind::Chain(_, rest) => {
                    found |= rest.iter().any(|(operator, _)| *operator == Arithmetic::Divide)
                }
                _ => {}
            });
        }
        found
    }

    /// The variables that a monitor watches: the inputs in order, then the outputs, each name once.
    pub fn message_names(&self) -> impl Iterator<Item = &str> {
        let outputs = self.rules.iter().flat_map(|rule| &rule.outputs).map(|output| output.name.as_str());
        let inputs = self.inputs.iter().map(|input| input.name.as_str());
        inputs.chain(outputs).collect::<indexmap::IndexSet<_>>().into_iter()
    }
}

impl Rule {
    /// The rule's guard, followed by the formulas of its assignments and outputs.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let assigned = self.assignments.iter().map(|assignment| &assignment.formula);
        self.guard.iter().chain(assigned).chain(self.outputs.iter().flat_map(Output::formulas))
    }

    /// The smallest `after` among the rule's delayed outputs.
    pub fn first_delay(&self) -> Option<Duration> {
        self.outputs.iter().map(|output| output.after).filter(|after| !after.is_zero()).min()
    }

    /// The rule's undelayed outputs that may still be pending when `time` has passed.
    pub fn undelayed_outputs_beyond(&self, time: Duration) -> impl Iterator<Item = &Output> {
        self.outputs.iter().filter(move |output| output.after.is_zero() && output.within >= time)
    }

    /// The undelayed outputs that may come later than a delayed one. No test can wait for them and still act
    /// before the delayed one is due.
    pub fn slow_outputs(&self) -> impl Iterator<Item = &Output> {
        self.undelayed_outputs_beyond(self.first_delay().unwrap_or(Duration::MAX))
    }
}

impl Output {
    pub const USUAL_DEADLINE: Duration = Duration::from_secs(1);

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let (single, members) = match &self.content {
            Content::Nothing => (None, &[][..]),
            Content::Single(formula) => (Some(formula), &[][..]),
            Content::Object(members) => (None, &members[..]),
        };
        single.into_iter().chain(members.iter().map(|(_, formula)| formula))
    }

    /// Whether this input cancels the output, and a delay gives a test time to send it first.
    pub fn can_be_cancelled_by(&self, input: usize) -> bool {
        self.unless == Some(input) && !self.after.is_zero()
    }
}
