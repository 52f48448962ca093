//! GPU kernels in ordinary Rust.

mod format;
mod intrinsics;
pub mod testing;
