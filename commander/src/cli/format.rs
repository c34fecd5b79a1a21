//! The `--format` of the commands that print either for people or for programs.

use clap::ValueEnum;

/// The output format of a command: text for people, or JSON for programs.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

/// The format of the summary of a run.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum SummaryFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Markdown,
}

/// The output format of a command that can also write a web page.
#[derive(Clone, Copy, ValueEnum)]
pub enum PageFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Html,
}
