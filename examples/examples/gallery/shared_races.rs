//! Races in shared memory.

use ruda::prelude::*;

use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(
        missing_barrier(x, y),
        Launch::new(1, 64),
        Race,
        "reads a tile that is still being filled",
        (1..=64).rev()
    ),
    case!(warp_in_step(x, y), Launch::new(1, 32), Race, "counts on a warp running in step", [2080]),
    case!(
        warp_barrier_for_block(x, y),
        Launch::new(1, 64),
        Race,
        "uses a warp's barrier between two warps",
        [2080]
    ),
    case!(
        tile_refilled_early(x, y),
        Launch::new(1, 64),
        Race,
        "refills a tile that is still being read",
        [192, 190]
    ),
    case!(
        scan_in_place(x, y),
        Launch::new(1, 64),
        Race,
        "reads and writes a scan's level in one step",
        (1..=64).map(|n| n * (n + 1) / 2)
    ),
    case!(shared_counter(x, y), Launch::new(1, 128), Race, "counts with a plain `+=`", [64]),
    case!(
        cleared_while_counting(x, y),
        Launch::new(1, 128),
        Race,
        "clears bins while others count in them",
        [8; 16]
    ),
    case!(
        early_broadcast(x, y),
        Launch::new(1, 64),
        Race,
        "reads a value before thread 0 has set it",
        (1..=64).map(|n| n * 3)
    ),
];

#[kernel(instances(<false>, <true>))]
fn missing_barrier<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 64]>();
    let t = thread_idx().x;
    tile[t] = x[t]; // here
    if MENDED {
        sync_threads();
    }
    y[t] = tile[63 - t]; // here
}

#[kernel(instances(<false>, <true>))]
fn warp_in_step<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let sums = shared::<[u32; 32]>();
    let t = thread_idx().x;
    sums[t] = x[t] + x[t + 32];
    warp::sync();
    for level in (0..5).rev() {
        if t < 1 << level {
            sums[t] += sums[t + (1 << level)]; // here
        }
        if MENDED {
            warp::sync();
        }
    }
    if t == 0 {
        y[0] = sums[0];
    }
}

#[kernel(instances(<false>, <true>))]
fn warp_barrier_for_block<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let sums = shared::<[u32; 2]>();
    let t = thread_idx().x;
    let sum = warp::sum(x[t]);
    if warp::lane() == 0 {
        sums[t / 32] = sum; // here
    }
    if MENDED {
        sync_threads()
    } else {
        warp::sync()
    }
    if t == 0 {
        y[0] = sums[0] + sums[1]; // here
    }
}

#[kernel(instances(<false>, <true>))]
fn tile_refilled_early<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 64]>();
    let t = thread_idx().x;
    for start in (0..x.len()).step_by(64) {
        tile[t] = x[start + t]; // here
        sync_threads();
        y[t] += tile[63 - t]; // here
        if MENDED {
            sync_threads();
        }
    }
}

#[kernel(instances(<false>, <true>))]
fn scan_in_place<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let sums = shared::<[u32; 64]>();
    let t = thread_idx().x;
    sums[t] = x[t];
    for level in 0..6 {
        sync_threads();
        let before = if t >= 1 << level { sums[t - (1 << level)] } else { 0 }; // here
        if MENDED {
            sync_threads();
        }
        sums[t] += before; // here
    }
    y[t] = sums[t];
}

#[kernel(instances(<false>, <true>))]
fn shared_counter<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let odd = shared::<u32>();
    let t = thread_idx().x;
    if t == 0 {
        *odd = 0;
    }
    sync_threads();
    if MENDED {
        atomic::add(odd, x[t] % 2);
    } else {
        *odd += x[t] % 2; // here
    }
    sync_threads();
    y[t] = *odd;
}

#[kernel(instances(<false>, <true>))]
fn cleared_while_counting<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let bins = shared::<[u32; 16]>();
    let t = thread_idx().x;
    if t < 16 {
        bins[t] = 0; // here
    }
    if MENDED {
        sync_threads();
    }
    atomic::add(&mut bins[x[t] as usize % 16], 1); // here
    sync_threads();
    if t < 16 {
        y[t] = bins[t];
    }
}

#[kernel(instances(<false>, <true>))]
fn early_broadcast<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let scale = shared::<u32>();
    let t = thread_idx().x;
    if t == 0 {
        *scale = x[0] + x[1]; // here
    }
    if MENDED {
        sync_threads();
    }
    y[t] = x[t] * *scale; // here
}
