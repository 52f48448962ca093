//! Pins the IR and PTX of a few small kernels. `INSTA_UPDATE=always` accepts a change.

use ruda::prelude::*;
use ruda::testing::{annotated_ptx, ir, ptx};

const VARIANTS: [Variant; 4] =
    [Variant::Proved, Variant::Checked, Variant::Unchecked, Variant::Validate];

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], y[i]);
    }
}

#[kernel(block = 64)]
fn reverse_tiles(x: &mut [u32]) {
    let tile = shared::<[u32; 64]>();
    let (t, i) = (thread_idx().x, global_idx().x);
    tile[t] = x[i];
    sync_threads();
    x[i] = tile[63 - t];
}

#[device]
fn bin_of(value: u8, bins: usize) -> usize {
    value as usize % bins
}

#[kernel(block = 32)]
pub fn histogram(values: &[u8], bins: &mut [u32]) {
    let bin = bin_of(values[global_idx().x], bins.len());
    atomic::add(&mut bins[bin], 1);
}

#[test]
fn every_variant_of_saxpy() {
    insta::assert_snapshot!("saxpy_ir", ir(saxpy::kernel()));
    for variant in VARIANTS {
        let name = format!("saxpy_{variant:?}").to_lowercase();
        insta::assert_snapshot!(name, annotated_ptx(saxpy::kernel(), variant));
    }
}

#[test]
fn shared_memory_and_a_barrier() {
    insta::assert_snapshot!("reverse_tiles_ir", ir(reverse_tiles::kernel()));
    insta::assert_snapshot!("reverse_tiles", ptx(reverse_tiles::kernel(), Variant::Proved));
}

#[test]
fn an_inlined_helper_and_an_atomic() {
    insta::assert_snapshot!("histogram_ir", ir(histogram::kernel()));
    insta::assert_snapshot!("histogram", annotated_ptx(histogram::kernel(), Variant::Proved));
}

mod moved;

#[test]
fn the_text_is_the_same_wherever_the_kernel_stands() {
    let (here, there) = (histogram::kernel(), moved::histogram::kernel());
    assert_eq!(ir(here), ir(there));
    for variant in VARIANTS {
        assert_ne!(histogram::ptx(variant), moved::histogram::ptx(variant));
        assert_eq!(ptx(here, variant), ptx(there, variant));
        assert_eq!(annotated_ptx(here, variant), annotated_ptx(there, variant));
    }
}
