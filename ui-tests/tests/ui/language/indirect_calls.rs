use ruda::prelude::*;

#[device]
fn through_dyn(f: &dyn Fn(f32) -> f32) -> f32 {
    f(1.0)
}

#[device]
fn through_pointer(f: fn(f32) -> f32) -> f32 {
    f(1.0)
}

#[device]
fn chosen(up: bool, x: f32) -> f32 {
    let round = if up { f32::ceil } else { f32::floor };
    round(x)
}

#[device]
fn waits() {
    let _later = async { 1 };
}

fn main() {}
