use ruda::prelude::*;

#[device]
fn total(value: f32) -> f32 {
    block::sum(value)
}

#[device]
fn is_leader() -> bool {
    warp::lane() == 0
}

#[device]
fn wait_if_positive(value: f32) {
    if value <= 0.0 {
        return;
    }
    sync_threads();
}

#[kernel]
fn reduction_in_a_helper(y: &mut [f32]) {
    if is_leader() {
        y[0] = total(y[1]);
    }
}

#[kernel]
fn return_from_a_helper(y: &mut [f32]) {
    wait_if_positive(y[global_idx().x]);
    y[global_idx().x] = 0.0;
}

fn main() {}
