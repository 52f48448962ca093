use ruda::prelude::*;

#[kernel]
fn stage(x: &mut [f32]) {
    let values = dynamic_shared::<f32>();
    let flags = dynamic_shared::<u32>();
    x[0] = values[0] + flags[0] as f32;
}

fn main() {}
