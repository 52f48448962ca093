//! The bounds of generic kernels.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign};
use std::ops::{Neg, Rem, RemAssign, Sub, SubAssign};

use bytemuck::Pod;
use half::{bf16, f16};

mod sealed {
    pub trait Sealed {}
}

/// A number that a GPU computes with: an integer of up to 64 bits, or a [`Float`].
///
/// ```
/// # use ruda::prelude::*;
/// #[device]
/// fn mean<T: Scalar>(a: T, b: T) -> T {
///     (a + b) / (T::ONE + T::ONE)
/// }
/// assert_eq!(mean(2u8, 6), 4);
/// assert_eq!(mean(bf16::ZERO, bf16::ONE).to_f32(), 0.5);
/// ```
pub trait Scalar:
    sealed::Sealed
    + Pod
    + Default
    + Debug
    + Display
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
{
    /// The number 0.
    const ZERO: Self;
    /// The number 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// Converts as `as` does.
    fn to_f32(self) -> f32;
    /// Converts as `as` does: floats round to nearest, integers truncate and saturate.
    fn from_f32(value: f32) -> Self;
    /// Converts as `as` does.
    fn to_f64(self) -> f64;
    /// Converts as `as` does. `f16` and `bf16` round to `f32` first.
    fn from_f64(value: f64) -> Self;
}

macro_rules! primitives {
    ($($t:ty),*) => {$(
        impl sealed::Sealed for $t {}

        impl Scalar for $t {
            const ZERO: Self = 0 as $t;
            const ONE: Self = 1 as $t;
            const MIN: Self = <$t>::MIN;
            const MAX: Self = <$t>::MAX;

            fn to_f32(self) -> f32 {
                self as f32
            }

            fn from_f32(value: f32) -> Self {
                value as $t
            }

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn from_f64(value: f64) -> Self {
                value as $t
            }
        }
    )*};
}

primitives!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

macro_rules! halves {
    ($($t:ty),*) => {$(
        impl sealed::Sealed for $t {}

        impl Scalar for $t {
            const ZERO: Self = <$t>::ZERO;
            const ONE: Self = <$t>::ONE;
            const MIN: Self = <$t>::MIN;
            const MAX: Self = <$t>::MAX;

            fn to_f32(self) -> f32 {
                <$t>::to_f32(self)
            }

            fn from_f32(value: f32) -> Self {
                <$t>::from_f32(value)
            }

            fn to_f64(self) -> f64 {
                <$t>::to_f64(self)
            }

            fn from_f64(value: f64) -> Self {
                <$t>::from_f32(value as f32)
            }
        }
    )*};
}

halves!(f16, bf16);

/// Declares `Float` and implements it from one list of the methods that round a wider result.
macro_rules! floats {
    ($($method:ident($($arg:ident),*)),*) => {
        /// `f32`, `f64`, `f16` or `bf16`, with the methods and constants of `f32`.
        ///
        /// `f16` and `bf16` compute each method in `f32` and round its result.
        ///
        /// ```
        /// # use ruda::prelude::*;
        /// #[device]
        /// fn sigmoid<T: Float>(x: T) -> T {
        ///     (T::ONE + (-x).exp()).recip()
        /// }
        /// assert_eq!(sigmoid(0.0f64), 0.5);
        /// assert_eq!(sigmoid(f16::INFINITY), f16::ONE);
        /// ```
        pub trait Float: Scalar + Neg<Output = Self> {
            /// Positive infinity.
            const INFINITY: Self;
            /// Negative infinity.
            const NEG_INFINITY: Self;
            /// Not a number.
            const NAN: Self;
            /// The distance from 1 to the next greater value.
            const EPSILON: Self;
            /// The least positive normal value.
            const MIN_POSITIVE: Self;

            $(
                #[doc = concat!("As [`f32::", stringify!($method), "`].")]
                fn $method(self $(, $arg: Self)*) -> Self;
            )*
            /// As [`f32::powi`].
            fn powi(self, n: i32) -> Self;
            /// As [`f32::is_nan`].
            fn is_nan(self) -> bool;
            /// As [`f32::is_finite`].
            fn is_finite(self) -> bool;
            /// As [`f32::is_infinite`].
            fn is_infinite(self) -> bool;
        }

        floats!(@impl f32, f32, to_f32, from_f32, $($method($($arg),*)),*);
        floats!(@impl f64, f64, to_f64, from_f64, $($method($($arg),*)),*);
        floats!(@impl f16, f32, to_f32, from_f32, $($method($($arg),*)),*);
        floats!(@impl bf16, f32, to_f32, from_f32, $($method($($arg),*)),*);
    };
    (@impl $t:ty, $wide:ty, $widen:ident, $round:ident, $($method:ident($($arg:ident),*)),*) => {
        impl Float for $t {
            const INFINITY: Self = <$t>::INFINITY;
            const NEG_INFINITY: Self = <$t>::NEG_INFINITY;
            const NAN: Self = <$t>::NAN;
            const EPSILON: Self = <$t>::EPSILON;
            const MIN_POSITIVE: Self = <$t>::MIN_POSITIVE;

            $(
                fn $method(self $(, $arg: Self)*) -> Self {
                    Self::$round(<$wide>::$method(self.$widen() $(, $arg.$widen())*))
                }
            )*

            fn powi(self, n: i32) -> Self {
                Self::$round(<$wide>::powi(self.$widen(), n))
            }

            fn is_nan(self) -> bool {
                <$t>::is_nan(self)
            }

            fn is_finite(self) -> bool {
                <$t>::is_finite(self)
            }

            fn is_infinite(self) -> bool {
                <$t>::is_infinite(self)
            }
        }
    };
}

floats! {
    abs(), signum(), copysign(sign), min(other), max(other), clamp(min, max), mul_add(a, b),
    recip(), sqrt(), cbrt(), hypot(other), floor(), ceil(), round(), trunc(), fract(),
    exp(), exp2(), exp_m1(), ln(), ln_1p(), log2(), log10(), powf(n),
    sin(), cos(), tan(), asin(), acos(), atan(), atan2(other), sinh(), cosh(), tanh()
}
