//! Causal attention, fused, in safe Rust. The scores never leave registers: each block walks
//! along the keys and rescales its sums whenever a row's greatest score grows.

#![allow(clippy::needless_range_loop, reason = "a fragment's index is also its place in a tile")]

use ruda::prelude::*;
use ruda::tensor::{
    Accumulator, Matrix, MatrixMut, SharedMemory, Tile, commit_copies, wait_copies,
};

#[device]
pub const HEAD: usize = 128;
/// A block has this many queries, 32 for each warp.
#[device]
const QUERIES: usize = 128;
/// It takes this many keys at a time.
#[device]
const KEYS: usize = 64;

/// Combines the values of the four lanes that hold one row of a fragment.
#[device]
fn along_row(value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let pair = combine(value, warp::shuffle_xor(value, 1));
    combine(pair, warp::shuffle_xor(pair, 2))
}

/// Each of `q`, `k`, `v` and `out` is a row-major `len` x `HEAD` matrix for each head.
#[kernel(block = 128, fast_math)]
pub fn attention(q: &[bf16], k: &[bf16], v: &[bf16], out: &mut [bf16], len: usize) {
    let head = block_idx().x * len * HEAD;
    let [q, k, v] = [q, k, v].map(|all| Matrix::new(&all[head..], len, HEAD));
    // The last queries see the most keys, so they start first.
    let top = (grid_dim().y - 1 - block_idx().y) * QUERIES;
    let down = thread_idx().x / 32 * 2;
    let scale = std::f32::consts::LOG2_E / (HEAD as f32).sqrt();

    let mut memory = SharedMemory::dynamic();
    let q_tile = memory.tile::<bf16, QUERIES, HEAD>();
    let k_tile = memory.tile::<bf16, KEYS, HEAD>();
    let v_tile = memory.tile::<bf16, KEYS, HEAD>();
    q_tile.copy_async(q, top, 0);
    k_tile.copy_async(k, 0, 0);
    commit_copies();

    // A lane has parts of four rows: two in each of its warp's two fragments.
    let mut sums = [[Accumulator::ZERO; HEAD / 16]; 2];
    let mut greatest = [f32::NEG_INFINITY; 4];
    let mut total = [0.0f32; 4];
    let end = len.min(top + QUERIES);
    for first in (0..end).step_by(KEYS) {
        wait_copies::<0>();
        sync_threads();
        v_tile.copy_async(v, first, 0);
        commit_copies();
        let mut scores = [[Accumulator::ZERO; KEYS / 16]; 2];
        #[unroll]
        for slice in 0..HEAD / 16 {
            let queries = [0, 1].map(|i| q_tile.load_a(down + i, slice));
            #[unroll]
            for j in 0..KEYS / 16 {
                let keys = k_tile.load_b_transposed(j, slice);
                scores[0][j].add_product(queries[0], keys);
                scores[1][j].add_product(queries[1], keys);
            }
        }

        wait_copies::<0>();
        sync_threads();
        if first + KEYS < end {
            k_tile.copy_async(k, first + KEYS, 0);
            commit_copies();
        }
        if first >= top {
            let ahead = (first - top) as u32;
            #[unroll]
            for index in 0..KEYS {
                let (i, j, value) = (index / 32, index / 8 % 4, index % 8);
                let (row, col) = Accumulator::position(value);
                if ahead + (j * 16 + col) as u32 > ((down + i) * 16 + row) as u32 {
                    scores[i][j].values[value] = f32::NEG_INFINITY;
                }
            }
        }

        #[unroll]
        for row in 0..4 {
            // The row's part of fragment `n / 4`: see `Accumulator::position`.
            let (i, at) = (row / 2, |n: usize| row % 2 * 2 + n % 2 + n / 2 % 2 * 4);
            let mut most = greatest[row];
            #[unroll]
            for n in 0..KEYS / 4 {
                most = most.max(scores[i][n / 4].values[at(n)]);
            }
            most = along_row(most, |a, b| a.max(b));
            let shrink = ((greatest[row] - most) * scale).exp2();
            greatest[row] = most;
            total[row] *= shrink;
            #[unroll]
            for n in 0..KEYS / 4 {
                let score = &mut scores[i][n / 4].values[at(n)];
                *score = score.mul_add(scale, -most * scale).exp2();
                total[row] += *score;
            }
            #[unroll]
            for n in 0..HEAD / 4 {
                sums[i][n / 4].values[at(n)] *= shrink;
            }
        }

        #[unroll]
        for slice in 0..KEYS / 16 {
            let weights = [0, 1].map(|i| scores[i][slice].to_fragment::<bf16>());
            #[unroll]
            for j in 0..HEAD / 16 {
                let values = v_tile.load_b(slice, j);
                sums[0][j].add_product(weights[0], values);
                sums[1][j].add_product(weights[1], values);
            }
        }
    }

    // Each warp overwrites only the queries that it alone read.
    warp::sync();
    let share = total.map(|part| 1.0 / along_row(part, |a, b| a + b));
    #[unroll]
    for index in 0..HEAD / 8 {
        let (i, j) = (index % 2, index / 2);
        let values = std::array::from_fn(|n| sums[i][j].values[n] * share[i * 2 + n / 2 % 2]);
        q_tile.store(down + i, j, Accumulator { values });
    }
    sync_threads();
    q_tile.copy_to(&mut MatrixMut::new(&mut out[head..], len, HEAD), top, 0);
}

/// The launch for `heads` sequences of `len` tokens.
pub fn shape(heads: usize, len: usize) -> Launch {
    let bytes = Tile::<bf16, QUERIES, HEAD>::BYTES + 2 * Tile::<bf16, KEYS, HEAD>::BYTES;
    Launch::blocks((heads, len.div_ceil(QUERIES))).shared_bytes(bytes)
}
