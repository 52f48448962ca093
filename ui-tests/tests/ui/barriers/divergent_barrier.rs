use ruda::prelude::*;

#[kernel(block = 64)]
fn each_half_waits_alone(y: &mut [u32]) {
    if thread_idx().x < 32 {
        sync_threads();
        y[0] = 1;
    } else {
        y[1] = 2;
        sync_threads();
    }
}

#[kernel]
fn under_the_bounds_guard(y: &mut [u32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = 1;
        sync_threads();
        y[i] += y[0];
    }
}

fn main() {}
