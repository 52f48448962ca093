//! The twelve kernels, in plain safe Rust. `cuda/suite.cu` has their baselines.

use ruda::prelude::*;

#[kernel(block = 256)]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], y[i]);
    }
}

#[kernel(block = (32, 8))]
pub fn stencil(u: &[f32], v: &mut [f32], n: usize) {
    let (c, r) = (global_idx().x, global_idx().y);
    if r == 0 || c == 0 || r + 1 >= n || c + 1 >= n {
        return;
    }
    let i = r * n + c;
    v[i] = (-4.0f32).mul_add(u[i], u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
}

#[kernel(block = (32, 8))]
pub fn transpose(a: &[f32], b: &mut [f32], n: usize) {
    let tile = shared::<[[f32; 33]; 32]>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (bx, by) = (block_idx().x * 32, block_idx().y * 32);
    for j in (0..32).step_by(8) {
        tile[ty + j][tx] = a[(by + ty + j) * n + bx + tx];
    }
    sync_threads();
    for j in (0..32).step_by(8) {
        b[(bx + ty + j) * n + by + tx] = tile[tx][ty + j];
    }
}

#[kernel(block = 256)]
pub fn reduce(x: &[f32], sums: &mut [f32]) {
    let mut sum = 0.0;
    for i in (global_idx().x..x.len()).step_by(global_dim().x) {
        sum += x[i];
    }
    let sum = block::sum(sum);
    if thread_idx().x == 0 {
        sums[block_idx().x] = sum;
    }
}

#[kernel(block = 256)]
pub fn histogram(x: &[u8], bins: &mut [u32]) {
    let local = shared::<[u32; 256]>();
    let thread = thread_idx().x;
    local[thread] = 0;
    sync_threads();
    for i in (global_idx().x..x.len()).step_by(global_dim().x) {
        atomic::add(&mut local[x[i] as usize], 1);
    }
    sync_threads();
    atomic::add(&mut bins[thread], local[thread]);
}

#[kernel(block = 256)]
pub fn softmax(x: &[f32], y: &mut [f32], cols: usize) {
    let (row, first) = (block_idx().x * cols, thread_idx().x);
    let mut top = f32::NEG_INFINITY;
    for c in (first..cols).step_by(256) {
        top = top.max(x[row + c]);
    }
    let top = block::max(top);
    let mut sum = 0.0;
    for c in (first..cols).step_by(256) {
        sum += (x[row + c] - top).exp();
    }
    let scale = 1.0 / block::sum(sum);
    for c in (first..cols).step_by(256) {
        y[row + c] = (x[row + c] - top).exp() * scale;
    }
}

#[kernel(block = 256)]
pub fn spmv(starts: &[u32], cols: &[u32], vals: &[f32], x: &[f32], y: &mut [f32]) {
    let (row, lane) = (global_idx().x / 32, thread_idx().x % 32);
    if row >= y.len() {
        return;
    }
    let mut sum = 0.0;
    for j in (starts[row] as usize + lane..starts[row + 1] as usize).step_by(32) {
        sum = vals[j].mul_add(x[cols[j] as usize], sum);
    }
    let sum = warp::sum(sum);
    if lane == 0 {
        y[row] = sum;
    }
}

#[kernel(block = (32, 8))]
pub fn sgemm_naive(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let (col, row) = (global_idx().x, global_idx().y);
    if row >= n || col >= n {
        return;
    }
    let mut sum = 0.0;
    for k in 0..n {
        sum = a[row * n + k].mul_add(b[k * n + col], sum);
    }
    c[row * n + col] = sum;
}

#[kernel(block = (32, 32))]
pub fn sgemm_tiled(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let ta = shared::<[[f32; 32]; 32]>();
    let tb = shared::<[[f32; 32]; 32]>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (col, row) = (global_idx().x, global_idx().y);
    let mut sum = 0.0;
    for t in (0..n).step_by(32) {
        ta[ty][tx] = a[row * n + t + tx];
        tb[ty][tx] = b[(t + ty) * n + col];
        sync_threads();
        for k in 0..32 {
            sum = ta[ty][k].mul_add(tb[k][tx], sum);
        }
        sync_threads();
    }
    c[row * n + col] = sum;
}

/// A 128 x 128 tile for each block, and 8 x 8 outputs for each thread.
#[kernel(block = 256, min_blocks = 2)]
pub fn sgemm_registers(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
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

/// A body is its position and its mass.
#[kernel(block = 256)]
pub fn nbody(bodies: &[[f32; 4]], forces: &mut [[f32; 4]]) {
    let tile = shared::<[[f32; 4]; 256]>();
    let me = bodies[global_idx().x];
    let mut f = [0.0f32; 4];
    for t in (0..bodies.len()).step_by(256) {
        tile[thread_idx().x] = bodies[t + thread_idx().x];
        sync_threads();
        for &o in tile.iter() {
            let (dx, dy, dz) = (o[0] - me[0], o[1] - me[1], o[2] - me[2]);
            let r = math::rsqrt(dx.mul_add(dx, dy.mul_add(dy, dz.mul_add(dz, 0.01))));
            let s = o[3] * r * r * r;
            f = [dx.mul_add(s, f[0]), dy.mul_add(s, f[1]), dz.mul_add(s, f[2]), 0.0];
        }
        sync_threads();
    }
    forces[global_idx().x] = f;
}

#[kernel(block = (32, 8))]
pub fn mandelbrot(image: &mut [u32], n: usize) {
    let (c, r) = (global_idx().x, global_idx().y);
    let (cx, cy) = (3.0 * c as f32 / n as f32 - 2.0, 3.0 * r as f32 / n as f32 - 1.5);
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < 1000 && x.mul_add(x, y * y) <= 4.0 {
        (x, y) = (x.mul_add(x, (-y).mul_add(y, cx)), (x + x).mul_add(y, cy));
        steps += 1;
    }
    image[r * n + c] = steps;
}
