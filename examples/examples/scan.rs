//! A prefix sum in one pass, with decoupled look-back.
//!
//!     cargo run --release --example scan -- 100000000
//!
//! Each block sums a tile and publishes that sum at once. It then adds up the sums of the tiles
//! before it, back to one whose whole prefix is already known. Sums wrap.

use std::process::ExitCode;

use ruda::atomic::Ordering::Relaxed;
use ruda::prelude::*;
use ruda_examples::{Result, count_argument, exit_code, expect_same};

#[device]
const PER_THREAD: usize = 4;

#[device]
const TILE: usize = 256 * PER_THREAD;

// A tile's status is 0 until it holds one of these flags and a sum. They share a word, so relaxed
// accesses are enough.
#[device]
const OWN_SUM: u64 = 1 << 32;

#[device]
const WHOLE_PREFIX: u64 = 2 << 32;

/// The sum over this lane and the lanes below it.
#[device]
fn warp_scan(mut sum: u32) -> u32 {
    for distance in [1, 2, 4, 8, 16] {
        let below = warp::shuffle_up(sum, distance);
        if warp::lane() >= distance {
            sum = sum.wrapping_add(below);
        }
    }
    sum
}

/// The sum of all tiles before `tile`. A warp calls it, and reads 32 statuses at a time.
#[device]
fn look_back(status: &[u64], tile: usize) -> u32 {
    let mut prefix = 0u32;
    let mut end = tile;
    loop {
        let seen = match end.checked_sub(warp::lane() + 1) {
            Some(earlier) => atomic::load(&status[earlier], Relaxed),
            None => WHOLE_PREFIX,
        };
        let last = warp::ballot(seen >= WHOLE_PREFIX).trailing_zeros() as usize;
        let needed = warp::lane() <= last;
        if warp::any(needed && seen == 0) {
            continue;
        }
        let window = warp_scan(if needed { seen as u32 } else { 0 });
        prefix = prefix.wrapping_add(warp::shuffle(window, 31));
        if last < 32 {
            return prefix;
        }
        end -= 32;
    }
}

#[kernel(block = 256)]
fn scan(input: &[u32], output: &mut [u32], status: &mut [u64], tickets: &mut [usize]) {
    let (tile, before_tile) = (shared::<usize>(), shared::<u32>());
    let warp_sums = shared::<[u32; 8]>();
    let thread = thread_idx().x;

    // Blocks start in any order. With tickets, a block waits only for those that have started.
    if thread == 0 {
        *tile = atomic::add(&mut tickets[0], 1);
    }
    sync_threads();
    let tile = *tile;
    let first = tile * TILE + thread * PER_THREAD;

    let mut own = 0u32;
    let sums: [u32; PER_THREAD] = std::array::from_fn(|i| {
        own = own.wrapping_add(input.get(first + i).copied().unwrap_or(0));
        own
    });
    let in_warp = warp_scan(own);
    if warp::lane() == 31 {
        warp_sums[thread / 32] = in_warp;
    }
    sync_threads();
    let of_warps =
        |count: usize| warp_sums.iter().take(count).fold(0u32, |a, &b| a.wrapping_add(b));

    if thread < 32 {
        let total = of_warps(8);
        if thread == 0 {
            atomic::store(&mut status[tile], OWN_SUM | u64::from(total), Relaxed);
        }
        let prefix = look_back(status, tile);
        if thread == 0 {
            let whole = WHOLE_PREFIX | u64::from(prefix.wrapping_add(total));
            atomic::store(&mut status[tile], whole, Relaxed);
            *before_tile = prefix;
        }
    }
    sync_threads();

    let before =
        before_tile.wrapping_add(of_warps(thread / 32)).wrapping_add(in_warp.wrapping_sub(own));
    for (i, sum) in sums.into_iter().enumerate() {
        if let Some(slot) = output.get_mut(first + i) {
            *slot = before.wrapping_add(sum);
        }
    }
}

fn run() -> Result {
    let len = count_argument("items", 50_001, 1 << 30)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut numbers: Vec<u32> = (0..len).map(|_| random.u32(..)).collect();

    let device = Device::auto()?;
    let input = device.upload(&numbers)?;
    let mut output = device.zeros(len)?;
    let tiles = len.div_ceil(TILE);
    let (mut status, mut tickets) = (device.zeros(tiles)?, device.zeros(1)?);
    scan::launch(&device, Launch::blocks(tiles), &input, &mut output, &mut status, &mut tickets)?;

    for i in 1..len {
        numbers[i] = numbers[i].wrapping_add(numbers[i - 1]);
    }
    expect_same("the sums", &output.to_vec()?, &numbers)?;
    println!("{len} prefix sums in {tiles} tiles, as on the host");
    Ok(())
}

fn main() -> ExitCode {
    exit_code(run())
}
