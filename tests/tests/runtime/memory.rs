use std::slice::GetDisjointMutError::{IndexOutOfBounds, OverlappingIndices};

use ruda::Error;
use ruda::prelude::*;

use crate::kernels::*;
use crate::support::*;

#[test]
fn views_are_launch_arguments() -> ruda::Result<()> {
    let device = device();
    let mut buffer = device.upload(&[1, 2, 3, 0, 0, 0, 0])?;
    let (front, mut back) = buffer.split_at_mut(3);
    successor::launch(&device, Launch::threads(3), &front, &mut back.slice_mut(..3))?;
    let [mut last, first] = buffer.get_disjoint_mut([6..7, 0..1]).unwrap();
    successor::launch(&device, Launch::threads(1), &first, &mut last)?;
    assert_eq!(buffer.to_vec()?, [1, 2, 3, 2, 3, 4, 2]);

    let mut y = device.zeros(3)?;
    successor::launch(&device, Launch::threads(3), &buffer.slice(1..).slice(..2), &mut y)?;
    assert_says(fault(y.to_vec()).message(), &["the len is 2 but the index is 2"]);
    Ok(())
}

#[test]
fn references_reborrow() -> ruda::Result<()> {
    fn twice(on: &Stream, x: &Buffer<u32>, y: &mut ViewMut<u32>) -> ruda::Result<()> {
        successor::launch(on, Launch::threads(1), x, y)?;
        increment::launch(on, Launch::threads(1), y)
    }
    let device = device();
    let mut y = device.zeros(1)?;
    twice(&device, &device.upload(&[1])?, &mut y.slice_mut(..))?;
    assert_eq!(y.to_vec()?, [3]);
    Ok(())
}

#[test]
fn fills_of_every_width_stay_within_their_view() -> ruda::Result<()> {
    fn check<T: bytemuck::Pod + PartialEq + std::fmt::Debug>(
        device: &Device,
        value: T,
    ) -> ruda::Result<()> {
        for len in [0, 1, 2, 37] {
            let (mut buffer, mut expected) = (device.zeros(len + 2)?, vec![T::zeroed(); len + 2]);
            buffer.slice_mut(1..len + 1).fill(value)?;
            expected[1..len + 1].fill(value);
            assert_eq!(buffer.to_vec()?, expected);
        }
        Ok(())
    }
    let device = device();
    check(&device, 7u8)?;
    check(&device, 0x0102u16)?;
    check(&device, [1u8, 2, 3])?;
    check(&device, [1u16, 2, 3])?;
    check(&device, -1.5f32)?;
    check(&device, 0.1f64)?;
    check(&device, u64::MAX)?;
    check(&device, [1u32, 2, 3, 4, 5])?;
    check(&device, ())
}

#[test]
fn empty_buffers_are_ordinary() -> ruda::Result<()> {
    let device = device();
    let (x, mut y) = (device.upload::<u32>(&[])?, device.zeros(0)?);
    successor::launch(&device, Launch::new(1, 32), &x, &mut y)?;
    y.fill(1)?;
    y.copy_from(&x)?;
    y.copy_from_host(&[])?;
    device.copy_to_pinned(&y, &mut device.pinned(0)?)?;
    assert!(y.is_empty() && y.to_vec()?.is_empty() && y.cast::<u64>()?.is_empty());
    Ok(())
}

#[test]
fn copies_of_unequal_length_change_nothing() -> ruda::Result<()> {
    let device = device();
    let (mut y, mut host) = (device.upload(&[1, 2])?, [9; 3]);
    let errors = [
        y.copy_from_host(&host).unwrap_err(),
        y.copy_to_host(&mut host).unwrap_err(),
        y.copy_from(&device.zeros(3)?).unwrap_err(),
        y.copy_from_peer(&Device::simulator().zeros(3)?).unwrap_err(),
        device.copy_from_pinned(&device.pinned(3)?, &mut y).unwrap_err(),
        device.copy_to_pinned(&y, &mut device.pinned(3)?).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Usage(_))), "{errors:?}");
    assert_eq!((y.to_vec()?, host), (vec![1, 2], [9; 3]));
    Ok(())
}

