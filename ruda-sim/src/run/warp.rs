//! One warp's turn.

use super::{Result, Turn};
use crate::program::{EachLane, Lanes, Op, Row};

/// Instructions after which a warp's turn ends, at the end of the next loop.
const TURN_STEPS: u64 = 256;

#[derive(Default)]
pub struct Warp {
    /// The number in its block of lane 0.
    pub first_thread: usize,
    pub rows: Vec<Row>,
    /// Lane by lane.
    pub local: Vec<u8>,
    pub launched: Lanes,
    /// Each is in one of `running` and `waiting`.
    pub live: Lanes,
    pub running: Vec<Path>,
    pub waiting: Vec<Waiter>,
    /// The widest loop that has turned lately, and in the period before.
    pub laps: [Option<Lap>; 2],
}

/// Lanes that are about to run the same instruction.
#[derive(Clone, Copy, Hash)]
pub struct Path {
    pub inst: usize,
    pub lanes: Lanes,
    /// It has had its share of this turn.
    pub resting: bool,
}

/// Lanes at a barrier, or at a collective that lacks some of its `members`.
#[derive(Clone, Copy, Hash)]
pub struct Waiter {
    pub inst: usize,
    pub lanes: Lanes,
    pub members: Lanes,
}

impl Waiter {
    pub fn resume(self) -> Path {
        Path { inst: self.inst + 1, lanes: self.lanes, resting: false }
    }
}

/// A branch back to a loop's start.
#[derive(Clone, Copy)]
pub struct Lap {
    pub inst: usize,
    pub length: usize,
    pub lanes: Lanes,
}

impl Warp {
    pub fn schedule(&mut self, inst: usize, lanes: Lanes) {
        if lanes != 0 {
            self.running.push(Path { inst, lanes, resting: false });
        }
    }

    /// Takes the earliest lanes that can run. Also gives the instruction of the next after them.
    fn take_path(&mut self) -> Option<(usize, Lanes, usize)> {
        if let [Path { inst, lanes, resting: false }] = self.running[..] {
            self.running.clear();
            return Some((inst, lanes, usize::MAX));
        }
        let inst = self.running.iter().filter(|path| !path.resting).map(|path| path.inst).min()?;
        let (mut lanes, mut meeting) = (0, usize::MAX);
        self.running.retain(|path| {
            if path.inst == inst {
                lanes |= path.lanes;
            } else if path.inst > inst {
                meeting = meeting.min(path.inst);
            }
            path.inst != inst
        });
        Some((inst, lanes, meeting))
    }
}

impl Turn<'_, '_> {
    pub fn run(&mut self) -> Result<()> {
        let last_step = self.machine.round.steps + TURN_STEPS.min(self.machine.launch.step_limit);
        loop {
            while let Some((inst, lanes, meeting)) = self.warp.take_path() {
                self.follow(inst, lanes, meeting, last_step)?;
            }
            if !self.release_collective()? {
                break;
            }
        }
        self.warp.running.iter_mut().for_each(|path| path.resting = false);
        if self.warp.running.is_empty() {
            self.check_stuck()?;
        }
        Ok(())
    }

    /// Runs `lanes` from `next` until they part, wait, rest, end or reach `meeting`.
    fn follow(
        &mut self,
        mut next: usize,
        mut lanes: Lanes,
        meeting: usize,
        last_step: u64,
    ) -> Result<()> {
        let insts = &self.machine.program.insts[..];
        while next < meeting && lanes != 0 {
            let (here, inst) = (next, &insts[next]);
            next += 1;
            self.machine.round.steps += 1;
            let active = match inst.guard {
                Some(guard) => lanes & guard.lanes(&self.warp.rows),
                None => lanes,
            };
            match &inst.op {
                _ if active == 0 => {}
                Op::Compute(compute) => compute(&mut self.warp.rows, active),
                &Op::Branch { target, waits } => {
                    let resting =
                        target <= here && self.end_lap(here, target, active, waits, last_step);
                    // Going back may pass other lanes, which `meeting` does not cover.
                    if active != lanes
                        || resting
                        || (target <= here && !self.warp.running.is_empty())
                    {
                        self.warp.running.push(Path { inst: target, lanes: active, resting });
                        lanes &= !active;
                        break;
                    }
                    next = target;
                }
                Op::Exit => {
                    self.warp.live &= !active;
                    self.machine.round.thread_ended = true;
                    lanes &= !active;
                }
                Op::Barrier => {
                    self.warp.waiting.push(Waiter {
                        inst: here,
                        lanes: active,
                        members: Lanes::MAX,
                    });
                    lanes &= !active;
                }
                &Op::Collective { members, .. } => lanes &= !self.arrive(here, active, members)?,
                Op::Load { access, signed, into } => {
                    self.load(here, active, access, *signed, into)?
                }
                Op::Store { access, from } => self.store(here, active, access, from)?,
                Op::Atomic(atomic) => self.atomic(here, active, atomic)?,
                Op::CopyAsync { to, from, source_bytes } => {
                    self.copy_async(here, active, to, from, *source_bytes)?
                }
                &Op::Fence { acquire, release } if inst.mark.is_some() => {
                    self.note_each(active, |history, thread| {
                        history.order.fence(thread, acquire, release)
                    });
                }
                Op::Fence { .. } | Op::Nothing => {}
                Op::CommitCopies => {
                    self.note_each(active, |history, thread| history.commit_copies(thread))
                }
                &Op::WaitForCopies(groups_left) => {
                    self.note_each(active, |history, thread| {
                        history.wait_for_copies(thread, groups_left)
                    });
                }
                &Op::ActiveLanes { into } => {
                    EachLane(active).for_each(|lane| self.warp.rows[into][lane] = active.into())
                }
                Op::Trap => return Err(self.trap(here, active)),
            }
        }
        self.warp.schedule(next, lanes);
        Ok(())
    }

    /// Gives whether the lanes should let others run first.
    fn end_lap(
        &mut self,
        inst: usize,
        start: usize,
        lanes: Lanes,
        waits: bool,
        last_step: u64,
    ) -> bool {
        let length = inst - start;
        if self.warp.laps[0].is_none_or(|widest| widest.length <= length) {
            self.warp.laps[0] = Some(Lap { inst, length, lanes });
        }
        let round = &mut self.machine.round;
        let out_of_steps = round.steps >= last_step;
        round.waited |= waits;
        round.computed |= out_of_steps && !waits;
        waits || out_of_steps
    }
}
