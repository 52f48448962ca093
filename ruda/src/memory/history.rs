//! Who still uses an allocation, and which launches its contents depend on.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::stream::{Effect, Epoch, Queue, Turn};

/// With more taints than this, those still pending are merged, so that writing many small views
/// between two waits stays linear.
const MAX_TAINTS: usize = 32;

/// Ranges here are of device addresses.
pub(super) struct History {
    /// The stream that wrote last, on which the buffer's own methods run.
    pub home: Arc<Queue>,
    /// For each stream, at most one that reads and one that writes.
    pub uses: Vec<Use>,
    taints: Vec<Taint>,
}

pub(super) struct Use {
    pub queue: Arc<Queue>,
    pub number: u64,
    range: Range<u64>,
    writes: bool,
}

/// Says that `range` is garbage if `origin` turns out to have failed.
#[derive(Clone)]
struct Taint {
    range: Range<u64>,
    origin: Origin,
}

/// A piece of work. It has failed if it, or work ahead of it in its epoch, faulted.
#[derive(Clone)]
pub(crate) struct Origin {
    queue: Arc<Queue>,
    epoch: Arc<Epoch>,
    number: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Pending,
    Sound,
    Failed,
}

impl Origin {
    fn status(&self) -> Status {
        // In this order: a fault ends its epoch before its work counts as completed.
        let completed = self.queue.completed();
        match self.epoch.end.get() {
            Some((failed, _)) if self.number >= *failed => Status::Failed,
            None if self.number > completed => Status::Pending,
            _ => Status::Sound,
        }
    }

    /// Returns the fault that spoiled this work, waiting for it if need be.
    pub fn verify(&self) -> Result<()> {
        if self.status() == Status::Pending {
            self.queue.wait_for(self.number)?;
        }
        match self.epoch.end.get() {
            Some((failed, error)) if self.number >= *failed => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn is_in(&self, epoch: &Arc<Epoch>) -> bool {
        Arc::ptr_eq(&self.epoch, epoch)
    }
}

impl History {
    pub fn new(turn: &Turn, range: Range<u64>) -> History {
        let mut uses = Vec::with_capacity(2);
        uses.push(Use { queue: turn.queue.clone(), number: turn.number, range, writes: true });
        History { home: turn.queue.clone(), uses, taints: Vec::with_capacity(2) }
    }

    /// Notes that `turn` uses `range`, or returns another stream's work that it must follow first.
    #[inline]
    pub fn claim(
        &mut self,
        turn: &Turn,
        range: &Range<u64>,
        writes: bool,
    ) -> Option<(Arc<Queue>, u64)> {
        let is_ours = |other: &Use| Arc::ptr_eq(&other.queue, turn.queue);
        if !self.uses.iter().all(is_ours) {
            self.uses.retain(|other| is_ours(other) || other.number > other.queue.reached());
            let conflict = self.uses.iter().find(|other| {
                !is_ours(other)
                    && (writes || other.writes)
                    && overlap(&other.range, range)
                    && !turn.follows(&other.queue, other.number)
            });
            if let Some(other) = conflict {
                return Some((other.queue.clone(), other.number));
            }
        }
        let (range, number) = (range.clone(), turn.number);
        match self.uses.iter_mut().find(|other| is_ours(other) && other.writes == writes) {
            Some(own) if own.number <= turn.queue.reached() => {
                (own.range, own.number) = (range, number)
            }
            Some(own) => (own.range, own.number) = (hull(&own.range, &range), number),
            None => self.uses.push(Use { queue: turn.queue.clone(), number, range, writes }),
        }
        None
    }

    /// Adds the work that `range` depends on and that is not known to be sound.
    #[inline]
    pub fn trace(&self, turn: &Turn, range: &Range<u64>, effect: Effect, into: &mut Vec<Origin>) {
        for Taint { origin, .. } in self.taints.iter().filter(|taint| overlap(&taint.range, range))
        {
            // A kernel is spoiled by whatever failed ahead of it in any case.
            let implied = effect == Effect::Compute && origin.is_in(turn.epoch());
            if !implied && origin.status() != Status::Sound {
                match into.iter_mut().find(|known| known.is_in(&origin.epoch)) {
                    Some(known) => known.number = known.number.max(origin.number),
                    None => into.push(origin.clone()),
                }
            }
        }
    }

    /// Notes that `turn` has written `range` from what `sources` wrote.
    #[inline]
    pub fn write(&mut self, turn: &Turn, range: Range<u64>, effect: Effect, sources: &[Origin]) {
        if !Arc::ptr_eq(&self.home, turn.queue) {
            self.home = turn.queue.clone();
        }
        if let ([only], [], Effect::Compute) = (&mut self.taints[..], sources, effect)
            && only.origin.is_in(turn.epoch())
            && only.range == range
        {
            only.origin.number = turn.number;
            return;
        }
        // A kernel may read what it is given to write, so an outcome that the caller cannot know
        // yet still counts.
        self.forget(&range, |origin| {
            effect == Effect::Replace
                || origin.is_in(turn.epoch())
                || origin.status() == Status::Failed
        });
        let own = (effect == Effect::Compute).then(|| Origin {
            queue: turn.queue.clone(),
            epoch: turn.epoch().clone(),
            number: turn.number,
        });
        for origin in sources.iter().cloned().chain(own).filter(|_| !range.is_empty()) {
            let same =
                |taint: &&mut Taint| taint.range == range && taint.origin.is_in(&origin.epoch);
            match self.taints.iter_mut().find(same) {
                Some(taint) => taint.origin.number = taint.origin.number.max(origin.number),
                None => self.taints.push(Taint { range: range.clone(), origin }),
            }
        }
        if self.taints.len() > MAX_TAINTS {
            self.merge_pending();
        }
    }

    pub fn origins(&self) -> Vec<Origin> {
        self.taints.iter().map(|taint| taint.origin.clone()).collect()
    }

    pub fn clear_faults(&mut self, range: &Range<u64>) {
        self.forget(range, |origin| origin.status() == Status::Failed);
    }

    /// Cuts `range` out of the taints that `applies` picks, and drops those known to be sound.
    fn forget(&mut self, range: &Range<u64>, applies: impl Fn(&Origin) -> bool) {
        for index in 0..self.taints.len() {
            let taint = &mut self.taints[index];
            if overlap(&taint.range, range) && applies(&taint.origin) {
                let after = range.end..taint.range.end;
                taint.range.end = range.start;
                if !after.is_empty() {
                    let origin = taint.origin.clone();
                    self.taints.push(Taint { range: after, origin });
                }
            }
        }
        self.taints
            .retain(|taint| !taint.range.is_empty() && taint.origin.status() != Status::Sound);
    }

    fn merge_pending(&mut self) {
        self.taints.sort_unstable_by_key(|taint| Arc::as_ptr(&taint.origin.epoch));
        self.taints.dedup_by(|taint, kept| {
            let merge =
                taint.origin.is_in(&kept.origin.epoch) && kept.origin.status() == Status::Pending;
            if merge {
                kept.range = hull(&kept.range, &taint.range);
                kept.origin.number = kept.origin.number.max(taint.origin.number);
            }
            merge
        });
    }
}

#[inline]
fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

#[inline]
fn hull(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}
