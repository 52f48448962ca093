use ruda::prelude::*;

#[device]
mod defaults {
    pub const SIZE: usize = 4;
    pub const WEIGHTS: [(u8, f32); 2] = [(1, 0.5), (2, 0.25)];
}

use defaults::*;

const SIZE: usize = 8;
const WEIGHTS: [(u8, f32); 2] = [(1, 0.5), (2, 0.125)];
const PI: f32 = 3.0;

#[kernel]
fn shadowed(x: &mut [f32]) {
    x[SIZE] = WEIGHTS[1].1 * PI;
}

fn main() {}
