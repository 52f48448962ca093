//! Device code for kernels in other crates.

pub use affine::Affine;
use ruda::device;

#[device]
mod affine {
    #[derive(Clone, Copy)]
    pub struct Affine {
        scale: i32,
        shift: i32,
    }

    impl Affine {
        pub fn new(scale: i32, shift: i32) -> Affine {
            Affine { scale, shift }
        }

        pub fn apply(self, x: i32) -> i32 {
            self.scale * x + self.shift
        }
    }
}

#[device]
const PRIVATE: i32 = 1000;

#[device]
pub fn offset(x: i32) -> i32 {
    x + PRIVATE
}
