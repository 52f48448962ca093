use ruda::prelude::*;

#[kernel]
fn clear(x: &mut [f32]) {
    #[unroll]
    for i in 0..x.len() {
        x[i] = 0.0;
    }
}

fn main() {}
