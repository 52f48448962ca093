//! `as` from every number to every number.

use ruda::Result;
use ruda::prelude::*;

use crate::in_every_mode;

/// The edges of every integer type, and numbers that a float must round.
fn awkward_integers() -> Vec<i128> {
    let edges = [0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64].map(|bits| 1i128 << bits);
    let near =
        edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1, edge + 3, -edge, -edge - 1]);
    // Rounding this one to `f64` first would give the wrong `f32`.
    near.chain([(1 << 60) + (1 << 36) + 1]).collect()
}

fn awkward_floats() -> Vec<f64> {
    let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e-42, 1e-320, 1e300, -1e30];
    let whole = awkward_integers().into_iter().map(|number| number as f64);
    whole.flat_map(|number| [number, number - 0.5]).chain(special).collect()
}

macro_rules! casts {
    ($($name:ident: $t:ty, $values:ident;)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $name() -> Result<()> {
            #[device]
            fn results(x: $t) -> [u64; 12] {
                let (single, double) = (x as f32, x as f64);
                [
                    x as u8 as u64, x as u16 as u64, x as u32 as u64, x as u64, x as usize as u64,
                    x as i8 as u64, x as i16 as u64, x as i32 as u64, x as i64 as u64, x as isize as u64,
                    if single.is_nan() { 1 } else { single.to_bits() as u64 },
                    if double.is_nan() { 1 } else { double.to_bits() },
                ]
            }

            #[kernel]
            fn apply(values: &[$t], out: &mut [[u64; 12]]) {
                out[global_idx().x] = results(values[global_idx().x]);
            }

            let values: Vec<$t> = $values().into_iter().map(|value| value as $t).collect();
            in_every_mode(|device| {
                let (input, mut out) = (device.upload(&values)?, device.zeros(values.len())?);
                apply::launch(device, Launch::new(1, values.len()), &input, &mut out)?;
                for (&value, got) in values.iter().zip(out.to_vec()?) {
                    assert_eq!(got, results(value), "{value}, {:?}", device.checks());
                }
                Ok(())
            })
        }
    )*};
}

casts! {
    from_u8: u8, awkward_integers;
    from_u16: u16, awkward_integers;
    from_u32: u32, awkward_integers;
    from_u64: u64, awkward_integers;
    from_usize: usize, awkward_integers;
    from_i8: i8, awkward_integers;
    from_i16: i16, awkward_integers;
    from_i32: i32, awkward_integers;
    from_i64: i64, awkward_integers;
    from_isize: isize, awkward_integers;
    from_f32: f32, awkward_floats;
    from_f64: f64, awkward_floats;
}

#[device]
#[derive(Clone, Copy)]
enum Level {
    Low = -3,
    Next,
    High = 300,
    Higher,
    Zero = 0,
}

#[device]
#[derive(Clone, Copy)]
enum Side {
    Left = 7,
    Right = 2,
}

#[device]
fn from_enums(seed: u32) -> [u32; 4] {
    let level =
        [Level::Low, Level::Next, Level::High, Level::Higher, Level::Zero][seed as usize % 5];
    let side = if seed < 5 { Side::Left } else { Side::Right };
    [level as u32, level as u8 as u32, (level as i64 >> 32) as u32, side as u32]
}

#[device]
fn from_bool(seed: u32) -> [u32; 5] {
    let odd = seed & 1 == 1;
    [odd as u8 as u32, odd as i8 as u32, odd as i16 as u32, odd as u32, (odd as i64 - 1) as u32]
}

crate::same_as_host!(from_enums, from_bool);
