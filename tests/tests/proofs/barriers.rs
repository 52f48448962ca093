//! Barriers under control that all of a block's threads share. That these compile is half of each
//! test, and `Validate`'s sanitizer on the simulator the other half. The refusals are UI tests.

use ruda::Result;
use ruda::prelude::*;

#[device]
fn rotate(value: u32) -> u32 {
    let (ring, thread) = (shared::<[u32; 64]>(), thread_idx().x);
    ring[thread] = value;
    sync_threads();
    let next = ring[(thread + 1) % 64];
    sync_threads();
    next
}

#[kernel(block = 64)]
fn shared_conditions(limits: &[u32], y: &mut [u32]) {
    let (flag, thread) = (shared::<[u32; 1]>(), thread_idx().x);
    let mut value = thread as u32;
    if block_idx().x == 1 && thread_idx().y == 0 {
        value = rotate(value);
    }
    for _ in 0..limits[block_idx().x] {
        value = rotate(value);
    }
    while block::max(value) > 20 {
        value = rotate(value / 2);
    }
    if thread == 0 {
        flag[0] = value;
    }
    sync_threads();
    let copies = [flag[0], limits[0], limits[1]];
    if copies[limits[0] as usize % 3] < 100 {
        value = rotate(value);
    }
    y[global_idx().x] = value;
}

#[test]
fn conditions_that_a_block_shares_may_guard_barriers() -> Result<()> {
    let device = crate::device(Checks::Validate)?;
    let (limits, mut y) = (device.upload(&[3, 5])?, device.zeros(128)?);
    shared_conditions::launch(&device, Launch::blocks(2), &limits, &mut y)?;
    let want = (0..128).map(|i| (i + if i < 64 { 6 } else { 9 }) % 64 / 4);
    assert_eq!(y.to_vec()?, want.collect::<Vec<u32>>());
    Ok(())
}

#[kernel(block = 64)]
fn threads_rejoin(y: &mut [u32]) {
    let (part, thread) = (shared::<[u32; 64]>(), thread_idx().x);
    if thread >= y.len() {
        return;
    }
    part[thread] = 0;
    for turn in 0..3 {
        sync_threads();
        if thread == turn {
            continue;
        }
        for k in 0..thread {
            if k == 2 {
                break;
            }
            part[thread] += 1;
        }
    }
    sync_threads();
    y[thread] = part[y.len() - 1 - thread];
}

#[test]
fn threads_may_return_early_or_part_between_barriers() -> Result<()> {
    let device = crate::device(Checks::Validate)?;
    let mut y = device.zeros(5)?;
    threads_rejoin::launch(&device, Launch::blocks(1), &mut y)?;
    assert_eq!(y.to_vec()?, [6, 6, 4, 2, 0]);
    Ok(())
}
