//! Checks the solver against brute force.

use super::bisection::{Dimension, solve};
use super::{Boundary, Constraint, Goal, Solution};
use crate::expression::{Expression, Value};
use crate::model::{Domain, Formula, Scope, Slot};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cmp::Ordering;

fn formula(text: &str) -> Formula {
    Formula::new(Expression::parse(text).unwrap(), |name| Ok::<_, ()>(Slot::Field(usize::from(name == "y"))))
        .unwrap()
}

fn solution(goal: &Goal, low: i128, high: i128) -> Solution {
    let dimension = Dimension { domain: Domain::Whole { low, high }, preferred: 0 };
    solve(&[dimension.clone(), dimension], |data| goal.assess(&[], data))
}

fn holding(formula: &Formula) -> Goal<'_> {
    Goal { before: vec![Constraint { formula, node: formula.root(), truth: true }], ..Goal::default() }
}

#[test]
fn it_finds_one_value_among_billions() {
    for text in [
        "x == 3735928559",
        "3 * x + 7 == 1000000000",
        "x + y == 4000000000 and x - y == 123456",
        "x * x == 1522756",
        "x % 1000003 == 5 and x gt 3000000000",
        "x * 1000000 + y == 987654321987 and y lt 1000000",
        "x / 4 == 123456.25 and y == x + 1",
    ] {
        let formula = formula(text);
        let Solution::Found(data) = solution(&holding(&formula), 0, u32::MAX.into()) else {
            panic!("{text}")
        };
        assert_eq!(formula.holds(&Scope { state: &[], data: &data }), Ok(true), "{text}");
    }
    assert_eq!(
        solution(&holding(&formula("2 * x == 7")), i64::MIN.into(), i64::MAX.into()),
        Solution::Impossible
    );
}

fn term() -> impl Strategy<Value = String> {
    let leaf = prop_oneof!["[xy]", (-9..10).prop_map(|number| format!("({number})"))];
    leaf.prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (inner.clone(), "[-+*]", inner.clone())
                .prop_map(|(left, sign, right)| format!("({left} {sign} {right})")),
            (inner, "[/%]", "-?[1-7]").prop_map(|(left, sign, right)| format!("({left} {sign} {right})")),
        ]
    })
}

fn grid() -> impl Iterator<Item = [Value; 2]> {
    (-8..=8i64).flat_map(|x| (-8..=8i64).map(move |y| [x, y].map(|number| Value::Number(number.into()))))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn it_finds_a_solution_exactly_when_there_is_one(
        terms in [term(), term(), term(), term()],
        relations in ["==|!=|lt|le|gt|ge", "==|lt|ge"],
        joint in "and|or|and not",
    ) {
        let ([a, b, c, d], [first, second]) = (terms, relations);
        let formula = formula(&format!("{a} {first} {b} {joint} {c} {second} {d}"));
        let holds = |data: &[Value]| formula.holds(&Scope { state: &[], data }).unwrap();
        match solution(&holding(&formula), -8, 8) {
            Solution::Found(data) => prop_assert!(holds(&data)),
            other => prop_assert!(other == Solution::Impossible && !grid().any(|data| holds(&data))),
        }
    }

    #[test]
    fn no_value_lies_nearer_to_a_boundary_than_the_one_found(left in term(), right in term()) {
        let formula = formula(&format!("{left} lt {right}"));
        let crate::expression::Kind::Comparison(left, _, right) = &formula.root().kind else { unreachable!() };
        let excess = |data: &[Value]| {
            let side = |node: &crate::expression::Node| node.number(&formula.reader(&Scope { state: &[], data })).unwrap();
            // Equal distances may be rounded differently in their last digits.
let excess = ((side(left).as_f64() - side(right).as_f64()) * 1e9).round();
(side(left) > side(right)).then_some(excess)
        };
        let goal = Goal { gap: Some(Boundary { formula: &formula, left, right, side: Ordering::Greater }), ..Goal::default() };
        let found = match solution(&goal, -8, 8) {
            Solution::Found(data) => excess(&data),
            _ => None,
        };
        prop_assert_eq!(found, grid().filter_map(|data| excess(&data)).min_by(f64::total_cmp));
    }
}
