use ruda::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Meters(f32);

impl std::fmt::Display for Meters {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} m", self.0)
    }
}

impl std::fmt::Debug for Meters {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

#[kernel]
fn own_display(length: Meters) {
    println!("{}", length);
}

#[kernel]
fn own_debug(length: Meters) {
    println!("{:?}", length);
}

#[kernel]
fn too_many_numbers(a: u32) {
    let four = (a, a, a, a);
    let sixteen = (four, four, four, four);
    println!("{:?} {a}", (sixteen, sixteen, sixteen, sixteen));
}

fn main() {}
