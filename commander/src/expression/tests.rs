//! The language's rules, by example and by property.

use super::*;
use bytes::Bytes;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn variables(name: &str) -> Option<Bytes> {
    let value = match name {
        "five" => " 5\r\n",
        "version" => "1.10",
        "word" => "ON",
        "nan" => "NaN",
        "c_nan" => "-nan",
        "python" => "True",
        "one" => "1",
        "tm" => r#" {"a": {"b": [10, "x\ty", 1.10]}, "set": 1, "ok": true, "id": 18446744073709551615} "#,
        "tm.set" => "2",
        "scpi" => "+9.91000000E+37\r\n",
        "empty" => "",
        "line" => "FAULT\r\n",
        "no" => "False\n",
        "r" => {
            r#"{"a": [1, 2], "b": [1.0,2e0], "c": [2, 1], "s": ["1", 2], "t": NaN, "u": [-Infinity, NaN],
            "o": {"x": 1, "y": [null]}, "p": {"y": [null], "\u0078": 1}, "none": null}"#
        }
        "csv" => "1,2.5,6\r\n",
        "redfish" => r#"{"@odata.id": "/a", "Members": [{"Id": "x"}, {"Id": "y"}]}"#,
        "cut" => "[1, 2",
        "min" | "len" | "in" | "if" | "else" | "band" | "time" => "3",
        "sent@time" => "1.25",
        "torn" => r#"{"a": 1, "b": {}"#,
        _ => return None,
    };
    Some(value.into())
}

fn holds(text: &str) -> Result<bool, EvaluationError> {
    Expression::parse(text).unwrap().holds(&variables)
}

fn result(text: &str) -> String {
    let outcome = Expression::parse(text).unwrap().evaluate(&variables);
    outcome.map_or_else(|error| error.to_string(), |value| value.to_string())
}

#[test]
fn every_spelling_of_a_number_is_the_same_number() {
    for spelling in
        ["5", "5.0", "5e0", "50e-1", ".5E+1", "0x05", "16#05", "2#01_01", "INT#5", "UINT#16#5", "+5"]
    {
        assert_eq!(Number::parse(spelling), Some(5.into()), "{spelling}");
        assert_eq!(holds(&format!("five == {spelling}")), Ok(true), "{spelling}");
    }
    assert_eq!(result("INT#-5 + 0x1e-1 + 16#E-1 + REAL#-1e+1"), "27");
    for text in [
        "",
        "nan",
        "inf",
        "-inf",
        "1e999",
        "0x",
        "0x-5",
        "--5",
        "1,5",
        "1_0",
        "5V",
        "X#5",
        ".",
        &"9".repeat(40),
    ] {
        assert_eq!(Number::parse(text), None, "{text}");
    }
}

#[test]
fn comparisons_are_of_numbers_unless_a_side_is_quoted() {
    for text in [
        "version == 1.1 and version != '1.1' and version == \"1.10\"",
        "word == 'ON' and text(word) != five and word gt 'OFF'",
        "9007199254740993 != 9007199254740992 and 9007199254740993 gt 9007199254740992e0",
        "tm.id == 0xFFFFFFFFFFFFFFFF and tm.id - 1 != tm.id",
        "python and python == true and python == tm.ok and nan == 'NaN'",
        "not five lt 5 and (false or true) and 'it''s' == \"it's\"",
    ] {
        assert_eq!(holds(text), Ok(true), "{text}");
    }
}

#[test]
fn nan_and_text_never_pass_where_a_number_is_needed() {
    for text in [
        "nan != 5",
        "nan == nan",
        "not (nan gt 5)",
        "5 != c_nan",
        "scpi gt 10",
        "scpi != 0",
        "r.t != 0",
        "r.u == r.u",
        "word + 0 != 5",
        "'5' * 1 == 5",
    ] {
        assert!(matches!(holds(text), Err(EvaluationError::NotANumber(_))), "{text}");
    }
    assert_eq!(result("1 + word"), "word is 'ON', which is not a number");
}

#[test]
fn only_truth_values_are_conditions() {
    assert_eq!(result("not one"), "one is '1', which is neither true nor false");
    assert!(holds("five + 1").is_err());
    assert!(Expression::parse_condition("five + 1").is_err());
}

