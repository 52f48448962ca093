//! Garbage never comes back as `Ok`.

use ruda::prelude::*;

use crate::kernels::*;
use crate::support::*;

#[test]
fn outputs_keep_returning_the_fault_and_inputs_do_not() -> ruda::Result<()> {
    let device = device();
    let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(3)?);
    let (mut ahead, mut behind) = (device.zeros(1)?, device.zeros(1)?);
    increment::launch(&device, Launch::threads(1), &mut ahead)?;
    successor::launch(&device, Launch::threads(3), &x, &mut y)?;
    increment::launch(&device, Launch::threads(1), &mut behind)?;

    let first = fault(x.to_vec()).to_string();
    device.synchronize()?;
    assert_eq!((x.to_vec()?, ahead.to_vec()?), (vec![1, 2], vec![1]));
    for _ in 0..2 {
        assert_eq!(fault(y.to_vec()).to_string(), first);
        assert_eq!(fault(behind.copy_to_host(&mut [0])).to_string(), first);
        assert_eq!(fault(y.slice(1..).cast::<u8>()?.to_vec()).to_string(), first);
    }
    Ok(())
}

#[test]
fn every_kind_of_write_heals_a_buffer() -> ruda::Result<()> {
    let device = device();
    let (x, mut y) = (device.upload(&[6, 6])?, device.zeros(2)?);
    type Write<'a> = &'a dyn Fn(&mut Buffer<u32>) -> ruda::Result<()>;
    let writes: [Write; 4] = [
        &|y| y.fill(7),
        &|y| y.copy_from_host(&[7, 7]),
        &|y| y.copy_from(&device.upload(&[7, 7])?),
        &|y| successor::launch(&device, Launch::threads(2), &x, y),
    ];
    for write in writes {
        spoil(&device, &mut y);
        fault(y.to_vec());
        write(&mut y)?;
        assert_eq!(y.to_vec()?, [7, 7]);
    }
    spoil(&device, &mut y);
    fault(y.to_vec());
    y.clear_fault();
    assert_eq!(y.to_vec()?, [7, 7]);
    Ok(())
}

#[test]
fn a_launch_that_is_refused_or_empty_heals_nothing() -> ruda::Result<()> {
    let device = device();
    let mut y = device.zeros(2)?;
    spoil(&device, &mut y);
    fault(device.synchronize());
    increment::launch(&device, Launch::new(1, 2000), &mut y).unwrap_err();
    increment::launch(&device, Launch::threads(0), &mut y)?;
    y.copy_from_host(&[1]).unwrap_err();
    fault(y.to_vec());
    Ok(())
}

#[test]
fn only_the_elements_that_could_be_written_are_spoiled() -> ruda::Result<()> {
    let device = device();
    let mut y = device.zeros(8)?;
    spoil(&device, &mut y.slice_mut(2..7));
    fault(device.synchronize());
    y.slice_mut(4..5).fill(9)?;
    let readable: Vec<_> = (0..8).map(|i| y.slice(i..=i).to_vec().is_ok()).collect();
    assert_eq!(readable, [true, true, false, false, true, false, false, true]);
    Ok(())
}

#[test]
fn many_views_written_behind_a_fault_are_all_spoiled() -> ruda::Result<()> {
    let device = device();
    let mut y = device.zeros(200)?;
    require::launch(&device, Launch::new(1, 1), false, 0)?;
    for i in 0..200 {
        increment::launch(&device, Launch::new(1, 1), &mut y.slice_mut(i..=i))?;
    }
    fault(device.synchronize());
    assert!((0..200).all(|i| y.slice(i..=i).to_vec().is_err()));
    Ok(())
}

#[test]
fn garbage_spoils_what_is_made_from_it_before_and_after_the_fault_is_known() -> ruda::Result<()> {
    for known in [false, true] {
        let device = device();
        let other = device.stream()?;
        let mut y = device.zeros(2)?;
        let (mut computed, mut copied) = (device.zeros(2)?, device.zeros(2)?);
        let mut pinned = device.pinned(2)?;
        spoil(&device, &mut y);
        if known {
            fault(device.synchronize());
        }
        successor::launch(&other, Launch::threads(2), &y, &mut computed)?;
        other.copy(&computed, &mut copied)?;
        other.copy_to_pinned(&copied, &mut pinned)?;
        other.synchronize()?;
        fault(pinned.as_slice());
        fault(computed.to_vec());
        fault(copied.to_vec());
        fault(Device::simulator().zeros(2)?.copy_from_peer(&copied));
        device.synchronize()?;
    }
    Ok(())
}

#[test]
fn another_streams_update_does_not_hide_a_fault_that_is_not_yet_known() -> ruda::Result<()> {
    let device = device();
    let other = device.stream()?;
    let mut y = device.zeros(2)?;
    spoil(&device, &mut y);
    increment::launch(&other, Launch::threads(2), &mut y)?;
    other.synchronize()?;
    fault(y.to_vec());
    device.synchronize()
}
