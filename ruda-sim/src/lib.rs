//! Runs PTX on the CPU, deterministically, and finds races, hangs and divergent barriers.
//! Knows neither syn, the IR nor the driver.
//!
//! A [`Kernel`] is parsed once and run any number of times against a [`Memory`]. Addresses are
//! the simulator's own, so no kernel can reach the host's memory.

#![forbid(unsafe_code)]

mod error;
mod launch;
mod memory;

pub use error::{Error, Fault, FaultKind, ParseError, Witness};
pub use launch::{DEFAULT_STEP_LIMIT, Launch, MAX_SHARED_BYTES, Slice};
pub use memory::{Allocation, BadRange, Memory, OutOfMemory};

/// One parsed entry point.
#[derive(Debug)]
pub struct Kernel {}

impl Kernel {
    /// Parses the `.entry` called `entry` in the module `ptx`.
    pub fn parse(ptx: &str, entry: &str) -> Result<Kernel, ParseError> {
        Err(ParseError {
            line: 1,
            text: ptx.lines().take(1).collect(),
            reason: format!("cannot read `{entry}`"),
        })
    }

    /// Runs every thread to its end, on the calling thread.
    ///
    /// A failed check or a panic is not an error here: as on a GPU, the kernel reports it through
    /// the structures of [`ruda_ptx::abi`]. From then on the sanitizers are silent.
    pub fn run(&self, _memory: &Memory, _launch: &Launch) -> Result<(), Error> {
        Err(Error::Launch("nothing was parsed".into()))
    }
}
