//! XML that forgives stray characters copied from the output of a test, but no broken structure.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, BytesText, Event};
use std::borrow::Cow;

const DEEPEST: usize = 64;

/// An element of a JUnit file, with its attributes, text and children.
#[derive(Default)]
pub struct Element<'a> {
    /// The tag name in lower case.
    pub name: String,
    attributes: Vec<(String, String)>,
    text: Cow<'a, str>,
    pub children: Vec<Element<'a>>,
}

impl<'a> Element<'a> {
    /// An empty attribute is as good as none.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(key, _)| key == name)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(|(name, _)| name.as_str())
    }

    pub fn text(&self) -> &str {
        self.text.trim()
    }

    pub fn children_named(&self, names: &'static [&str]) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| names.contains(&child.name.as_str()))
    }

    fn opened_by(tag: &BytesStart) -> Result<Self, quick_xml::Error> {
        let mut element = Self { name: tag.local_name().as_ref().to_ascii_lowercase(), ..Self::default() };
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            // Line ends are kept, though XML would make spaces of them: some harnesses never escape them.
            let value = BytesText::from_escaped(&*attribute.value).xml10_content();
            element.attributes.push((attribute.key.as_ref().into(), unescaped(&value)));
        }
        Ok(element)
    }
}

pub fn is_suite(name: &str) -> bool {
    name.eq_ignore_ascii_case("testsuite") || name.eq_ignore_ascii_case("testsuites")
}

/// The name of the root, if this is XML with no trace of JUnit. It need not be well-formed to its end.
pub fn foreign_root(text: &str) -> Option<String> {
    let (mut reader, mut root) = (Reader::from_str(text), None);
    reader.config_mut().allow_dangling_amp = true;
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => {
                let name = tag.local_name();
                let name: &str = name.as_ref();
                if matches!(name, "testsuite" | "testcase") || (root.is_none() && is_suite(name)) {
                    return None;
                }
                root.get_or_insert_with(|| name.to_ascii_lowercase());
            }
            // Text before the root may be a harness's crash message that happens to contain angle brackets.
            Ok(Event::Text(piece)) if root.is_none() && !piece.xml10_content().trim().is_empty() => {
                return None;
            }
            Ok(Event::Eof) | Err(_) => return root,
            Ok(_) => {}
        }
    }
}

/// The outermost elements. There are several where reports were joined end to end.
pub fn parse(text: &str) -> Result<Vec<Element<'_>>, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let broken = |offset: u64, cause: quick_xml::Error| {
        let line = text.bytes().take(offset as usize).filter(|&byte| byte == b'\n').count() + 1;
        format!("its XML is broken at line {line}: {cause}")
    };
    let (mut outer, mut current) = (Vec::new(), Element::default());
    loop {
        match reader.read_event().map_err(|cause| broken(reader.error_position(), cause))? {
            Event::Start(_) if outer.len() == DEEPEST => {
                return Err(format!("its elements are nested more than {DEEPEST} deep"));
            }
            Event::Start(tag) => {
                let inner =
                    Element::opened_by(&tag).map_err(|cause| broken(reader.buffer_position(), cause))?;
                outer.push(std::mem::replace(&mut current, inner));
            }
            Event::End(_) => {
                let ended = std::mem::replace(&mut current, outer.pop().unwrap_or_default());
                current.children.push(ended);
            }
            Event::Text(piece) => current.text += piece.xml10_content(),
            Event::CData(piece) => current.text += piece.xml10_content(),
            Event::GeneralRef(name) => current.text += Cow::from(unescaped(&format!("&{};", &*name))),
            Event::Eof if !outer.is_empty() => {
                return Err(format!("it breaks off inside <{}>", current.name));
            }
            Event::Eof if current.children.is_empty() && !current.text().is_empty() => {
                return Err("it is not XML".into());
            }
            Event::Eof => return Ok(current.children),
            _ => {}
        }
    }
}

/// Text with a reference that XML does not have stays as it was written.
fn unescaped(text: &str) -> String {
    unescape(text).unwrap_or(text.into()).into_owned()
}
