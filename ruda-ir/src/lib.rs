//! ruda's typed IR, its optimiser and its launch proofs. Knows neither syn, PTX nor the driver.

mod compiled;
mod ir;

pub use compiled::*;
pub use ir::*;
