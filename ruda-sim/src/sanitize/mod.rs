//! Finds races by happens-before, and reads of shared memory that nothing has written.

mod knowledge;
mod order;
mod shadow;

pub use order::{Distance, Order, Stamp};
pub use shadow::{Conflict, Kind};

use std::collections::{HashMap, VecDeque};

use knowledge::Knowledge;
use shadow::Shadow;

use crate::program::{Op, Program, Strength};

/// The history of one address space: global memory, or the shared memory of one block.
pub struct History {
    shadow: Shadow,
    /// What an atomic read of each address learns.
    released: HashMap<u64, Knowledge>,
}

/// One thread's access to memory.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub address: u64,
    pub bytes: usize,
    pub effect: Effect,
    pub strength: Strength,
    pub stamp: Stamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// An atomic read and write.
    Update,
}

impl Touch {
    #[inline(always)]
    pub fn kind(&self) -> Kind {
        match (self.effect, self.strength) {
            (Effect::Read, Strength::Plain | Strength::ReadOnly) => Kind::Read,
            (_, Strength::Plain | Strength::ReadOnly) => Kind::Write,
            (Effect::Read, _) => Kind::AtomicRead,
            _ => Kind::AtomicWrite,
        }
    }
}

/// Whether any of the user's instructions is a release.
pub fn has_release(program: &Program) -> bool {
    program.insts.iter().filter(|inst| inst.mark.is_some()).any(|inst| {
        let strength = match &inst.op {
            Op::Fence { release, .. } => return *release,
            Op::Store { access, .. } => access.strength,
            Op::Atomic(atomic) => atomic.access.strength,
            _ => return false,
        };
        matches!(strength, Strength::Atomic { release: true, .. })
    })
}

impl History {
    pub fn new(has_release: bool) -> History {
        History { shadow: Shadow::new(has_release), released: HashMap::new() }
    }

    /// Gives whether the launch had written all of the bytes before.
    #[inline]
    pub fn touch(&mut self, touch: &Touch, order: &mut Order) -> Result<bool, Conflict> {
        // Checked before it acquires: in another schedule it would have found nothing to acquire.
        let written =
            self.shadow.access(touch.address, touch.bytes, touch.kind(), touch.stamp, order)?;
        match touch.strength {
            Strength::Atomic { acquire, release } => {
                self.synchronize(touch, order, acquire, release)
            }
            Strength::Volatile => self.synchronize(touch, order, false, false),
            Strength::Plain | Strength::ReadOnly => {}
        }
        Ok(written)
    }

    fn synchronize(&mut self, touch: &Touch, order: &mut Order, acquire: bool, release: bool) {
        let thread = touch.stamp.thread();
        if touch.effect != Effect::Write
            && let Some(released) = self.released.get(&touch.address)
        {
            order.read(thread, released, acquire);
        }
        if touch.effect == Effect::Read {
            return;
        }
        // An update continues the sequence that a release began, and a store ends it.
        if touch.effect == Effect::Write && !self.released.is_empty() {
            self.released.remove(&touch.address);
        }
        let passed = order.write(thread, release);
        if !passed.is_empty() {
            order.pass_on(&passed, self.released.entry(touch.address).or_default());
        }
    }
}

/// What the sanitizer keeps for one block.
pub struct BlockHistory {
    pub order: Order,
    pub shared: History,
    /// By thread; empty until one copies.
    copies: Vec<Copies>,
}

/// One thread's asynchronous copies that it has not waited for.
#[derive(Default)]
struct Copies {
    committed_groups: usize,
    /// Each with its group, oldest first.
    pending: VecDeque<(usize, Touch)>,
}

impl BlockHistory {
    pub fn new(block: u32, threads: usize, has_release: bool) -> BlockHistory {
        BlockHistory {
            order: Order::new(block, threads),
            shared: History::new(has_release),
            copies: Vec::new(),
        }
    }

    fn copies(&mut self, thread: usize) -> &mut Copies {
        if self.copies.len() <= thread {
            self.copies.resize_with(thread + 1, Copies::default);
        }
        &mut self.copies[thread]
    }

    /// Makes a write to shared memory, just recorded, come before nothing until it is waited for.
    pub fn start_copy(&mut self, write: Touch) {
        self.shared.shadow.restamp(write.address, write.bytes, write.stamp.in_flight());
        let copies = self.copies(write.stamp.thread());
        copies.pending.push_back((copies.committed_groups, write));
    }

    pub fn commit_copies(&mut self, thread: usize) {
        self.copies(thread).committed_groups += 1;
    }

    pub fn wait_for_copies(&mut self, thread: usize, groups_left: usize) {
        let first_left = self.copies(thread).committed_groups.saturating_sub(groups_left);
        let pending = &mut self.copies[thread].pending;
        let arrived = pending.partition_point(|&(group, _)| group < first_left);
        for (_, write) in pending.drain(..arrived) {
            self.shared.shadow.restamp(
                write.address,
                write.bytes,
                self.order.stamp(write.stamp.inst(), thread),
            );
        }
    }
}
