//! The few stimuli worth sending in a state, out of all that its inputs allow.

use super::aim::{Aim, Demand};
use super::bounds::Bounds;
use super::halving::{Assessment, Dimension, Solution, preferred_point, solve, spans, whole_box};
use super::span::{self, Answer, Span};
use crate::expression::Value;
use crate::model::{Domain, Model, Rule, Scope, Stimulus, dependency};
use foldhash::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, VecDeque};

/// Through how many rules a stored value is followed to the place where it matters.
const LONGEST_ROUTE: usize = 4;
const MOST_ROUTES_PER_RULE: usize = 16;
/// A question that has beaten the solver so often is not asked again.
const MOST_FAILURES: usize = 8;
/// Once a question has been solved so often, an old answer that comes as near as it did is good enough.
const MOST_FRESH_SOLUTIONS: usize = 64;
const MOST_REMEMBERED_ANSWERS: usize = 1 << 14;

pub struct Supply<'m> {
    model: &'m Model,
    start: Vec<Value>,
    bounds: OnceCell<Bounds<'m>>,
    inputs: Vec<Stock<'m>>,
    /// How many boxes the solver has looked at.
    pub work: Cell<usize>,
    /// Whether the solver has left a question unanswered.
    pub gave_up: Cell<bool>,
}

struct Stock<'m> {
    /// Sent in every state: all of the input's values if they are few, otherwise an ordinary one.
    fixed: Vec<Stimulus>,
    is_complete: bool,
    questions: Vec<Question<'m>>,
}

/// Asks for data that meets an aim at once, or that is stored and meets it later.
pub struct Question<'m> {
    aim: Aim<'m>,
    /// The rule that stores the data, and those that pass it on. Empty if the aim is for now.
    route: Vec<&'m Rule>,
    /// If given, the variables that hold the data by then; the others may have changed in any way.
    carriers: Option<BTreeSet<usize>>,
    /// The fields of each rule on the route, the fields of the aim's input, then the variables if they are free.
    dimensions: Vec<Dimension>,
    variables: BTreeSet<usize>,
    seeks_an_end: bool,
    failures: Cell<usize>,
    solutions: Cell<usize>,
    answers: RefCell<HashMap<Vec<Value>, Option<Stimulus>>>,
    latest: RefCell<Option<(Vec<Span>, f64, Stimulus)>>,
}

