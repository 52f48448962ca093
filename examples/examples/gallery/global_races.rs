//! Races in global memory.

use ruda::prelude::*;

use crate::case::{Case, case};

use atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

pub const CASES: &[Case] = &[
    case!(
        plain_histogram(x, y),
        Launch::new(2, 64),
        Race,
        "counts in bins with a plain `+=`",
        [8; 16]
    ),
    case!(
        wrong_index(x, y),
        Launch::new(2, 64),
        Race,
        "indexes by thread, so every block writes the same elements",
        2..=129
    ),
    case!(
        overlapping_chunks(y),
        Launch::new(1, 16),
        Race,
        "has chunks that share their last element",
        (0..64).map(|i| i / 4)
    ),
    case!(
        check_then_write(x, y),
        Launch::new(2, 64),
        Race,
        "finds a maximum by comparing and then storing",
        [128]
    ),
    case!(
        stencil_in_place(x, y),
        Launch::new(1, 128),
        Race,
        "overwrites an element that a neighbour reads",
        [3, 5, 7]
    ),
    case!(
        barrier_across_blocks(x, parts, y),
        Launch::new(2, 64),
        Race,
        "takes `sync_threads` for a barrier of the grid",
        [8256]
    ),
    case!(
        relaxed_flag(x, parts, flags, y),
        Launch::new(2, 1),
        Race,
        "publishes data by a relaxed flag",
        [3]
    ),
    case!(
        missing_fence(x, parts, flags, y),
        Launch::new(4, 32),
        Race,
        "lets the last block add up, with no fences",
        [8256]
    ),
    case!(
        relaxed_lock(x, flags, y),
        Launch::new(4, 1),
        Race,
        "has a lock that neither acquires nor releases",
        [10]
    ),
];

#[kernel(instances(<false>, <true>))]
fn plain_histogram<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let bin = x[global_idx().x] as usize % 16;
    if MENDED {
        atomic::add(&mut y[bin], 1);
    } else {
        y[bin] += 1; // here
    }
}

#[kernel(instances(<false>, <true>))]
fn wrong_index<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let i = if MENDED { global_idx().x } else { thread_idx().x };
    y[i] = x[i] + 1; // here
}

#[kernel(instances(<false>, <true>))]
fn overlapping_chunks<const MENDED: bool>(y: &mut [u32]) {
    let t = thread_idx().x;
    let last = if MENDED { 4 * t + 3 } else { 4 * t + 4 };
    for element in &mut y[4 * t..=last] {
        *element = t as u32; // here
    }
}

#[kernel(instances(<false>, <true>))]
fn check_then_write<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let value = x[global_idx().x];
    if MENDED {
        atomic::max(&mut y[0], value);
    } else {
        let largest = y[0]; // here
        if value > largest {
            y[0] = value; // here
        }
    }
}

#[kernel(instances(<false>, <true>))]
fn stencil_in_place<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let t = thread_idx().x;
    y[t] = x[t];
    sync_threads();
    let sum = y[t] + y[(t + 1) % y.len()]; // here
    if MENDED {
        sync_threads();
    }
    y[t] = sum; // here
}

#[kernel(instances(<false>, <true>))]
fn barrier_across_blocks<const MENDED: bool>(x: &[u32], parts: &mut [u32], y: &mut [u32]) {
    let sum = block::sum(x[global_idx().x]);
    if thread_idx().x == 0 {
        if MENDED {
            atomic::add(&mut y[0], sum);
        } else {
            parts[block_idx().x] = sum; // here
        }
    }
    sync_threads();
    if !MENDED && global_idx().x == 0 {
        y[0] = parts[0] + parts[1]; // here
    }
}

#[kernel(instances(<false>, <true>))]
fn relaxed_flag<const MENDED: bool>(
    x: &[u32],
    parts: &mut [u32],
    flags: &mut [u32],
    y: &mut [u32],
) {
    if block_idx().x == 0 {
        parts[0] = x[0]; // here
        atomic::store(&mut flags[0], 1, if MENDED { Release } else { Relaxed });
    } else {
        while atomic::load(&flags[0], if MENDED { Acquire } else { Relaxed }) == 0 {}
        y[0] = parts[0] + x[1]; // here
    }
}

#[kernel(instances(<false>, <true>))]
fn missing_fence<const MENDED: bool>(
    x: &[u32],
    parts: &mut [u32],
    flags: &mut [u32],
    y: &mut [u32],
) {
    let sum = warp::sum(x[global_idx().x]);
    if thread_idx().x != 0 {
        return;
    }
    parts[block_idx().x] = sum; // here
    if MENDED {
        atomic::fence(AcqRel);
    }
    if atomic::add(&mut flags[0], 1) == 3 {
        if MENDED {
            atomic::fence(AcqRel);
        }
        y[0] = parts[0] + parts[1] + parts[2] + parts[3]; // here
    }
}

#[kernel(instances(<false>, <true>))]
fn relaxed_lock<const MENDED: bool>(x: &[u32], flags: &mut [u32], y: &mut [u32]) {
    while atomic::compare_exchange(&mut flags[0], 0, 1).is_err() {}
    if MENDED {
        atomic::fence(Acquire);
    }
    y[0] += x[block_idx().x]; // here
    atomic::store(&mut flags[0], 0, if MENDED { Release } else { Relaxed });
}
