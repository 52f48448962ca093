//! The compile errors are pinned in `tests/`.
