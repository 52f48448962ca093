//! Literals, fallback, coercions and method lookup.

use ruda::prelude::*;

agrees!(fallback, casts_of_literals, late_types, references_in_operators, coercions, autoderef);

#[device]
fn size_of_value<T>(_: &T) -> usize {
    size_of::<T>()
}

#[device]
fn fallback(n: u32) -> [i64; 6] {
    let unconstrained = 1 << 31;
    let float = 0.1 + 0.2;
    let mut narrow = 250;
    narrow += n as u8 % 5;
    let shifted = 1 << (n + 40);
    let wide: u64 = shifted;
    let mut total = 0.0;
    for i in 0..n {
        total += i as f32 * 0.1;
    }
    let sizes = size_of_value(&unconstrained) + 10 * size_of_value(&float);
    [
        unconstrained as i64,
        (float * 1e18) as i64,
        !narrow as i64,
        wide as i64,
        total.to_bits() as i64,
        sizes as i64,
    ]
}

#[device]
fn casts_of_literals(n: u32) -> [i64; 9] {
    let inferred: u16 = (n + 65_530) as _;
    [
        (200 + 100) as u8 as i64,
        { 5_000_000_000 } as u64 as i64,
        (!0 as u64 >> 1) as i64,
        -128i8 as i64,
        -9_223_372_036_854_775_808,
        // Halfway between two `f32`s as an `f64`, so rounding twice would be wrong.
        1.000_000_059_604_644_775_390_626_f32.to_bits() as i64,
        (65 as char) as i64 + b'a' as i64 + 'é' as i64,
        (1f32 / 3.0 * 1e9) as i64,
        inferred as i64,
    ]
}

#[device]
fn late_types(n: u32) -> [i64; 5] {
    let mut best = None;
    for i in 0..n {
        if best.is_none() || i % 3 == 0 {
            best = Some(i as u8);
        }
    }
    let deferred;
    if n > 3 {
        deferred = 200
    } else {
        deferred = n as u8
    }
    let mut table = [Default::default(); 4];
    table[n as usize % 4] = -3i16;
    let converted: u64 = n.into();
    let sum: i32 = (1..5).map(|x| x * x).sum();
    [
        best.map_or(-1, i64::from),
        deferred.wrapping_mul(2) as i64,
        table[1] as i64,
        converted as i64,
        sum as i64,
    ]
}

#[device]
fn references_in_operators(n: u32) -> [i64; 5] {
    let values = [1, 2, 3];
    let small: u8 = &values[0] + 1;
    let floats = [0.5f32, n as f32];
    let mut scaled = 2.0 * &floats[1] + &floats[0] * &floats[0];
    scaled -= &floats[0];
    let (a, b) = (&n, &&7u32);
    [small as i64, (scaled * 4.0) as i64, (a < *b) as i64, -&(n as i64), (a << 2u8) as i64]
}

#[device]
fn total(values: &[u32]) -> i64 {
    values.iter().map(|&value| value as i64).sum()
}

#[device]
fn coercions(n: u32) -> [i64; 7] {
    let (mut a, b) = ([n, 1, 2], [5, 6]);
    let either: &[u32] = if n % 2 == 0 { &a } else { &b };
    let first = total(either);
    let wrapped: Option<&[u32]> = Some(&b);
    let rows: [&[u32]; 3] = [&a, &b, &[]];
    let by_row = total(rows[n as usize % 3]);
    let whole: &mut [u32] = &mut a;
    whole[1] += 10;
    let weakened = total(whole);
    let twice = total(&&b[..]);
    let mut x = 4;
    let merged = if n > 7 { &mut x } else { &n };
    let never: u32 = if n < 100 { n } else { return [0; 7] };
    [first, wrapped.map_or(0, total), by_row, weakened, twice, *merged as i64, never as i64]
}

#[device]
mod receivers {
    use std::ops::{Deref, DerefMut};

    #[derive(Clone, Copy)]
    pub struct Inner(pub u32);

    pub struct Outer {
        pub inner: Inner,
        pub writes: u32,
    }

    impl Inner {
        pub fn which(&self) -> i64 {
            1
        }

        pub fn bump(&mut self) {
            self.0 += 1;
        }
    }

    impl Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    impl DerefMut for Outer {
        fn deref_mut(&mut self) -> &mut Inner {
            self.writes += 1;
            &mut self.inner
        }
    }

    pub trait ByValue: Sized {
        fn which(self) -> i64 {
            2
        }
    }

    impl ByValue for Inner {}

    pub fn read(inner: &Inner) -> u32 {
        inner.0
    }
}

#[device]
fn autoderef(n: u32) -> [i64; 6] {
    use receivers::{ByValue, Inner, Outer, read};
    let mut outer = Outer { inner: Inner(n), writes: 0 };
    outer.bump();
    outer.0 *= 3;
    (&mut &mut outer).bump();
    let inner = *outer;
    [
        inner.which(),
        (&inner).which(),
        (&&outer).0 as i64,
        read(&outer) as i64,
        outer.writes as i64,
        (&&[n; 3]).len() as i64,
    ]
}
