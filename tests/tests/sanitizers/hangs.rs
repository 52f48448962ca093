use std::time::Duration;

use ruda::prelude::*;
use ruda::{Error, FaultKind};

use crate::{assert_witnesses, fault_of, sanitizing};

#[rustfmt::skip]
#[kernel]
fn collatz(x: &[u64], y: &mut [u64]) {
    let t = thread_idx().x;
    let (mut n, mut steps) = (x[t], 0);
    while n != 1 { // outer
        for _ in 0..x.len() {
            steps += 1;
        }
        n = if n & 1 == 0 { n / 2 } else { 3 * n + 1 };
    }
    y[t] = steps / x.len() as u64;
}

#[test]
fn the_step_limit_names_the_loop_and_can_be_raised() -> ruda::Result<()> {
    let device = sanitizing();
    let mut y = device.zeros(3)?;
    device.set_step_limit(100_000);
    collatz::launch(&device, Launch::new(1, 3), &device.upload(&[6, 27, 0])?, &mut y)?;
    let fault = fault_of(&device);
    assert_eq!(fault.kind(), FaultKind::Timeout);
    assert_witnesses(&fault, &[("outer", 2)]);

    let x = device.upload(&[6, 27, 1])?;
    device.set_step_limit(500);
    collatz::launch(&device, Launch::new(1, 3), &x, &mut y)?;
    assert!(fault_of(&device).message().contains("step limit of 500"));
    device.set_step_limit(100_000);
    collatz::launch(&device, Launch::new(1, 3), &x, &mut y)?;
    assert_eq!(y.to_vec()?, [8, 111, 0]);
    Ok(())
}

#[test]
fn a_timeout_stops_the_simulator() -> ruda::Result<()> {
    let device = sanitizing();
    device.set_step_limit(u64::MAX);
    collatz::launch(&device, Launch::new(1, 1), &device.upload(&[0])?, &mut device.zeros(1)?)?;
    let Err(Error::Fault(fault)) = device.synchronize_timeout(Duration::from_millis(200)) else {
        panic!("0 never becomes 1");
    };
    assert_eq!(fault.kind(), FaultKind::Timeout);
    Ok(())
}

#[kernel]
fn waits_for_last(x: &[u32], flag: &mut [u32]) {
    let i = global_idx().x;
    if i == global_dim().x - 1 {
        atomic::store(&mut flag[0], x[0], atomic::Ordering::Release); // store
    }
    while atomic::load(&flag[0], atomic::Ordering::Acquire) == 0 {} // wait
}

#[test]
fn a_wait_ends_with_its_flag_with_a_failure_or_as_a_deadlock() -> ruda::Result<()> {
    let device = sanitizing();
    device.set_step_limit(u64::MAX);
    let launch = |x: &[u32]| {
        waits_for_last::launch(
            &device,
            Launch::new(5, 64),
            &device.upload(x)?,
            &mut device.zeros(1)?,
        )
    };
    launch(&[1])?;
    device.synchronize()?;

    launch(&[])?;
    assert_witnesses(&fault_of(&device), &[("store", 63)]);

    launch(&[0])?;
    let fault = fault_of(&device);
    assert!(fault.message().starts_with("deadlock"), "{fault}");
    assert_witnesses(&fault, &[("wait", 0)]);
    Ok(())
}
