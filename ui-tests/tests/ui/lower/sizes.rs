use ruda::prelude::*;

#[kernel]
fn huge_local(out: &mut [f64]) {
    let scratch = [0.0; 1 << 30];
    out[0] = scratch[thread_idx().x];
}

#[kernel]
fn layout_of_an_enum(out: &mut [usize]) {
    out[0] = std::mem::size_of::<Option<u32>>();
}

fn main() {}
