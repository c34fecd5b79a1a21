//! What a run, a schedule, an attempt and a step each have while they last.

pub mod actions;
pub mod attempt;
pub mod driver_hashes;
pub mod evidence;
pub mod file_masking;
pub mod first_writes;
pub mod folders;
pub mod frame;
pub mod halt;
pub mod handshake;
pub mod inbox;
pub mod job;
pub mod leftover;
pub mod logs;
pub mod only_if;
pub mod recorder;
pub mod resource_file;
pub mod resources;
pub mod run;
pub mod services;
pub mod stage;
pub mod stopwatch;
pub mod suspensions;
