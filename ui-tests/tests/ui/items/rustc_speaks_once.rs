use ruda::prelude::*;

#[kernel]
fn mismatch(x: &mut [u32], y: &[f32]) {
    x[0] = y[0];
}

#[kernel]
fn borrow(x: &[u32]) {
    x[0] = 1;
}

fn main() {}
