use ruda::prelude::*;

#[kernel]
fn gather(x: &[f32], y: &mut [f32]) {
    let mut kept: Vec<f32> = Vec::new();
    kept.push(x[0]);
    let boxed = Box::new(x[1]);
    let zeros = vec![0.0; 4];
    let label = format!("{}", x[2]);
    let copy = x.to_vec();
    y[0] = kept[0] + *boxed + zeros[0] + label.len() as f32 + copy[0];
}

#[device]
struct Named {
    name: String,
    counts: std::collections::HashMap<u32, u32>,
}

fn main() {}
