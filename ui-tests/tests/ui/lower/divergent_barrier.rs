use ruda::prelude::*;

#[kernel(block = 64)]
fn each_half_at_its_own(out: &mut [u32]) {
    if thread_idx().x < 32 {
        out[0] = 1;
        sync_threads();
    } else {
        out[1] = 2;
        sync_threads();
    }
}

#[device]
fn total(value: f32) -> f32 {
    block::sum(value)
}

#[kernel]
fn through_a_helper(x: &[f32], out: &mut [f32]) {
    for i in (thread_idx().x..x.len()).step_by(block_dim().x) {
        out[i] = total(x[i]);
    }
}

#[kernel]
fn a_branch_on_the_block_is_accepted(out: &mut [u32]) {
    if block_idx().x == 0 {
        sync_threads();
        out[thread_idx().x] = 1;
    }
}

fn main() {}
