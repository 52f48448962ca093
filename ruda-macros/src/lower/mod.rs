//! The typed tree to IR.
