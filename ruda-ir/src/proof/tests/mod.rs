use std::cell::Cell;

thread_local! {
    /// Makes the prover unsound, to show that the property test would notice.
    pub static IGNORE_WRAPPING: Cell<bool> = const { Cell::new(false) };
}
