//! Each file under `ui/` must fail to compile, with the errors in the `.stderr` beside it.
//!
//! `TRYBUILD=overwrite` accepts new wording. An argument such as `-- trybuild=launch/` picks files.

#[test]
fn diagnostics() {
    trybuild::TestCases::new().compile_fail("tests/ui/**/*.rs");
}
