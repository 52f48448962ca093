use ruda::prelude::*;

use crate::support::*;

#[kernel]
fn chatter(fail_at: usize) {
    let i = global_idx().x;
    println!("thread {i:03} says {:#x}", i * 16);
    assert_ne!(i, fail_at);
}

fn line(i: usize) -> String {
    format!("thread {i:03} says {:#x}", i * 16)
}

#[test]
fn lost_prints() -> ruda::Result<()> {
    let device = device();
    let lines = printed(&device);
    device.set_print_capacity(64);
    chatter::launch(&device, Launch::new(1, 100), usize::MAX)?;
    assert!(lines().is_empty(), "lines are shown at the next wait");
    device.synchronize()?;
    let mut shown = lines();
    assert_says(shown.pop().unwrap(), &["36 printed lines were dropped", "room for 64"]);
    shown.sort();
    shown.dedup();
    assert_eq!(shown.len(), 64);
    assert!(shown.iter().all(|shown| (0..100).any(|i| *shown == line(i))), "{shown:?}");

    chatter::launch(&device, Launch::new(1, 1), 0)?;
    fault(device.synchronize());
    assert_eq!(lines(), [line(0)]);
    Ok(())
}

#[test]
fn the_room_can_change_and_can_be_none() -> ruda::Result<()> {
    let device = device();
    let lines = printed(&device);
    for (capacity, shown) in [(0, 1), (5000, 5000), (2, 3)] {
        device.set_print_capacity(capacity);
        chatter::launch(&device, Launch::new(50, 100), usize::MAX)?;
        device.synchronize()?;
        assert_eq!(lines().len(), shown);
    }
    Ok(())
}

#[test]
fn a_stream_shows_its_own_lines_and_dropping_it_is_a_wait() -> ruda::Result<()> {
    let device = device();
    let (lines, stream) = (printed(&device), device.stream()?);
    chatter::launch(&stream, Launch::new(1, 1), 1)?;
    device.synchronize()?;
    assert!(lines().is_empty());
    drop(stream);
    assert_eq!(lines(), [line(0)]);
    Ok(())
}
