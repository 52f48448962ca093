//! The checks that stay on the device: alone, for a stated reason, and whenever wrapping needs it.

use ruda::Result;
use ruda::prelude::*;

use crate::{assert_check_failed, assert_proved, device, fault};

/// The source line of each kept check, and its reason.
fn kept(device: &Device) -> Vec<(&'static str, String)> {
    let line =
        |number: u32| include_str!("kept.rs").lines().nth(number as usize - 1).unwrap().trim();
    let checks = device.last_launch().unwrap().kept_checks();
    checks.iter().map(|check| (line(check.location().line()), check.reason().into())).collect()
}

#[kernel]
fn unknowns(at: &[u32], x: &[u32], y: &mut [u32], scale: f32) {
    let i = global_idx().x;
    y[i] = x[at[i] as usize];
    y[i] += x[atomic::add(&mut y[32], 1) as usize];
    y[i] += x[warp::shuffle_xor(i as u32, 1) as usize];
    y[i] += x[(i as f32 * scale) as usize];
    y[i] /= x[i];
    let mut node = i;
    while node > 0 {
        node = at[node] as usize;
    }
}

#[test]
fn each_kept_check_has_its_line_and_reason() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (at, x, mut y) = (device.zeros(32)?, device.upload(&[2; 32])?, device.zeros(33)?);
    unknowns::launch(&device, Launch::new(1, 32), &at, &x, &mut y, 0.5)?;
    assert_eq!(y.to_vec()?[..32], [4; 32]);
    assert_eq!(device.last_launch().unwrap().variant(), Variant::Proved);
    let want = [
        ("y[i] = x[at[i]", "memory"),
        ("y[i] += x[atomic", "atomic"),
        ("y[i] += x[warp", "another thread"),
        ("y[i] += x[(i as f32", "floating-point"),
        ("y[i] /= x[i]", "memory"),
        ("node = at[node]", "memory"),
    ];
    let kept = kept(&device);
    assert_eq!(kept.len(), want.len(), "{kept:#?}");
    for ((line, reason), (start, word)) in kept.iter().zip(want) {
        assert!(line.starts_with(start) && reason.contains(word), "{kept:#?}");
    }
    Ok(())
}

#[kernel]
fn interleaved_reduction(x: &[u32], y: &mut [u32]) {
    let (part, thread) = (dynamic_shared::<u32>(), thread_idx().x);
    part[thread] = x[global_idx().x];
    let mut s = 1;
    while s < block_dim().x {
        sync_threads();
        if thread % (2 * s) == 0 {
            let other = part[thread + s];
            part[thread] += other;
        }
        s *= 2;
    }
    if thread == 0 {
        y[block_idx().x] = part[0];
    }
}

#[test]
fn a_proof_that_fails_keeps_only_its_own_check() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (x, mut y) = (device.upload(&[3; 128])?, device.zeros(2)?);
    interleaved_reduction::launch(&device, Launch::new(2, 64).shared_bytes(256), &x, &mut y)?;
    assert_eq!(y.to_vec()?, [192, 192]);
    let lines: Vec<_> = kept(&device).into_iter().map(|(line, _)| line).collect();
    assert_eq!(lines, ["let other = part[thread + s];"]);
    Ok(())
}

#[kernel]
fn sparse_rows(starts: &[u32], cols: &[u32], vals: &[u32], x: &[u32], y: &mut [u32]) {
    let row = global_idx().x;
    if row < y.len() {
        for j in starts[row] as usize..starts[row + 1] as usize {
            let col = cols[j] as usize;
            let value = vals[j];
            y[row] += value * x[col];
        }
    }
}

