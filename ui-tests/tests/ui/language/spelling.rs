use ruda::atomic::Ordering;
use ruda::prelude::*;
use ruda::warp as lanes;

#[kernel]
fn renamed_module(x: &mut [u32]) {
    x[0] = lanes::sum(x[1]);
}

#[device]
fn shared_name(x: &u32, ordering: Ordering) -> u32 {
    atomic::load(x, ordering)
}

fn main() {}
