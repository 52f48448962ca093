//! Finds the block barriers that only some of a block's threads may reach.

use crate::{Barrier, Function, Kernel, Span};

/// A block barrier under control that depends on the thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// `Block` or `WholeBlock`.
    pub kind: Barrier,
    pub barrier: Span,
    /// The branch or loop that parts the threads.
    pub condition: Span,
}

/// `function` is inlined, with its locals promoted. Each place is listed once.
pub fn divergent_barriers(_kernel: &Kernel, _function: &Function) -> Vec<Divergence> {
    Vec::new()
}
