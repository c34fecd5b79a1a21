//! Reads a large XML file a part at a time, since a tree of elements takes many times the memory of its text.
//!
//! A part is a run of the root's children, wrapped in a copy of the root's tags. Where to cut is guessed, and
//! the parser confirms the guess: after a cut inside a comment or an element, the part is not well-formed.

use super::element::Origin;
use super::xml::{decode_and_preview, read_root, read_tree};
use super::{Diagnostics, Element, Input};
use quick_xml::events::Event;

const PART_BYTES: usize = 128 << 10;

/// Like [`read_xml`](super::read_xml), but calls `read` once for each part, with a root that has only that
/// part's children. Each part but the first begins with the text `cut_before`, which must start with `<`.
pub fn read_xml_in_parts<T>(
    input: &Input,
    root_name: &str,
    cut_before: &str,
    diagnostics: &Diagnostics,
    mut read: impl FnMut(Element) -> T,
) -> Option<Vec<T>> {
    let source = decode_and_preview(input, root_name, diagnostics, &mut read)?;
    let text = source.text();
    let Some((head, end_tag)) = root_tags(text).filter(|_| text.len() > PART_BYTES) else {
        return Some(vec![read_root(&source, root_name, diagnostics, read)?]);
    };
    let (mut parts, mut start, mut size) = (Vec::new(), head.len(), PART_BYTES);
    let forget = diagnostics.checkpoint();
    loop {
        let rest = text.as_bytes().get(start + size..).unwrap_or_default();
        let cut = memchr::memmem::find(rest, cut_before.as_bytes()).map(|at| start + size + at);
        let part = match cut {
            Some(end) => [head, &text[start..end], &end_tag].concat(),
            None => [head, &text[start..]].concat(),
        };
        match (roxmltree::Document::parse(&part), cut) {
            (Ok(tree), _) => {
                let origin = Origin::part(&source, diagnostics, head.len(), start);
                let Some(part) = read_tree(&tree, &origin, root_name, &mut read) else { break };
                parts.push(part);
                let Some(end) = cut else { return Some(parts) };
                (start, size) = (end, PART_BYTES);
            }
            (Err(_), Some(end)) => size = (end - start) * 2,
            (Err(_), None) => break,
        }
    }
    // The file as a whole is refused. Reading it whole notes that one mistake, at its true line. Those of the
    // earlier parts are not shown, since their lines could hold a secret that is declared further on.
    drop(parts);
    forget();
    Some(vec![read_root(&source, root_name, diagnostics, read)?])
}

/// Returns the text up to the end of the root's start tag, and the root's end tag. A file with a DOCTYPE is
/// not cut, because the limit on what its entities expand to applies to the whole of it.
fn root_tags(text: &str) -> Option<(&str, String)> {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => {
                let head =
                    text.get(..reader.buffer_position() as usize).filter(|head| head.ends_with('>'))?;
                return Some((head, format!("</{}>", tag.name().as_ref())));
            }
            Event::Decl(_) | Event::Comment(_) | Event::PI(_) | Event::Text(_) => {}
            _ => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::read_xml;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Several of these hold a `<case` at which the file cannot be cut.
    const PIECES: [&str; 7] = [
        "<case id='é'/>\n",
        "<case id='b'><case x:id='inner'/></case>",
        "<!-- PAD <case id='comment'/> -->",
        "<case id='c'><![CDATA[PAD <case id='data'/>]]></case>\r\n",
        "<?note PAD <case ?>",
        "<block>PAD<case/></block>",
        "<case id='d'>PAD</case> stray ",
    ];

    fn children(root: Element) -> Vec<String> {
        let describe = |child: Element| {
            child.error_at("id", "an id".to_owned());
            format!("{} {}", child.place(), child.as_written())
        };
        root.children().map(describe).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn parts_give_the_elements_places_and_mistakes_of_the_whole(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 8..24),
            ending in prop::sample::select(&["</s>", "</s>\n<!-- <case -->", "", "</s><case/>"][..]),
        ) {
            let body = pieces.concat().replace("PAD", &" \n".repeat(PART_BYTES / 5));
            let bytes = format!("<?xml version='1.0'?>\n<!-- <s> -->\n<s xmlns:x='x' a='>'>{body}{ending}").into();
            let input = Input { path: "/s.xml".into(), shown: "s.xml".into(), bytes, sha256: String::new() };
            let (of_whole, of_parts) = (Diagnostics::default(), Diagnostics::default());
            let whole = read_xml(&input, "s", &of_whole, children);
            let parts = read_xml_in_parts(&input, "s", "<case", &of_parts, children);
            prop_assert!(parts.map(|parts| parts.concat()) == whole);
            prop_assert!(of_parts.to_string() == of_whole.to_string());
        }
    }
}
