//! Formats the values that a kernel reported.
