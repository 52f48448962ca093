//! The ordinary ways to index, each proved at exactly the length that it needs.

use ruda::prelude::*;

crate::exact_proofs! {
    edge_guarded_matmul: Launch::threads((20, 20)), 20, 400, 400;
    tree_reduction: Launch::new(3, 64).shared_bytes(256), 150, 150, 3;
    tree_reduction_by_shifts: Launch::blocks(3), 0, 192, 3;
    hillis_steele_scan: Launch::new(2, 64).shared_bytes(512), 100, 100, 100;
    clamped_halo: Launch::threads((19, 19)), 19, 361, 361;
    saturating_halo: Launch::threads(70), 70, 70, 70;
    signed_halo: Launch::threads((19, 19)), 19, 361, 361;
    halo_in_i32: Launch::threads((19, 19)), 19, 361, 361;
    wrapping_halo: Launch::threads((19, 19)), 19, 361, 361;
    optional_halo: Launch::threads(70), 70, 70, 70;
    periodic_halo: Launch::threads(70), 70, 70, 70;
    shared_halo: Launch::threads(70), 70, 70, 70;
    quotient_and_remainder: Launch::threads(77), 11, 77, 77;
    channels_last: Launch::threads(60), 5, 60, 60;
    remainder_by_subtraction: Launch::threads(77), 11, 77, 77;
    row_slices: Launch::threads(9), 13, 117, 9;
    chunks_and_windows: Launch::threads(9), 13, 117, 9;
    mask: Launch::threads(70), 32, 32, 70;
    bitonic_step: Launch::threads(512), 8, 512, 512;
    butterfly: Launch::threads(256), 8, 512, 512;
    neighbours: Launch::threads(70), 70, 70, 70;
    reversed: Launch::threads(70), 70, 70, 70;
    groups_of_four: Launch::threads(18), 72, 72, 18;
    triangle: Launch::threads(12), 12, 78, 12;
    local_arrays: Launch::threads(9), 6, 54, 9;
    sizes_in_u32: Launch::threads((9, 7)), 9, 63, 63;
    chosen_layout: Launch::threads((9, 7)), 9, 63, 63;
}

#[kernel(block = (8, 8))]
fn edge_guarded_matmul(x: &[u32], y: &mut [u32], n: usize) {
    let (ta, tb) = (shared::<[[u32; 8]; 8]>(), shared::<[u32; 64]>());
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (col, row) = (global_idx().x, global_idx().y);
    let mut sum = 0;
    for tile in 0..n.div_ceil(8) {
        let t = tile * 8;
        ta[ty][tx] = if row < n && t + tx < n { x[row * n + t + tx] } else { 0 };
        tb[ty * 8 + tx] = if t + ty < n && col < n { x[(t + ty) * n + col] } else { 0 };
        sync_threads();
        for k in 0..(n - t).min(8) {
            sum += ta[ty][k] * tb[k * 8 + tx];
        }
        sync_threads();
    }
    if row < n && col < n {
        y[row * n + col] = sum;
    }
}

#[kernel]
fn tree_reduction(x: &[u32], y: &mut [u32], n: usize) {
    let (part, thread, i) = (dynamic_shared::<u32>(), thread_idx().x, global_idx().x);
    part[thread] = if i < n { x[i] } else { 0 };
    let mut s = block_dim().x / 2;
    while s > 0 {
        sync_threads();
        if thread < s {
            part[thread] += part[thread + s];
        }
        s /= 2;
    }
    if thread == 0 {
        y[block_idx().x] = part[0];
    }
}

#[kernel(block = 64)]
fn tree_reduction_by_shifts(x: &[u32], y: &mut [u32], _n: usize) {
    let (part, thread) = (shared::<[u32; 64]>(), thread_idx().x);
    part[thread] = x[global_idx().x];
    for level in (0..6).rev() {
        sync_threads();
        if thread < 1 << level {
            part[thread] += part[thread + (1 << level)];
        }
    }
    if thread == 0 {
        y[block_idx().x] = part[0];
    }
}

#[kernel]
fn hillis_steele_scan(x: &[u32], y: &mut [u32], n: usize) {
    let (both, width) = (dynamic_shared::<u32>(), block_dim().x);
    let (thread, i) = (thread_idx().x, global_idx().x);
    both[thread] = if i < n { x[i] } else { 0 };
    let (mut from, mut distance) = (0, 1);
    while distance < width {
        sync_threads();
        let before = if thread >= distance { both[from * width + thread - distance] } else { 0 };
        both[(1 - from) * width + thread] = both[from * width + thread] + before;
        (from, distance) = (1 - from, distance * 2);
    }
    if i < n {
        y[i] = both[from * width + thread];
    }
}

