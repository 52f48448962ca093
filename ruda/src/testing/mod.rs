//! Stable PTX for snapshot tests.
