//! Decides which filters of a monitor get a write, and what they see of it.
//!
//! A filter's `variable` may be a path such as `tm.volts`. As in an expression, the longest prefix of it that has
//! been written is the variable, and the rest picks from that variable's JSON.

use crate::expression::json::DamagedJson;
use crate::expression::{prefixes, reach_into};
use bytes::Bytes;
use indexmap::IndexMap;
use std::borrow::Cow;

/// The variables that one monitor watches, each with the filters that read it.
pub struct Routes {
    /// The names as the filters write them, then the shorter names that could hold those as JSON.
    pub names: Vec<String>,
    /// How many of `names` the filters write.
    pub written_count: usize,
    /// For each of `names`, the positions of its filters, last first.
    filters: Vec<Vec<usize>>,
    /// For each filter, its `variable` and the length of the longest prefix of that which has been written.
    paths: Vec<(String, usize)>,
}

impl Routes {
    /// A secret is never reached into, because the trace has it masked and a replay could not do the same.
    pub fn new(paths: Vec<String>, is_secret: &dyn Fn(&str) -> bool) -> Self {
        let mut filters: IndexMap<&str, Vec<usize>> =
            paths.iter().map(|path| (&**path, Vec::new())).collect();
        let written_count = filters.len();
        for (position, path) in paths.iter().enumerate().rev() {
            for name in prefixes(path).filter(|name| name == path || !is_secret(name)) {
                filters.entry(name).or_default().push(position);
            }
        }
        let (names, filters) = filters.into_iter().map(|(name, filters)| (name.to_owned(), filters)).unzip();
        Self { names, written_count, filters, paths: paths.into_iter().map(|path| (path, 0)).collect() }
    }

    /// The positions of the filters that may read this variable, last first.
    pub fn filters_of(&self, variable: usize) -> &[usize] {
        &self.filters[variable]
    }

    /// What a filter sees of a write to one of its variables. `None` if the write does not have the field, or if
    /// a longer name has taken this one's place.
    #[inline]
    pub fn pick<'a>(
        &mut self,
        position: usize,
        variable: usize,
        value: &'a Bytes,
    ) -> Result<Option<Cow<'a, Bytes>>, DamagedJson> {
        let ((path, longest), length) = (&mut self.paths[position], self.names[variable].len());
        *longest = length.max(*longest);
        if length == path.len() {
            Ok(Some(Cow::Borrowed(value)))
        } else if length < *longest {
            Ok(None)
        } else {
            Ok(reach_into(value.clone(), &path[length..])?.map(Cow::Owned))
        }
    }

    pub fn path(&self, position: usize) -> &str {
        &self.paths[position].0
    }
}