#[kernel]
fn clamped_halo(x: &[u32], y: &mut [u32], n: usize) {
    let (c, r) = (global_idx().x, global_idx().y);
    if r >= n || c >= n {
        return;
    }
    let last = n as isize - 1;
    for dr in -2..=2 {
        for dc in -2..=2 {
            let row = (r as isize + dr).clamp(0, last) as usize;
            let col = (c as isize + dc).min(last).max(0) as usize;
            y[r * n + c] += x[row * n + col];
        }
    }
}

#[kernel]
fn saturating_halo(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x;
    if i < n {
        y[i] = x[i.saturating_sub(1)] + x[(i + 1).min(n - 1)];
        for j in i.saturating_sub(3)..(i + 4).min(n) {
            y[i] += x[j];
        }
    }
}

#[kernel]
fn signed_halo(x: &[u32], y: &mut [u32], n: usize) {
    let (c, r) = (global_idx().x, global_idx().y);
    if r < n && c < n {
        for dr in -1..=1isize {
            for dc in -1..=1isize {
                let (row, col) = (r as isize + dr, c as isize + dc);
                if row >= 0 && col >= 0 && (row as usize) < n && col < n as isize {
                    y[r * n + c] += x[row as usize * n + col as usize];
                }
            }
        }
    }
}

#[kernel]
fn halo_in_i32(x: &[u32], y: &mut [u32], n: i32) {
    let (c, r) = (global_idx().x as i32, global_idx().y as i32);
    if r >= n || c >= n {
        return;
    }
    for row in r - 1..=r + 1 {
        for col in c - 1..c + 2 {
            if !(0..n).contains(&row) || col < 0 || col >= n {
                continue;
            }
            y[(r * n + c) as usize] += x[(row * n + col) as usize];
        }
    }
}

#[kernel]
fn wrapping_halo(x: &[u32], y: &mut [u32], n: usize) {
    let (c, r) = (global_idx().x, global_idx().y);
    if r < n && c < n {
        for k in 0..9 {
            let (row, col) = ((r + k / 3).wrapping_sub(1), (c + k % 3).wrapping_sub(1));
            if row < n && col < n {
                y[r * n + c] += x[row * n + col];
            }
        }
    }
}

#[device]
fn neighbour(i: usize, by: isize, n: usize) -> Option<usize> {
    let j = i as isize + by;
    if j < 0 || j >= n as isize {
        return None;
    }
    Some(j as usize)
}

#[kernel]
fn optional_halo(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x;
    let Some(out) = y.get_mut(i) else { return };
    for by in -4..5 {
        if let Some(j) = neighbour(i, by, n) {
            *out += x[j];
        }
    }
    if let Some(j) = i.checked_sub(2) {
        *out += x[j];
    }
    for by in -3..=3 {
        *out += i.checked_add_signed(by).filter(|&j| j < n).map_or(0, |j| x[j]);
    }
}

#[kernel]
fn periodic_halo(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x;
    if i < n {
        let (left, right) =
            (if i == 0 { n - 1 } else { i - 1 }, if i == n - 1 { 0 } else { i + 1 });
        let far = (i as isize - 5).rem_euclid(n as isize) as usize;
        y[i] = x[left] + x[right] + x[(i + n - 2) % n] + x[far];
    }
}

#[kernel(block = 32)]
fn shared_halo(x: &[u32], y: &mut [u32], n: usize) {
    let (tile, thread, first) = (shared::<[u32; 38]>(), thread_idx().x, block_idx().x * 32);
    for k in (thread..38).step_by(32) {
        tile[k] = if first + k >= 3 && first + k - 3 < n { x[first + k - 3] } else { 0 };
    }
    sync_threads();
    if first + thread < n {
        y[first + thread] = tile[thread..thread + 7].iter().sum();
    }
}

#[kernel]
fn quotient_and_remainder(x: &[u32], y: &mut [u32], cols: usize) {
    let (i, rows) = (global_idx().x, y.len() / cols);
    if i < rows * cols {
        y[i] = x[i % cols * rows + i / cols];
    }
}

#[kernel]
fn channels_last(x: &[u32], y: &mut [u32], width: usize) {
    let (i, height) = (global_idx().x, 4);
    if i < y.len() {
        let (channel, col, row) = (i % 3, i / 3 % width, i / (3 * width));
        y[i] = x[(channel * height + row) * width + col];
    }
}

