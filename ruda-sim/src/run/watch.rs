//! Shows accesses to the sanitizer, and decides which of its findings to report.

use std::mem::offset_of;

use ruda_ptx::abi::{Header, StreamState};

use super::access::{self, Location};
use super::{Machine, Result, Turn};
use crate::Fault;
use crate::program::{Atomic, AtomicKind, EachLane, Lanes, Op, Space, Strength};
use crate::sanitize::{BlockHistory, Conflict, Effect, Touch};

impl Machine<'_> {
    /// Whether a thread of this launch, or of one before it, has reported a fault.
    pub fn has_failed(&self) -> bool {
        let mut failed_launch = [0; 8];
        let params = self.launch.params;
        params.len() >= size_of::<Header>() && {
            let state = access::load(&params[offset_of!(Header, state)..], 8);
            let address = state.wrapping_add(offset_of!(StreamState, failed_launch) as u64);
            self.memory.read(address, &mut failed_launch).is_ok() && failed_launch != [0; 8]
        }
    }

    /// Ends the run with a sanitizer's finding, unless it may only follow from a thread's failure.
    pub fn report(&mut self, fault: Box<Fault>) -> Result<()> {
        if !self.has_failed() {
            return Err(fault);
        }
        self.history = None;
        Ok(())
    }
}

impl Turn<'_, '_> {
    /// ruda's own accesses, which have no mark, are all to global memory.
    #[inline(always)]
    pub fn watches_global(&self, inst: usize, strength: Strength) -> bool {
        !matches!(strength, Strength::ReadOnly) && self.machine.program.insts[inst].mark.is_some()
    }

    #[inline]
    pub fn watch(
        &mut self,
        inst: usize,
        lane: usize,
        location: Location,
        bytes: usize,
        effect: Effect,
        strength: Strength,
    ) -> Result<()> {
        let watches_global = self.watches_global(inst, strength);
        let (Some(global), Some(block)) = (&mut self.machine.history, &mut self.block.history)
        else {
            return Ok(());
        };
        let (space, history, address) = match location {
            Location::Shared(offset) => (Space::Shared, &mut block.shared, offset as u64),
            Location::Global(offset) if watches_global => {
                (Space::Global, global, self.machine.regions[0].address + offset as u64)
            }
            _ => return Ok(()),
        };
        let stamp = block.order.stamp(inst, self.warp.first_thread + lane);
        let touch = Touch { address, bytes, effect, strength, stamp };
        match (history.touch(&touch, &mut block.order), space, effect) {
            (Err(conflict), ..) => self.found_race(space, &touch, conflict),
            (Ok(false), Space::Shared, Effect::Read | Effect::Update) => {
                self.found_uninitialized(touch);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn found_race(&mut self, space: Space, touch: &Touch, conflict: Conflict) -> Result<()> {
        let fault = self.machine.race(space, touch, conflict);
        // The race explains that read, and so also any failure that the bad value has caused.
        match self.block.uninitialized.take_if(|_| space == Space::Shared) {
            Some(_) => Err(fault),
            None => self.machine.report(fault),
        }
    }

    #[cold]
    fn found_uninitialized(&mut self, touch: Touch) {
        // A swap is also how an atomic gets its first value.
        let op = &self.machine.program.insts[touch.stamp.inst()].op;
        if self.block.uninitialized.is_some()
            || matches!(op, Op::Atomic(Atomic { kind: AtomicKind::Swap, .. }))
        {
            return;
        }
        if let Err(fault) = self.machine.report(self.machine.uninitialized(&touch)) {
            self.block.uninitialized = Some(fault);
        }
    }

    pub fn start_copy(&mut self, inst: usize, lane: usize, target: Location, bytes: usize) {
        if let Location::Shared(offset) = target {
            self.note_each(1 << lane, |history, thread| {
                let stamp = history.order.stamp(inst, thread);
                let (effect, strength) = (Effect::Write, Strength::Plain);
                history.start_copy(Touch {
                    address: offset as u64,
                    bytes,
                    effect,
                    strength,
                    stamp,
                });
            });
        }
    }

    /// Calls `note` with each lane's thread, if the sanitizers are on.
    pub fn note_each(&mut self, lanes: Lanes, mut note: impl FnMut(&mut BlockHistory, usize)) {
        if let (Some(_), Some(history)) = (&self.machine.history, &mut self.block.history) {
            EachLane(lanes).for_each(|lane| note(history, self.warp.first_thread + lane));
        }
    }
}
