use ruda::prelude::*;

#[kernel]
struct NotAFunction;

struct Host;

impl Host {
    #[kernel]
    fn method(&self) {}

    #[device]
    fn helper(&self) {}
}

#[device]
impl Host {}

#[device]
trait Shape {}

#[device]
static COUNT: u32 = 0;

#[device]
union Bits {
    float: f32,
    int: u32,
}

#[device]
pub use std::mem::swap;

fn main() {}
