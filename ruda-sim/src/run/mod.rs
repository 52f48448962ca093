//! Runs a launch.
//!
//! The lanes of a warp that are at one instruction run it together. Where they part, those at the
//! earliest instruction go first, so that they meet again where their branches join. Warps and
//! blocks take turns, and a turn ends at the end of a loop, so nothing that spins starves the rest.

mod access;
mod batch;
mod block;
mod collective;
mod faults;
mod grid;
mod hang;
mod matrix;
mod warp;
mod watch;

pub use grid::run;

use std::sync::Arc;

use block::BlockState;
use warp::Warp;

use crate::memory::Region;
use crate::program::Program;
use crate::sanitize::History;
use crate::{Fault, Launch, Memory};

type Result<T> = std::result::Result<T, Box<Fault>>;

/// What all blocks share.
struct Machine<'a> {
    program: &'a Program,
    launch: &'a Launch<'a>,
    memory: &'a Memory,
    /// The allocations used so far, which spares a lock on `memory`.
    regions: Vec<Arc<Region>>,
    /// Of global memory, while the sanitizers are on.
    history: Option<History>,
    has_release: bool,
    round: Round,
}

/// What has happened in this round of turns.
#[derive(Clone, Copy, Default)]
struct Round {
    steps: u64,
    thread_ended: bool,
    memory_changed: bool,
    /// A turn ended in a loop that may be waiting for another thread.
    waited: bool,
    /// A turn used up its steps.
    computed: bool,
}

/// One warp, while it runs.
struct Turn<'turn, 'a> {
    machine: &'turn mut Machine<'a>,
    block: &'turn mut BlockState,
    warp: &'turn mut Warp,
}
