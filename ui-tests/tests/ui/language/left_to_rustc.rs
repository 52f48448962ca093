use ruda::prelude::*;

#[kernel]
fn mismatched(y: &mut [f32], n: u32) {
    y[0] = n;
}

#[kernel]
fn misspelt_method(y: &mut [f32]) {
    y[0] = y[0].sqtr();
}

#[kernel]
fn misspelt_variable(values: &mut [f32]) {
    valeus[0] = 1.0;
}

#[kernel]
fn misspelt_intrinsic(y: &mut [f32]) {
    y[0] = warp::shufle(1.0, 0);
}

fn main() {}
