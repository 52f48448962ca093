//! A launch proof as a Rust function.
