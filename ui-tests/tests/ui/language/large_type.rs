use ruda::prelude::*;

#[device]
fn doubles(a: u8) {
    let b = (a, a, a, a, a, a, a, a);
    let c = (b, b, b, b, b, b, b, b);
    let d = (c, c, c, c, c, c, c, c);
    let e = (d, d, d, d, d, d, d, d);
    let _ = (e, e, e, e, e, e, e, e);
}

fn main() {}
