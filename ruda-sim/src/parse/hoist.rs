//! Takes out the instructions that give the same values in every block.
//!
//! Reading parameters and working out a thread's position is half of a short kernel. Blocks reuse
//! their predecessors' registers, so this work is done only for the first.

use crate::program::{Op, Preset, Program, Reg};

/// The registers that one instruction names.
#[derive(Default)]
pub struct Uses {
    pub reads: Vec<Reg>,
    pub writes: Vec<Reg>,
}

/// `uses` has each instruction's index.
pub fn hoist(program: &mut Program, uses: &[(usize, Uses)]) {
    let mut writers = vec![0u32; program.rows];
    for &reg in uses.iter().flat_map(|(_, uses)| &uses.writes) {
        writers[reg] += 1;
    }
    let mut invariant = vec![false; program.rows];
    for &(reg, preset) in &program.presets {
        invariant[reg] = !matches!(preset, Preset::BlockIdx(_));
    }
    for (index, Uses { reads, writes }) in uses {
        let inst = &mut program.insts[*index];
        if inst.guard.is_some()
            || !reads.iter().all(|&reg| invariant[reg])
            || writes.iter().any(|&reg| writers[reg] > 1)
        {
            continue;
        }
        match std::mem::replace(&mut inst.op, Op::Nothing) {
            Op::Compute(compute) => {
                program.prologue.push(compute);
                writes.iter().for_each(|&reg| invariant[reg] = true);
            }
            op => inst.op = op,
        }
    }
}
