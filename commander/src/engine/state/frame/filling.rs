//! Fills values into the words of commands, and keeps the parts of a secret that are filled in secret.

use super::Frame;
use crate::engine::state::readings::Origin;
use crate::expression::{Value, look_up, prefixes};
use crate::schedule::{Parameter, Template, Unset, keep_words};
use bytes::Bytes;
use std::cell::RefCell;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use variable_service::MASK;

impl Frame<'_> {
    /// The words of a command. Each `${name...}` gives any number of them.
    pub fn words(&self, written: &[Template]) -> Result<Vec<OsString>, String> {
        let mut words = Vec::with_capacity(written.len());
        for word in written {
            let filled = word.fill_words(&|name| self.value_to_fill_in(name));
            words
                .extend(filled.map_err(|Unset(name)| self.unset(&name))?.into_iter().map(OsString::from_vec));
        }
        Ok(words)
    }

    /// Fills in a template, and tells what its values were made from.
    pub fn fill_noting(&self, template: &Template) -> Result<(Bytes, Origin), String> {
        let origin = RefCell::default();
        let filled =
            template.fill(&|name| self.value_to_fill_in(name).and_then(|_| self.value_noting(name, &origin)));
        Ok((filled.map_err(|Unset(name)| self.unset(&name))?.into(), origin.into_inner()))
    }

    /// The hidden argument in which a call keeps the words written for a parameter, if the block passes them on.
    pub fn words_argument<'p>(
        &self,
        parameter: &'p Parameter,
        written: &Template,
        value: &[u8],
    ) -> Result<Option<(&'p str, Bytes)>, String> {
        let Some(name) = &parameter.words_name else { return Ok(None) };
        Ok(self.resolving(|lookup| keep_words(written, value, lookup))?.map(|words| (name.as_str(), words)))
    }

    /// The value of an exact name. A template asks for a whole path first, so a miss is the moment to learn
    /// that a part of a secret is about to be filled in, which the mask of the whole would not hide.
    pub fn value_to_fill_in(&self, name: &str) -> Option<Bytes> {
        if self.ambiguity_of_local(name).is_some() {
            return None;
        }
        let value = self.value(name);
        if value.is_none() {
            self.parts_of_secret(name)
                .iter()
                .flatten()
                .for_each(|part| self.run.variables.expect_secret(part));
        }
        value
    }

    fn parts_of_secret(&self, name: &str) -> Option<Vec<Bytes>> {
        let (names, path) =
            (|name: &str| self.value(name), name.strip_suffix(Template::SPREAD).unwrap_or(name));
        let whole = prefixes(path).find_map(names)?;
        if *self.run.variables.secrets().mask(&whole) != *MASK.as_bytes() {
            return None;
        }
        let part = look_up(&names, path)?;
        if path == name { Some(vec![part]) } else { Value::Stored(part).to_list(None).ok() }
    }
}
