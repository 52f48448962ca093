//! Barriers in shared memory, clusters and register reallocation.

use crate::tensor::{Handle, SharedMemory, device_only};

macro_rules! barriers_example {
    () => {
        example!(
            "mbarrier.init",
            "let full = Barriers::new(&mut memory, 4, 1);",
            "sync_threads();",
            "let second: Barrier = full.get(1);"
        )
    };
}

/// Barriers that are chosen by an index.
#[doc = barriers_example!()]
#[derive(Clone, Copy, Debug)]
pub struct Barriers(Handle<u64>);

impl Barriers {
    device_only! {
        /// Takes 8 bytes for each of `count` barriers, whose phases each need `arrivals`.
        ///
        /// # Safety
        ///
        /// The block's first thread must make this call, and the block, or the cluster if other
        /// blocks use them, must synchronise before their first use. No tile may overlap them.
        #[doc = barriers_example!()]
        fn new(memory: &mut SharedMemory, count: usize, arrivals: usize) -> Barriers where unsafe;

        /// Panics past the last barrier.
        #[doc = barriers_example!()]
        fn get(self, index: usize) -> Barrier;
    }
}

/// PTX's `mbarrier`. It goes through phases 0, 1, ..: each ends once its arrivals and its expected
/// bytes have come.
#[doc = load_example!("mbarrier.try_wait")]
#[derive(Clone, Copy, Debug)]
pub struct Barrier(Handle<u64>);

impl Barrier {
    device_only! {
        /// Counts one arrival, and publishes this thread's writes to those who wait.
        ///
        /// # Safety
        ///
        /// The phase must still lack an arrival.
        #[doc = example!("mbarrier.arrive", "barrier.arrive();")]
        fn arrive(self) where unsafe;

        /// Arrives, and makes the phase also wait for bulk copies of `bytes`.
        ///
        /// # Safety
        ///
        /// As for [`Barrier::arrive`], and a phase expects less than 1 MiB.
        #[doc = load_example!("expect_tx")]
        fn arrive_expecting(self, bytes: usize) where unsafe;

        /// Arrives at the same barrier in the cluster's block `rank`.
        ///
        /// # Safety
        ///
        /// As for [`Barrier::arrive`], and that block must exist and still be running: end the kernel with
        /// [`sync_cluster`].
        #[doc = example!("mapa", "barrier.arrive_in_block(1 - cluster_rank());", "sync_cluster();")]
        fn arrive_in_block(self, rank: usize) where unsafe;

        /// Waits until `phase` has ended. It must be the current phase or the one before it.
        ///
        /// If any thread of the launch fails, the waiting ones end.
        #[doc = load_example!("mbarrier.try_wait")]
        fn wait(self, phase: usize);
    }
}

device_only! {
    /// This block's index in its cluster, whose size is the kernel's option `cluster`.
    #[doc = example!("%cluster_ctarank", "out[block_idx().x] = cluster_rank();")]
    fn cluster_rank() -> usize;

    /// The blocks in a cluster.
    #[doc = example!("reqnctapercluster 2", "out[0] = grid_dim().x / cluster_size();")]
    fn cluster_size() -> usize;

    /// Waits for every thread of the cluster that has not returned, and makes their writes visible.
    #[doc = example!("barrier.cluster.wait", "sync_cluster();")]
    fn sync_cluster();

    /// Lowers each thread's registers to `COUNT`, a multiple of 8 from 24 to 256.
    ///
    /// # Safety
    ///
    /// The whole warpgroup must make the call, with at least `COUNT` registers. The kernel must
    /// have the option `min_blocks`.
    #[doc = example!("setmaxnreg.dec", "release_registers::<40>();")]
    fn release_registers[const COUNT: usize]() where unsafe;

    /// Waits for released registers, to raise each thread's to `COUNT`.
    ///
    /// # Safety
    ///
    /// As for [`release_registers`], with at most `COUNT` registers. Enough must be released.
    #[doc = example!("setmaxnreg.inc", "acquire_registers::<232>();")]
    fn acquire_registers[const COUNT: usize]() where unsafe;
}
