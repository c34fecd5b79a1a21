//! The `--format` of the commands that print either for people or for programs.

use clap::ValueEnum;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

/// For the commands that can also write a page.
#[derive(Clone, Copy, ValueEnum)]
pub enum PageFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Html,
}
