#![allow(non_upper_case_globals)]

use ruda::prelude::*;

#[device]
enum Turn {
    Left,
    Right,
}

use Turn::Right as Left;

const stop: u32 = 7;
const Less: std::cmp::Ordering = std::cmp::Ordering::Greater;
const PI: f32 = 3.0;
const E: f64 = 3.0;

#[device]
fn looks_like_a_variable(x: u32) -> bool {
    matches!(x, stop)
}

#[device]
fn looks_like_a_variant(x: u32) -> bool {
    x.cmp(&1) == Less
}

#[device]
fn renamed_variant(turn: Turn) -> bool {
    matches!(turn, Left)
}

#[device]
fn in_a_pattern(x: f32) -> bool {
    matches!(x, PI)
}

#[device]
fn in_a_length() -> usize {
    [0u8; E as usize].len()
}

fn main() {}
