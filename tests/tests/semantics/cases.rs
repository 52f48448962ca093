//! Mistakes that other GPU compilers have made, each reduced to a small input.

use ruda::prelude::*;
use ruda::{FaultKind, Result};

use crate::{fault, in_every_mode, one_thread, underlined};

#[test]
fn short_circuit() -> Result<()> {
    #[kernel]
    fn flag_heads(x: &[u32], flags: &mut [u32]) {
        let i = global_idx().x;
        flags[i] = (i == 0 || x[i] != x[i - 1]) as u32;
    }

    in_every_mode(|device| {
        let (x, mut flags) = (device.upload(&[5, 5, 7, 7, 9])?, device.zeros(5)?);
        flag_heads::launch(device, Launch::new(1, 5), &x, &mut flags)?;
        assert_eq!(flags.to_vec()?, [1, 0, 1, 0, 1]);
        flags.fill(7)?;
        // SAFETY: five threads index five elements, and thread 0 never reads `x[i - 1]`.
        unsafe { flag_heads::launch_unchecked(device, Launch::new(1, 5), &x, &mut flags)? };
        assert_eq!(flags.to_vec()?, [1, 0, 1, 0, 1]);
        Ok(())
    })
}

#[test]
fn cast_signedness() -> Result<()> {
    #[kernel]
    fn convert(bytes: &[u8], words: &[u32], signed: &[i32], floats: &mut [f64], out: &mut [i64]) {
        out[0] = floats[0] as u32 as i64;
        out[1] = (bytes[2] != 0) as i64;
        out[2] = signed[0] as i64;
        out[3] = (bytes[1] < 3) as i64;
        floats[0] = bytes[0] as f64;
        floats[1] = words[0] as f32 as f64;
    }

    in_every_mode(|device| {
        let (bytes, words) = (device.upload(&[250, 200, 1])?, device.upload(&[4_000_000_000])?);
        let (signed, mut floats) = (device.upload(&[-7])?, device.upload(&[4e9, 0.0])?);
        let mut out = device.zeros(4)?;
        convert::launch(device, one_thread(), &bytes, &words, &signed, &mut floats, &mut out)?;
        assert_eq!(floats.to_vec()?, [250.0, 4e9]);
        assert_eq!(out.to_vec()?, [4_000_000_000, 1, -7, 0]);
        Ok(())
    })
}

#[test]
fn signed_division() -> Result<()> {
    #[kernel]
    fn of_literals(out: &mut [[i32; 2]]) {
        out[0] = [-7 / 2, -7 % 2];
        out[1] = [7 / -2, 7 % -2];
        out[2] = [-7 / -2, -7 % -2];
    }

    const LINE: u32 = line!() + 4;
    #[kernel]
    fn in_place(pairs: &mut [[i32; 2]]) {
        let [a, b] = pairs[global_idx().x];
        pairs[global_idx().x] = [a / b, a % b];
    }

    let want = [[-3, -1], [-3, 1], [3, -1]];
    in_every_mode(|device| {
        let mut pairs = device.zeros(3)?;
        of_literals::launch(device, one_thread(), &mut pairs)?;
        assert_eq!(pairs.to_vec()?, want);
        pairs.copy_from_host(&[[-7, 2], [7, -2], [-7, -2]])?;
        in_place::launch(device, Launch::new(1, 3), &mut pairs)?;
        assert_eq!(pairs.to_vec()?, want);
        for (bad, kind, message) in [
            ([5, 0], FaultKind::DivideByZero, "attempt to divide by zero"),
            ([i32::MIN, -1], FaultKind::Overflow, "attempt to divide with overflow"),
        ] {
            pairs.copy_from_host(&[[1, 1], [1, 1], bad])?;
            // SAFETY: three threads index three elements. Division is checked all the same.
            unsafe { in_place::launch_unchecked(device, Launch::new(1, 3), &mut pairs)? };
            let fault = fault(device);
            assert_eq!((fault.kind(), fault.message()), (kind, message));
            assert_eq!((fault.location().line(), fault.thread().x), (LINE, 2));
            assert_eq!(underlined(&fault), "a / b");
        }
        Ok(())
    })
}

#[test]
fn nan() -> Result<()> {
    #[kernel]
    fn extremes(a: &[f32], b: &[f32], max: &mut [f32], min: &mut [f32]) {
        let i = global_idx().x;
        (max[i], min[i]) = (a[i].max(b[i]), a[i].min(b[i]));
    }

    const NAN: f32 = f32::NAN;
    in_every_mode(|device| {
        let (a, b) = (device.upload(&[3.0, NAN, 3.0, NAN])?, device.upload(&[4.0, 4.0, NAN, NAN])?);
        let (mut max, mut min) = (device.zeros(4)?, device.zeros(4)?);
        extremes::launch(device, Launch::new(1, 4), &a, &b, &mut max, &mut min)?;
        assert_eq!(format!("{:?}", max.to_vec()?), "[4.0, 4.0, 3.0, NaN]");
        assert_eq!(format!("{:?}", min.to_vec()?), "[3.0, 4.0, 3.0, NaN]");
        Ok(())
    })
}

#[test]
fn overflow_of_32_bits() -> Result<()> {
    #[kernel]
    fn wide(row: usize, width: usize, out: &mut [usize]) {
        out[0] = row * width;
    }

    #[kernel]
    fn narrow(row: u32, width: u32, out: &mut [u32]) {
        out[0] = row * width;
    }

    in_every_mode(|device| {
        let (mut out, mut wrapped) = (device.zeros(1)?, device.zeros(1)?);
        wide::launch(device, one_thread(), 70_000, 65_536, &mut out)?;
        assert_eq!(out.to_vec()?, [4_587_520_000]);
        out.fill(0)?;
        // SAFETY: `out` has the one element that is written.
        unsafe { wide::launch_unchecked(device, one_thread(), 70_000, 65_536, &mut out)? };
        assert_eq!(out.to_vec()?, [4_587_520_000]);
        narrow::launch(device, one_thread(), 70_000, 65_536, &mut wrapped)?;
        if device.checks() == Checks::Validate {
            let fault = fault(device);
            assert_eq!(fault.kind(), FaultKind::Overflow);
            assert_eq!(fault.message(), "attempt to multiply with overflow");
        } else {
            assert_eq!(wrapped.to_vec()?, [70_000u32.wrapping_mul(65_536)]);
        }
        Ok(())
    })
}

#[test]
fn silent_read_past_the_end() -> Result<()> {
    #[kernel]
    fn shifted(x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        y[i] = x[i + 3];
    }

    in_every_mode(|device| {
        let (x, mut y) = (device.zeros(6)?, device.zeros(4)?);
        shifted::launch(device, Launch::new(1, 4), &x, &mut y)?;
        let fault = fault(device);
        assert_eq!(fault.kind(), FaultKind::OutOfBounds);
        assert_eq!(fault.message(), "index out of bounds: the len is 6 but the index is 6");
        assert_eq!((fault.thread().x, underlined(&fault).as_str()), (3, "x[i + 3]"));
        assert!(y.to_vec().is_err());
        Ok(())
    })
}
