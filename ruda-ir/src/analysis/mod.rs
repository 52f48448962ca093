//! Analyses of an inlined function.

mod uniformity;

pub use uniformity::{Divergence, divergent_barriers};
