//! The store's size limits, and the error for a write that exceeds one.

const MIB: usize = 1024 * 1024;

/// The longest name, in bytes.
pub(crate) const MAX_NAME: usize = 1024;
/// The longest value, in bytes.
pub const MAX_VALUE: usize = 16 * MIB;
pub(crate) const MAX_ALL_VALUES: usize = 1024 * MIB;
pub(crate) const MAX_VARIABLES: usize = 1_000_000;
/// The total size of all secrets. It is small because all output is searched for every secret for the rest of
/// the run.
pub(crate) const MAX_ALL_SECRETS: usize = MIB;

/// Why a write was refused. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitError {
    #[error("a variable's name may be 1024 bytes at most")]
    NameTooLong,
    #[error("a value may be 16 MiB at most")]
    ValueTooLong,
    #[error("the variables may hold 1 GiB in all; delete some first")]
    TooManyBytes,
    #[error("there may be 1,000,000 variables at most; delete some first")]
    TooManyVariables,
    #[error("the secret values of a run may come to 1 MiB in all")]
    TooManySecrets,
    #[error("the case has ended")]
    CaseEnded,
}
