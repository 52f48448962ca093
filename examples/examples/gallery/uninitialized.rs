//! Reads of shared memory that nothing has written.

use ruda::prelude::*;

use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(
        sum_not_cleared(x, y),
        Launch::new(1, 64),
        Uninitialized,
        "takes shared memory to start as zeros",
        [2080]
    ),
    case!(
        tail_not_padded(x, y),
        Launch::new(1, 64),
        Uninitialized,
        "adds up a whole tile that is partly filled",
        [1275]
    ),
    case!(
        halo_not_loaded(x, y),
        Launch::new(1, 64),
        Uninitialized,
        "reads a halo that no thread loads",
        (1..=64).map(|n| 2 * n + 1)
    ),
    case!(
        more_bins_than_threads(x, y),
        Launch::new(1, 32).shared_bytes(256),
        Uninitialized,
        "clears one bin a thread, and has more bins",
        [0, 1, 0, 1]
    ),
];

#[kernel(instances(<false>, <true>))]
fn sum_not_cleared<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let sum = shared::<u32>();
    let t = thread_idx().x;
    if MENDED && t == 0 {
        *sum = 0;
    }
    sync_threads();
    atomic::add(sum, x[t]); // here
    sync_threads();
    y[t] = *sum;
}

#[kernel(instances(<false>, <true>))]
fn tail_not_padded<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 64]>();
    let t = thread_idx().x;
    if t < 50 {
        tile[t] = x[t];
    } else if MENDED {
        tile[t] = 0;
    }
    sync_threads();
    y[t] = block::sum(tile[63 - t]); // here
}

#[kernel(instances(<false>, <true>))]
fn halo_not_loaded<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 65]>();
    let t = thread_idx().x;
    tile[t] = x[t];
    if MENDED && t == 0 {
        tile[64] = x[64];
    }
    sync_threads();
    y[t] = tile[t] + tile[t + 1]; // here
}

#[kernel(instances(<false>, <true>))]
fn more_bins_than_threads<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let bins = dynamic_shared::<u32>();
    let t = thread_idx().x;
    let cleared = if MENDED { bins.len() } else { block_dim().x };
    for bin in (t..cleared).step_by(block_dim().x) {
        bins[bin] = 0;
    }
    sync_threads();
    atomic::add(&mut bins[2 * x[t] as usize - 1], 1); // here
    sync_threads();
    y[t] = bins[t];
}
