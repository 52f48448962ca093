use ruda::prelude::*;

#[kernel]
fn grid_stride(y: &mut [u32]) {
    for i in (global_idx().x..y.len()).step_by(global_dim().x) {
        sync_threads();
        y[i] = 1;
    }
}

#[kernel]
fn break_after_the_barrier(y: &mut [u32]) {
    for _ in 0..y.len() {
        sync_threads();
        if y[thread_idx().x] == 0 {
            break;
        }
    }
    y[0] = 1;
}

#[kernel]
fn continue_before_the_barrier(y: &mut [u32]) {
    for turn in 0..y.len() {
        if thread_idx().x == turn {
            continue;
        }
        sync_threads();
    }
}

fn main() {}
