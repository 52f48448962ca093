use ruda::prelude::*;

#[kernel]
fn counts_from_the_back(y: &mut [u32]) {
    y[0] = y.rchunks(2).count() as u32;
}

fn main() {}
