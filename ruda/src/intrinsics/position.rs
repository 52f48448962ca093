//! Where a thread is in its launch.

use std::fmt;

use super::device_only;

/// A position or an extent in three dimensions.
///
/// ```
/// # use ruda::prelude::*;
/// let tile = Dim3::from((32, 8));
/// assert_eq!(tile, Dim3 { x: 32, y: 8, z: 1 });
/// assert_eq!(tile.to_string(), "(32, 8, 1)");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The axis along which the threads of a warp are neighbours.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

/// An extent of `x` by 1 by 1.
impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Dim3 { x, y: 1, z: 1 }
    }
}

/// An extent of `x` by `y` by 1.
impl From<(usize, usize)> for Dim3 {
    fn from((x, y): (usize, usize)) -> Self {
        Dim3 { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Dim3 { x, y, z }
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// This thread's position in its block: CUDA's `threadIdx`. Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     out[global_idx().x] = thread_idx().x;
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(6)?;
/// demo::launch(&device, Launch::new(2, 3), &mut out)?;
/// assert_eq!(out.to_vec()?, [0, 1, 2, 0, 1, 2]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn thread_idx() -> Dim3 {
    device_only("thread_idx")
}

/// This block's position in the grid: CUDA's `blockIdx`. Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     out[global_idx().x] = block_idx().x;
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(6)?;
/// demo::launch(&device, Launch::new(2, 3), &mut out)?;
/// assert_eq!(out.to_vec()?, [0, 0, 0, 1, 1, 1]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn block_idx() -> Dim3 {
    device_only("block_idx")
}

/// The threads in a block: CUDA's `blockDim`. A constant under `#[kernel(block = ..)]`.
/// Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     out[global_idx().x] = block_dim().x;
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(6)?;
/// demo::launch(&device, Launch::new(2, 3), &mut out)?;
/// assert_eq!(out.to_vec()?, [3; 6]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn block_dim() -> Dim3 {
    device_only("block_dim")
}

/// The blocks in the grid: CUDA's `gridDim`. Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     out[global_idx().x] = grid_dim().x;
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(6)?;
/// demo::launch(&device, Launch::new(2, 3), &mut out)?;
/// assert_eq!(out.to_vec()?, [2; 6]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn grid_dim() -> Dim3 {
    device_only("grid_dim")
}

/// This thread's position in the whole launch: `block_idx * block_dim + thread_idx`.
/// Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     out[global_idx().x] = global_idx().x;
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(6)?;
/// demo::launch(&device, Launch::new(2, 3), &mut out)?;
/// assert_eq!(out.to_vec()?, [0, 1, 2, 3, 4, 5]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn global_idx() -> Dim3 {
    device_only("global_idx")
}

/// The threads in the whole launch, `grid_dim * block_dim`: the step of a grid-stride loop.
/// Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [usize]) {
///     out[global_idx().x] = global_dim().x;
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<usize>(6)?;
/// demo::launch(&device, Launch::new(2, 3), &mut out)?;
/// assert_eq!(out.to_vec()?, [6; 6]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn global_dim() -> Dim3 {
    device_only("global_dim")
}
