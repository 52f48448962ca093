//! Points, directions and colours.

use ruda::prelude::*;

#[device]
pub mod space {
    use std::ops::{Add, Mul, Neg, Sub};

    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Vec3 {
        pub const ONE: Vec3 = Vec3::new(1.0, 1.0, 1.0);

        pub const fn new(x: f32, y: f32, z: f32) -> Vec3 {
            Vec3 { x, y, z }
        }

        pub fn dot(self, other: Vec3) -> f32 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        pub fn unit(self) -> Vec3 {
            self * self.dot(self).sqrt().recip()
        }

        pub fn reflect(self, normal: Vec3) -> Vec3 {
            self - normal * (2.0 * self.dot(normal))
        }
    }

    impl Add for Vec3 {
        type Output = Vec3;

        fn add(self, other: Vec3) -> Vec3 {
            Vec3::new(self.x + other.x, self.y + other.y, self.z + other.z)
        }
    }

    impl Sub for Vec3 {
        type Output = Vec3;

        fn sub(self, other: Vec3) -> Vec3 {
            Vec3::new(self.x - other.x, self.y - other.y, self.z - other.z)
        }
    }

    impl Neg for Vec3 {
        type Output = Vec3;

        fn neg(self) -> Vec3 {
            Vec3::new(-self.x, -self.y, -self.z)
        }
    }

    impl Mul for Vec3 {
        type Output = Vec3;

        fn mul(self, other: Vec3) -> Vec3 {
            Vec3::new(self.x * other.x, self.y * other.y, self.z * other.z)
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Vec3;

        fn mul(self, factor: f32) -> Vec3 {
            Vec3::new(self.x * factor, self.y * factor, self.z * factor)
        }
    }
}
