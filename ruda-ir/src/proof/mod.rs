//! Proves checks at build time, or reduces them to conditions that the host evaluates at launch.

mod interval;
mod launch;

pub use interval::Interval;
pub use launch::{Input, LaunchProof, Operator, Term, TermId};

use crate::{Coverage, Function, Kernel};

/// What [`prove`] makes of a kernel.
#[derive(Clone, Debug)]
pub struct Proofs {
    /// Later passes may add facts of their own.
    pub launch: LaunchProof,
    /// How each of the kernel's sites is discharged.
    pub coverage: Vec<Coverage>,
    /// Has no check proved at build time, and each covered check is `ok | Holds(fact)`.
    pub checked: Function,
    /// Has no check that `needs` covers, and is narrowed to 32 bits.
    pub proved: Function,
    /// The facts, a bit each, that `proved` relies on.
    pub needs: u64,
}

/// `function` is inlined and simplified, with no `Validating` and no overflow check. Both of the
/// functions that come back have their `finite` loops marked, and dead code left in.
pub fn prove(kernel: &Kernel, function: &Function) -> Proofs {
    Proofs {
        launch: LaunchProof::new(kernel),
        coverage: vec![Coverage::None; kernel.sites.len()],
        checked: function.clone(),
        proved: function.clone(),
        needs: 0,
    }
}
