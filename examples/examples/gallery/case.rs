//! One exhibit: how to launch it, and what should come of that.

use ruda::prelude::*;
use ruda::{Error, Fault, FaultKind};
use ruda_examples::{Result, expect_same};

const LEN: u32 = 128;

/// What the kernels take their arguments from, by name.
pub struct Buffers {
    /// 1, 2, .. 128.
    pub x: Buffer<u32>,
    /// The result: 128 zeros at first, like the rest.
    pub y: Buffer<u32>,
    pub parts: Buffer<u32>,
    pub flags: Buffer<u32>,
}

impl Buffers {
    pub fn new(device: &Device) -> ruda::Result<Buffers> {
        let zeros = || device.zeros(LEN as usize);
        Ok(Buffers {
            x: device.upload(&Vec::from_iter(1..=LEN))?,
            y: zeros()?,
            parts: zeros()?,
            flags: zeros()?,
        })
    }
}

pub struct Case {
    pub name: &'static str,
    pub bug: &'static str,
    pub kind: FaultKind,
    pub launch_bug: fn(&Device, &mut Buffers) -> ruda::Result<()>,
    pub launch_bug_unchecked: unsafe fn(&Device, &mut Buffers) -> ruda::Result<()>,
    pub launch_twin: fn(&Device, &mut Buffers) -> ruda::Result<()>,
    /// What the twin leaves in the first elements of `y`.
    pub expected: fn() -> Vec<u32>,
}

/// `case!(kernel(buffers..), launch, fault kind, bug, the twin's result)`
macro_rules! case {
    ($kernel:ident($($buffer:ident),*), $shape:expr, $kind:ident, $bug:literal, $expected:expr) => {
        $crate::case::Case {
            name: stringify!($kernel),
            bug: $bug,
            kind: ruda::FaultKind::$kind,
            launch_bug: |device, buffers| $kernel::launch::<false>(device, $shape, $(&mut buffers.$buffer),*),
            // SAFETY: the field is an `unsafe fn`, so its caller answers for the launch.
            launch_bug_unchecked: |device, buffers| unsafe {
                $kernel::launch_unchecked::<false>(device, $shape, $(&mut buffers.$buffer),*)
            },
            launch_twin: |device, buffers| $kernel::launch::<true>(device, $shape, $(&mut buffers.$buffer),*),
            expected: || Vec::from_iter($expected),
        }
    };
}

pub(crate) use case;

impl Case {
    pub fn report(&self, device: &Device) -> Result<Fault> {
        (self.launch_bug)(device, &mut Buffers::new(device)?)?;
        match device.synchronize() {
            Err(Error::Fault(fault)) if fault.kind() == self.kind => Ok(fault),
            Err(error) => Err(error.into()),
            Ok(()) => Err(format!("the bug in `{}` was not found", self.name).into()),
        }
    }

    pub fn check_twin(&self, device: &Device) -> Result {
        let (mut buffers, expected) = (Buffers::new(device)?, (self.expected)());
        (self.launch_twin)(device, &mut buffers)?;
        let what = format!("the results of the mended `{}`", self.name);
        expect_same(&what, &buffers.y.to_vec()?[..expected.len()], &expected)
    }
}
