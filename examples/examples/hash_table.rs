//! A lock-free hash table that counts how often each key occurs.
//!
//!     cargo run --release --example hash_table -- 10000000
//!
//! The argument is the number of keys to insert.

use std::collections::HashMap;
use std::process::ExitCode;

use ruda::prelude::*;
use ruda_examples::{Result, count_argument, exit_code, expect_same};

#[device]
mod table {
    use ruda::prelude::*;

    /// The key of a free slot, so that a zeroed buffer is an empty table.
    const FREE: u32 = 0;

    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    pub struct Slot {
        key: u32,
        count: u32,
    }

    #[derive(Debug)]
    pub enum Refusal {
        ReservedKey,
        Full,
    }

    /// The slots to try for `key`, in order. `capacity` is a power of two.
    fn probes(key: u32, capacity: usize) -> impl Iterator<Item = usize> {
        let home = (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        (0..capacity).map(move |step| (home + step) & (capacity - 1))
    }

    pub fn insert(slots: &mut [Slot], key: u32) -> Result<(), Refusal> {
        if key == FREE {
            return Err(Refusal::ReservedKey);
        }
        for i in probes(key, slots.len()) {
            let slot = &mut slots[i];
            match atomic::compare_exchange(&mut slot.key, FREE, key) {
                Err(other) if other != key => continue,
                _ => {
                    atomic::add(&mut slot.count, 1);
                    return Ok(());
                }
            }
        }
        Err(Refusal::Full)
    }

    pub fn count(slots: &[Slot], key: u32) -> Option<u32> {
        let slot =
            probes(key, slots.len()).map(|i| slots[i]).find(|s| s.key == key || s.key == FREE)?;
        (slot.key != FREE).then_some(slot.count)
    }
}

#[kernel]
fn insert_all(keys: &[u32], slots: &mut [table::Slot]) {
    if let Some(&key) = keys.get(global_idx().x) {
        table::insert(slots, key).expect("cannot insert a key");
    }
}

#[kernel]
fn look_up(keys: &[u32], slots: &[table::Slot], counts: &mut [u32]) {
    let i = global_idx().x;
    if i < keys.len() {
        counts[i] = table::count(slots, keys[i]).unwrap_or(0);
    }
}

fn run() -> Result {
    let len = count_argument("keys", 10_000, 1 << 28)?;
    let mut random = fastrand::Rng::with_seed(1);
    // With as many possible keys as draws, some keys repeat and a third never occur.
    let queries: Vec<u32> = (1..=len as u32).map(|i| i.wrapping_mul(2_246_822_519)).collect();
    let keys: Vec<u32> = (0..len).map(|_| queries[random.usize(..len)]).collect();

    let device = Device::auto()?;
    let mut slots = device.zeros(len.next_power_of_two())?;
    let mut counts = device.zeros(len)?;
    let shape = Launch::threads(len);
    insert_all::launch(&device, shape, &device.upload(&keys)?, &mut slots)?;
    look_up::launch(&device, shape, &device.upload(&queries)?, &slots, &mut counts)?;

    let mut host = HashMap::new();
    for key in keys {
        *host.entry(key).or_insert(0) += 1;
    }
    let expected: Vec<u32> = queries.iter().map(|key| *host.get(key).unwrap_or(&0)).collect();
    expect_same("the counts", &counts.to_vec()?, &expected)?;
    println!("{len} keys, {} distinct, in {} slots, as on the host", host.len(), slots.len());
    Ok(())
}

fn main() -> ExitCode {
    exit_code(run())
}
