//! Points in a stream, for waiting and for timing.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Stream;
use super::queue::Queue;
use crate::backend::{Marker, Purpose};
use crate::{Error, Result};

/// A point in a stream's work, from [`Stream::record_event`].
#[doc = device_example!(
    "let start = device.record_event()?;",
    "device.zeros::<f32>(1 << 20)?.fill(1.0)?;",
    "let time = device.record_event()?.elapsed_since(&start)?;",
    "println!(\"filled in {time:?}\");"
)]
pub struct Event {
    queue: Arc<Queue>,
    marker: Marker,
    number: u64,
}

impl Stream {
    /// Marks the point behind all work queued so far.
    #[doc = device_example!("device.record_event()?.synchronize()?;")]
    pub fn record_event(&self) -> Result<Event> {
        let queue = self.queue();
        let turn = queue.live_turn("an event")?;
        Ok(Event {
            queue: queue.clone(),
            marker: queue.engine.mark(Purpose::Time)?,
            number: turn.number,
        })
    }

    /// Holds this stream's later work back until `event` is reached. The host does not wait.
    ///
    /// Work that shares a buffer is ordered without this.
    #[doc = device_example!("device.stream()?.wait_event(&device.record_event()?)?;")]
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        self.queue().follow_marker(&event.queue, &event.marker, event.number)
    }
}

impl Event {
    /// Waits until the stream has reached this point, and returns a fault of the work before it.
    #[doc = device_example!("device.record_event()?.synchronize()?;")]
    pub fn synchronize(&self) -> Result<()> {
        self.marker.wait()?;
        self.queue.settle(self.number)
    }

    /// Whether the stream has reached this point. If so, this counts as a wait and returns a
    /// fault of the work before it.
    #[doc = device_example!(
        "let event = device.record_event()?;",
        "device.synchronize()?;",
        "assert!(event.is_done()?);"
    )]
    pub fn is_done(&self) -> Result<bool> {
        if !self.marker.is_reached()? {
            return Ok(false);
        }
        self.queue.settle(self.number).map(|()| true)
    }

    /// Waits for both events, and returns the device's time from `start` to this one, or zero if
    /// `start` came later.
    #[doc = device_example!(
        "let (start, end) = (device.record_event()?, device.record_event()?);",
        "assert!(start.elapsed_since(&end)?.is_zero());"
    )]
    pub fn elapsed_since(&self, start: &Event) -> Result<Duration> {
        if !Arc::ptr_eq(&self.queue.device, &start.queue.device) {
            return Err(Error::Usage("events of two devices have no time between them".into()));
        }
        self.synchronize()?;
        start.synchronize()?;
        self.marker.since(&start.marker)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
