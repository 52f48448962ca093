//! Launches in which 32 bits or an alignment cannot be relied on.

use ruda::Result;
use ruda::prelude::*;

use crate::{device, fault};

#[kernel]
fn number(y: &mut [u8], period: usize) {
    for i in (global_idx().x..y.len()).step_by(global_dim().x) {
        y[i] = (i % period) as u8;
    }
}

#[kernel]
fn add_rows(x: &[u8], y: &mut [u8], cols: usize) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = x[i / cols * cols] + x[i] / 2;
    }
}

#[test]
#[ignore = "needs a GPU with 9 GB"]
fn a_buffer_of_more_than_2_to_the_32_elements() -> Result<()> {
    let (device, len, cols) = (device(Checks::Auto)?, (1 << 32) + 70_000, 65_537);
    let (mut x, mut y) = (device.zeros::<u8>(len)?, device.zeros::<u8>(len)?);
    number::launch(&device, Launch::blocks(4096), &mut x, 101)?;
    assert!(device.last_launch().unwrap().kept_checks().is_empty());
    add_rows::launch(&device, Launch::threads(len), &x, &mut y, cols)?;
    assert!(device.last_launch().unwrap().kept_checks().is_empty());
    for start in [0, (1 << 31) - 35_000, (1 << 32) - 70_000, 1 << 32] {
        let places = start..start + 70_000;
        let want: Vec<u8> =
            places.clone().map(|i| (i / cols * cols % 101 + i % 101 / 2) as u8).collect();
        assert!(y.slice(places).to_vec()? == want, "from {start}");
    }
    add_rows::launch(&device, Launch::threads(len), &x.slice(1..), &mut y, cols)?;
    let short = len - 1;
    assert_eq!(
        fault(&device).message(),
        format!("index out of bounds: the len is {short} but the index is {short}")
    );
    Ok(())
}

#[kernel]
fn far_apart(x: &[u32], y: &mut [u32], from: usize, to: usize, step: usize) {
    let mut i = from + thread_idx().x;
    while i < to {
        y[thread_idx().x] += x[i / step] + (i % 7) as u32;
        i += step;
    }
}

#[test]
fn counters_beyond_32_bits_are_not_narrowed() -> Result<()> {
    let device = device(Checks::Auto)?;
    let data = [100, 200, 300, 400, 500];
    let x = device.upload(&data)?;
    for step in [5, (1 << 30) - 1, 1 << 30, 1 << 31, (1 << 32) + 1, 1 << 61] {
        let (mut y, from, to) = (device.zeros(2)?, step - 1, 4 * step + 1);
        far_apart::launch(&device, Launch::new(1, 2), &x, &mut y, from, to, step)?;
        let sum = |first: usize| {
            (first..to).step_by(step).map(|i| data[i / step] + (i % 7) as u32).sum::<u32>()
        };
        assert_eq!(y.to_vec()?, [sum(from), sum(from + 1)], "step {step}");
        assert!(device.last_launch().unwrap().kept_checks().is_empty());
    }
    Ok(())
}

#[kernel]
fn swap_in_fours(x: &[f32], y: &mut [f32]) {
    let i = global_idx().x * 4;
    if i + 3 < y.len() {
        (y[i], y[i + 1], y[i + 2], y[i + 3]) = (x[i + 3], x[i + 2], x[i + 1], x[i]);
    }
}

#[test]
fn a_misaligned_view_keeps_its_proof_and_its_results() -> Result<()> {
    let (device, len) = (device(Checks::Auto)?, 4000);
    let data: Vec<f32> = (0..len + 4).map(|i| i as f32).collect();
    let x = device.upload(&data)?;
    for (from, to) in [(0, 0), (1, 0), (0, 3), (2, 2), (4, 1)] {
        let mut y = device.zeros::<f32>(len + 4)?;
        swap_in_fours::launch(
            &device,
            Launch::threads(len / 4),
            &x.slice(from..),
            &mut y.slice_mut(to..to + len),
        )?;
        crate::assert_proved(&device);
        let mut want = vec![0.0; len + 4];
        (0..len).for_each(|i| want[to + i] = data[from + (i ^ 3)]);
        assert!(y.to_vec()? == want, "from {from} to {to}");
    }
    Ok(())
}
