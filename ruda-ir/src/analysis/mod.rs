//! Facts about a function, in side tables.
