//! A copy of a user's file that is safe to keep in a run folder.

use super::table::WORKBOOK_SIGNATURE;
use super::{Input, xml};
use std::borrow::Cow;
use variable_service::{MASK, Secrets};

/// Begins a copy that was turned into UTF-8, and overrules any other encoding that it declares.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Masks the secrets' values, and whatever a secret `<variable>` is given here, even if that was overridden.
pub fn without_secrets<'a>(
    input: &'a Input,
    secrets: &Secrets,
    is_secret: impl Fn(&str) -> bool,
) -> Cow<'a, [u8]> {
    if input.bytes.starts_with(WORKBOOK_SIGNATURE) {
        // A workbook is compressed, so masking its bytes would only break it.
        return input.bytes[..].into();
    }
    let Ok(source) = xml::decode(input) else { return masked_file(&input.bytes, secrets) };
    let Ok(document) = xml::parse(&source) else { return masked_file(&input.bytes, secrets) };
    let declarations = document.descendants().filter(|node| node.has_tag_name("variable"));
    let secret = declarations.filter(|node| node.attribute("name").is_some_and(&is_secret));
    let mut values: Vec<_> =
        secret.filter_map(|node| Some(node.attribute_node("value")?.range_value())).collect();
    // From the end, so that the earlier ranges stay true. An entity may bring the same one twice.
    values.sort_by_key(|range| std::cmp::Reverse(range.start));
    values.dedup();
    let mut text = source.text().to_owned();
    values.into_iter().for_each(|range| text.replace_range(range, MASK));
    let text = secrets.mask(text.as_bytes());
    if text == source.text().as_bytes() {
        return input.bytes[..].into();
    }
    let mark = if input.bytes == source.text().as_bytes() { &[] } else { BYTE_ORDER_MARK };
    [mark, &text].concat().into()
}

/// Masks a text file in any encoding, well formed or not.
pub fn masked_file<'a>(bytes: &'a [u8], secrets: &Secrets) -> Cow<'a, [u8]> {
    if secrets.is_empty() {
        return bytes.into();
    }
    let text = xml::decode_leniently(bytes);
    let is_utf8 = String::from_utf8_lossy(bytes).ends_with(&*text);
    if !is_utf8 && let Cow::Owned(masked) = secrets.mask(text.as_bytes()) {
        return [BYTE_ORDER_MARK, &masked].concat().into();
    }
    secrets.mask(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(bytes: &[u8]) -> Vec<u8> {
        masked_file(bytes, &Secrets::new(vec!["s&'é".into()])).into_owned()
    }

    #[test]
    fn a_secret_is_masked_however_it_is_escaped_and_the_rest_is_kept() {
        for spelling in ["s&'é", "s&amp;'é", "s&#38;&apos;&#233;", "&#x73;&amp;&#039;&#xE9;"] {
            let file = [b"\xff&lt;&nbsp;", spelling.as_bytes(), b"&gt;", spelling.as_bytes()].concat();
            assert_eq!(masked(&file), b"\xff&lt;&nbsp;***&gt;***", "{spelling}");
        }
    }

    #[test]
    fn a_secret_is_masked_in_any_encoding_and_a_file_without_one_is_kept_as_it_is() {
        let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        assert_eq!(masked(&wide("\u{feff}<a>s&amp;'é</a>")), "\u{feff}<a>***</a>".as_bytes());
        assert!(
            masked(b"<?xml version='1.0' encoding='latin1'?><a>s&amp;'\xe9</a>").ends_with(b"<a>***</a>")
        );
        assert_eq!(masked(&wide("\u{feff}<a/>")), wide("\u{feff}<a/>"));
    }
}
