use ruda::prelude::*;

#[derive(PartialEq)]
#[device]
struct Id(u32);

impl std::ops::Neg for Id {
    type Output = u32;

    fn neg(self) -> u32 {
        !self.0
    }
}

#[kernel]
fn compares(out: &mut [u32]) {
    if Id(out[0]) == Id(1) {
        out[0] = -Id(2);
    }
}

fn main() {}
