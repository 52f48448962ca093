//! Values in registers, in local memory, in tables and in parameters.

use ruda::Result;
use ruda::prelude::*;

use crate::{in_every_mode, one_thread};

#[device]
#[derive(Clone, Copy)]
enum Shape {
    Point,
    Line(u8, u64),
    Cloud { weights: [u16; 80], scale: u32 },
}

#[device]
fn weight(shape: Shape, at: usize) -> u32 {
    match shape {
        Shape::Point => 1,
        Shape::Line(a, b) => a as u32 + (b >> 32) as u32,
        Shape::Cloud { mut weights, scale } => {
            weights[at] += 1;
            weights[at] as u32 * scale
        }
    }
}

#[device]
fn large_enums(seed: u32) -> [u32; 3] {
    let cloud = Shape::Cloud { weights: std::array::from_fn(|i| i as u16), scale: seed };
    let mut shapes = [Shape::Point, Shape::Line(200, u64::from(seed) << 33), cloud];
    shapes.swap(0, seed as usize % 3);
    [weight(shapes[0], 70), weight(shapes[0], 70), weight(shapes[2], seed as usize)]
}

#[device]
const PRIMES: &[u8] = &[2, 3, 5, 7, 11];
#[device]
const ROWS: [&[u16]; 3] = [&[], &[1, 2], &[30, 40, 50]];
#[device]
const MIXED: [(u8, Option<u64>); 40] = [(9, Some(1 << 40)); 40];

#[device]
fn promoted(which: bool) -> &'static [u32] {
    if which { &[1, 2, 3] } else { &[40, 50] }
}

#[device]
#[allow(const_item_mutation)]
fn tables(seed: u32) -> [u32; 6] {
    let at = seed as usize;
    let mut own = MIXED;
    own[at].1 = None;
    MIXED[at].0 = 0;
    let (first, second) = (promoted(seed < 5), promoted(seed >= 5));
    [
        PRIMES[at % PRIMES.len()] as u32,
        ROWS[at % 3].iter().map(|&value| value as u32).sum(),
        MIXED[at].0 as u32 + (MIXED[at].1.unwrap() >> 40) as u32,
        own[at].1.is_some() as u32 + own[at + 1].1.is_some() as u32,
        first[at % first.len()],
        second[at % second.len()],
    ]
}

#[device]
fn counter(start: u32) -> impl FnMut() -> u32 {
    let mut next = start;
    move || {
        next += 1;
        next
    }
}

#[device]
fn closures(seed: u32) -> [u32; 6] {
    let (mut a, mut b) = (counter(seed), counter(100));
    let (mut total, mut copied) = (0, seed);
    let mut add = |amount: u32| [1, 2].map(|times| total += amount * times);
    add(a());
    add(a() + b());
    let mut own = move || {
        copied += 5;
        copied
    };
    let twice = own() + own();
    let large = [seed; 100];
    let mut reference = &large[3];
    let read = || *reference + large[seed as usize];
    reference = &total;
    [total, twice, copied, read(), *reference, b()]
}

#[device]
struct Cursor<'a> {
    source: &'a u32,
    total: u32,
}

#[device]
fn consuming(mut cursor: Cursor<'_>) -> impl FnOnce() -> u32 {
    || {
        cursor.total += 1;
        let whole = cursor;
        whole.total
    }
}

#[device]
fn captures_are_as_rustcs(seed: u32) -> [u32; 4] {
    let mut cursor = Cursor { source: &seed, total: 0 };
    let mut add = || cursor.total += *cursor.source;
    cursor.source = &1000;
    add();
    let [first, second] = [10, 20].map(|total| consuming(Cursor { source: &seed, total }));
    [cursor.total, *cursor.source, first(), second()]
}

#[device]
fn slice_patterns(seed: u32) -> [u32; 3] {
    let mut values = [10, 20, 30, 40, 50];
    if let [first, middle @ .., last] = &mut values[..seed as usize % 6] {
        std::mem::swap(first, last);
        middle.fill(1);
    }
    let [head, tail @ ..] = values;
    let size = match &tail[..seed as usize % 4] {
        [] => 0,
        [only] => *only,
        [.., 1, last] => 100 + last,
        [_, rest @ ..] => rest.len() as u32,
    };
    [head, tail[seed as usize % 4], size]
}

#[device]
fn nothing_at_all(seed: u32) -> [u32; 2] {
    let (units, none) = ([(); 1000], [0u32; 0]);
    [
        units[..seed as usize].iter().fold(0, |n, ()| n + 1),
        none.iter().sum::<u32>() + none.len() as u32,
    ]
}

#[device]
struct Ledger([u32; 100]);

/// The first turn's closure owns its ledger, though a later turn makes another in the same place.
#[device]
fn a_consumed_variable_outlives_its_scope(seed: u32) -> [u32; 1] {
    let mut first = None;
    for turn in 0..2 {
        let ledger = Ledger([seed + turn; 100]);
        first = first.or(Some(|| {
            let whole = ledger;
            whole.0[seed as usize]
        }));
    }
    [first.unwrap()()]
}

crate::same_as_host!(
    a_consumed_variable_outlives_its_scope,
    large_enums,
    tables,
    closures,
    captures_are_as_rustcs,
    slice_patterns,
    nothing_at_all
);

#[device]
#[derive(Clone, Copy)]
struct Settings {
    flag: bool,
    shapes: [Shape; 3],
    offset: (u8, f64),
    limit: Option<i16>,
}

#[device]
fn summary(settings: &Settings, at: usize) -> f64 {
    let limit = settings.limit.map_or(0.5, f64::from);
    let offset = settings.offset.0 as f64 * settings.offset.1;
    weight(settings.shapes[at], at) as f64 + offset + if settings.flag { limit } else { 0.0 }
}

#[test]
fn a_parameter_by_value_arrives_whole() -> Result<()> {
    #[kernel]
    fn summarise(odd: u8, settings: Settings, mut scratch: [u32; 3], out: &mut [f64]) {
        for at in 0..3 {
            scratch[at] += odd as u32;
            out[at] = summary(&settings, at) + scratch[at] as f64;
        }
    }

    let shapes =
        [Shape::Cloud { weights: [4; 80], scale: 3 }, Shape::Point, Shape::Line(7, 5 << 32)];
    let settings = Settings { flag: true, shapes, offset: (3, 0.25), limit: Some(-9) };
    let want: Vec<f64> = (0..3).map(|at| summary(&settings, at) + 11.0).collect();
    in_every_mode(|device| {
        let mut out = device.zeros(3)?;
        summarise::launch(device, one_thread(), 1, settings, [10; 3], &mut out)?;
        assert_eq!(out.to_vec()?, want);
        Ok(())
    })
}
