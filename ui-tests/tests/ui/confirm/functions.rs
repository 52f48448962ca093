use ruda::prelude::*;

#[device]
mod defaults {
    pub fn scale<T: ruda::Float>(x: T) -> T {
        x + x
    }
}

use defaults::*;

fn scale<T: Float>(x: T) -> T {
    x
}

fn sync_threads() {}

#[kernel]
fn shadowed(x: &mut [f32]) {
    x[0] = scale(x[0]);
    sync_threads();
}

fn main() {}
