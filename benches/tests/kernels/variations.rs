//! Each variation gives the bits of the kernel that it varies, and keeps its proof.

use ruda::prelude::*;
use ruda_benches::launch;
use ruda_benches::suite::{sgemm_naive, softmax};
use ruda_benches::variations::*;

use crate::{floats, kept_checks, output};

#[test]
fn softmax_with_iterators_keeps_its_proof() {
    let (device, cols, rows) = (Device::auto().unwrap(), 2500, Launch::blocks(2));
    let x = floats(2 * cols, 1);
    let [xs, mut y] = [&x, &x].map(|data| device.upload(data).unwrap());
    let want = output(&device, &x, |mode, y| launch!(mode, softmax(&device, rows, &xs, y, cols)));
    let got = output(&device, &x, |mode, y| {
        launch!(mode, softmax_iterators(&device, rows, &xs, y, cols))
    });
    assert_eq!(got, want);
    assert_eq!(
        kept_checks(&device, || softmax_iterators::launch(&device, rows, &xs, &mut y, cols)),
        0
    );
}

#[test]
fn products_with_iterators_keep_their_proofs() {
    let (device, n) = (Device::auto().unwrap(), 37);
    let (start, each) = (floats(n * n, 2), Launch::threads((n, n)));
    let [a, b, mut c] = [3, 4, 5].map(|seed| device.upload(&floats(n * n, seed)).unwrap());
    let want =
        output(&device, &start, |mode, c| launch!(mode, sgemm_naive(&device, each, &a, &b, c, n)));
    let got = output(&device, &start, |mode, c| {
        launch!(mode, sgemm_naive_chunks(&device, each, &a, &b, c, n))
    });
    assert_eq!(got, want);
    let got = output(&device, &start, |mode, c| {
        launch!(mode, sgemm_naive_strided(&device, each, &a, &b, c, n))
    });
    assert_eq!(got, want);
    assert_eq!(
        kept_checks(&device, || sgemm_naive_chunks::launch(&device, each, &a, &b, &mut c, n)),
        0
    );
    assert_eq!(
        kept_checks(&device, || sgemm_naive_strided::launch(&device, each, &a, &b, &mut c, n)),
        0
    );
}

#[test]
fn the_added_check_is_the_only_one_kept() {
    let (device, n) = (Device::auto().unwrap(), 128);
    let [a, b, mut c] = [6, 7, 8].map(|seed| device.upload(&floats(n * n, seed)).unwrap());
    let launch =
        || sgemm_registers_one_check::launch(&device, Launch::blocks((1, 1)), &a, &b, &mut c, n);
    assert_eq!(kept_checks(&device, launch), 1);
    device.synchronize().unwrap();
}
