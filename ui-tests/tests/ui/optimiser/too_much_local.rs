use ruda::prelude::*;

#[kernel]
fn tally(keys: &[u32], out: &mut [u32]) {
    let mut counts = [0; 200_000];
    for &key in keys {
        counts[key as usize] += 1;
    }
    out[0] = counts[keys.len()];
}

fn main() {}
