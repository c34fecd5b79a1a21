//! The Redis protocol: requests in, replies out. Knows nothing of what the commands mean.

mod output;
mod reply;
mod request;

pub use output::OutputBuffer;
pub use reply::Reply;
pub use request::Parser;

/// Parses an integer as strictly as Redis does: no `+`, no leading zeros and no spaces.
pub fn integer(text: &[u8]) -> Option<i64> {
    let (sign, digits) = match text {
        [b'0'] | [b'1'..=b'9', ..] => (1, text),
        [b'-', digits @ ..] if matches!(digits, [b'1'..=b'9', ..]) => (-1, digits),
        _ => return None,
    };
    digits.iter().try_fold(0_i64, |number, &digit| {
        number.checked_mul(10)?.checked_add(sign * i64::from(char::from(digit).to_digit(10)?))
    })
}
