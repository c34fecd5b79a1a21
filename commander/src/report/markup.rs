//! Streams XML that is well formed whatever text it is given.

use super::text::printable_lines;
use crate::record::Seconds;
use chrono::{DateTime, SecondsFormat, Utc};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};
use std::io::{self, Write};

/// An element is begun with `tag`, given attributes, and written by `open`, `empty` or `holding`.
pub struct Markup<W> {
    writer: Writer<W>,
    /// Reused, so that an element costs no allocation.
    tag: BytesStart<'static>,
}

impl<W: Write> Markup<W> {
    pub fn new(output: W) -> io::Result<Self> {
        let mut writer = Writer::new_with_indent(output, ' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        Ok(Self { writer, tag: BytesStart::new("") })
    }

    pub fn tag(&mut self, name: &str) -> &mut Self {
        self.tag.clear_attributes().set_name(name);
        self
    }

    pub fn text(&mut self, name: &str, value: &str) -> &mut Self {
        self.tag.push_attribute((name, &*printable_lines(value)));
        self
    }

    pub fn optional(&mut self, name: &str, value: Option<&str>) -> &mut Self {
        match value {
            Some(value) => self.text(name, value),
            None => self,
        }
    }

    /// Left out unless it is true.
    pub fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.optional(name, is_set.then_some("true"))
    }

    pub fn number(&mut self, name: &str, value: impl itoa::Integer) -> &mut Self {
        self.text(name, itoa::Buffer::new().format(value))
    }

    /// Writes a time as an attribute, to the microsecond and never with an exponent.
    pub fn seconds(&mut self, name: &str, value: Seconds) -> &mut Self {
        self.text(name, &((value * 1e6).round() / 1e6).to_string())
    }

    pub fn time(&mut self, name: &str, value: DateTime<Utc>) -> &mut Self {
        self.text(name, &value.to_rfc3339_opts(SecondsFormat::Millis, true))
    }

    pub fn open(&mut self) -> io::Result<()> {
        self.writer.write_event(Event::Start(self.tag.borrow()))
    }

    pub fn close(&mut self, name: &str) -> io::Result<()> {
        self.writer.write_event(Event::End(BytesEnd::new(name)))
    }

    pub fn empty(&mut self) -> io::Result<()> {
        self.writer.write_event(Event::Empty(self.tag.borrow()))
    }

    pub fn holding(&mut self, text: &str) -> io::Result<()> {
        self.open()?;
        self.writer.write_event(Event::Text(BytesText::new(&printable_lines(text))))?;
        self.writer.write_event(Event::End(self.tag.to_end()))
    }

    /// An element of text alone, if there is any.
    pub fn note(&mut self, name: &str, text: Option<&str>) -> io::Result<()> {
        text.filter(|text| !text.is_empty()).map_or(Ok(()), |text| self.tag(name).holding(text))
    }

    pub fn finish(mut self, root: &str) -> io::Result<()> {
        self.close(root)?;
        self.writer.get_mut().write_all(b"\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_read_back_as_its_harmless_self(characters in prop::collection::vec(any::<char>(), 1..40)) {
            let (text, mut written) = (String::from_iter(characters), Vec::new());
            Markup::new(&mut written)?.tag("note").text("title", &text).holding(&text)?;
            let document = roxmltree::Document::parse(str::from_utf8(&written)?)?;
            let (note, expected) = (document.root_element(), printable_lines(&text));
            prop_assert_eq!([note.attribute("title"), note.text()], [Some(&*expected); 2]);
        }
    }
}