#[kernel]
fn remainder_by_subtraction(x: &[u32], y: &mut [u32], cols: usize) {
    let i = global_idx().x;
    if i < 7 * cols {
        let row = i / cols;
        y[i] = x[(i - row * cols) * 7 + row];
    }
}

#[kernel]
fn row_slices(x: &[u32], y: &mut [u32], cols: usize) {
    let r = global_idx().x;
    if r < y.len() {
        let (row, same) = (&x[r * cols..(r + 1) * cols], &x[r * cols..][..cols]);
        let (left, right) = row.split_at(cols / 2);
        for c in 0..cols {
            y[r] += row[c] * same[cols - 1 - c];
        }
        for (c, value) in left.iter().enumerate() {
            y[r] += value * right[c];
        }
    }
}

#[kernel]
fn chunks_and_windows(x: &[u32], y: &mut [u32], cols: usize) {
    let r = global_idx().x;
    if r < y.len() {
        let row = &x[r * cols..r * cols + cols];
        y[r] = row.windows(3).map(|three| three[0] * three[2]).sum::<u32>()
            + row.chunks(4).map(|some| some[0] + some[some.len() - 1]).sum::<u32>()
            + row.chunks_exact(2).map(|pair| pair[1]).sum::<u32>();
    }
}

#[kernel]
fn mask(x: &[u32], y: &mut [u32], capacity: usize) {
    let i = global_idx().x;
    if i < y.len() {
        let hash = x[i & (capacity - 1)].wrapping_mul(2_654_435_761) as usize;
        y[i] = x[hash & (capacity - 1)] + x[hash % x.len()] + x[hash >> 28];
    }
}

#[kernel]
fn bitonic_step(x: &[u32], y: &mut [u32], distance: usize) {
    let i = global_idx().x;
    let partner = i ^ distance;
    y[i] = if partner > i { x[i].min(x[partner]) } else { x[i].max(x[partner]) };
}

#[kernel]
fn butterfly(x: &[u32], y: &mut [u32], half: usize) {
    let i = global_idx().x;
    let (by_mask, by_remainder) = (2 * i - (i & (half - 1)), (i - i % half) * 2 + i % half);
    y[by_mask] = x[by_mask] + x[by_mask + half];
    y[by_remainder + half] = x[by_remainder] ^ x[by_remainder + half];
}

#[kernel]
fn neighbours(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x;
    if i < n {
        y[i] = (i == 0 || x[i] != x[i - 1]) as u32;
        if i != n - 1 {
            y[i] += x[i + 1];
        }
        if i > 0 && i < n - 1 {
            y[i] += x[i - 1] + x[i + 1] + x[(i - 1) / 2] + x[i & !3];
        }
    }
}

#[kernel]
fn reversed(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x;
    if i < n {
        y[n - 1 - i] = x[i] + x[i.abs_diff(n / 2)];
    }
}

#[kernel]
fn groups_of_four(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x * 4;
    if i < n {
        y[i / 4] = x[i] + x[i + 1] + x[i + 2] + x[i + 3];
    }
}

#[kernel]
fn triangle(x: &[u32], y: &mut [u32], n: usize) {
    let i = global_idx().x;
    if i < n {
        for j in 0..=i {
            y[i] += x[i * (i + 1) / 2 + j];
        }
    }
}

#[kernel]
fn local_arrays(x: &[u32], y: &mut [u32], n: usize) {
    let r = global_idx().x;
    if r < y.len() {
        let (mut odd, mut count) = ([0; 8], 0);
        for k in 0..n {
            if x[r * n + k] % 2 == 1 {
                odd[count] = x[r * n + k];
                count += 1;
            }
        }
        y[r] = odd[r % 8] + odd[count.min(7)];
    }
}

#[kernel]
fn sizes_in_u32(x: &[u32], y: &mut [u32], width: u32) {
    let (c, r) = (global_idx().x as u32, global_idx().y as u32);
    if c < width && r < 7 {
        y[(r * width + c) as usize] = x[(c * 7 + r) as usize];
    }
}

#[kernel]
fn chosen_layout(x: &[u32], y: &mut [u32], width: usize) {
    let (c, r) = (global_idx().x, global_idx().y);
    if c < width && r < 7 {
        let transposed = width % 2 == 1;
        y[r * width + c] = x[if transposed { c * 7 + r } else { r * 100 + c }];
    }
}
