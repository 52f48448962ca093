//! Kernels that several topics use.

use ruda::prelude::*;

pub const SAXPY_LINE: u32 = line!() + 5;
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], y[i]);
    }
}

/// `y = x + 1`. It faults if `x` is the shorter.
#[kernel]
pub fn successor(x: &[u32], y: &mut [u32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = x[i] + 1;
    }
}

#[kernel]
pub fn increment(y: &mut [u32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += 1;
    }
}

#[kernel]
pub fn require(good: bool, id: u64) {
    assert!(good, "planted {id}");
}

/// Dawdles for `turns`, then sums `x` into `out[0]`. For one thread.
#[kernel]
pub fn slow_sum(turns: u32, x: &[u32], out: &mut [u32]) {
    for _ in 0..turns {
        atomic::add(&mut out[1], 1);
    }
    out[0] = x.iter().sum();
}

/// Long enough for the host to queue much more meanwhile.
pub const SLOW: u32 = 300_000;

/// Queues a launch that can write `y` and fails.
#[track_caller]
pub fn spoil(stream: &Stream, y: &mut impl GpuSliceMut<u32>) {
    let empty = stream.zeros(0).unwrap();
    successor::launch(stream, Launch::threads(y.len()), &empty, y).unwrap();
}
