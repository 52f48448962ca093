use ruda::prelude::*;

#[device]
mod shapes {
    pub trait Area {
        fn area(&self) -> f32;
    }

    pub struct Square;

    impl Square {
        pub fn area(&self) -> f32 {
            1.0
        }
    }

    impl Area for Square {
        fn area(&self) -> f32 {
            2.0
        }
    }

    pub fn any_shape() -> impl Area {
        Square
    }

    pub fn measure() -> f32 {
        any_shape().area()
    }
}

fn main() {}