#[test]
fn a_kept_check_covers_later_uses_of_its_index() -> Result<()> {
    let device = device(Checks::Auto)?;
    let [starts, cols, vals, x] =
        [[0, 1, 3], [2, 0, 1], [1, 2, 3], [10, 20, 30]].map(|data| device.upload(&data).unwrap());
    let mut y = device.zeros(2)?;
    sparse_rows::launch(&device, Launch::threads(2), &starts, &cols, &vals, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [30, 80]);
    let lines: Vec<_> = kept(&device).into_iter().map(|(line, _)| line).collect();
    assert_eq!(lines, ["let col = cols[j] as usize;", "y[row] += value * x[col];"]);

    sparse_rows::launch(&device, Launch::threads(2), &starts, &cols, &vals.slice(..2), &x, &mut y)?;
    assert_eq!(fault(&device).message(), "index out of bounds: the len is 2 but the index is 2");
    Ok(())
}

#[kernel]
fn optional_inputs(bias: &[u32], table: &[u32], y: &mut [u32], use_table: bool, taps: usize) {
    let i = global_idx().x;
    if i < y.len() {
        if !bias.is_empty() {
            y[i] += bias[i % 3];
        }
        if use_table {
            y[i] += table[i];
        }
        for _ in 0..taps {
            y[i] += table[0];
        }
    }
}

#[test]
fn an_empty_buffer_that_is_not_read_needs_no_check() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (none, some, mut y) = (device.zeros(0)?, device.upload(&[1, 2, 3, 4])?, device.zeros(4)?);
    optional_inputs::launch(&device, Launch::threads(4), &none, &none, &mut y, false, 0)?;
    assert_proved(&device);
    optional_inputs::launch(&device, Launch::threads(4), &some, &some, &mut y, true, 2)?;
    assert_proved(&device);
    assert_eq!(y.to_vec()?, [4, 6, 8, 7]);
    for (use_table, taps) in [(true, 0), (false, 1)] {
        optional_inputs::launch(
            &device,
            Launch::threads(4),
            &none,
            &none,
            &mut y,
            use_table,
            taps,
        )?;
        assert_check_failed(&device);
    }
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
struct Image {
    flipped: bool,
    pitch: u32,
    size: [usize; 2],
}

#[kernel]
fn sizes_in_a_struct(x: &[u32], y: &mut [u32], image: Image) {
    let (c, r, [width, height]) = (global_idx().x, global_idx().y, image.size);
    if c < width && r < height {
        let row = if image.flipped { height - 1 - r } else { r };
        y[r * width + c] = x[row * image.pitch as usize + c];
    }
}

#[test]
fn fields_of_a_parameter_take_part_in_proofs() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (x, mut y) = (device.upload(&[1, 2, 0, 3, 4])?, device.zeros(4)?);
    let image = Image { flipped: true, pitch: 3, size: [2, 2] };
    sizes_in_a_struct::launch(&device, Launch::threads((2, 2)), &x, &mut y, image)?;
    assert_proved(&device);
    assert_eq!(y.to_vec()?, [3, 4, 1, 2]);
    sizes_in_a_struct::launch(
        &device,
        Launch::threads((2, 2)),
        &x,
        &mut y,
        Image { pitch: 4, ..image },
    )?;
    assert_check_failed(&device);
    Ok(())
}

#[kernel]
fn wraps(x: &[u32], y: &mut [u32], which: u32, n: usize) {
    let i = global_idx().x;
    match which {
        0 if i < n - 1 => y[0] = x[i + 1],
        1 => y[0] = x[(i + 5) & (n - 1)],
        2 if i < 4 => y[0] = x[(i as u32 + n as u32) as u8 as usize],
        3 if i * n < x.len() => y[0] = x[i],
        4 if (i as u32).wrapping_add(n as u32) < 4 => y[0] = x[i],
        5 => {
            debug_assert!(i < x.len());
            y[0] = x[i];
        }
        _ => {}
    }
}