#[test]
fn arithmetic_is_exact_or_an_error() {
    assert_eq!(result("1 + 2 * 3 - 4 - 1"), "2");
    assert_eq!(result("7 / 2"), "3.5");
    assert_eq!(result("-7 % 3"), "-1");
    assert_eq!(result("9223372036854775807 + 1"), "9223372036854775808");
    assert_eq!(result("1 / 0"), "division by zero");
    assert_eq!(result("1 % 0e0"), "division by zero");
    assert_eq!(result("tm.id * tm.id"), "the result is too large for a number");
    assert_eq!(result("1e308 * 10"), "the result is too large for a number");
}

#[test]
fn the_longest_prefix_that_is_set_is_the_variable() {
    assert_eq!(result("tm.set"), "2");
    assert_eq!(result("tm.a.b.0"), "10");
    assert_eq!(result("tm.a.b.1"), "x\ty");
    assert_eq!(result("tm.a.b.2"), "1.10");
    for name in ["tm.a.b.3", "tm.missing", "word.a", "r.a.x", "absent"] {
        assert_eq!(holds(&format!("{name} != 1")), Err(EvaluationError::Unset(name.into())));
        assert_eq!(holds(&format!("defined({name}) and {name} == 1")), Ok(false));
    }
    let names = Expression::parse("a.b.c == a.d or defined(e)").unwrap().candidate_names();
    assert_eq!(names, ["a.b.c", "a.b", "a", "a.d", "e"]);
}

#[test]
fn a_syntax_error_has_its_place_and_a_hint() {
    for (text, offset, words) in [
        ("a = 1", 2, "`==`"),
        ("a && b", 2, "`and`"),
        ("${a} == 1", 0, "bare name"),
        ("1 < a < 3", 6, "chained"),
        ("a == 1 or 2", 10, "neither true nor false"),
        ("a == 'x", 5, "never closed"),
        ("cos(a)", 0, "the functions are: abs bit"),
        ("sqr(a)", 0, "did you mean `sqrt`"),
        ("not flags & 0x8000", 4, "write `flags & 0x8000 != 0`"),
        ("(a == 1) & (b == 2)", 0, "`and`"),
        ("bit(a, 3) == 1", 0, "by itself"),
        ("not len(a)", 4, "compare it"),
        ("abs(a, b)", 0, "too many arguments"),
        ("bit(a)", 0, "bit(flags, 3)"),
        ("abs('a')", 4, "not a number"),
        ("max(5)", 4, "max(list)"),
        ("matches(a, '(')", 11, "not a regular expression"),
        ("defined('a')", 8, "without quotes"),
        ("a in 'text'", 5, "contains"),
        ("a in (1, 2)", 7, "[1, 2]"),
        ("a lt 27,5", 7, "decimal point"),
        ("a contains 'x'", 2, "contains(x, 'text')"),
        ("a if b", 6, "else"),
        ("if a then b else c", 3, "a if condition else b"),
        ("a ? b : c", 2, "a if condition else b"),
        ("not (a if b else 1)", 17, "neither true nor false"),
        ("reply.@odata", 0, "no name after it"),
        ("a[1:2]", 3, "no slices"),
        ("a[0].", 4, "no name after it"),
        ("[1, 2", 5, "`]`"),
        ("a in b in c", 7, "chained"),
        ("time(1)", 5, "<wait>"),
        ("(a", 2, "`)`"),
        ("a lt 5s", 5, "not a number"),
        ("", 0, "a value"),
    ] {
        let error = Expression::parse(text).unwrap_err();
        assert_eq!(error.offset, offset, "{text}");
        assert!(format!("{error} {:?}", error.hint).contains(words), "{text}: {error:?}");
    }
}

#[test]
fn the_script_dialect_takes_javascript_operators() {
    let guard = Expression::parse_script("!python === false && (five !== 5 || five != 4)").unwrap();
    assert_eq!(guard.holds(&variables), Ok(true));
}

