//! Every operator on every type, on all pairs of awkward values.

use ruda::FaultKind::{DivideByZero, Overflow};
use ruda::prelude::*;
use ruda::{FaultKind, Result};

use crate::{fault, in_every_mode, one_thread};

/// A panic, and whether only `Validate` has it.
type Panic = (FaultKind, &'static str, bool);

fn overflow(happens: bool, message: &'static str) -> Option<Panic> {
    happens.then_some((Overflow, message, true))
}

fn division(by_zero: bool, overflows: bool, messages: [&'static str; 2]) -> Option<Panic> {
    let zero = by_zero.then_some((DivideByZero, messages[0], false));
    zero.or(overflows.then_some((Overflow, messages[1], false)))
}

const DIVIDE: [&str; 2] = ["attempt to divide by zero", "attempt to divide with overflow"];
const REMAINDER: [&str; 2] = [
    "attempt to calculate the remainder with a divisor of zero",
    "attempt to calculate the remainder with overflow",
];

fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

/// Each comparison of `a` and `b` as a bit.
macro_rules! orderings {
    ($a:ident, $b:ident) => {
        [$a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b].map(u8::from)
    };
}

macro_rules! integers {
    ($($name:ident: $t:ty, $negated:ty;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel]
            fn apply(op: u32, pairs: &[[$t; 2]], out: &mut [$t]) {
                let [a, b] = pairs[global_idx().x];
                out[global_idx().x] = match op {
                    0 => a + b,
                    1 => a - b,
                    2 => a * b,
                    3 => a / b,
                    4 => a % b,
                    5 => a << b,
                    6 => a >> b,
                    7 => -(a as $negated) as $t,
                    8 => a & b,
                    9 => a | b,
                    10 => a ^ b,
                    11 => !a,
                    12 => (a == b) as $t,
                    13 => (a != b) as $t,
                    14 => (a < b) as $t,
                    15 => (a <= b) as $t,
                    16 => (a > b) as $t,
                    _ => (a >= b) as $t,
                };
            }

            let host = |op: usize, [a, b]: [$t; 2]| -> ($t, Option<Panic>) {
                let checked = |(value, over), message| (value, overflow(over, message));
                let wide = u32::try_from(b).map_or(true, |amount| amount >= <$t>::BITS);
                let failed = |value: Option<$t>, texts| (value.unwrap_or(0), division(b == 0, value.is_none(), texts));
                match op {
                    0 => checked(a.overflowing_add(b), "attempt to add with overflow"),
                    1 => checked(a.overflowing_sub(b), "attempt to subtract with overflow"),
                    2 => checked(a.overflowing_mul(b), "attempt to multiply with overflow"),
                    3 => failed(a.checked_div(b), DIVIDE),
                    4 => failed(a.checked_rem(b), REMAINDER),
                    5 => checked((a.wrapping_shl(b as u32), wide), "attempt to shift left with overflow"),
                    6 => checked((a.wrapping_shr(b as u32), wide), "attempt to shift right with overflow"),
                    7 => {
                        let (value, over) = (a as $negated).overflowing_neg();
                        checked((value as $t, over), "attempt to negate with overflow")
                    }
                    8..12 => ([a & b, a | b, a ^ b, !a][op - 8], None),
                    _ => (orderings!(a, b)[op - 12] as $t, None),
                }
            };
            let (bits, top) = (i128::from(<$t>::BITS), 1i128 << (<$t>::BITS - 1));
            let values = [0, 1, 2, 7, -1, -7, bits - 1, bits, top, top - 1, 0x5a5a_1234_8765_a5c3];
            let all = pairs(&values.map(|value| value as $t));
            in_every_mode(|device| {
                let validating = device.checks() == Checks::Validate;
                for op in 0..18 {
                    let panic = |pair| host(op, pair).1.filter(|panic| validating || !panic.2);
                    let (bad, good): (Vec<_>, Vec<_>) = all.iter().partition(|&&pair| panic(pair).is_some());
                    let (input, mut out) = (device.upload(&good)?, device.zeros(good.len())?);
                    apply::launch(device, Launch::new(1, good.len()), op as u32, &input, &mut out)?;
                    for (&pair, got) in good.iter().zip(out.to_vec()?) {
                        assert_eq!(got, host(op, pair).0, "operator {op} on {pair:?}, {:?}", device.checks());
                    }
                    for pair in bad {
                        apply::launch(device, one_thread(), op as u32, &device.upload(&[pair])?, &mut out)?;
                        let (got, (kind, message, _)) = (fault(device), panic(pair).unwrap());
                        assert_eq!((got.kind(), got.message()), (kind, message), "{pair:?}");
                    }
                }
                Ok(())
            })
        }
    )*};
}

