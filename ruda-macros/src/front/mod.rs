//! Source to a typed tree.
