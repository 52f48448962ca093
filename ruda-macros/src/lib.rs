//! The `#[kernel]` and `#[device]` attributes.

mod front;
mod lower;
mod proof_fn;
