use ruda::FaultKind;
use ruda::prelude::*;

use crate::{assert_witnesses, both_devices, fault_of, sanitizing};

#[kernel(allow(divergent_barrier))]
fn by_thread(y: &mut [u32]) {
    let t = thread_idx().x;
    if t < 32 {
        sync_threads(); // low half
        y[t] = 1;
    } else {
        sync_threads(); // high half
        y[t] = 2;
    }
}

#[kernel]
fn by_block(y: &mut [u32]) {
    if block_idx().x == 0 {
        sync_threads();
        y[global_idx().x] = 1;
    } else {
        sync_threads();
        y[global_idx().x] = 2;
    }
}

#[test]
fn divergent_barrier() -> ruda::Result<()> {
    let device = sanitizing();
    let mut y = device.zeros(64)?;
    by_thread::launch(&device, Launch::new(1, 64), &mut y)?;
    let fault = fault_of(&device);
    assert_eq!(fault.kind(), FaultKind::Divergence);
    assert_witnesses(&fault, &[("low half", 0), ("high half", 32)]);

    for device in both_devices() {
        let mut y = device.zeros(128)?;
        by_block::launch(&device, Launch::new(2, 64), &mut y)?;
        assert_eq!(y.to_vec()?, [[1; 64], [2; 64]].concat());
    }
    Ok(())
}

#[kernel]
fn skips_turns(turns: usize, y: &mut [u32]) {
    let t = thread_idx().x;
    let mut turn = 0;
    while turn < turns {
        sync_threads();
        turn += 1;
        if t == 0 {
            continue;
        }
        y[t] += 1;
    }
    for _ in 0..4 {
        sync_threads();
        if t == 1 {
            continue;
        }
        y[t] += 100;
    }
}

#[test]
fn duplicated_barrier() -> ruda::Result<()> {
    for device in both_devices() {
        for checks in [Checks::Auto, Checks::OnDevice, Checks::Validate] {
            device.set_checks(checks);
            let mut y = device.zeros(64)?;
            skips_turns::launch(&device, Launch::new(1, 64), 7, &mut y)?;
            device.synchronize_timeout(std::time::Duration::from_secs(60))?;
            assert_eq!(y.to_vec()?, [&[400, 7][..], &[407; 62]].concat());
        }
    }
    Ok(())
}

#[kernel]
fn fails_before_collectives(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 64]>();
    let t = thread_idx().x;
    tile[t] = x[t]; // one short
    sync_threads();
    y[t] = block::max(warp::shuffle_xor(tile[63 - t], 1));
}

#[test]
fn a_thread_that_failed_is_not_also_missed() -> ruda::Result<()> {
    let device = sanitizing();
    let (x, mut y) = (device.zeros(63)?, device.zeros(64)?);
    fails_before_collectives::launch(&device, Launch::new(1, 64), &x, &mut y)?;
    let fault = fault_of(&device);
    assert_eq!(fault.kind(), FaultKind::OutOfBounds);
    assert_witnesses(&fault, &[("one short", 63)]);
    Ok(())
}
