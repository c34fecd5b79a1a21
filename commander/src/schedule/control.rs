//! The values of loops, and the attributes with which a wait treats writes as events.

use super::{Late, Template};
use crate::expression::{Arithmetic, Expression, Number};

/// The most rounds of a `<for>` or `<while>`.
pub const MOST_ROUNDS: u32 = 100_000_000;

/// What a `<for>` goes through.
#[derive(Debug)]
pub enum LoopValues {
    List(Expression),
    Range { from: Late<Number>, to: Late<Number>, by: Option<Late<Number>> },
}

/// The attributes of a `<wait>` that treat writes as events.
#[derive(Debug, Default, PartialEq)]
pub struct EventOptions {
    /// The step from which writes count.
    pub since: Option<Template>,
    /// The name given with its `as` attribute.
    pub label: Option<String>,
    pub count: Option<Late<u32>>,
    pub increases_by: Option<Late<Number>>,
    pub modulo: Option<Late<Number>>,
}

/// The numbers from one to another in equal strides, both ends included.
#[derive(Clone, Copy, Debug)]
pub struct NumberRange {
    from: Number,
    by: Number,
    pub count: u32,
}

impl NumberRange {
    /// It is empty if `by` leads away from `to`.
    pub fn new(from: Number, to: Number, by: Number) -> Result<Self, String> {
        if by == Number::whole(0) {
            return Err("with by=\"0\" the loop would never reach its end".into());
        }
        let strides =
            to.apply(Arithmetic::Subtract, from).and_then(|distance| distance.apply(Arithmetic::Divide, by));
        let strides = strides.map_or(f64::INFINITY, Number::as_f64);
        if strides >= f64::from(MOST_ROUNDS) {
            return Err(format!("from {from} to {to} by {by} is more than the limit of 100 million rounds"));
        }
        let mut range = Self { from, by, count: (strides.floor() + 1.0).max(0.0) as u32 };
        // The quotient was rounded, so the last value is checked in exact decimals.
        let is_past = |value: Number| if by > Number::whole(0) { value > to } else { value < to };
        if range.count > 0 && range.value(range.count - 1).is_none_or(is_past) {
            range.count -= 1;
        }
        Ok(range)
    }

    /// Counted from 0. It is worked out from the start each time, so that no error adds up.
    pub fn value(&self, position: u32) -> Option<Number> {
        let distance = self.by.apply(Arithmetic::Multiply, Number::whole(position.into())).ok()?;
        self.from.apply(Arithmetic::Add, distance).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_range_in_hundredths_has_the_values_that_counting_gives(from in -900..900_i128, to in -900..900_i128, by in -70..70_i128) {
            prop_assume!(by != 0);
            let hundredths = |digits| Number::scaled(digits, -2);
            let range = NumberRange::new(hundredths(from), hundredths(to), hundredths(by)).unwrap();
            let counted = (0..).map(|position| from + position * by).take_while(|value| (to - value) * by >= 0);
            let values: Vec<_> = (0..range.count).filter_map(|position| range.value(position)).collect();
            prop_assert_eq!(values, counted.map(hundredths).collect::<Vec<_>>());
        }
    }
}
