use ruda::prelude::*;

#[device]
const TILE: usize = 32;

#[kernel]
fn past_the_end(out: &mut [f32]) {
    let tile = shared::<[[f32; 33]; TILE]>();
    let weights = [0.25, 0.5, 0.25];
    out[0] = tile[TILE][0] * weights[3];
    // Never reached, so let be.
    if TILE > 40 {
        out[1] = tile[40][0];
    }
}

fn main() {}
