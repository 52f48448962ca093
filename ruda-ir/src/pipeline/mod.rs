//! The order of the passes.
#![allow(dead_code)]

mod error;

pub use error::*;

use crate::proof::LaunchProof;
use crate::{Compiled, Module};

/// Optimises one kernel instance into its four variants, and proves what checks it can.
pub fn compile(module: Module) -> Result<(Compiled, LaunchProof), CompileError> {
    let message = "the optimiser is not built yet".to_owned();
    Err(CompileError::Bug(Bug { stage: "pipeline".into(), message, dump: module.kernel.name }))
}
