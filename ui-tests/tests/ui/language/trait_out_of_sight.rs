use ruda::prelude::*;

#[device]
mod units {
    pub struct Length(pub f32);

    pub trait Metric {
        fn value(&self) -> f32;
    }

    pub trait Imperial {
        fn value(&self) -> f32;
    }

    impl Metric for Length {
        fn value(&self) -> f32 {
            self.0
        }
    }

    impl Imperial for Length {
        fn value(&self) -> f32 {
            self.0 / 0.3048
        }
    }
}

use units::{Imperial, Length};

#[kernel]
fn to_feet(x: &mut [f32]) {
    x[0] = Length(x[0]).value();
}

fn main() {}
