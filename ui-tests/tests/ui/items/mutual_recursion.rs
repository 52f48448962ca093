use ruda::prelude::*;

#[device]
fn even(n: u32) -> bool {
    n == 0 || odd(n - 1)
}

#[device]
fn odd(n: u32) -> bool {
    n != 0 && even(n - 1)
}

#[kernel]
fn parity(x: &mut [u32]) {
    x[0] = even(x[0]) as u32;
}

fn main() {}