#[test]
fn no_length_or_depth_overflows_the_stack() {
    assert_eq!(result(&format!("0{}", " + 1".repeat(50_000))), "50000");
    assert_eq!(holds(&format!("true{}", " and true".repeat(50_000))), Ok(true));
    assert_eq!(result(&format!("{}1{}", "(".repeat(64), ")".repeat(64))), "1");
    for opening in ["(", "not ", "-", "+", "[", "abs(", "a[", "a if b else "] {
        assert!(Expression::parse(&opening.repeat(50_000)).unwrap_err().message.contains("64 deep"));
    }
    assert_eq!(result(&format!("1{}", " shl 1 shr 1".repeat(50_000))), "1");
    let deepest = format!("{}1{}", "0 | 0 ^ 1 & 1 << 0 + 0 * abs(".repeat(64), ")".repeat(64));
    assert_eq!(result(&deepest), "1");
    let deep = Bytes::from(format!("{{\"a\":{}{},\"b\":1}}", "[".repeat(50_000), "]".repeat(50_000)));
    assert_eq!(json::field(&deep, "b"), Err(json::DamagedJson));
    assert!(matches!(Content::of(&deep), Content::Text(_)));
}

#[test]
fn a_condition_on_a_variable_needs_a_value_unless_it_only_asks_for_one() {
    let between = |name: &str, min, max| Condition::Variable {
        name: name.into(),
        equals: None,
        matches: None,
        min: Number::parse(min),
        max: Number::parse(max),
    };
    assert_eq!(between("five", "5", "5.5").holds(&variables), Ok(true));
    assert_eq!(between("five", "5", "5.5").to_string(), "five between 5 and 5.5");
    assert_eq!(between("five", "", "4.9").holds(&variables), Ok(false));
    assert_eq!(between("nan", "0", "").holds(&variables), Ok(false));
    assert_eq!(between("absent", "0", "").holds(&variables), Err(EvaluationError::Unset("absent".into())));
    assert_eq!(between("absent", "", "").holds(&variables), Ok(false));
    assert_eq!(between("word", "", "").holds(&variables), Ok(true));
    assert_eq!(between("scpi", "0", "").holds(&variables), Ok(false));
    assert_eq!(between("no", "", "").holds(&variables), Err(EvaluationError::SetToFalse("no".into())));
}

#[test]
fn a_comparison_across_types_is_an_error() {
    for text in [
        "empty != 0",
        "word != five",
        "not word lt 5",
        "five lt '20'",
        "five + 1 != '7'",
        "one != true",
        "no != 0",
        "r.a != 1",
        "r.a != r.o",
        "r.none != 0",
        "torn != r.o",
    ] {
        assert!(matches!(holds(text), Err(EvaluationError::MixedTypes(..))), "{text}");
    }
    assert!(result("word != 0").starts_with("cannot compare word ('ON', text) with '0' (a number)"));
    assert_eq!(holds("one != '' and text(one) != text(word) and text(one) lt '20'"), Ok(true));
}

#[test]
fn spelling_makes_no_difference_to_lists_objects_and_lines() {
    for text in [
        "r.a == r.b and r.o == r.p and r.b == '[1, 2]'",
        "r.a != r.c and r.a != r.s",
        "line == 'FAULT' and line != 'FAULT ' and line le 'FAULT' and five == ' 5'",
    ] {
        assert_eq!(holds(text), Ok(true), "{text}");
    }
    let (name, matches) = ("line".into(), Some("^FAULT$".parse().unwrap()));
    let condition = Condition::Variable { name, equals: Some("FAULT".into()), matches, min: None, max: None };
    assert_eq!(condition.holds(&variables), Ok(true));
}

#[test]
fn damaged_json_is_not_taken_for_a_missing_field() {
    assert_eq!(holds("not defined(torn.a)"), Err(EvaluationError::DamagedJson("torn.a".into())));
}

#[test]
fn fractions_are_worked_out_in_decimal() {
    for (text, wanted) in [
        ("3.3 + 0.3", "3.6"),
        ("1.1 * 1.1", "1.21"),
        ("0.3 % 0.1", "0"),
        ("-0.7 % 0.2", "-0.1"),
        ("0.3 / 0.1", "3"),
        ("-2 / 3 * 3", "-2"),
        ("1798761600.123456789 - 1798761600.123456788", "1e-9"),
        ("1.1e-30 + 2.2e-30", "3.3e-30"),
        ("1e30 * 1.5e30", "1.5e60"),
        ("1e-300 * 1e-300", "0"),
        ("5. + .50 + 0.0", "5.5"),
    ] {
        assert_eq!(result(text), wanted, "{text}");
    }
}

