use ruda::prelude::*;

#[device]
fn line(x: f32) -> f32 {
    x
}

#[device]
mod output {
    pub fn write(x: &mut [f32]) {
        x[0] = 0.0;
    }
}

fn main() {}
