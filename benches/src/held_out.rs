//! Six kernels that the optimiser was not designed on. `cuda/held_out.cu` has their baselines.

use ruda::prelude::*;

/// One row for each block.
#[kernel(block = 256)]
pub fn layernorm(x: &[f32], gain: &[f32], bias: &[f32], y: &mut [f32], cols: usize) {
    let (row, first) = (block_idx().x * cols, thread_idx().x);
    let mut sum = 0.0;
    for c in (first..cols).step_by(256) {
        sum += x[row + c];
    }
    let mean = block::sum(sum) / cols as f32;
    let mut squares = 0.0;
    for c in (first..cols).step_by(256) {
        let d = x[row + c] - mean;
        squares = d.mul_add(d, squares);
    }
    let scale = math::rsqrt(block::sum(squares) / cols as f32 + 1e-5);
    for c in (first..cols).step_by(256) {
        y[row + c] = ((x[row + c] - mean) * scale).mul_add(gain[c], bias[c]);
    }
}

/// A 5 x 5 filter, with zeros past the edges.
#[kernel(block = (32, 8))]
pub fn convolution(image: &[f32], filter: &[f32], out: &mut [f32], width: i32, height: i32) {
    let (x, y) = (global_idx().x as i32, global_idx().y as i32);
    if x >= width || y >= height {
        return;
    }
    let mut sum = 0.0;
    for dy in -2..=2 {
        for dx in -2..=2 {
            let (u, v) = (x + dx, y + dy);
            if u >= 0 && u < width && v >= 0 && v < height {
                let weight = filter[((dy + 2) * 5 + dx + 2) as usize];
                sum = image[(v * width + u) as usize].mul_add(weight, sum);
            }
        }
    }
    out[(y * width + x) as usize] = sum;
}

/// Hillis and Steele's inclusive scan of each block.
#[kernel(block = 256)]
pub fn scan(x: &[u32], y: &mut [u32]) {
    let sums = shared::<[u32; 256]>();
    let (thread, i) = (thread_idx().x, global_idx().x);
    sums[thread] = if i < x.len() { x[i] } else { 0 };
    sync_threads();
    let mut distance = 1;
    while distance < 256 {
        let before = if thread >= distance { sums[thread - distance] } else { 0 };
        sync_threads();
        sums[thread] = sums[thread].wrapping_add(before);
        sync_threads();
        distance *= 2;
    }
    if i < y.len() {
        y[i] = sums[thread];
    }
}

/// Orders the keys `distance` apart, in runs of `run` that rise and fall in turn.
#[kernel(block = 256)]
pub fn bitonic_step(keys: &mut [u32], distance: usize, run: usize) {
    let i = global_idx().x;
    let partner = i ^ distance;
    if partner > i {
        let (low, high) = (keys[i].min(keys[partner]), keys[i].max(keys[partner]));
        (keys[i], keys[partner]) = if i & run == 0 { (low, high) } else { (high, low) };
    }
}

#[kernel(block = 256)]
pub fn embedding(ids: &[u32], table: &[f32], out: &mut [f32], dim: usize) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = table[ids[i / dim] as usize * dim + i % dim];
    }
}

#[kernel(block = (32, 32))]
pub fn sgemm_guarded(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let ta = shared::<[[f32; 32]; 32]>();
    let tb = shared::<[[f32; 32]; 32]>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (col, row) = (global_idx().x, global_idx().y);
    let mut sum = 0.0;
    for t in (0..n).step_by(32) {
        ta[ty][tx] = if row < n && t + tx < n { a[row * n + t + tx] } else { 0.0 };
        tb[ty][tx] = if col < n && t + ty < n { b[(t + ty) * n + col] } else { 0.0 };
        sync_threads();
        for k in 0..32 {
            sum = ta[ty][k].mul_add(tb[k][tx], sum);
        }
        sync_threads();
    }
    if row < n && col < n {
        c[row * n + col] = sum;
    }
}
