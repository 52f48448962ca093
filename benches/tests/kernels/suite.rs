//! The twelve kernels.

use ruda::prelude::*;
use ruda_benches::launch;
use ruda_benches::suite::*;

use crate::{assert_close, floats, output};

#[test]
fn saxpy_matches_the_host() {
    let (device, x, y) = (Device::auto().unwrap(), floats(1000, 1), floats(1000, 2));
    let xs = device.upload(&x).unwrap();
    let got = output(&device, &y, |mode, y| {
        launch!(mode, saxpy(&device, Launch::threads(1000), 0.5, &xs, y))
    });
    assert_eq!(got, x.iter().zip(&y).map(|(x, y)| 0.5f32.mul_add(*x, *y)).collect::<Vec<_>>());
}

#[test]
fn stencil_and_transpose_match_the_host() {
    let (device, n) = (Device::auto().unwrap(), 64);
    let (u, zeros) = (floats(n * n, 3), vec![0.0; n * n]);
    let us = device.upload(&u).unwrap();
    let got = output(&device, &zeros, |mode, v| {
        launch!(mode, stencil(&device, Launch::threads((n, n)), &us, v, n))
    });
    let inside = |at: usize| (1..n - 1).contains(&at);
    let want = (0..n * n).map(|i| match inside(i / n) && inside(i % n) {
        true => (-4f32).mul_add(u[i], u[i - 1] + u[i + 1] + u[i - n] + u[i + n]),
        false => 0.0,
    });
    assert_eq!(got, want.collect::<Vec<_>>());

    let got = output(&device, &zeros, |mode, b| {
        launch!(mode, transpose(&device, Launch::blocks((2, 2)), &us, b, n))
    });
    assert_eq!(got, (0..n * n).map(|i| u[i % n * n + i / n]).collect::<Vec<_>>());
}

#[test]
fn reduce_and_histogram_match_the_host() {
    let (device, x) = (Device::auto().unwrap(), floats(30_001, 4));
    let xs = device.upload(&x).unwrap();
    let sums = output(&device, &[0.0; 3], |mode, sums| {
        launch!(mode, reduce(&device, Launch::blocks(3), &xs, sums))
    });
    assert_close(&[sums.iter().sum()], [x.iter().map(|&x| f64::from(x)).sum::<f64>() as f32]);

    let bytes: Vec<u8> = x.iter().map(|x| (x * 256.0) as u8).collect();
    let on_device = device.upload(&bytes).unwrap();
    let got = output(&device, &[0u32; 256], |mode, bins| {
        launch!(mode, histogram(&device, Launch::blocks(3), &on_device, bins))
    });
    let mut want = [0; 256];
    bytes.iter().for_each(|&byte| want[usize::from(byte)] += 1);
    assert_eq!(got, want);
}

#[test]
fn softmax_matches_the_host() {
    let (device, cols) = (Device::auto().unwrap(), 2500);
    let x = floats(3 * cols, 5);
    let xs = device.upload(&x).unwrap();
    let got = output(&device, &x, |mode, y| {
        launch!(mode, softmax(&device, Launch::blocks(3), &xs, y, cols))
    });
    for (got, row) in got.chunks(cols).zip(x.chunks(cols)) {
        let sum: f32 = row.iter().map(|x| x.exp()).sum();
        let scaled: Vec<f32> = got.iter().map(|y| y * sum).collect();
        assert_close(&scaled, row.iter().map(|x| x.exp()));
    }
}

#[test]
fn spmv_matches_the_host() {
    let (device, rows) = (Device::auto().unwrap(), 21u32);
    let starts: Vec<u32> = (0..=rows).map(|row| row * row * 9).collect();
    let entries = starts[rows as usize];
    let cols: Vec<u32> = (0..entries).map(|j| j * 7 % rows).collect();
    let (vals, x) = (floats(entries as usize, 6), floats(rows as usize, 7));
    let [s, c] = [&starts, &cols].map(|words| device.upload(words).unwrap());
    let [v, xs] = [&vals, &x].map(|floats| device.upload(floats).unwrap());
    let got = output(&device, &x, |mode, y| {
        launch!(mode, spmv(&device, Launch::threads(x.len() * 32), &s, &c, &v, &xs, y))
    });
    let term = |j: u32| vals[j as usize] * x[cols[j as usize] as usize];
    assert_close(&got, starts.windows(2).map(|row| (row[0]..row[1]).map(term).sum()));
}

#[test]
fn the_matrix_products_match_the_host() {
    let (device, n) = (Device::auto().unwrap(), 128);
    let (a, b) = (floats(n * n, 8), floats(n * n, 9));
    let dot = |i: usize| (0..n).fold(0.0, |sum, k| a[i / n * n + k].mul_add(b[k * n + i % n], sum));
    let want: Vec<f32> = (0..n * n).map(dot).collect();
    let [da, db] = [&a, &b].map(|matrix| device.upload(matrix).unwrap());
    let (each, tile) = (Launch::threads((n, n)), Launch::blocks((1, 1)));
    let got =
        output(&device, &a, |mode, c| launch!(mode, sgemm_naive(&device, each, &da, &db, c, n)));
    assert_eq!(got, want);
    let got =
        output(&device, &a, |mode, c| launch!(mode, sgemm_tiled(&device, each, &da, &db, c, n)));
    assert_eq!(got, want);
    let got = output(&device, &a, |mode, c| {
        launch!(mode, sgemm_registers(&device, tile, &da, &db, c, n))
    });
    assert_eq!(got, want);
}

#[test]
fn nbody_matches_the_host() {
    let device = Device::auto().unwrap();
    let bodies: Vec<[f32; 4]> = bytemuck::cast_slice(&floats(4 * 512, 10)).to_vec();
    let on_device = device.upload(&bodies).unwrap();
    let got = output(&device, &bodies, |mode, forces| {
        launch!(mode, nbody(&device, Launch::threads(512), &on_device, forces))
    });
    for (got, me) in got.iter().zip(&bodies) {
        let mut want = [0.0f32; 3];
        for other in &bodies {
            let d = [0, 1, 2].map(|axis| other[axis] - me[axis]);
            let pull = other[3] * (d.iter().map(|d| d * d).sum::<f32>() + 0.01).powf(-1.5);
            want = [0, 1, 2].map(|axis| want[axis] + d[axis] * pull);
        }
        assert!(
            got.iter().zip(want).all(|(got, want)| (got - want).abs() < 0.01),
            "{got:?} {want:?}"
        );
    }
}

#[test]
fn mandelbrot_matches_the_host() {
    let (device, n) = (Device::auto().unwrap(), 32);
    let got = output(&device, &vec![0u32; n * n], |mode, image| {
        launch!(mode, mandelbrot(&device, Launch::threads((n, n)), image, n))
    });
    let steps = |i: usize| {
        let [cx, cy] = [(i % n, 2.0), (i / n, 1.5)].map(|(at, by)| 3.0 * at as f32 / n as f32 - by);
        let next = |&(x, y): &(f32, f32)| {
            Some((x.mul_add(x, (-y).mul_add(y, cx)), (x + x).mul_add(y, cy)))
        };
        let orbit = std::iter::successors(Some((0.0, 0.0)), next);
        orbit.take(1000).take_while(|(x, y)| x.mul_add(*x, y * y) <= 4.0).count() as u32
    };
    assert_eq!(got, (0..n * n).map(steps).collect::<Vec<_>>());
}
