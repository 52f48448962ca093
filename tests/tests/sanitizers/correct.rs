//! Right kernels that look wrong to a careless sanitizer.

use atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use ruda::prelude::*;

use crate::both_devices;

#[kernel]
fn locked_sum(lock: &mut [u32], y: &mut [u64]) {
    while atomic::compare_exchange(&mut lock[0], 0, 1).is_err() {}
    atomic::fence(Acquire);
    y[0] += global_idx().x as u64;
    atomic::store(&mut lock[0], 0, Release);
}

#[test]
fn every_lane_takes_a_lock() -> ruda::Result<()> {
    for device in both_devices() {
        let mut y = device.zeros(1)?;
        locked_sum::launch(&device, Launch::new(10, 100), &mut device.zeros(1)?, &mut y)?;
        assert_eq!(y.to_vec()?, [499_500]);
    }
    Ok(())
}

#[device]
fn sync_grid(arrivals: &mut u32, target: u32) {
    sync_threads();
    if thread_idx().x == 0 {
        atomic::fence(AcqRel);
        atomic::add(arrivals, 1);
        while atomic::load(arrivals, Relaxed) < target {}
        atomic::fence(AcqRel);
    }
    sync_threads();
}

#[kernel]
fn rotate(arrivals: &mut [u32], y: &mut [u32]) {
    let (i, blocks) = (global_idx().x, grid_dim().x as u32);
    for turn in 0..3 {
        let next = y[(i + 50) % y.len()];
        sync_grid(&mut arrivals[0], (2 * turn + 1) * blocks);
        y[i] = next;
        sync_grid(&mut arrivals[0], (2 * turn + 2) * blocks);
    }
}

#[test]
fn a_barrier_of_the_grid_orders_all_of_its_threads() -> ruda::Result<()> {
    for device in both_devices() {
        let mut y = device.upload(&Vec::from_iter(0..384))?;
        rotate::launch(&device, Launch::new(6, 64), &mut device.zeros(1)?, &mut y)?;
        assert_eq!(y.to_vec()?, Vec::from_iter((150..384).chain(0..150)));
    }
    Ok(())
}

#[kernel]
fn pads_and_returns(x: &[u8], y: &mut [u8]) {
    let tile = shared::<[u8; 64]>();
    let t = thread_idx().x;
    if t >= x.len() {
        tile[t] = 0;
        return;
    }
    tile[t] = x[t];
    sync_threads();
    y[t] = tile[t + 1];
}

#[test]
fn threads_may_write_neighbouring_bytes_and_return_before_a_barrier() -> ruda::Result<()> {
    for device in both_devices() {
        let (x, mut y) = (device.upload(&[1, 2, 3])?, device.zeros(3)?);
        pads_and_returns::launch(&device, Launch::new(1, 64), &x, &mut y)?;
        assert_eq!(y.to_vec()?, [2, 3, 0]);
    }
    Ok(())
}

#[kernel]
fn reduces_in_a_loop(y: &mut [u32]) {
    let mut value = 1;
    for _ in 0..3 {
        value = block::sum(value) + warp::max(warp::lane() as u32);
        value = block::min(value);
    }
    y[global_idx().x] = value;
}

#[test]
fn reductions_reuse_their_memory_in_blocks_of_any_size() -> ruda::Result<()> {
    for device in both_devices() {
        for threads in [1, 31, 64, 77] {
            let mut y = device.zeros(threads as usize)?;
            reduces_in_a_loop::launch(&device, Launch::new(1, y.len()), &mut y)?;
            let expected = (0..3).fold(1, |value, _| value * threads + (threads - 1) % 32);
            assert_eq!(y.to_vec()?, vec![expected; y.len()]);
        }
    }
    Ok(())
}
