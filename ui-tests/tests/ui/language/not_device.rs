use ruda::prelude::*;

fn plain(x: f32) -> f32 {
    x + 1.0
}

const SCALE: f32 = 2.0;
const STOP: u32 = 7;

struct Point {
    x: f32,
}

#[kernel]
fn uses_plain_items(y: &mut [f32], code: u32) {
    let point = Point { x: plain(y[0]) };
    y[0] = point.x * SCALE + plain(y[1]);
    match code {
        STOP => y[1] = 0.0,
        _ => y[1] = 1.0,
    }
}

#[device]
fn helper_of_plain_item(x: f32) -> f32 {
    plain(x)
}

#[kernel]
fn uses_broken_helper(y: &mut [f32]) {
    y[0] = helper_of_plain_item(y[0]);
}

fn main() {}
