//! Operations that only some GPUs have, and inline assembly.

/// Unless [`Machine::is_pure`], passes treat one as they would a warp barrier that also reads and
/// writes all memory: its pointer operands escape, and its results differ between threads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    /// The user's own text. `{0}`, `{1}`, .. stand for the results and then the operands.
    Inline(String),
}

impl Machine {
    /// Whether the results depend on this thread's operands alone, with no other effect.
    pub fn is_pure(&self) -> bool {
        match self {
            Machine::Inline(_) => false,
        }
    }
}
