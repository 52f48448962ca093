//! Records a stream's work once, and replays it for the cost of one launch.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Stream;
use super::queue::{CAPTURED, Effect, Queue, Turn};
use crate::backend::{Recording, Storage};
use crate::launch::Plan;
use crate::memory::{Arg, Held};
use crate::{Error, Result, lock};

thread_local! {
    /// The stream that this thread is capturing, where buffers' own methods go meanwhile.
    static CAPTURING: RefCell<Option<Arc<Queue>>> = const { RefCell::new(None) };
}

/// Work recorded by [`Stream::capture`]. It keeps its buffers alive.
#[doc = device_example!(
    "#[kernel]",
    "fn double(y: &mut [u32]) {",
    "    y[thread_idx().x] *= 2;",
    "}",
    "",
    "let mut y = device.upload(&[1, 3])?;",
    "let graph = device.capture(|| double::launch(&device, Launch::new(1, 2), &mut y))?;",
    "graph.replay()?;",
    "graph.replay()?;",
    "assert_eq!(y.to_vec()?, [4, 12]);"
)]
pub struct Graph {
    recording: Recording,
    buffers: Vec<Held>,
    plans: Vec<&'static Plan>,
    stream: Stream,
}

pub(crate) struct Capture {
    thread: std::thread::ThreadId,
    buffers: Vec<Held>,
    /// Each once, in the order of its latest launch.
    pub plans: Vec<&'static Plan>,
    /// Memory of buffers dropped meanwhile. Freeing it now would be recorded.
    garbage: Vec<Storage>,
}

/// Ends the capture even if the closure panics.
struct Recorder<'a>(&'a Queue);

impl Stream {
    /// Records the work that `record` queues on this stream, without running it.
    ///
    /// A graph holds launches, fills, copies between buffers, and library calls on
    /// [lent](Self::lend) buffers, with the arguments, checks and proofs that they had when
    /// recorded. Allocating, waiting and copying to or from the host are errors inside `record`,
    /// and so is another thread's use of the stream. The call first waits for the stream.
    #[doc = device_example!(
        "let mut y = device.zeros::<u8>(2)?;",
        "let graph = device.capture(|| y.fill(7))?;",
        "assert_eq!(y.to_vec()?, [0, 0]);",
        "graph.replay()?;",
        "assert_eq!(y.to_vec()?, [7, 7]);"
    )]
    pub fn capture<E: From<Error>>(
        &self,
        record: impl FnOnce() -> Result<(), E>,
    ) -> Result<Graph, E> {
        let recorder = Recorder::start(self.queue())?;
        record()?;
        let (recording, Capture { buffers, plans, .. }) =
            recorder.finish().expect("only the recorder ends a capture");
        Ok(Graph { recording: recording?, buffers, plans, stream: self.clone() })
    }
}

impl Graph {
    /// Queues the recorded work on the stream that recorded it. Its faults arrive as those of
    /// launches do.
    #[doc = device_example!(
        "let (mut x, mut y) = (device.zeros::<u8>(1)?, device.zeros(1)?);",
        "let graph = device.capture(|| y.copy_from(&x))?;",
        "x.fill(5)?;",
        "graph.replay()?;",
        "assert_eq!(y.to_vec()?, [5]);"
    )]
    pub fn replay(&self) -> Result<()> {
        let queue = self.stream.queue();
        let mut args: Vec<_> = self.buffers.iter().map(Held::arg).collect();
        queue.submit(&mut args, Effect::Compute, |turn, _| {
            turn.refuse_capture("a replay")?;
            self.plans.iter().try_for_each(|plan| turn.note_kernel(plan))?;
            let (first, latest) = turn.state.replays;
            let first = if latest <= queue.completed() { turn.number } else { first };
            turn.state.replays = (first, turn.number);
            // SAFETY: `buffers` keeps the memory alive, and this turn is ordered among its uses.
            unsafe { queue.engine.replay(&self.recording) }
        })
    }
}

impl<'a> Recorder<'a> {
    fn start(queue: &'a Arc<Queue>) -> Result<Self> {
        if Queue::capturing().is_some() {
            return Err(Error::Usage("this thread is already capturing a graph".into()));
        }
        // With all its work completed, no other stream needs to put an event on this one.
        let mut state = loop {
            queue.wait()?;
            let state = lock(&queue.state);
            if queue.completed() == queue.submitted.load(Relaxed) && state.capture.is_none() {
                break state;
            }
        };
        state.prints.prepare(queue)?;
        queue.engine.begin_capture()?;
        state.capture = Some(Capture {
            thread: std::thread::current().id(),
            buffers: Vec::new(),
            plans: Vec::new(),
            garbage: Vec::new(),
        });
        CAPTURING.set(Some(queue.clone()));
        Ok(Recorder(queue))
    }

    fn finish(&self) -> Option<(Result<Recording>, Capture)> {
        CAPTURING.take()?;
        let mut state = lock(&self.0.state);
        let mut capture = state.capture.take()?;
        let recording = self.0.engine.end_capture();
        let freed = capture.garbage.drain(..).try_for_each(|storage| self.0.engine.free(storage));
        Some((freed.and(recording), capture))
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Capture {
    pub(super) fn next_number(&self) -> Result<u64> {
        static RECORDED: AtomicU64 = AtomicU64::new(0);
        if self.thread != std::thread::current().id() {
            return Err(Error::Usage("another thread is capturing a graph on this stream".into()));
        }
        Ok(CAPTURED | RECORDED.fetch_add(1, Relaxed))
    }
}

impl Turn<'_> {
    pub(super) fn record(
        mut self,
        args: &[Arg],
        work: impl FnOnce(&mut Turn, &[Arg]) -> Result<()>,
    ) -> Result<()> {
        let mut used = args.iter().map(Held::new).collect::<Result<Vec<_>>>()?;
        work(&mut self, args)?;
        // A piece of work reads its inputs before any of its outputs exist.
        used.sort_by_key(|held| held.as_ref().is_some_and(Held::writes));
        if let Some(capture) = &mut self.state.capture {
            for held in used.into_iter().flatten() {
                if !capture.buffers.iter().any(|earlier| earlier.covers(&held)) {
                    capture.buffers.push(held);
                }
            }
        }
        Ok(())
    }
}

impl Queue {
    pub fn capturing() -> Option<Arc<Queue>> {
        CAPTURING.try_with(|queue| queue.borrow().clone()).ok()?
    }

    /// Frees `storage` behind the work queued so far.
    pub fn free(&self, storage: Storage) -> Result<()> {
        match &mut lock(&self.state).capture {
            Some(capture) => capture.garbage.push(storage),
            None => self.engine.free(storage)?,
        }
        Ok(())
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
