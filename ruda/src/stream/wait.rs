//! Waits for a stream, and collects its fault and its prints.

use std::mem::{MaybeUninit, offset_of};
use std::sync::Arc;
use std::sync::atomic::Ordering::*;
use std::time::Duration;

use ruda_ptx::abi::StreamState;

use super::queue::{CAPTURED, Queue, State};
use crate::backend::{Failure, Purpose};
use crate::{Error, Result, fault, lock};

/// How long kernels get to obey a request to stop. They need milliseconds on an idle machine.
const GRACE: Duration = Duration::from_secs(5);

/// Even an idle stream takes a moment to answer.
const SHORTEST: Duration = Duration::from_millis(2);

impl Queue {
    pub fn wait(&self) -> Result<()> {
        let number = {
            let state = lock(&self.state);
            state.refuse_capture("waiting")?;
            self.submitted.load(Relaxed)
        };
        self.engine.synchronize().inspect_err(|error| self.note_reported(error))?;
        self.settle(number)
    }

    /// Waits for the work up to `number`, even if another thread begins a capture meanwhile.
    pub fn wait_for(&self, number: u64) -> Result<()> {
        self.wait_quietly(number).inspect_err(|error| self.note_reported(error))?;
        self.settle(number)
    }

    fn note_reported(&self, error: &Error) {
        self.device.loss_reported.fetch_or(matches!(error, Error::ContextLost(_)), Relaxed);
    }

    /// Waits for the work up to `number`, and leaves its fault for a later wait.
    pub fn wait_quietly(&self, number: u64) -> Result<()> {
        match self.mark_unless_reached(number, Purpose::Order)? {
            Some((marker, reached)) => marker.wait().map(|()| self.reach(reached)),
            None => Ok(()),
        }
    }

    pub fn wait_timeout(self: &Arc<Self>, timeout: Duration) -> Result<()> {
        // Until the stop, this thread neither locks the stream nor calls the driver: behind an
        // endless kernel, either can block for ever.
        let ticket = self.watch()?;
        let mut outcome = ticket.wait(timeout.max(SHORTEST));
        if outcome.is_none() && self.validated.load(Relaxed) > self.reached() {
            self.engine.set_stop(true);
            outcome = ticket.wait(GRACE);
            self.engine.set_stop(false);
        }
        let Some(outcome) = outcome else {
            self.stalled.fetch_max(ticket.number, Relaxed);
            return Err(Error::Timeout(format!(
                "the stream did not finish within {timeout:?}, and is still running; with \
                 RUDA_CHECKS=validate this call stops the kernel and names the loop that it is in"
            )));
        };
        outcome.and_then(|()| self.settle(ticket.number))
    }

    /// Takes in that the work up to `number` is done, and returns its fault.
    pub fn settle(&self, number: u64) -> Result<()> {
        let mut state = lock(&self.state);
        if self.abandoned.load(Acquire) {
            return Err(Error::Timeout(
                "a kernel on this stream timed out, and was stopped when the stream was dropped"
                    .into(),
            ));
        }
        let idle = number == self.submitted.load(Relaxed);
        let failed = self.engine.failure().filter(|failure| self.failed(&state, failure) <= number);
        if failed.is_none() && !(idle && state.prints.pending) {
            self.complete(number);
            return Ok(());
        }

        // Only an idle stream's state can be read and reset. Holding the lock keeps it idle.
        let counters = self.read_state()?;
        let lines = state.prints.drain(self, &counters);
        let fault = self.collect(&mut state, &counters);
        // The resets must not outlast the stream, whose state a new one may take over.
        self.engine.synchronize()?;
        self.complete(self.submitted.load(Relaxed));
        drop(state);
        self.device.print(lines.as_deref().unwrap_or_default());
        fault.and(lines.map(drop))
    }

    /// The number of the work that failed. Replays of a graph look alike, so there it is that of
    /// the first one that can have failed.
    fn failed(&self, state: &State, failure: &Failure) -> u64 {
        match failure.launch() {
            launch if launch & CAPTURED == 0 => launch,
            _ => state.replays.0.max(self.completed() + 1),
        }
    }

    fn read_state(&self) -> Result<StreamState> {
        let mut state = MaybeUninit::<StreamState>::zeroed();
        let (to, from) = (state.as_mut_ptr().cast(), self.engine.state_address());
        // SAFETY: the wait ends the copy, and any bytes are a `StreamState`.
        unsafe {
            self.engine.download(to, from, size_of::<StreamState>())?;
            self.engine.synchronize()?;
            Ok(state.assume_init())
        }
    }

    /// Returns the failure of an idle stream, and readies the stream for more.
    fn collect(&self, state: &mut State, counters: &StreamState) -> Result<()> {
        let Some(failure) = self.engine.failure() else { return Ok(()) };
        let number = self.failed(state, &failure);
        let fault = match failure {
            Failure::Record(record) => fault::from_record(&record, counters),
            Failure::Finding(finding) => fault::from_finding(finding, counters),
        };
        // A failure that cannot be described spoils the buffers all the same.
        let error = fault.map_or_else(|error| error, Error::Fault);
        std::mem::take(&mut state.epoch).end.get_or_init(|| (number, error.clone()));
        self.engine.clear_failure();
        let fault_counters = offset_of!(StreamState, print_count) as u64;
        self.engine.fill(self.engine.state_address(), &[0], fault_counters)?;
        Err(error)
    }

    /// The last handle is gone, so no kernel can follow.
    pub(super) fn close(self: &Arc<Self>) {
        let loss_reported = self.device.loss_reported.load(Relaxed);
        let stalled = self.stalled.load(Relaxed) > self.reached();
        let outcome = if stalled { self.give_up() } else { self.wait() };
        match outcome {
            Err(Error::Fault(fault)) => {
                eprintln!(
                    "{fault}\n  = nothing waited for this launch before its stream was dropped"
                )
            }
            Err(Error::ContextLost(_)) if loss_reported => {}
            Err(error) => eprintln!("ruda: while closing a stream: {error}"),
            Ok(()) => {}
        }
        lock(&self.state).prints.release(self);
    }

    /// Stops what a timeout left running. Its results then read as the timeout.
    fn give_up(self: &Arc<Self>) -> Result<()> {
        let ticket = self.watch()?;
        if let Some(outcome) = ticket.wait(Duration::from_millis(100)) {
            return outcome.and_then(|()| self.settle(ticket.number));
        }
        self.abandoned.store(true, Release);
        self.engine.abandon()?;
        ticket.wait(GRACE).unwrap_or(Ok(()))
    }
}
