//! One block: its start, its turns and its barrier.

use super::warp::{Path, Warp};

use super::{Machine, Result, Turn};
use crate::Fault;
use crate::program::{LANES, Lanes, Preset, Reg, Row, extend};
use crate::sanitize::BlockHistory;

/// Fills shared and local memory at first, so that a kernel that counts on zeros fails here too.
const POISON: u8 = 0xa5;

pub struct Block {
    pub warps: Vec<Warp>,
    pub state: BlockState,
    /// The rows that differ between blocks, each with its axis.
    index_rows: Vec<(Reg, usize)>,
}

/// What the warps of a block share.
pub struct BlockState {
    pub number: u64,
    pub shared: Vec<u8>,
    pub history: Option<Box<BlockHistory>>,
    /// A read of shared memory that nothing had written. It is reported only at the next barrier:
    /// if another thread writes there before, the bug is a race, whichever of the two ran first.
    pub uninitialized: Option<Box<Fault>>,
}

impl Block {
    pub fn new(machine: &Machine) -> Block {
        let Machine { program, launch, .. } = machine;
        let warps = (0..launch.block_threads()).step_by(LANES).map(|first_thread| {
            let mut rows = vec![[0; LANES]; program.rows];
            for &(reg, preset) in &program.presets {
                rows[reg] = preset_row(preset, first_thread, machine);
            }
            program.prologue.iter().for_each(|compute| compute(&mut rows, Lanes::MAX));
            Warp {
                first_thread,
                rows,
                local: vec![POISON; LANES * program.local_bytes],
                ..Warp::default()
            }
        });
        let index_rows = program.presets.iter().filter_map(|&(reg, preset)| match preset {
            Preset::BlockIdx(axis) => Some((reg, axis)),
            _ => None,
        });
        let shared = vec![0; program.shared_bytes + launch.dynamic_shared_bytes as usize];
        Block {
            warps: warps.collect(),
            state: BlockState { number: 0, shared, history: None, uninitialized: None },
            index_rows: index_rows.collect(),
        }
    }

    pub fn start(&mut self, number: u64, machine: &Machine) {
        let (threads, index) = (machine.launch.block_threads(), machine.launch.block_index(number));
        self.state.number = number;
        self.state.shared.fill(POISON);
        self.state.history = machine
            .history
            .is_some()
            .then(|| Box::new(BlockHistory::new(number as u32, threads, machine.has_release)));
        for warp in &mut self.warps {
            warp.launched = Lanes::MAX >> LANES.saturating_sub(threads - warp.first_thread);
            warp.live = warp.launched;
            warp.laps = [None; 2];
            warp.waiting.clear();
            warp.running.clear();
            warp.running.push(Path { inst: 0, lanes: warp.live, resting: false });
            for &(reg, axis) in &self.index_rows {
                warp.rows[reg] = [index[axis].into(); LANES];
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Gives each warp a turn, and opens the barrier if all have arrived.
    pub fn take_turn(&mut self, machine: &mut Machine) -> Result<()> {
        for warp in &mut self.warps {
            if !warp.running.is_empty() {
                Turn { machine, block: &mut self.state, warp }.run()?;
            }
        }
        if self.state.history.as_ref().is_some_and(|history| history.order.is_exhausted()) {
            machine.history = None;
        }
        if self.warps.iter().any(|warp| !warp.running.is_empty()) {
            return Ok(());
        }
        // Whatever is written from here on comes after the read, so it is no race.
        if let Some(fault) = self.state.uninitialized.take() {
            return Err(fault);
        }
        if let Some(fault) = machine.history.as_ref().and_then(|_| machine.divergent_barrier(self))
        {
            machine.report(fault)?;
        }
        if let Some(history) = &mut self.state.history {
            history.order.pass_barrier();
        }
        for warp in &mut self.warps {
            warp.running.extend(warp.waiting.drain(..).map(|waiter| waiter.resume()));
        }
        Ok(())
    }
}

fn preset_row(preset: Preset, first_thread: usize, machine: &Machine) -> Row {
    let launch = machine.launch;
    let value = match preset {
        Preset::ThreadIdx(axis) => {
            return std::array::from_fn(|lane| {
                launch.thread_index(first_thread + lane)[axis].into()
            });
        }
        Preset::Lane => return std::array::from_fn(|lane| lane as u64),
        Preset::LaneMask(wanted) => {
            return std::array::from_fn(|lane| {
                let parts = [(1 << lane) - 1, 1 << lane, u64::MAX << (lane + 1)];
                parts
                    .into_iter()
                    .zip(wanted)
                    .filter(|&(_, wanted)| wanted)
                    .map(|(part, _)| part)
                    .sum()
            });
        }
        Preset::Constant(value) => value,
        Preset::Param { offset, bytes, signed } => {
            extend(super::access::load(&launch.params[offset..], bytes), 8 * bytes as u32, signed)
        }
        Preset::BlockIdx(_) => 0,
        Preset::BlockDim(axis) => launch.block[axis].into(),
        Preset::GridDim(axis) => launch.grid[axis].into(),
        Preset::Warp => (first_thread / LANES) as u64,
        Preset::DynamicShared => machine.program.shared_bytes as u64,
        Preset::DynamicSharedBytes => launch.dynamic_shared_bytes.into(),
    };
    [value; LANES]
}
