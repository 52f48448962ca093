//! What one run of a kernel is given.

use std::sync::atomic::AtomicBool;

/// See [`Launch::step_limit`].
pub const DEFAULT_STEP_LIMIT: u64 = 200_000_000;

/// Static and dynamic shared memory of one block, as on an H100.
pub const MAX_SHARED_BYTES: u32 = 227 * 1024;

/// The shape, arguments and settings of one run.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// Every parameter, each at the next multiple of its alignment.
    pub params: &'a [u8],
    /// Whether to look for races, uninitialised reads, divergence and deadlock. Only instructions
    /// that carry a [`ruda_ptx::marks::PLACE`] are watched.
    pub sanitize: bool,
    /// How many instructions may run, counted once per warp, while no thread ends.
    pub step_limit: u64,
    /// Another thread sets it to end the run with [`crate::FaultKind::Stopped`].
    pub stop: Option<&'a AtomicBool>,
    /// Lets a fault say `y[3]` where it would give an address.
    pub slices: &'a [Slice<'a>],
}

impl<'a> Launch<'a> {
    /// A launch without sanitizers or dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3], params: &'a [u8]) -> Launch<'a> {
        Launch {
            grid,
            block,
            dynamic_shared_bytes: 0,
            params,
            sanitize: false,
            step_limit: DEFAULT_STEP_LIMIT,
            stop: None,
            slices: &[],
        }
    }
}

/// A slice parameter, as the user knows it.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a> {
    pub name: &'a str,
    pub address: u64,
    pub len: u64,
    pub element_bytes: u64,
}
