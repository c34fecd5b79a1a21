//! The expression language and conditions. Pure: variables come in through [`Names`].

mod condition;
mod content;
mod error;
mod evaluate;
mod grounds;
pub mod json;
mod lookup;
mod number;
mod operator;
mod parse;
mod parsed;
mod token;
mod tree;
mod value;

pub use condition::{Condition, describe_tests};
pub use content::Content;
pub use error::{EvaluationError, SyntaxError};
pub use evaluate::{Reader, Reading, compare};
pub use grounds::{Age, rests_on_old_values};
pub use lookup::{Names, look_up};
pub use number::Number;
pub use operator::{Arithmetic, Relation};
pub use parsed::Expression;
pub use tree::{Kind, Name, Node};
pub use value::{Incomparable, Value};

#[cfg(test)]
mod tests;
