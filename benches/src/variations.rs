//! Kernels of the suite written another way, to show what the other way costs.

use ruda::prelude::*;

#[kernel(block = (32, 8))]
pub fn sgemm_naive_chunks(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let (col, row) = (global_idx().x, global_idx().y);
    if row >= n || col >= n {
        return;
    }
    let pairs = a[row * n..][..n].iter().zip(b.chunks_exact(n));
    c[row * n + col] = pairs.fold(0.0, |sum, (a, b)| a.mul_add(b[col], sum));
}

#[kernel(block = (32, 8))]
pub fn sgemm_naive_strided(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let (col, row) = (global_idx().x, global_idx().y);
    if row >= n || col >= n {
        return;
    }
    let (across, down) = (a[row * n..][..n].iter(), b[col..].iter().step_by(n));
    c[row * n + col] = across.zip(down).fold(0.0, |sum, (a, b)| a.mul_add(*b, sum));
}

#[kernel(block = 256)]
pub fn softmax_iterators(x: &[f32], y: &mut [f32], cols: usize) {
    let (row, first) = (block_idx().x * cols, thread_idx().x);
    let (x, y) = (&x[row..row + cols], &mut y[row..row + cols]);
    let mine = || x.iter().skip(first).step_by(256);
    let top = block::max(mine().fold(f32::NEG_INFINITY, |top, &x| top.max(x)));
    let scale = 1.0 / block::sum(mine().map(|x| (x - top).exp()).sum::<f32>());
    for (y, x) in y.iter_mut().zip(x).skip(first).step_by(256) {
        *y = (x - top).exp() * scale;
    }
}

/// With a check in the inner loop that no proof covers: its index comes from the data.
#[kernel(block = 256, min_blocks = 2)]
pub fn sgemm_registers_one_check(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let ta = shared::<[[f32; 132]; 8]>();
    let tb = shared::<[f32; 8 * 128]>();
    let id = thread_idx().x;
    let (tx, ty) = (id % 16 * 4, id / 16 * 4);
    let (row, col) = (block_idx().y * 128, block_idx().x * 128);
    let mut sum = [[0.0f32; 8]; 8];
    for t in (0..n).step_by(8) {
        #[unroll]
        for j in 0..4 {
            ta[id % 8][id / 8 + 32 * j] = a[(row + id / 8 + 32 * j) * n + t + id % 8];
            tb[id + 256 * j] = b[(t + id / 128 + 2 * j) * n + col + id % 128];
        }
        sync_threads();
        #[unroll]
        for k in 0..8 {
            let (mut ra, mut rb) = ([0.0f32; 8], [0.0f32; 8]);
            #[unroll]
            for j in 0..8 {
                ra[j] = ta[k][ty + j / 4 * 64 + j % 4];
                rb[j] = tb[k * 128 + tx + j / 4 * 64 + j % 4];
            }
            let _ = a[ra[0] as usize];
            #[unroll]
            for j in 0..64 {
                sum[j / 8][j % 8] = ra[j / 8].mul_add(rb[j % 8], sum[j / 8][j % 8]);
            }
        }
        sync_threads();
    }
    #[unroll]
    for j in 0..64 {
        let (r, x) = (row + ty + j / 32 * 64 + j / 8 % 4, col + tx + j % 8 / 4 * 64 + j % 4);
        c[r * n + x] = sum[j / 8][j % 8];
    }
}
