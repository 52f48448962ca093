//! The six held-out kernels.

use ruda::prelude::*;
use ruda_benches::held_out::*;
use ruda_benches::launch;

use crate::{assert_close, floats, output};

fn words(len: usize, seed: u64, limit: u32) -> Vec<u32> {
    floats(len, seed).into_iter().map(|unit| (unit * limit as f32) as u32).collect()
}

#[test]
fn layernorm_matches_the_host() {
    let (device, cols) = (Device::auto().unwrap(), 1300);
    let (x, gain, bias) = (floats(2 * cols, 1), floats(cols, 2), vec![3.0; cols]);
    let [xs, gains, biases] = [&x, &gain, &bias].map(|data| device.upload(data).unwrap());
    let got = output(&device, &x, |mode, y| {
        launch!(mode, layernorm(&device, Launch::blocks(2), &xs, &gains, &biases, y, cols))
    });
    for (got, row) in got.chunks(cols).zip(x.chunks(cols)) {
        let mean = row.iter().sum::<f32>() / cols as f32;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / cols as f32;
        let want = row
            .iter()
            .zip(&gain)
            .map(|(x, gain)| (x - mean) / (variance + 1e-5).sqrt() * gain + 3.0);
        assert_close(got, want);
    }
}

#[test]
fn convolution_matches_the_host() {
    let (device, width, height) = (Device::auto().unwrap(), 37, 11);
    let (image, filter) = (floats(37 * 11, 3), floats(25, 4));
    let [pixels, weights] = [&image, &filter].map(|data| device.upload(data).unwrap());
    let got = output(&device, &image, |mode, out| {
        launch!(
            mode,
            convolution(&device, Launch::threads((37, 11)), &pixels, &weights, out, width, height)
        )
    });
    let pixel = |x, y| {
        ((0..width).contains(&x) && (0..height).contains(&y))
            .then(|| image[(y * width + x) as usize])
    };
    let term = |i: i32, tap: i32| {
        Some(pixel(i % width + tap % 5 - 2, i / width + tap / 5 - 2)? * filter[tap as usize])
    };
    assert_close(&got, (0..width * height).map(|i| (0..25).filter_map(|tap| term(i, tap)).sum()));
}

#[test]
fn scan_matches_the_host() {
    let (device, x) = (Device::auto().unwrap(), words(600, 5, 1000));
    let xs = device.upload(&x).unwrap();
    let got =
        output(&device, &x, |mode, y| launch!(mode, scan(&device, Launch::threads(600), &xs, y)));
    assert_eq!(got, (0..600).map(|i| x[i / 256 * 256..=i].iter().sum()).collect::<Vec<u32>>());
}

#[test]
fn bitonic_steps_sort() {
    let (device, mut keys) = (Device::auto().unwrap(), words(512, 6, 1 << 20));
    let got = output(&device, &keys, |mode, keys| {
        let mut steps = (1..=9).flat_map(|run| (0..run).rev().map(move |distance| (distance, run)));
        steps.try_for_each(|(distance, run)| {
            launch!(
                mode,
                bitonic_step(&device, Launch::threads(512), keys, 1 << distance, 1 << run)
            )
        })
    });
    keys.sort();
    assert_eq!(got, keys);
}

#[test]
fn embedding_matches_the_host() {
    let (device, dim) = (Device::auto().unwrap(), 24);
    let (ids, table) = (words(30, 7, 9), floats(9 * dim, 8));
    let (on_device, rows) = (device.upload(&ids).unwrap(), device.upload(&table).unwrap());
    let got = output(&device, &vec![0.0; 30 * dim], |mode, out| {
        launch!(mode, embedding(&device, Launch::threads(30 * dim), &on_device, &rows, out, dim))
    });
    assert!(got.iter().eq(ids.iter().flat_map(|&id| &table[id as usize * dim..][..dim])));
}

#[test]
fn the_guarded_product_matches_the_host() {
    let (device, n) = (Device::auto().unwrap(), 45);
    let (a, b) = (floats(n * n, 9), floats(n * n, 10));
    let [left, right] = [&a, &b].map(|matrix| device.upload(matrix).unwrap());
    let got = output(&device, &a, |mode, c| {
        launch!(mode, sgemm_guarded(&device, Launch::threads((n, n)), &left, &right, c, n))
    });
    let dot = |i: usize| (0..n).fold(0.0, |sum, k| a[i / n * n + k].mul_add(b[k * n + i % n], sum));
    assert_eq!(got, (0..n * n).map(dot).collect::<Vec<_>>());
}
