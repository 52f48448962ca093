//! Sums across GPUs, with one process for each, on any number of machines. Needs NCCL.
//!
//! `cargo run --release --example nccl [RANK SIZE GPU ID_FILE]`
//!
//! Without arguments it is the only rank. Otherwise rank 0 writes the group's id to `ID_FILE`,
//! which must be new and on a file system that all ranks see, and the others wait for it.

use std::path::Path;
use std::time::{Duration, Instant};

use ruda::nccl::{Communicator, Id, Reduction};
use ruda::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const LEN: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(120);

#[kernel]
fn contribute(rank: u64, share: &mut [u64]) {
    let i = global_idx().x;
    if i < share.len() {
        share[i] = (rank + 1) * i as u64;
    }
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (rank, size, gpu, id_file) = match &args[..] {
        [] => (0, 1, 0, None),
        [rank, size, gpu, file] => {
            (rank.parse()?, size.parse()?, gpu.parse()?, Some(Path::new(file)))
        }
        _ => return Err("usage: nccl [RANK SIZE GPU ID_FILE]".into()),
    };
    let device = Device::cuda(gpu)?;
    let id = match id_file {
        None => Id::new()?,
        Some(file) if rank == 0 => publish(file)?,
        Some(file) => await_id(file)?,
    };
    let ranks = Communicator::new(&device, id, rank, size)?;

    let (mut share, mut sums) = (device.zeros(LEN)?, device.zeros(LEN)?);
    contribute::launch(&device, Launch::threads(LEN), rank as u64, &mut share)?;
    ranks.all_reduce(&share, &mut sums, Reduction::Sum)?;

    let weight = (size * (size + 1) / 2) as u64;
    if sums.to_vec()?.into_iter().ne((0..LEN as u64).map(|i| weight * i)) {
        return Err("the sums are wrong".into());
    }
    println!(
        "rank {rank} of {size}, on the {}: all {LEN} sums are right",
        device.properties().name()
    );
    Ok(())
}

fn publish(file: &Path) -> Result<Id> {
    let id = Id::new()?;
    let written = std::fs::File::create_new(file)
        .and_then(|mut new| std::io::Write::write_all(&mut new, &id.to_bytes()));
    written.map_err(|error| format!("cannot create {}: {error}", file.display()))?;
    Ok(id)
}

fn await_id(file: &Path) -> Result<Id> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        // The file may be missing or still short.
        if let Ok(Ok(bytes)) = std::fs::read(file).map(<[u8; 128]>::try_from) {
            return Ok(Id::from_bytes(bytes));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Err(format!("rank 0 did not write {} within {PATIENCE:?}", file.display()).into())
}
