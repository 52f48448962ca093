//! The optimiser's passes. [`crate::pipeline`] puts them in order.

mod alignment;
mod batch;
mod build;
mod choose;
mod dead;
mod definitions;
mod filter;
mod fold;
mod hash;
mod hoist;
mod immediates;
mod induction;
mod merge;
mod promote;
mod relax;
mod simplify;
mod tree;
mod unroll;
mod widen;
mod write;

pub use batch::batch_loads;
pub use build::Mode;
pub use choose::choose_among_locals;
pub use dead::{UnusedLoads, remove_dead};
pub use filter::{drop_checks, set_validating};
pub use fold::evaluate;
pub use hoist::hoist_accesses;
pub use immediates::split_indices;
pub use induction::step_pointers;
pub use merge::merge_blocks;
pub use promote::promote;
pub use relax::relax_floats;
pub use simplify::{Exceeded, MAX_INSTRUCTIONS, MAX_NESTING, Simplified, inline, simplify};
pub use tree::size;
pub use unroll::{MAX_TURNS, Plan, Policy};
pub use widen::{MAX_STATIC_SHARED_BYTES, widen_accesses};
