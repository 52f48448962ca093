//! The simulator on PTX written for it, with no compiler in between.

mod harness;
mod memory;
mod progress;
mod races;
mod refusals;
mod warps;