#[test]
fn comparing_with_true_does_not_make_old_values_fresh() {
    let age_of = |name: &str| Some(if name == "word" { Age::Old } else { Age::Fresh });
    for (text, is_old) in [
        ("(word == 'ON' or five gt 5) == true", true),
        ("false != ((word == 'ON' or five gt 5) == true)", true),
        ("(word == 'OFF' and five lt 9) == false", true),
        ("(word == 'ON' or five gt 4) == true", false),
    ] {
        assert_eq!(
            rests_on_old_values(&Expression::parse(text).unwrap(), &variables, &age_of),
            is_old,
            "{text}"
        );
    }
}

#[test]
fn each_function_and_operator_gives_its_value() {
    for (text, wanted) in [
        (
            "[abs(-2.5), abs(five), min(3, five, 4), max(r.a), sum(r.a), mean(r.a), sum([])]",
            "[2.5, 5, 3, 2, 3, 1.5, 0]",
        ),
        ("[round(2.5), round(-2.5), round(2.449, 1), round(1e-60), round(7, 2)]", "[3, -3, 2.4, 0, 7]"),
        ("[floor(-0.1), ceil(-0.1), floor(2.9), ceil(2.1), ceil(1e-60), floor(4)]", "[-1, 0, 2, 3, 1, 4]"),
        (
            "[sqrt(16), sqrt(0), sqrt(0.25), sqrt(1e-5 * 0.9), round(sqrt(2), 5)]",
            "[4, 0, 0.5, 0.003, 1.41421]",
        ),
        (
            "[len(r.a), len(r.o), len(line), len('é'), len([]), len(empty), len(text(cut))]",
            "[2, 2, 5, 1, 0, 0, 5]",
        ),
        (
            "[lower(line), upper('é'), hex(255), hex(-1, 4), text(1 + 1)]",
            r#"["fault", "É", "0xff", "-0x0001", "2"]"#,
        ),
        (
            "[split(csv, ','), split(' a  b '), split(empty, ','), split('a,', ',')]",
            r#"[[1, 2.5, 6], ["a", "b"], [], ["a", ""]]"#,
        ),
        ("[6 & 3, 6 | 3, 6 ^ 3, 1 << 4, -16 >> 2, tm.id shr 60, -1 band 0xFF]", "[2, 7, 5, 16, -4, 15, 255]"),
        ("1 bor 2 bxor 3 band 1 shl 1 + 0", "1"),
        ("[r.a[0], r.a[-1], r.a[one], [7, 8][1], tm['a'].b[2], -r.a[1]]", "[1, 2, 2, 8, 1.10, -2]"),
        ("[redfish['@odata.id'], redfish.Members[1].Id, split(csv, ',').2]", r#"["/a", "y", 6]"#),
        ("'a' if five lt 5 else 'b' if five == 5 else absent", "b"),
        ("time(sent) * 2", "2.5"),
    ] {
        assert_eq!(result(text), wanted, "{text}");
    }
    for text in [
        "five & 4 != 0 and bit(five, 2) and not bit(five, 1) and hex(five) == 5 and hex(five) == '0x5'",
        "five in [4, 5] and five not in r.a and word in ['1', 'ON'] and version not in ['1.1'] and 1 not in []",
        "6 in split(csv, ',') and '6' in split(csv, ',') and word not in [0, 'OFF']",
        "contains(line, 'AUL') and contains(r.a, 2) and not contains(tm.a.b, 'x') and matches(line, '^F.*T$')",
        "r.a == [1, 2] and r.a != [1] and split('1 a') == ['1', 'a'] and [[1], []] == [[1.0], []]",
        "defined(r.a[1]) and not defined(r.a[2]) and not defined(absent[0]) and not defined(time(done))",
    ] {
        assert_eq!(holds(text), Ok(true), "{text}");
    }
}

#[test]
fn what_a_function_or_a_list_cannot_work_on_is_an_error_that_names_it() {
    for (text, words) in [
        ("word not in [1, 2]", "cannot compare word ('ON', text) with '1'"),
        ("nan not in [1, 2]", "nan is 'NaN', which is not a number"),
        ("0 not in r.u", "an item of r.u is 'NaN'"),
        ("1 not in word", "word is 'ON', which is not a list"),
        ("1 not in cut", "not a list"),
        ("word != [1]", "types differ"),
        ("len(cut)", "not valid JSON"),
        ("cut[0]", "cut[0] cannot be read"),
        ("max(tm.a.b)", "an item of tm.a.b is"),
        ("abs(scpi)", "not a number"),
        ("mean([])", "an empty list has no mean"),
        ("r.a[2]", "r.a[2] is not set"),
        ("r.a[-3]", "r.a[-3] is not set"),
        ("r['x.y']", "r['x.y'] is not set"),
        ("defined(r.a[absent])", "absent is not set"),
        ("version & 1", "1.1 is not a whole number"),
        ("1 << 127", "from 0 to 126"),
        ("4 << 126", "too large"),
        ("round(1, -1)", "not a number of places"),
        ("sqrt(-1)", "no square root"),
        ("contains(word, empty)", "is empty"),
        ("matches(word, cut)", "not a regular expression"),
        ("time(done)", r#"no <wait as="done"> has named"#),
    ] {
        assert!(result(text).contains(words), "{text}: {}", result(text));
    }
    let names = |_: &str| Some(Bytes::from(",".repeat(crate::input::limits::LIST_ITEMS)));
    let split = Expression::parse("split(x, ',')").unwrap();
    assert_eq!(split.evaluate(&names), Err(EvaluationError::ListTooLong));
}

#[test]
fn the_words_of_functions_and_operators_are_still_names() {
    assert_eq!(result("min + len + in + if + band + time"), "18");
    assert_eq!(result("if if in in [band band band] else else"), "3");
    assert_eq!(holds("not in == 4 and min(min, len) == 3"), Ok(true));
    assert_eq!(Expression::parse("time(a.b) - a").unwrap().candidate_names(), ["a.b@time", "a"]);
}

#[test]
fn a_list_gives_its_items_as_variables_would_store_them() {
    let items = |text: &str| Expression::parse(text).unwrap().evaluate_list(&variables);
    assert_eq!(items("tm.a.b").unwrap(), ["10", "x\ty", "1.10"]);
    assert_eq!(items("['a b', 1 + 1, r.a]").unwrap(), ["a b", "2", "[1, 2]"]);
    assert!(matches!(items("r.o"), Err(EvaluationError::NotAList(_))));
}

#[test]
fn a_fresh_value_that_decides_nothing_does_not_make_an_old_one_count() {
    let age_of = |name: &str| Some(if name == "one" { Age::Old } else { Age::Fresh });
    for (text, is_old) in [
        ("1 in [one, five]", true),
        ("contains([one, five], 1)", true),
        ("5 in [one, five]", false),
        ("(one if true else five) == 1", true),
        ("one == 1 if five == 5 else false", true),
        ("five == 5 if one == 1 else false", false),
        ("(1 if five == 0 or one == 1 else 0) == 1", true),
        ("(1 if five == 5 else 0) == 1", false),
        ("abs(five - one) == 4", false),
    ] {
        assert_eq!(
            rests_on_old_values(&Expression::parse(text).unwrap(), &variables, &age_of),
            is_old,
            "{text}"
        );
    }
}

#[test]
fn only_an_unset_variable_is_awaited() {
    for (text, could) in
        [("absent[0] == 1", true), ("r.a[5] == 1", false), ("one == 2 if absent else false", false)]
    {
        assert_eq!(Expression::parse(text).unwrap().could_hold(&variables), could, "{text}");
    }
}

#[test]
fn the_deciding_parts_leave_out_whole_objects_and_what_did_not_matter() {
    for (text, wanted) in [
        ("one == 1 and r.a.0 == 2", "r.a.0=1"),
        ("one == 2 or word == 'OFF'", "one=1 word=ON"),
        ("len(r) == 2", "len(r)=9"),
        ("r[word] == 2", "word=ON"),
        ("abs(one - r.a[one]) gt 1 + 1", "abs(one - r.a[one])=1 one=1 r.a[one]=2 one - r.a[one]=-1"),
        ("(five if one == 2 else word) == 'x'", "one=1 word=ON"),
        ("defined(r.zero)", "defined(r.zero)=false"),
        ("time(sent) lt 1", "time(sent)=1.25"),
    ] {
        let expression = Expression::parse(text).unwrap();
        let parts = expression.deciding_parts(&variables);
        let shown: Vec<_> =
            parts.iter().map(|(part, value)| format!("{part}={}", value.escape_ascii())).collect();
        assert_eq!(shown.join(" "), wanted);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_panics(text in "(five|tm|not |and |or | in | if | else |defined|(min|len|split|round|text|time)\\(|INT|[-+*/%()<>=!'.#e019é ,&|^\\[\\]]){0,12}") {
        match Expression::parse(&text) {
            Ok(expression) => drop(expression.evaluate(&variables)),
            Err(error) => prop_assert!(text.is_char_boundary(error.offset)),
        }
    }

    #[test]
    fn integers_of_64_bits_compare_and_add_exactly(left: i64, right: u64) {
        let sum = i128::from(left) + i128::from(right);
        prop_assert_eq!(result(&format!("{left} + {right}")), sum.to_string());
        prop_assert_eq!(holds(&format!("{right} lt {right} + 1 and {left}.0 == {left}")), Ok(true));
    }

    #[test]
    fn a_number_reads_back_as_it_was_shown(real in prop::num::f64::NORMAL) {
        let number = Number::real(real).unwrap();
        prop_assert_eq!(Number::parse(&number.to_string()), Some(number));
    }

    #[test]
    fn decimals_add_and_compare_as_their_digits_do(left: i64, right: i64, places in 0..12_u32, exponent in -60..60) {
        let (one, other) = (format!("{left}e{}", exponent + places as i32), format!("{right}e{exponent}"));
        let (left, right) = (i128::from(left) * 10_i128.pow(places), i128::from(right));
        prop_assert_eq!(holds(&format!("{one} + {other} == {}e{exponent}", left + right)), Ok(true));
        prop_assert_eq!(holds(&format!("{one} lt {other}")), Ok(left < right));
    }

    #[test]
    fn a_double_survives_as_a_decimal(real in prop_oneof![prop::num::f64::NORMAL, -1e3..1e3]) {
        prop_assert_eq!(Number::real(real).unwrap().as_f64(), real);
    }

    #[test]
    fn equal_values_have_one_key(left in "(1|1.0|0x1|True|true|a| 1)", right in "(1|1e0|01|TRUE|a|b)") {
        let (left, right) = (Value::Stored(left.into()), Value::Stored(right.into()));
        prop_assert_eq!(left.compare(Relation::Equal, &right) == Ok(true), left.equality_key() == right.equality_key());
    }

    #[test]
    fn rounding_agrees_with_whole_division(digits: i64, places in 1..18_u32) {
        let (number, unit) = (format!("({digits}e-{places})"), 10_i128.pow(places));
        let digits = i128::from(digits);
        let nearest = (digits.abs() + unit / 2) / unit * digits.signum();
        let wanted = format!("[{}, {}, {nearest}]", digits.div_euclid(unit), -(-digits).div_euclid(unit));
        prop_assert_eq!(result(&format!("[floor{number}, ceil{number}, round{number}]")), wanted);
    }

    #[test]
    fn a_list_is_the_same_after_it_is_stored(items in prop::collection::vec("[a1 \",\\[\\]\\\\]{0,3}", 0..4)) {
        let list = Value::List(items.iter().map(|item| Value::Text(item.clone().into())).collect());
        let stored = Value::Stored(list.to_bytes());
        prop_assert_eq!(stored.to_list(None).unwrap(), items);
        prop_assert_eq!(list.compare(Relation::Equal, &stored), Ok(true));
        prop_assert_eq!(list.equality_key(), stored.equality_key());
    }

    #[test]
    fn a_field_is_what_a_whole_parse_finds(members in prop::collection::btree_map("[a-c\"é]{1,2}", ".{0,5}", 1..5)) {
        let document = Bytes::from(serde_json::to_string_pretty(&members).unwrap());
        for (key, value) in &members {
            prop_assert_eq!(json::field(&document, key).unwrap().unwrap(), value.as_bytes());
        }
    }
}
