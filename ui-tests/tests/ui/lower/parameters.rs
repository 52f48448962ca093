use ruda::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Image<'a> {
    pixels: &'a [u8],
    width: usize,
}

#[kernel]
fn holds_a_reference(image: Image<'_>, out: &mut [u8]) {
    out[0] = image.pixels[image.width];
}

#[kernel]
fn not_plain_data(flags: &[bool], pairs: &mut [(u32, u32)]) {
    pairs[0].0 = flags[0] as u32;
}

#[kernel]
fn too_large(table: [f32; 2048], out: &mut [f32]) {
    out[0] = table[7];
}

fn main() {}
