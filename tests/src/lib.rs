//! Support for the behaviour tests.

pub mod elsewhere;
