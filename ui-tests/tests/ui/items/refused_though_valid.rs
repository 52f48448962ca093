use ruda::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Meters(f32);

impl std::ops::Add for Meters {
    type Output = Meters;

    fn add(self, other: Meters) -> Meters {
        Meters(self.0 + other.0)
    }
}

#[kernel]
fn total(a: Meters, out: &mut [f32]) {
    out[0] = (a + a).0;
}

fn main() {}
