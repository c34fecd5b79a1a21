//! The stated limits on input. `docs/schedules.md` lists them.

pub const FILE_BYTES: u64 = 256 << 20;
pub const FILE_SIZE_NAME: &str = "256 MiB";

/// Of elements in a file, of includes, and of steps through the blocks that they call.
pub const NESTING: usize = 64;

/// After blocks and tables are expanded.
pub const STEPS: u64 = 5_000_000;

/// In one expression of a model that tests are generated from. The work grows with their cube.
pub const CONDITIONS: usize = 500;

/// Pairs of a case and a case that it needs, after tables are expanded.
pub const NEEDS: usize = 10_000_000;
