//! Proofs that checks cannot fail.
