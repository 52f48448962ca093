//! Lets an attribute, which sees only its own item, see the `#[device]` items that it uses.
#![allow(dead_code)]

mod program;

#[allow(unused_imports)]
pub use program::{Import, Program, Unit};
