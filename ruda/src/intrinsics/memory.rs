//! Shared memory and the block's barrier.

use bytemuck::Pod;

use super::device_only;

/// Memory that the threads of one block share, with unspecified contents at first.
///
/// Each inlined call is an allocation of its own, which the turns of a loop reuse. Panics on the
/// host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [u32]) {
///     let tile = shared::<[u32; 4]>();
///     let i = thread_idx().x;
///     tile[i] = i as u32;
///     sync_threads();
///     out[i] = tile[3 - i];
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<u32>(4)?;
/// demo::launch(&device, Launch::new(1, 4), &mut out)?;
/// assert_eq!(out.to_vec()?, [3, 2, 1, 0]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn shared<T: Pod>() -> &'static mut T {
    device_only("shared")
}

/// Shared memory whose size the launch gives with `shared_bytes`, with unspecified contents at
/// first.
///
/// A kernel has at most one. Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [u32]) {
///     let tile = dynamic_shared::<u32>();
///     let i = thread_idx().x;
///     tile[i] = i as u32;
///     sync_threads();
///     out[i] = tile[3 - i];
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<u32>(4)?;
/// demo::launch(&device, Launch::new(1, 4).shared_bytes(16), &mut out)?;
/// assert_eq!(out.to_vec()?, [3, 2, 1, 0]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn dynamic_shared<T: Pod>() -> &'static mut [T] {
    device_only("dynamic_shared")
}

/// Waits for every thread of the block that has not returned, and makes their writes visible:
/// CUDA's `__syncthreads`.
///
/// All of those threads must reach the same call. Panics on the host.
///
/// ```
/// # use ruda::prelude::*;
/// #[kernel]
/// fn demo(out: &mut [u32]) {
///     let tile = shared::<[u32; 4]>();
///     let i = thread_idx().x;
///     tile[i] = i as u32;
///     sync_threads();
///     out[i] = tile[3 - i];
/// }
/// # let device = Device::simulator();
/// let mut out = device.zeros::<u32>(4)?;
/// demo::launch(&device, Launch::new(1, 4), &mut out)?;
/// assert_eq!(out.to_vec()?, [3, 2, 1, 0]);
/// # Ok::<(), ruda::Error>(())
/// ```
#[track_caller]
pub fn sync_threads() {
    device_only("sync_threads")
}