impl<'m> Supply<'m> {
    /// `aims` are what stored data may be needed for. An input with at most `few` values is not solved for.
    pub fn new(model: &'m Model, start: &[Value], aims: &[Aim<'m>], few: u128) -> Self {
        let (start, bounds) = (start.to_vec(), OnceCell::new());
        let mut supply =
            Self { model, start, bounds, inputs: Vec::new(), work: 0.into(), gave_up: false.into() };
        supply.inputs = (0..model.inputs.len()).map(|input| supply.stock(input, aims, few)).collect();
        supply
    }

    pub fn bounds(&self) -> &Bounds<'m> {
        self.bounds.get_or_init(|| Bounds::new(self.model, &self.start))
    }

    /// Whether [`moves`](Self::moves) leads to every state that any data leads to.
    pub fn is_exhaustive(&self) -> bool {
        let is_exact = |rule: &Rule| self.is_complete(rule.input) || stored_by(rule).is_empty();
        !self.gave_up.get() && self.model.rules.iter().all(is_exact)
    }

    /// Whether every value of the input is among the moves.
    pub fn is_complete(&self, input: usize) -> bool {
        self.inputs[input].is_complete
    }

    pub fn ordinary(&self, input: usize) -> Stimulus {
        let dimensions: Vec<_> = Dimension::of_fields(&self.model.inputs[input].fields).collect();
        Stimulus { input, data: preferred_point(&dimensions, &whole_box(&dimensions)).into() }
    }

    /// Adds stimuli that fire each of the input's rules, and that store what later rules ask for.
    pub fn moves(&self, input: usize, state: &[Value], moves: &mut Vec<Stimulus>) {
        let first = moves.len();
        moves.extend_from_slice(&self.inputs[input].fixed);
        for stimulus in self.inputs[input].questions.iter().filter_map(|question| self.ask(question, state)) {
            if !moves[first..].contains(&stimulus) {
                moves.push(stimulus);
            }
        }
    }

    pub fn question(&self, aim: Aim<'m>) -> Question<'m> {
        self.question_by(Vec::new(), None, aim)
    }

    pub fn ask(&self, question: &Question, state: &[Value]) -> Option<Stimulus> {
        let key: Vec<Value> = question.variables.iter().map(|variable| state[*variable].clone()).collect();
        let mut answers = question.answers.borrow_mut();
        if answers.len() == MOST_REMEMBERED_ANSWERS {
            answers.clear();
        }
        answers.entry(key).or_insert_with(|| self.work_out(question, state)).clone()
    }

    /// Data that the rule takes in one state and not in the other.
    pub fn telling_apart(&self, rule: &Rule, taking: &[Value], refusing: &[Value]) -> Option<Stimulus> {
        let (takes, refuses) = (Aim::firing(rule), Demand::guard_of(rule, false)?);
        if self.is_complete(rule.input) || takes.variables().all(|index| taking[index] == refusing[index]) {
            return None;
        }
        let (taking, refusing) = (exactly(taking), exactly(refusing));
        let dimensions: Vec<_> = Dimension::of_fields(&self.model.inputs[rule.input].fields).collect();
        let Solution::Found(data) = solve(&dimensions, |data| {
            self.work.update(|work| work + 1);
            let assessment = takes.assess(&taking, data);
            let answer = Answer::all([assessment.answer, refuses.answer(&Scope { state: &refusing, data })]);
            Assessment { answer, ..assessment }
        }) else {
            return None;
        };
        Some(Stimulus { input: rule.input, data: data.into() })
    }

    /// Each field of the input over its whole range.
    pub fn any_data(&self, input: usize) -> Vec<Span> {
        let dimensions: Vec<_> = Dimension::of_fields(&self.model.inputs[input].fields).collect();
        spans(&dimensions, &whole_box(&dimensions))
    }

    fn work_out(&self, question: &Question, state: &[Value]) -> Option<Stimulus> {
        let state = exactly(state);
        let assess = |unknowns: &[Span]| {
            self.work.update(|work| work + 1);
            self.assess(question, &state, unknowns)
        };
        // A counter beside the data makes every state new, while the answer stays the same.
        if let Some((point, distance, stimulus)) = &*question.latest.borrow()
            && let Assessment { answer: Answer::Yes, distance: now, .. } = assess(point)
            && (now == *distance && question.solutions.get() >= MOST_FRESH_SOLUTIONS
                || now <= assess(&spans(&question.dimensions, &whole_box(&question.dimensions))).distance)
        {
            return Some(stimulus.clone());
        }
        if question.failures.get() == MOST_FAILURES {
            return None;
        }
        let solution = solve(&question.dimensions, assess);
        if solution == Solution::GaveUp {
            question.failures.update(|failures| failures + 1);
            self.gave_up.update(|gave_up| gave_up || question.route.is_empty());
        }
        let Solution::Found(values) = solution else { return None };
        question.solutions.update(|solutions| solutions + 1);
        let input = question.route.first().map_or(question.aim.input, |rule| rule.input);
        let stimulus = Stimulus { input, data: values[..self.model.inputs[input].fields.len()].into() };
        if !question.seeks_an_end {
            let point = exactly(&values);
            let distance = assess(&point).distance;
            question.latest.replace(Some((point, distance, stimulus.clone())));
        }
        Some(stimulus)
    }

    fn assess(&self, question: &Question, state: &[Span], mut unknowns: &[Span]) -> Assessment {
        let Some(storing) = question.route.first() else { return question.aim.assess(state, unknowns) };
        let guard = Demand::guard_of(storing, true);
        let is_taken = Answer::all(guard.map(|guard| guard.answer(&Scope { state, data: unknowns })));
        let mut state = state.to_vec();
        for rule in &question.route {
            let (data, rest) = unknowns.split_at(self.model.inputs[rule.input].fields.len());
            span::assign(&rule.assignments, &mut state, data);
            unknowns = rest;
        }
        let (data, variables) = unknowns.split_at(self.model.inputs[question.aim.input].fields.len());
        if let Some(carriers) = &question.carriers {
            let free = self.bounds().state(variables).into_iter().enumerate();
            free.filter(|(index, _)| !carriers.contains(index)).for_each(|(index, span)| state[index] = span);
        }
        let assessment = question.aim.assess(&state, data);
        Assessment { answer: Answer::all([is_taken, assessment.answer]), ..assessment }
    }

    fn stock(&self, input: usize, aims: &[Aim<'m>], few: u128) -> Stock<'m> {
        let fields = &self.model.inputs[input].fields;
        let mut fixed = vec![self.ordinary(input)];
        if fields.iter().fold(1, |count: u128, field| count.saturating_mul(field.domain.size())) <= few {
            let all = every_value(fields.iter().map(|field| &field.domain));
            let others = all.into_iter().filter(|data| **data != *fixed[0].data).collect::<Vec<_>>();
            fixed.extend(others.into_iter().map(|data| Stimulus { input, data: data.into() }));
            return Stock { fixed, is_complete: true, questions: Vec::new() };
        }
        let rules = self.model.inputs[input].rules.iter().map(|rule| &self.model.rules[*rule]);
        let mut questions: Vec<_> = rules.clone().map(|rule| self.question(Aim::firing(rule))).collect();
        for rule in rules.clone() {
            questions.extend(self.questions_for_later(rule, aims));
        }
        for rule in rules.filter(|rule| !stored_by(rule).is_empty()) {
            questions.extend([i128::MIN, i128::MAX].map(|end| {
                let mut question = Question { seeks_an_end: true, ..self.question(Aim::firing(rule)) };
                question.dimensions.iter_mut().for_each(|dimension| dimension.preferred = end);
                question
            }));
        }
        Stock { fixed, is_complete: false, questions }
    }

    /// Asks for each aim that the stored data can reach, with the rest of the state as it may become. For a
    /// boundary it also asks with the rest as it is, and for the comparison alone if that reads the data.
    fn questions_for_later(&self, storing: &'m Rule, aims: &[Aim<'m>]) -> Vec<Question<'m>> {
        let mut questions = Vec::new();
        for (route, carriers) in self.routes(storing) {
            for aim in aims.iter().filter(|aim| aim.variables().any(|variable| carriers.contains(&variable)))
            {
                questions.push(self.question_by(route.clone(), Some(carriers.clone()), aim.clone()));
                let Some(gap) = aim.gap else { continue };
                let mut asked = aim.clone();
                if gap.reads_one_of(&carriers) {
                    (asked.before, asked.after) = Default::default();
                }
                questions.push(self.question_by(route.clone(), None, asked));
            }
        }
        questions
    }

    /// The ways in which a rule's data travels through the state, each with the variables that it ends in.
    fn routes(&self, storing: &'m Rule) -> Vec<(Vec<&'m Rule>, BTreeSet<usize>)> {
        let mut routes = Vec::new();
        let mut pending = VecDeque::from([(vec![storing], stored_by(storing))]);
        while let Some((route, carriers)) = pending.pop_front()
            && !carriers.is_empty()
            && routes.len() < MOST_ROUTES_PER_RULE
        {
            for rule in self.model.rules.iter().filter(|_| route.len() < LONGEST_ROUTE) {
                let next = dependency::carriers(rule, &carriers, false);
                if !next.is_subset(&carriers) {
                    pending.push_back(([&route[..], &[rule]].concat(), next));
                }
            }
            routes.push((route, carriers));
        }
        routes
    }

    fn question_by(
        &self,
        route: Vec<&'m Rule>,
        carriers: Option<BTreeSet<usize>>,
        aim: Aim<'m>,
    ) -> Question<'m> {
        let inputs = route.iter().map(|rule| rule.input).chain([aim.input]);
        let mut dimensions: Vec<_> =
            inputs.flat_map(|input| Dimension::of_fields(&self.model.inputs[input].fields)).collect();
        let mut variables: BTreeSet<usize> =
            route.iter().flat_map(|rule| dependency::variables_read(rule)).collect();
        match carriers {
            Some(_) => dimensions.extend(self.bounds().dimensions()),
            None => variables.extend(aim.variables()),
        }
        let (failures, solutions, answers, latest) = Default::default();
        Question {
            aim,
            route,
            carriers,
            dimensions,
            variables,
            seeks_an_end: false,
            failures,
            solutions,
            answers,
            latest,
        }
    }
}

fn stored_by(rule: &Rule) -> BTreeSet<usize> {
    dependency::carriers(rule, &BTreeSet::new(), true)
}

pub fn exactly(values: &[Value]) -> Vec<Span> {
    values.iter().cloned().map(Span::Exact).collect()
}

fn every_value<'a>(domains: impl Iterator<Item = &'a Domain>) -> Vec<Vec<Value>> {
    domains.fold(vec![Vec::new()], |starts, domain| {
        let (first, last) = domain.ends();
        let extended = |start: Vec<Value>| {
            (first..=last).map(move |index| [&start[..], &[domain.value(index)]].concat())
        };
        starts.into_iter().flat_map(extended).collect()
    })
}
