//! Everything that can go wrong on the host.

use std::fmt;

use crate::Fault;

/// The result of any call that involves a device.
///
/// ```
/// fn three_zeros(device: &ruda::Device) -> ruda::Result<Vec<u8>> {
///     device.zeros(3)?.to_vec()
/// }
/// assert_eq!(three_zeros(&ruda::Device::simulator()).unwrap(), [0; 3]);
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Display` and `Debug` both print the whole report.
///
/// The device stays usable after every error but [`Error::ContextLost`].
///
/// ```
/// # use ruda::prelude::*;
/// let error = Device::simulator().zeros::<u64>(usize::MAX).unwrap_err();
/// assert!(matches!(error, ruda::Error::OutOfMemory(_)));
/// ```
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked, or a sanitizer found a bug in it.
    #[error("{0}")]
    Fault(Fault),
    /// There is no driver, or no usable GPU with that number.
    #[error("{0}")]
    NoDevice(String),
    /// A `RUDA_` environment variable has a value that cannot be used.
    #[error("{0}")]
    Setting(String),
    /// The launch does not fit the kernel or the device. Nothing ran.
    #[error("{0}")]
    Launch(String),
    /// The call itself is wrong: lengths differ, or a buffer is another device's.
    #[error("{0}")]
    Usage(String),
    /// An allocation failed.
    #[error("{0}")]
    OutOfMemory(String),
    /// The driver or the simulator refused the kernel's PTX.
    #[error("{0}")]
    Jit(String),
    /// The stream did not finish in time and is still running. A kernel that was stopped is a
    /// [`Error::Fault`] instead.
    #[error("{0}")]
    Timeout(String),
    /// The hardware faulted, and this process can no longer use the GPU.
    #[error("{0}")]
    ContextLost(String),
    /// The call has no meaning on this device.
    #[error("{0}")]
    Unsupported(String),
    /// Any other failure of the driver, the simulator or a library.
    #[error("{0}")]
    Driver(String),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::Fault(fault)
    }
}

impl Error {
    pub(crate) fn needs_gpu(what: &str) -> Error {
        Error::Unsupported(format!("{what} needs a GPU, and this device is the simulator"))
    }
}
