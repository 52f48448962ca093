//! What the kernel's own checks find, on a GPU as well.

use ruda::prelude::*;

use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(
        missing_guard(x, y),
        Launch::new(3, 48),
        OutOfBounds,
        "has more threads than elements",
        (1..=128).map(|n| 2 * n)
    ),
    case!(
        tile_one_short(x, y),
        Launch::new(1, 64),
        OutOfBounds,
        "reads past the end of a shared array",
        (2..=64).chain([1])
    ),
    case!(
        digit_out_of_table(x, y),
        Launch::new(1, 64),
        OutOfBounds,
        "indexes past a local array",
        [1, 4, 9]
    ),
    case!(left_of_first(x, y), Launch::new(1, 64), Overflow, "subtracts 1 from index 0", [0, 1, 1]),
    case!(
        narrow_product(x, y),
        Launch::new(1, 128),
        Overflow,
        "multiplies in 32 bits what needs 64",
        [50, 100]
    ),
    case!(empty_mean(x, y), Launch::new(1, 32), DivideByZero, "divides by a count of 0", [1, 2, 1]),
];

#[kernel(instances(<false>, <true>))]
fn missing_guard<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let i = global_idx().x;
    if MENDED && i >= y.len() {
        return;
    }
    y[i] = 2 * x[i]; // here
}

#[kernel(instances(<false>, <true>))]
fn tile_one_short<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 64]>();
    let t = thread_idx().x;
    tile[t] = x[t];
    sync_threads();
    y[t] = tile[if MENDED { (t + 1) % 64 } else { t + 1 }]; // here
}

#[kernel(instances(<false>, <true>))]
fn digit_out_of_table<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let t = thread_idx().x;
    let multiples: [u32; 10] = std::array::from_fn(|digit| digit as u32 * x[t]);
    let digit = x[t] % if MENDED { 10 } else { 16 };
    y[t] = multiples[digit as usize]; // here
}

#[kernel(instances(<false>, <true>))]
fn left_of_first<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let t = thread_idx().x;
    let left = if MENDED { t.saturating_sub(1) } else { t - 1 }; // here
    y[t] = x[t] - x[left];
}

#[kernel(instances(<false>, <true>))]
fn narrow_product<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let t = thread_idx().x;
    let bytes = if MENDED {
        x[t] as u64 * 50_000_000
    } else {
        (x[t] * 50_000_000) as u64 // here
    };
    y[t] = (bytes / 1_000_000) as u32;
}

#[kernel(instances(<false>, <true>))]
fn empty_mean<const MENDED: bool>(x: &[u32], y: &mut [u32]) {
    let t = thread_idx().x;
    let count = if MENDED { t.max(1) } else { t } as u32;
    y[t] = x[t] / count; // here
}
