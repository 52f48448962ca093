use ruda::prelude::*;

#[device]
mod blur {
    pub const RADIUS: u32 = 2;
}

#[kernel]
fn blur(x: &mut [u32]) {
    x[0] = blur::RADIUS;
}

fn main() {}