integers! {
    on_u8: u8, i8;
    on_u16: u16, i16;
    on_u32: u32, i32;
    on_u64: u64, i64;
    on_usize: usize, isize;
    on_i8: i8, i8;
    on_i16: i16, i16;
    on_i32: i32, i32;
    on_i64: i64, i64;
    on_isize: isize, isize;
}

macro_rules! floats {
    ($($name:ident: $t:ty;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[device]
            fn results(a: $t, b: $t) -> [$t; 13] {
                let bit = |truth: bool| truth as u8 as $t;
                [
                    a + b, a - b, a * b, a / b, a % b, -a, a * b + b,
                    bit(a == b), bit(a != b), bit(a < b), bit(a <= b), bit(a > b), bit(a >= b),
                ]
            }

            #[kernel]
            fn apply(pairs: &[[$t; 2]], out: &mut [[$t; 13]]) {
                let [a, b] = pairs[global_idx().x];
                out[global_idx().x] = results(a, b);
            }

            let tiny = <$t>::MIN_POSITIVE / 8.0;
            let special = [<$t>::NAN, <$t>::INFINITY, <$t>::NEG_INFINITY, <$t>::MAX, tiny];
            let all = pairs(&[&special[..], &[0.0, -0.0, 1.0, -1.0 / 3.0, 0.1, 7.5, 16_777_217.0]].concat());
            let bits = |values: [$t; 13]| values.map(|value| (!value.is_nan()).then(|| value.to_bits()));
            in_every_mode(|device| {
                let (input, mut out) = (device.upload(&all)?, device.zeros(all.len())?);
                apply::launch(device, Launch::new(1, all.len()), &input, &mut out)?;
                for (&[a, b], got) in all.iter().zip(out.to_vec()?) {
                    assert_eq!(bits(got), bits(results(a, b)), "{a} and {b}, {:?}", device.checks());
                }
                Ok(())
            })
        }
    )*};
}

floats! {
    on_f32: f32;
    on_f64: f64;
}

#[device]
#[allow(clippy::bool_comparison)]
fn on_bool(seed: u32) -> [u32; 12] {
    let (a, b) = (seed & 1 != 0, seed & 2 != 0);
    [a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a != b, a < b, a <= b, a > b, a >= b]
        .map(|truth| truth as u32)
}

#[device]
fn on_char(seed: u32) -> [u32; 4] {
    let letter = (b'w' + seed as u8) as char;
    [
        letter as u32,
        (letter < 'z') as u32,
        ('é' > letter) as u32,
        matches!(letter, 'a'..='x') as u32,
    ]
}

#[device]
fn assigning(seed: u32) -> [u32; 10] {
    let mut values = [seed + 100; 10];
    values[0] += seed;
    values[1] -= seed;
    values[2] *= seed;
    values[3] /= seed + 1;
    values[4] %= seed + 1;
    values[5] &= seed;
    values[6] |= seed;
    values[7] ^= seed;
    values[8] <<= seed as i8;
    values[9] >>= seed as u64 % 4;
    values
}

crate::same_as_host!(on_bool, on_char, assigning);
