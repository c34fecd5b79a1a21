//! Keeps secrets out of the trace, and puts them back into what the store itself reads from it.

use super::table::NamePatterns;
use crate::limits::{LimitError, MAX_ALL_SECRETS};
use crate::secrets::{MASK, Secrets};
use crate::trace::{Masks, Record};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;
use std::io;
use std::sync::Arc;

/// The secret names and values of a run, and the bytes that each mask in the trace stands for.
#[derive(Default)]
pub struct SecretStore {
    secret_names: NamePatterns,
    known: HashSet<Bytes>,
    known_bytes: usize,
    pub secrets: Arc<Secrets>,
    /// Whether the restored trace had secrets other than initial values, which this store cannot know.
    pub has_lost_secrets: bool,
    /// What masks in the trace stand for: each a secret, or several that overlapped.
    hidden: Vec<Bytes>,
    numbers: HashMap<Bytes, usize>,
}

impl SecretStore {
    pub fn declare_secret(&mut self, glob: &str) {
        self.secret_names.add(glob);
    }

    pub fn is_secret_name(&self, name: &str) -> bool {
        self.secret_names.contains(name)
    }

    /// Learns the value, if it is being written to a secret name.
    pub fn admit(&mut self, name: &str, value: &[u8]) -> Result<(), LimitError> {
        if self.secret_names.contains(name) { self.learn(value) } else { Ok(()) }
    }

    pub fn learn(&mut self, value: &[u8]) -> Result<(), LimitError> {
        if value.is_empty() || self.known.contains(value) {
            return Ok(());
        }
        if self.known_bytes + value.len() > MAX_ALL_SECRETS {
            return Err(LimitError::TooManySecrets);
        }
        self.known_bytes += value.len();
        let value = Bytes::copy_from_slice(value);
        self.known.insert(value.clone());
        Arc::make_mut(&mut self.secrets).add(value);
        Ok(())
    }

    pub fn conceal(&mut self, record: &mut Record) {
        if self.known.is_empty() {
            return;
        }
        let mut masks = Masks::default();
        if let Some(masked) = self.mask(record.name.as_bytes(), &mut masks.name) {
            // A secret that is not UTF-8 can split a character, which would shift the masks after it.
            record.name = String::from_utf8(masked).map(Cow::Owned).unwrap_or_else(|_| {
                masks.name = vec![(0, self.number(record.name.as_bytes()))];
                MASK.into()
            });
        }
        if let Some(masked) = record.value.as_deref().and_then(|value| self.mask(value, &mut masks.value)) {
            record.value = Some(masked.into());
        }
        record.masked = (masks != Masks::default()).then_some(masks);
    }

    fn mask(&mut self, bytes: &[u8], masks: &mut Vec<(usize, usize)>) -> Option<Vec<u8>> {
        let secrets = self.secrets.clone();
        match secrets.mask_noting(bytes, |position, hidden| masks.push((position, self.number(hidden)))) {
            Cow::Borrowed(_) => None,
            Cow::Owned(masked) => Some(masked),
        }
    }

    fn number(&mut self, hidden: &[u8]) -> usize {
        if let Some(&number) = self.numbers.get(hidden) {
            return number;
        }
        let (hidden, number) = (Bytes::copy_from_slice(hidden), self.hidden.len());
        self.hidden.push(hidden.clone());
        self.numbers.insert(hidden, number);
        number
    }

    pub fn hides(&self, number: usize, value: &[u8]) -> bool {
        self.hidden.get(number).is_some_and(|hidden| hidden == value)
    }

    pub fn reveal(&self, record: &mut Record) -> io::Result<()> {
        let Some(masks) = record.masked.take() else { return Ok(()) };
        let altered = || io::Error::other("the trace has been altered");
        let name = self.unmask(record.name.as_bytes(), &masks.name).ok_or_else(altered)?;
        record.name = String::from_utf8(name).map_err(|_| altered())?.into();
        if let Some(value) = &mut record.value {
            *value = self.unmask(value, &masks.value).ok_or_else(altered)?.into();
        }
        Ok(())
    }

    fn unmask(&self, masked: &[u8], masks: &[(usize, usize)]) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut done = 0;
        for &(position, number) in masks {
            bytes.extend_from_slice(masked.get(done..position)?);
            bytes.extend_from_slice(self.hidden.get(number)?);
            done = position + MASK.len();
        }
        bytes.extend_from_slice(masked.get(done..)?);
        Some(bytes)
    }
}
