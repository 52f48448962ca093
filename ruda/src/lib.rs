//! GPU kernels in ordinary Rust. A kernel means what the same Rust means on the CPU, runs as fast
//! as unchecked CUDA C++, and when it goes wrong says which line, thread and values, with the GPU
//! still usable afterwards.
//!
//! ```
//! use ruda::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_idx().x;
//!     if i < y.len() {
//!         y[i] = a.mul_add(x[i], y[i]);
//!     }
//! }
//!
//! let device = Device::auto()?;
//! let x = device.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut y = device.zeros::<f32>(3)?;
//! saxpy::launch(&device, Launch::threads(y.len()), 2.0, &x, &mut y)?;
//! assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), ruda::Error>(())
//! ```
//!
//! Start at [`macro@kernel`] for the device's side, and at [`Device`] and [`Stream`] for the host's.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("ruda needs a 64-bit little-endian host, whose values are laid out as a GPU's are");

/// A documentation example that has the prelude and a `device`.
macro_rules! device_example {
    ($($line:literal),* $(,)?) => {
        concat!(
            "\n```\n# use ruda::prelude::*;\n# let device = Device::simulator();\n",
            $($line, "\n",)*
            "# Ok::<(), ruda::Error>(())\n```"
        )
    };
}

mod backend;
mod device;
mod error;
mod fault;
mod format;
mod interop;
mod intrinsics;
mod kernel;
mod launch;
mod memory;
mod private;
mod properties;
mod settings;
mod stream;
pub mod testing;
mod tune;

/// The version of cudarc that [`Device::from_cudarc`] and [`Stream::cudarc`] speak.
pub use cudarc;
pub use ruda_macros::{device, kernel};

pub use crate::device::{Checks, Device};
pub use crate::error::{Error, Result};
pub use crate::fault::{Fault, FaultKind, Location, Witness};
pub use crate::interop::{Lent, LentMut};
pub use crate::intrinsics::*;
pub use crate::kernel::{Kernel, Resources, Variant};
pub use crate::launch::{Extent, KeptCheck, Launch, LaunchInfo};
pub use crate::memory::{Buffer, GpuSlice, GpuSliceMut, PinnedBuffer, View, ViewMut};
pub use crate::properties::Properties;
pub use crate::stream::{Event, Graph, Stream};
pub use crate::tune::Tuner;

/// What nearly every program needs.
///
/// ```
/// use ruda::prelude::*;
///
/// let device = Device::simulator();
/// ```
pub mod prelude {
    pub use ruda_macros::{device, kernel};

    pub use crate::intrinsics::*;
    pub use crate::{
        Buffer, Checks, Device, GpuSlice, GpuSliceMut, Launch, Stream, Variant, View, ViewMut,
    };
}

#[doc(hidden)]
pub mod __private {
    pub use crate::private::*;
}

/// Locks `mutex` even if a thread panicked with it: no update here is left half done by a panic.
#[inline]
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
