use ruda::prelude::*;

#[kernel]
fn stage(x: &mut [f32]) {
    let small = shared::<[f32; 4096]>();
    let large = shared::<[f32; 10_000]>();
    x[0] = small[thread_idx().x] + large[thread_idx().x];
}

fn main() {}
