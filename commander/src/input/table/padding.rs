//! Number formats that add leading zeros, such as `000000` or `"SN-"0000`.
//!
//! Those zeros are part of a serial number or a code. Any other format only dresses a quantity, whose
//! stored value is what a test needs: a limit must not be rounded, nor be given a unit.

use crate::input::quoted;

/// Excel takes no longer format.
const LONGEST_FORMAT: usize = 255;

/// The first section of a format that pads a number with zeros.
pub struct Padding {
    code: String,
    /// Those before the decimal point.
    pieces: Vec<Piece>,
    decimals: usize,
    /// What stands after the decimals.
    suffix: String,
    has_condition: bool,
    /// Further sections may show zero and negative numbers in another way.
    has_more_sections: bool,
}

#[derive(PartialEq)]
enum Piece {
    Zero,
    /// A `#` or `?`, which shows a digit only if the number has one there.
    Digit,
    Literal(char),
}

impl Padding {
    pub fn of(code: &str) -> Option<Self> {
        let (mut pieces, mut has_condition, mut has_more_sections, mut point) =
            (Vec::new(), false, false, None);
        let mut letters = code.chars().take(LONGEST_FORMAT);
        while let Some(letter) = letters.next() {
            match letter {
                '0' => pieces.push(Piece::Zero),
                '#' | '?' => pieces.push(Piece::Digit),
                '"' => pieces.extend(letters.by_ref().take_while(|&it| it != '"').map(Piece::Literal)),
                '\\' => pieces.extend(letters.next().map(Piece::Literal)),
                // These only make room, as wide as the next character or as the cell.
                '_' | '*' => _ = letters.next(),
                '[' => {
                    let inside: String = letters.by_ref().take_while(|&it| it != ']').collect();
                    has_condition |= inside.starts_with(['<', '>', '=']);
                }
                '.' if point.is_none() => point = Some(pieces.len()),
                ';' => {
                    has_more_sections = true;
                    break;
                }
                // Thousands, percentages, exponents and fractions are ways to show a quantity.
                ',' | '%' | 'E' | 'e' | '/' => return None,
                other => pieces.push(Piece::Literal(other)),
            }
        }
        let fraction = pieces.split_off(point.unwrap_or(pieces.len()));
        let zeros = |pieces: &[Piece]| pieces.iter().filter(|piece| **piece == Piece::Zero).count();
        let literal = |piece: &Piece| if let Piece::Literal(letter) = piece { Some(*letter) } else { None };
        let (decimals, suffix) = (zeros(&fraction), fraction.iter().filter_map(literal).collect());
        (zeros(&pieces) > 1).then(|| Self {
            code: code.into(),
            pieces,
            decimals,
            suffix,
            has_condition,
            has_more_sections,
        })
    }

    /// `number` is in plain decimal digits. It is never rounded.
    pub fn apply(&self, number: &str) -> Result<String, String> {
        let (sign, size) = number.strip_prefix('-').map_or(("", number), |size| ("-", size));
        let (whole, fraction) = size.split_once('.').unwrap_or((size, ""));
        let is_digit = |piece: &Piece| !matches!(piece, Piece::Literal(_));
        let ends_in_text = !self.pieces.last().is_some_and(is_digit);
        if self.has_condition
            || (self.has_more_sections && (sign == "-" || size == "0"))
            || (ends_in_text && !fraction.is_empty())
        {
            return Err(format!(
                "the number {number} has the format {}, which cannot be applied to it here; store the cell as text",
                quoted(&self.code)
            ));
        }
        let first_digit = self.pieces.iter().position(is_digit);
        let (mut digits, mut reversed) = (whole.chars().rev(), Vec::new());
        for (position, piece) in self.pieces.iter().enumerate().rev() {
            reversed.extend(match piece {
                Piece::Zero => digits.next().or(Some('0')),
                Piece::Digit => digits.next(),
                Piece::Literal(letter) => Some(*letter),
            });
            if Some(position) == first_digit {
                reversed.extend(digits.by_ref());
            }
        }
        let whole: String = reversed.into_iter().rev().collect();
        let point = if fraction.is_empty() && self.decimals == 0 { "" } else { "." };
        let text = format!("{sign}{whole}{point}{fraction:0<width$}{}", self.suffix, width = self.decimals);
        Ok(text.trim().into())
    }
}

#[cfg(test)]
mod tests {
    use super::Padding;

    #[test]
    fn a_padded_number_is_as_excel_shows_it_but_never_rounded() {
        for (code, number, shown) in [
            ("000000", "417", "000417"),
            ("000", "12345", "12345"),
            ("00", "-5", "-05"),
            ("00", "0", "00"),
            (r#""SN-"0000"#, "417", "SN-0417"),
            (r"00000\-0000", "12345", "00001-2345"),
            ("[Blue]#00_);(00)", "7", "07"),
            ("00.0", "5", "05.0"),
            ("00.0", "5.55", "05.55"),
        ] {
            assert_eq!(Padding::of(code).unwrap().apply(number).unwrap(), shown, "{code}");
        }
    }

    #[test]
    fn other_formats_leave_the_value_alone_and_a_doubtful_one_is_refused() {
        for code in ["General", "0", "0.00", "#,##0.00", "00%", "00.0E+00", r#"0" x100""#, "@"] {
            assert!(Padding::of(code).is_none(), "{code}");
        }
        for (code, number) in [("00;(00)", "-1"), (r"[<=99]00;000\-00", "5"), (r#"00" V""#, "1.5")] {
            assert!(Padding::of(code).unwrap().apply(number).is_err(), "{code}");
        }
    }
}
