//! Functions that kernels often need and that stable Rust's floats lack.

use super::Float;

// The C library that std itself links for `exp` and `sin`.
unsafe extern "C" {
    #[link_name = "erf"]
    safe fn c_erf(x: f64) -> f64;
}

/// `1 / x.sqrt()`. For `f32` in a kernel, one approximate instruction.
///
/// ```
/// assert_eq!(ruda::math::rsqrt(4.0f32), 0.5);
/// ```
pub fn rsqrt<T: Float>(x: T) -> T {
    T::from_f64(x.to_f64().sqrt().recip())
}

/// The error function.
///
/// ```
/// # use ruda::prelude::*;
/// #[device]
/// fn gelu(x: f32) -> f32 {
///     0.5 * x * (1.0 + math::erf(x * std::f32::consts::FRAC_1_SQRT_2))
/// }
/// assert!((gelu(1.0) - 0.841_344_7).abs() < 1e-6);
/// ```
pub fn erf<T: Float>(x: T) -> T {
    T::from_f64(c_erf(x.to_f64()))
}