#[test]
fn wrapping_and_debug_assertions_prove_nothing() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (x, mut y) = (device.zeros(4)?, device.zeros(1)?);
    for (which, n) in (0..).zip([0, 0, 254, 1 << 63, u32::MAX as usize - 9, 0]) {
        wraps::launch(&device, Launch::new(1, 16), &x, &mut y, which, n)?;
        assert_check_failed(&device);
    }
    Ok(())
}

#[kernel(block = 32)]
fn obvious(x: &[u8], y: &mut [u32]) {
    let (counts, thread) = (shared::<[u32; 256]>(), thread_idx().x);
    for bin in (thread..256).step_by(32) {
        counts[bin] = 0;
    }
    sync_threads();
    for i in (thread..x.len()).step_by(32) {
        atomic::add(&mut counts[x[i] as usize], 1);
    }
    sync_threads();
    if thread < y.len() {
        y[thread] = counts[thread * 8 + 7] / (thread as u32 + 1);
    }
}

#[test]
fn checks_that_cannot_fail_are_gone_without_a_launch_proof() -> Result<()> {
    let device = device(Checks::OnDevice)?;
    let (x, mut y) = (device.upload(&[7, 15, 7, 15])?, device.zeros(2)?);
    obvious::launch(&device, Launch::blocks(1), &x, &mut y)?;
    assert_eq!(y.to_vec()?, [2, 1]);
    assert_eq!(kept(&device), []);
    Ok(())
}

#[kernel]
fn seeded(y: &mut [u64], seed: u64, modulus: u64) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = (seed + i as u64) % (modulus | 1) + ((seed + i as u64) >> 3);
    }
}

#[test]
fn huge_scalars_that_index_nothing_keep_the_proved_variant() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (mut y, seed, modulus) = (device.zeros(2)?, 1 << 50, (1 << 40) - 1);
    seeded::launch(&device, Launch::threads(2), &mut y, seed, modulus)?;
    assert_proved(&device);
    assert_eq!(y.to_vec()?, [seed, seed + 1].map(|n| n % modulus + (n >> 3)));
    Ok(())
}

/// More distinct conditions than there are facts.
macro_rules! many_checks {
    ($($offset:literal)*) => {
        #[kernel]
        fn many_checks(x: &[u32], y: &mut [u32]) {
            let i = thread_idx().x;
            y[i] = 0 $(+ x[i + $offset] + x[i * 2 + $offset] + x[i * 3 + $offset] + x[i * 4 + $offset])*;
        }
    };
}
many_checks!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);

#[test]
fn checks_share_facts_when_there_are_too_many() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (x, mut y) = (device.upload(&[1; 33])?, device.zeros(4)?);
    many_checks::launch(&device, Launch::new(1, 4), &x, &mut y)?;
    assert_proved(&device);
    assert_eq!(y.to_vec()?, [80; 4]);
    many_checks::launch(&device, Launch::new(1, 4), &x.slice(1..), &mut y)?;
    assert_eq!(fault(&device).message(), "index out of bounds: the len is 32 but the index is 32");
    assert!(kept(&device).len() <= 2, "{:?}", kept(&device));
    Ok(())
}

#[kernel]
fn one_past(x: &[u32], y: &mut [u32], which: u32, n: usize) {
    let (mut count, mut other) = (0, n);
    for k in 0..1000 {
        if x[k] > 0 {
            other = count;
            break;
        }
        count += 1;
    }
    y[0] = match which {
        0 => x[count],
        1 => x[other],
        _ => (0..=n - 1).rev().take(1).map(|k| x[k >> 32]).sum(),
    };
}

#[test]
fn what_a_loop_leaves_may_be_past_all_of_its_turns() -> Result<()> {
    let device = device(Checks::Auto)?;
    let (x, mut y) = (device.zeros(1000)?, device.zeros(1)?);
    for (which, n) in (0..).zip([1, 1000, 0]) {
        one_past::launch(&device, Launch::new(1, 1), &x, &mut y, which, n)?;
        assert_check_failed(&device);
    }
    Ok(())
}
