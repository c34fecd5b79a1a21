//! The list of requirements, from a table or from a ReqIF export.

mod archive;
mod export;
mod headings;
mod list;
mod read;
mod reqif;
mod table;

pub use list::Requirements;
