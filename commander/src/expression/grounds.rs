//! What makes an expression true: fresh values, or old ones alone.

use super::lookup::{Names, prefixes, read};
use super::{Expression, Kind, Name, Node, Relation};

/// In the order in which one outweighs another where both are needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    Timeless,
    Old,
    /// It has been used as a reading before, so a comparison that reads nothing fresh beside it does not count.
    Spent,
    Fresh,
}

/// Whether it is true, and only by comparisons that read old or spent values and no fresh one.
/// `age_of` gives `None` for a variable that is unset.
pub fn rests_on_old_values(
    expression: &Expression,
    names: &dyn Names,
    age_of: &dyn Fn(&str) -> Option<Age>,
) -> bool {
    match grounds(expression.root(), true, names, age_of) {
        Some(age) => age == Age::Old,
        None => holds_already(expression, names),
    }
}

/// Whether it is true whatever its unset names come to be, as `a == 1 or b == 1` is once `b` is 1.
pub fn holds_already(expression: &Expression, names: &dyn Names) -> bool {
    grounds(expression.root(), true, names, &|_| None).is_some()
}

/// `None` if the node is not as `wanted`.
fn grounds(
    node: &Node,
    wanted: bool,
    names: &dyn Names,
    age_of: &dyn Fn(&str) -> Option<Age>,
) -> Option<Age> {
    let of = |operand: &Node| grounds(operand, wanted, names, age_of);
    match (&node.kind, wanted) {
        (Kind::Not(operand), _) => grounds(operand, !wanted, names, age_of),
        (Kind::And(all), true) | (Kind::Or(all), false) => {
            all.iter().try_fold(Age::Timeless, |so_far, operand| Some(so_far.max(of(operand)?)))
        }
        (Kind::And(any) | Kind::Or(any), _) => {
            any.iter().filter_map(of).max_by_key(|&age| (age != Age::Old, age))
        }
        // `(a or b) == true` says no more than `a or b`, so it has the grounds that gave each side its truth.
        (Kind::Comparison(left, relation, right), _)
            if relation.is_equality() && (is_logic(left) || is_logic(right)) =>
        {
            let side = |side: &Node| {
                [true, false]
                    .into_iter()
                    .find_map(|truth| Some((truth, grounds(side, truth, names, age_of)?)))
            };
            let ((left, left_age), (right, right_age)) = (side(left)?, side(right)?);
            (((left == right) == (*relation == Relation::Equal)) == wanted).then_some(left_age.max(right_age))
        }
        _ => {
            let mut age = Age::Timeless;
            node.walk(&mut |inner| {
                if let Kind::Name(name) | Kind::Defined(name) = &inner.kind {
                    age = prefixes(&name.text).find_map(age_of).map_or(age, |own| age.max(own));
                }
            });
            let is_as_wanted = node.holds(&|name: &Name| read(names, &name.text)) == Ok(wanted);
            (is_as_wanted && age != Age::Spent).then_some(age)
        }
    }
}

fn is_logic(node: &Node) -> bool {
    matches!(node.kind, Kind::And(_) | Kind::Or(_) | Kind::Not(_) | Kind::Comparison(..))
}
