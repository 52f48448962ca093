//! Adjacent accesses are joined where the launch is aligned, and right where it is not.

use ruda::prelude::*;

use crate::{assert_gives, floats};

#[kernel]
fn reverse_quads(x: &[f32], y: &mut [f32], pitch: usize) {
    let at = global_idx().x * pitch;
    let quad = [x[at], x[at + 1], x[at + 2], x[at + 3]];
    for j in 0..4 {
        y[at + j] = quad[3 - j];
    }
}

#[test]
fn only_the_fast_variants_join_accesses() {
    let proved = reverse_quads::ptx(Variant::Proved);
    assert!(proved.contains("ld.global.nc.v4.f32") && proved.contains("st.global.v4.f32"));
    assert!(!reverse_quads::ptx(Variant::Validate).contains(".v4.f32"));
}

#[test]
fn misaligned_views_and_pitches_give_the_same_results() {
    let (device, x) = (Device::auto().unwrap(), floats(64));
    let on_device = device.upload(&x).unwrap();
    for (from, to, pitch) in [(0, 0, 4), (4, 8, 8), (1, 0, 4), (0, 2, 4), (0, 0, 6), (3, 3, 5)] {
        let mut want = [0.0; 64];
        for (thread, j) in (0..5).flat_map(|thread| (0..4).map(move |j| (thread, j))) {
            want[to + thread * pitch + j] = x[from + thread * pitch + 3 - j];
        }
        assert_gives(&device, &[0.0; 64], &want, |y| {
            let (x, shape) = (on_device.slice(from..), Launch::new(1, 5));
            reverse_quads::launch(&device, shape, &x, &mut y.slice_mut(to..), pitch)
        });
    }
}

#[device]
fn shuffle_around(y: &mut [u32], other: usize) {
    let first = y[0];
    y[other] = 100;
    let second = y[1];
    y[4] = first;
    let seen = y[other + 3];
    y[5] = second + seen;
}

#[kernel]
fn interrupted(y: &mut [u32], other: usize) {
    shuffle_around(y, other);
}

#[test]
fn accesses_are_not_joined_across_one_that_may_overlap() {
    let (device, start) = (Device::auto().unwrap(), [1, 2, 3, 4, 5, 6, 7, 8]);
    for other in 0..5 {
        let mut want = start;
        shuffle_around(&mut want, other);
        assert_gives(&device, &start, &want, |y| {
            interrupted::launch(&device, Launch::new(1, 1), y, other)
        });
    }
}
