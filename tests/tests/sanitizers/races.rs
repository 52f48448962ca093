use ruda::FaultKind;
use ruda::prelude::*;

use crate::{assert_witnesses, both_devices, fault_of, sanitizing};

#[kernel]
fn fold(synchronized: bool, y: &mut [u32]) {
    let sums = shared::<[u32; 64]>();
    let t = thread_idx().x;
    sums[t] = t as u32 + 1;
    sums[t + 32] = t as u32 + 33;
    let mut distance = 32;
    while distance > 0 {
        if t < distance {
            let other = sums[t + distance]; // read
            sums[t] += other; // write
        }
        if synchronized {
            warp::sync();
        }
        distance /= 2;
    }
    if t == 0 {
        y[0] = sums[0];
    }
}

#[test]
fn works_only_in_debug() -> ruda::Result<()> {
    let device = sanitizing();
    fold::launch(&device, Launch::new(1, 32), false, &mut device.zeros(1)?)?;
    let fault = fault_of(&device);
    assert_eq!(fault.kind(), FaultKind::Race);
    assert_witnesses(&fault, &[("read", 0), ("write", 16)]);

    for device in both_devices() {
        let mut y = device.zeros(1)?;
        fold::launch(&device, Launch::new(1, 32), true, &mut y)?;
        assert_eq!(y.to_vec()?, [2080]);
    }
    Ok(())
}

#[device]
fn put(y: &mut [u16], i: usize) {
    y[i] = 1; // put
}

#[kernel]
fn puts_twice(y: &mut [u16]) {
    put(y, 5 + global_idx().y % 3);
}

#[test]
fn a_race_names_its_element_its_threads_and_their_callers() -> ruda::Result<()> {
    let device = sanitizing();
    let mut buffer = device.zeros(20)?;
    puts_twice::launch(&device, Launch::new((1, 2), (1, 2)), &mut buffer.slice_mut(9..))?;
    let fault = fault_of(&device);
    assert_eq!(fault.message(), "data race on `y[5]`");
    let threads: Vec<_> = fault
        .witnesses()
        .iter()
        .map(|it| (it.block().y, it.thread().y, it.stack().len()))
        .collect();
    assert_eq!(threads, [(1, 1, 2), (0, 0, 2)]);
    assert!(buffer.to_vec().is_err());

    puts_twice::launch(&device, Launch::new(1, (1, 3)), &mut device.zeros(8)?)?;
    device.synchronize()
}

#[test]
fn only_validate_has_sanitizers() -> ruda::Result<()> {
    let device = Device::simulator();
    device.set_checks(Checks::OnDevice);
    let mut y = device.zeros(8)?;
    puts_twice::launch(&device, Launch::new(4, 32), &mut y)?;
    assert_eq!(y.to_vec()?, [0, 0, 0, 0, 0, 1, 0, 0]);
    Ok(())
}

#[kernel]
fn indexes_by_garbage(written: bool, y: &mut [u32]) {
    let slot = shared::<u32>();
    let t = thread_idx().x;
    if written && t == 32 {
        *slot = 0; // write
    }
    let index = *slot as usize; // read
    y[index + t] = 1;
}

#[test]
fn a_bad_value_is_reported_and_not_the_panic_that_it_causes() -> ruda::Result<()> {
    let device = sanitizing();
    indexes_by_garbage::launch(&device, Launch::new(1, 64), false, &mut device.zeros(64)?)?;
    let fault = fault_of(&device);
    assert_eq!(fault.kind(), FaultKind::Uninitialized);
    assert_witnesses(&fault, &[("read", 0)]);

    indexes_by_garbage::launch(&device, Launch::new(1, 64), true, &mut device.zeros(64)?)?;
    let fault = fault_of(&device);
    assert_eq!(fault.kind(), FaultKind::Race);
    assert_witnesses(&fault, &[("write", 32), ("read", 0)]);
    Ok(())
}

#[kernel]
fn overwritten_at_once(y: &mut [u32]) {
    let slot = shared::<u32>();
    *slot = thread_idx().x as u32; // write
    y[thread_idx().x] = *slot;
}

#[test]
fn the_optimiser_hides_no_race() -> ruda::Result<()> {
    let device = sanitizing();
    overwritten_at_once::launch(&device, Launch::new(1, 2), &mut device.zeros(2)?)?;
    assert_witnesses(&fault_of(&device), &[("write", 1), ("write", 0)]);
    Ok(())
}

#[kernel]
fn stores_inline(y: &mut [u32]) {
    // SAFETY: the address is that of an element.
    unsafe { ruda::ptx::asm::<(), _>("st.u32 [{0}], {1};", (&raw mut y[0], 1u32)) } // inline
}

#[test]
fn inline_ptx_is_watched_too() -> ruda::Result<()> {
    let device = sanitizing();
    stores_inline::launch(&device, Launch::new(1, 2), &mut device.zeros(1)?)?;
    assert_witnesses(&fault_of(&device), &[("inline", 1), ("inline", 0)]);
    Ok(())
}
