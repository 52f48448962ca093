//! Structs, enums and matching.

use ruda::prelude::*;

agrees!(enums, ranges, binding_modes, slices, struct_update, derives);

#[device]
#[derive(Clone, Copy)]
enum Shape {
    Point,
    Circle(f32),
    Box { width: u32, height: u8 },
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
#[repr(i8)]
enum Level {
    High = 100,
    #[default]
    Low = -2,
    Middle,
}

#[device]
fn enums(n: u32) -> [i64; 3] {
    let shapes = [Shape::Point, Shape::Circle(n as f32), Shape::Box { height: 3, width: n }];
    let area = match shapes[n as usize % 3] {
        Shape::Circle(radius) if radius > 6.0 => -1,
        Shape::Circle(radius) => (3.0 * radius * radius) as i64,
        Shape::Box { width: 2 | 5, .. } | Shape::Point => 0,
        Shape::Box { width, height: h } => width as i64 * h as i64,
    };
    let level = [Level::High, Level::Low, Level::Middle][n as usize % 3];
    let nested = match (n.checked_sub(4).map(Some), level) {
        (Some(Some(x @ (0 | 1))), _) | (Some(Some(x)), Level::Low) => x as i64,
        (None, Level::High) => -5,
        _ => -6,
    };
    [area, level as i64, nested]
}

#[device]
const LIMIT: i32 = 4;

#[device]
const ORIGIN: (i32, Option<u8>) = (0, Some(1));

#[device]
fn ranges(n: u32) -> [i64; 5] {
    let x = n as i32 - 8;
    let number = match x {
        i32::MIN..-5 => 0,
        -5 => 1,
        near @ -4..=0 => near,
        LIMIT => 40,
        1..LIMIT => 2,
        5.. => 3,
    };
    let letter = match (b'a' + n as u8) as char {
        'a' | 'e' | 'i' | 'o' => 1,
        'b'..='g' => 2,
        _ => 3,
    };
    let float = match x as f32 / 2.0 {
        -1.5 => 1,
        0.0..1.5 => 2,
        _ => 3,
    };
    let whole = matches!((x, Some(1)), ORIGIN);
    let both = match (x < 0, n % 2 == 0) {
        (true, true) => 0,
        (true, false) => 1,
        (false, _) => 2,
    };
    [number as i64, letter, float, whole as i64, both]
}

#[device]
fn binding_modes(n: u32) -> [i64; 5] {
    let mut entries = [(n, Some(1i64)), (2, None)];
    for (key, value) in &mut entries {
        *key += 1;
        if let Some(value) = value {
            *value += *key as i64;
        }
    }
    let [(key, value), _] = &entries;
    let (key, value) = (*key, value.unwrap_or(0));
    let (ref mut second, _) = entries[1];
    *second *= 7;
    let &(copied, _) = &entries[1];
    let through_two = match &&entries[0] {
        (0..5, Some(x)) => *x,
        _ => -1,
    };
    let Shape::Box { mut width, .. } = (Shape::Box { width: n, height: 0 }) else { unreachable!() };
    width += 1;
    [key as i64, value, copied as i64, through_two, width as i64]
}

#[device]
fn slices(n: u32) -> [i64; 4] {
    let mut values = [1, 2, 3, 4, 5];
    let described = match &values[..n as usize % 6] {
        [] => 0,
        [only] => *only,
        [first, .., 3] => first + 30,
        [first, middle @ .., last] => first + last + 100 * middle.len() as i64,
    };
    let [head, tail @ ..] = values;
    if let [a, .., z] = &mut values[n as usize % 5..] {
        std::mem::swap(a, z);
    }
    let (a, .., z) = (n, 1, 2, 3u8);
    [described, head + tail[3], values[4], a as i64 + z as i64]
}

#[device]
#[derive(Clone, Default, PartialEq, PartialOrd)]
struct Settings<T> {
    scale: T,
    steps: [u8; 2],
    level: Level,
}

#[device]
#[derive(Clone, Copy, PartialEq)]
struct Metres(u32);

#[device]
fn struct_update(n: u32) -> [i64; 4] {
    let scale = n as f32;
    let first = Settings { scale, ..Default::default() };
    let second = Settings { steps: [1, n as u8], ..first };
    let Metres(length) = Some(n).map(Metres).unwrap();
    [second.scale as i64, second.steps[1] as i64, second.level as i64, length as i64]
}

#[device]
fn derives(n: u32) -> [i64; 6] {
    let a = Settings { scale: (n % 4) as f32, steps: [1, 2], level: Level::Middle };
    let b = Settings { scale: if n == 9 { f32::NAN } else { 2.0 }, ..a.clone() };
    let levels = [Level::High, Level::Low, Level::Middle];
    let (x, y) = (levels[n as usize % 3], levels[n as usize / 3 % 3]);
    [
        (a == b) as i64,
        (a < b) as i64,
        a.partial_cmp(&b).map_or(7, |order| order as i64),
        x.cmp(&y) as i64,
        x.max(y) as i64,
        (Metres(n) != Metres(3)) as i64,
    ]
}
