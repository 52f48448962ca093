//! Reductions over a whole block, of any shape. All of them panic on the host.
//!
//! Each call has shared memory of its own, one value for each warp, and holds barriers.

use super::{Scalar, device_only};

/// The sum of `value` over the block, the same in every thread. Every thread must call it.
///
/// The order of the additions depends only on the block's size. Integers overflow as `+` does.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [f32]) {
///     let i = thread_idx().x;
///     out[i] = block::sum(i as f32);
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<f32>(4)?;
/// demo::launch(&device, Launch::new(1, 4), &mut out)?;
/// assert_eq!(out.to_vec()?, [6.0; 4]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn sum<T: Scalar>(value: T) -> T {
    let _ = value;
    device_only("block::sum")
}

/// The least `value` in the block, skipping NaN. Every thread must call it.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     let i = thread_idx().x;
///     out[i] = block::min(i + 5);
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(4)?;
/// demo::launch(&device, Launch::new(1, 4), &mut out)?;
/// assert_eq!(out.to_vec()?, [5; 4]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn min<T: Scalar>(value: T) -> T {
    let _ = value;
    device_only("block::min")
}

/// The greatest `value` in the block, skipping NaN. Every thread must call it.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     let i = thread_idx().x;
///     out[i] = block::max(i + 5);
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(4)?;
/// demo::launch(&device, Launch::new(1, 4), &mut out)?;
/// assert_eq!(out.to_vec()?, [8; 4]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn max<T: Scalar>(value: T) -> T {
    let _ = value;
    device_only("block::max")
}
