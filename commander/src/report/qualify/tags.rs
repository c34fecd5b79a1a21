//! The tags that give a case its part in a qualification suite.

use crate::record::CaseInfo;
use serde::Serialize;

/// A level of qualification. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    C,
    B,
    A,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::C, Self::B, Self::A];

    pub fn letter(self) -> char {
        ['C', 'B', 'A'][self as usize]
    }

    fn tag(self) -> &'static str {
        ["level-c", "level-b", "level-a"][self as usize]
    }
}

/// What a case of a qualification suite tests about the tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Affirmative,
    Negative,
    Discriminating,
    Indeterminate,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Affirmative, Self::Negative, Self::Discriminating, Self::Indeterminate];

    pub fn tag(self) -> &'static str {
        ["affirmative", "negative", "discriminating", "indeterminate"][self as usize]
    }

    pub fn shows_a_reading(self) -> bool {
        matches!(self, Self::Discriminating | Self::Indeterminate)
    }
}

/// A case's role in a qualification suite, as its tags give it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Part {
    pub level: Level,
    pub kind: Kind,
    pub advanced: bool,
}

impl Part {
    /// The error says what is wrong with the tags, such as `no level`.
    pub fn of(case: &CaseInfo) -> Result<Self, String> {
        let level = only(case, "level", &Level::ALL, Level::tag);
        let kind = only(case, "kind", &Kind::ALL, Kind::tag);
        match (level, kind) {
            (Ok(level), Ok(kind)) => Ok(Self { level, kind, advanced: has(case, "advanced") }),
            (Err(one), Err(other)) => Err(format!("{one} and {other}")),
            (Err(fault), _) | (_, Err(fault)) => Err(fault),
        }
    }

    pub fn is_claimed_by(case: &CaseInfo) -> bool {
        Level::ALL.map(Level::tag).into_iter().chain(Kind::ALL.map(Kind::tag)).any(|tag| has(case, tag))
    }

    pub fn rule() -> String {
        let (levels, kinds) = (Level::ALL.map(Level::tag), Kind::ALL.map(Kind::tag));
        format!("each case needs one level ({}) and one kind ({})", levels.join(", "), kinds.join(", "))
    }
}

fn has(case: &CaseInfo, tag: &str) -> bool {
    case.tags.iter().any(|own| own == tag)
}

fn only<T: Copy>(
    case: &CaseInfo,
    noun: &str,
    choices: &[T],
    tag: fn(T) -> &'static str,
) -> Result<T, String> {
    let found: Vec<T> = choices.iter().copied().filter(|&choice| has(case, tag(choice))).collect();
    match found[..] {
        [one] => Ok(one),
        [] => Err(format!("no {noun}")),
        _ => Err(format!(
            "more than one {noun} ({})",
            found.into_iter().map(tag).collect::<Vec<_>>().join(", ")
        )),
    }
}
