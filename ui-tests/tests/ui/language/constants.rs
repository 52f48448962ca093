use ruda::prelude::*;

#[device]
struct Mixed(u8, u64, u8);

#[kernel]
fn sized_by_layout(y: &mut [u32]) {
    let bytes = [0u8; size_of::<Mixed>()];
    y[0] = bytes.len() as u32;
}

#[device]
fn is_tag(bytes: &[u8; 2]) -> bool {
    matches!(bytes, b"ok")
}

fn main() {}
