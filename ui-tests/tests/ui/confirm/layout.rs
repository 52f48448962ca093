use ruda::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Reordered {
    a: u16,
    b: u32,
    c: u16,
}

unsafe impl bytemuck::Zeroable for Reordered {}
unsafe impl bytemuck::Pod for Reordered {}

#[kernel]
fn read(x: &mut [Reordered]) {
    x[0].b = (x[0].a + x[0].c) as u32;
}

fn main() {}