#[test]
fn casts_check_size_and_alignment() -> ruda::Result<()> {
    let mut bytes = device().upload(&[1u8, 0, 0, 0, 2, 0, 0, 0, 3])?;
    assert_eq!(bytes.slice(..8).cast::<u32>()?.to_vec()?, [1, 2]);
    assert_says(bytes.cast::<u32>().unwrap_err(), &["9 bytes are not a whole number"]);
    assert_says(bytes.slice(1..).cast::<u32>().unwrap_err(), &["not a multiple of 4"]);
    assert_says(bytes.cast_mut::<()>().unwrap_err(), &["elements of 0 bytes"]);
    Ok(())
}

#[test]
fn disjoint_views_must_be_disjoint() -> ruda::Result<()> {
    let mut buffer = device().zeros::<u8>(4)?;
    assert_eq!(buffer.get_disjoint_mut([0..2, 1..3]).unwrap_err(), OverlappingIndices);
    assert_eq!(buffer.get_disjoint_mut([0..=0, 2..=usize::MAX]).unwrap_err(), IndexOutOfBounds);
    assert!(buffer.get_disjoint_mut([0..2, 2..2, 2..4]).is_ok());
    Ok(())
}

#[test]
#[should_panic(expected = "range 2..=4 is out of bounds for a buffer of length 4")]
fn a_view_past_the_end_panics_as_a_slice_does() {
    device().zeros::<u8>(4).unwrap().slice(2..=4);
}

#[test]
fn a_buffer_outlives_its_device_handle() -> ruda::Result<()> {
    let mut buffer = device().zeros(2)?;
    buffer.fill(3u8)?;
    assert_eq!(buffer.to_vec()?, [3, 3]);
    Ok(())
}

#[test]
fn peer_copies_go_between_any_two_devices() -> ruda::Result<()> {
    let first = device();
    let mut x = first.upload(&[1, 2])?;
    increment::launch(&first, Launch::threads(2), &mut x)?;
    for second in [device(), Device::simulator(), first.clone()] {
        let mut y = second.zeros(2)?;
        y.copy_from_peer(&x)?;
        increment::launch(&second, Launch::threads(2), &mut y)?;
        x.copy_from_peer(&y)?;
    }
    assert_eq!(x.to_vec()?, [5, 6]);
    Ok(())
}

#[test]
fn pinned_memory_waits_for_its_copies() -> ruda::Result<()> {
    let device = device();
    let (mut input, mut output) = (device.pinned(256)?, device.pinned(2)?);
    let (mut x, mut out) = (device.zeros(256)?, device.zeros(2)?);
    input.as_mut_slice()?.fill(7);
    slow_sum::launch(&device, Launch::new(1, 1), SLOW, &x, &mut out)?;
    device.copy_from_pinned(&input, &mut x)?;
    input.as_mut_slice()?.fill(9);
    slow_sum::launch(&device, Launch::new(1, 1), SLOW, &x, &mut out)?;
    device.copy_to_pinned(&out, &mut output)?;
    assert_eq!(output.as_slice()?, [1792, 2 * SLOW]);
    Ok(())
}

#[test]
fn a_raw_view_checks_its_address_and_frees_nothing() -> ruda::Result<()> {
    let device = device();
    let owner = device.upload(&[1u32, 2, 3])?;
    // SAFETY: `owner` outlives the view, and is not used meanwhile. The others are refused.
    unsafe {
        let mut tail = device.wrap_raw(owner.address() + 4, 2)?;
        increment::launch(&device, Launch::threads(2), &mut tail)?;
        for address in [0, owner.address() + 1, u64::MAX - 3] {
            assert!(matches!(device.wrap_raw::<u32>(address, 2), Err(Error::Usage(_))));
        }
    }
    assert_eq!(owner.to_vec()?, [1, 3, 4]);
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Descriptor {
    words: [u32; 16],
}

#[kernel]
fn pick(offset: u8, table: Descriptor, pair: (u8, u64), y: &mut [u64]) {
    let i = thread_idx().x;
    y[i] = table.words[i] as u64 + offset as u64 + pair.0 as u64 + pair.1;
}

#[test]
fn a_parameter_may_be_aligned_to_64_bytes() -> ruda::Result<()> {
    let device = device();
    let (table, mut y) =
        (Descriptor { words: std::array::from_fn(|i| i as u32) }, device.zeros(16)?);
    pick::launch(&device, Launch::new(1, 16), 100, table, (20, 1 << 40), &mut y)?;
    assert_eq!(y.to_vec()?, (0..16).map(|i| (1 << 40) + 120 + i).collect::<Vec<u64>>());
    Ok(())
}
