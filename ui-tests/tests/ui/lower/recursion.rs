use ruda::prelude::*;

#[device]
mod walk {
    pub fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    pub fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }

    fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }
}

#[kernel]
fn recursive(n: u32, out: &mut [u32]) {
    out[0] = walk::factorial(n) + walk::is_even(n) as u32;
}

fn main() {}
