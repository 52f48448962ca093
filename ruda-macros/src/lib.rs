//! The `#[kernel]` and `#[device]` attributes.

mod front;
mod gather;
mod lower;
mod proof_fn;
