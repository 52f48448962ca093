use ruda::prelude::*;

#[kernel]
fn flag_set_by_some(y: &mut [u32]) {
    let mut found = false;
    for i in (thread_idx().x..y.len()).step_by(256) {
        found |= i == 7;
    }
    if found {
        sync_threads();
    }
    y[0] = 1;
}

#[kernel]
fn ticket(y: &mut [u32]) {
    if atomic::add(&mut y[0], 1) == 0 {
        sync_threads();
    }
    y[1] = 1;
}

#[kernel]
fn through_a_local_array(y: &mut [u32], at: usize) {
    let mut marks = [false; 40];
    marks[thread_idx().x % 40] = true;
    if marks[at] {
        sync_threads();
    }
    y[0] = 1;
}

#[kernel]
fn same_only_within_a_warp(y: &mut [u32]) {
    if warp::any(y[thread_idx().x] > 0) {
        y[0] = block::max(y[1]);
    }
}

fn main() {}
