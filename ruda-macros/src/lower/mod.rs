//! From the typed tree to the IR: one function for each instance that a kernel reaches.
#![allow(dead_code)]

pub mod template;
