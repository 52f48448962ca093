//! The room in which a stream's kernels leave their printed lines.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

use ruda_ptx::abi::{Record, StreamState};

use super::queue::Queue;
use crate::Result;
use crate::backend::Storage;
use crate::launch::Plan;

#[derive(Default)]
pub(crate) struct Prints {
    /// With its capacity in records.
    room: Option<(Storage, u64)>,
    /// Whether a kernel that can print has been queued since the last drain.
    pub pending: bool,
}

impl Prints {
    /// Makes room, or changes it if the device's setting has changed and nothing waits in it.
    pub fn prepare(&mut self, queue: &Queue) -> Result<()> {
        let capacity = queue.device.print_capacity.load(Relaxed) as u64;
        if self.pending || self.room.as_ref().is_some_and(|(_, has)| *has == capacity) {
            return Ok(());
        }
        let engine = &queue.engine;
        let storage =
            engine.allocate(capacity.max(1).saturating_mul(size_of::<Record>() as u64))?;
        let address = storage.address();
        self.release(queue);
        self.room = Some((storage, capacity));
        set(queue, offset_of!(StreamState, prints), address)?;
        set(queue, offset_of!(StreamState, print_capacity), capacity)
    }

    pub fn release(&mut self, queue: &Queue) {
        if let Some((storage, _)) = self.room.take() {
            // This fails only in a lost context, which has no memory to free.
            let _ = queue.engine.free(storage);
        }
    }

    /// The lines that an idle stream's kernels printed, and a notice of those that did not fit.
    pub fn drain(&mut self, queue: &Queue, state: &StreamState) -> Result<Vec<String>> {
        self.pending = false;
        if state.print_count == 0 {
            return Ok(Vec::new());
        }
        let kept = state.print_count.min(state.print_capacity) as usize;
        let mut records = Vec::<Record>::with_capacity(kept);
        // SAFETY: the wait ends the copy, which fills `kept` records, and any bytes are a record.
        unsafe {
            let bytes = kept * size_of::<Record>();
            queue.engine.download(records.as_mut_ptr().cast(), state.prints, bytes)?;
            queue.engine.synchronize()?;
            records.set_len(kept);
        }
        set(queue, offset_of!(StreamState, print_count), 0)?;

        let mut lines = records.iter().map(line).collect::<Result<Vec<_>>>()?;
        let dropped = state.print_count - kept as u64;
        if dropped > 0 {
            let lines_were = if dropped == 1 { "line was" } else { "lines were" };
            lines.push(format!(
                "ruda: {dropped} printed {lines_were} dropped: there is room for {kept} between \
                 waits (see `Device::set_print_capacity`)"
            ));
        }
        Ok(lines)
    }
}

fn line(record: &Record) -> Result<String> {
    let (plan, site) = Plan::site_of(record)?;
    let message = site.message.map(|index| &plan.kernel.messages[index as usize]);
    Ok(message.map(|message| message.render(&record.values)).unwrap_or_default())
}

fn set(queue: &Queue, field: usize, value: u64) -> Result<()> {
    queue.engine.fill(queue.engine.state_address() + field as u64, &value.to_le_bytes(), 1)
}
