//! GPU kernels in ordinary Rust.
