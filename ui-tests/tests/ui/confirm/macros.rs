use ruda::prelude::*;

macro_rules! assert {
    ($condition:expr) => {
        let _ = $condition;
    };
}

#[kernel]
fn silenced(x: &[u32]) {
    assert!(x[0] > 0);
}

fn main() {}
