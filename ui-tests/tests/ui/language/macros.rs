use ruda::prelude::*;

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

macro_rules! real {
    () => {
        f32
    };
}

#[kernel]
fn uses_macros(y: &mut [f32]) {
    let first: real!() = square!(y[0]);
    print!("{first}");
    println!(concat!("a", "b"));
    use std::f32::consts::PI;
    println!("{PI}");
}

fn main() {}
