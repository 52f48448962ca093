use ruda::prelude::*;

fn plain(x: u32) -> u32 {
    x
}

const LIMIT: u32 = 3;

#[device]
fn helper(x: u32) -> u32 {
    plain(x)
}

#[kernel]
fn uses_plain(x: &mut [u32]) {
    x[0] = LIMIT;
}

#[kernel]
fn uses_the_broken_helper(x: &mut [u32]) {
    x[0] = helper(1);
}

fn main() {}
