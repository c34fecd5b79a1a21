//! Checks that a binding has the blocks that a generated schedule will call.

use super::includes::Files;
use super::{Input, references};
use crate::input::{Diagnostic, Diagnostics, quoted};
use crate::schedule::Block;
use std::path::Path;

/// Notes what keeps a file from being included and having these blocks called with these parameters.
/// Returns the files that were read.
pub fn check_blocks(path: &Path, blocks: &[(&str, &[&str])], diagnostics: &Diagnostics) -> Vec<Input> {
    let mut files = Files::new(diagnostics);
    let drafts = files.assemble(&[path.to_owned()]);
    for draft in drafts.iter().filter(|_| files.are_all_readable()) {
        references::check(draft, diagnostics);
        for (name, parameters) in blocks {
            match draft.schedule.blocks.get(*name) {
                Some(block) => check_parameters(block, parameters, diagnostics),
                None => {
                    let help = format!(
                        "add <block name=\"{name}\"> with a <param> for `{}`",
                        parameters.join("`, `")
                    );
                    diagnostics
                        .add(&draft.place, Diagnostic::new(format!("there is no block `{name}`"), help));
                }
            }
        }
    }
    files.into_inputs()
}

fn check_parameters(block: &Block, given: &[&str], diagnostics: &Diagnostics) {
    for name in given.iter().filter(|name| block.parameters.iter().all(|parameter| parameter.name != **name))
    {
        let message =
            format!("the block `{}` is called with `{name}`, but has no such parameter", block.name);
        diagnostics.add(&block.place, Diagnostic::new(message, format!("add <param name=\"{name}\"/>")));
    }
    let is_given = |name: &str| given.contains(&name);
    for parameter in
        block.parameters.iter().filter(|parameter| parameter.default.is_none() && !is_given(&parameter.name))
    {
        let message = format!("the block `{}` is not called with {}", block.name, quoted(&parameter.name));
        diagnostics.add(&block.place, Diagnostic::new(message, "give that parameter a `default`"));
    }
}
