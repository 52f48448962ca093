//! How kernels find `#[device]` items, and the host code that the attributes generate.
#![deny(warnings, missing_docs)]

mod conditions;
mod gathering;
mod generics;
mod parameters;
mod shadowing;
mod text;

use ruda::prelude::*;

/// What a launch of one thread leaves in a zeroed buffer of `N` elements.
fn output<T: bytemuck::Pod, const N: usize>(
    launch: impl FnOnce(&Device, Launch, &mut Buffer<T>) -> ruda::Result<()>,
) -> [T; N] {
    let device = Device::auto().unwrap();
    let mut out = device.zeros::<T>(N).unwrap();
    launch(&device, Launch::new(1, 1), &mut out).unwrap();
    out.to_vec().unwrap()[..].try_into().unwrap()
}

/// Runs a kernel whose last parameter is its output.
macro_rules! run {
    ($launch:expr $(, $argument:expr)*) => {
        crate::output(|device, shape, out| $launch(device, shape, $($argument,)* out))
    };
}
use run;
