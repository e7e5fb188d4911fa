//! Points in a stream, to wait for and to time.

use std::fmt;
use std::time::Duration;

use super::lane::Mark;
use crate::{Device, Result, Stream};

/// The point that a stream's work had reached when [`Stream::record`] was called.
///
/// ```
/// # let stream = cuport::Device::open("reference")?.stream()?;
/// let start = stream.record()?;
/// let _zeros = stream.zeros::<f32>(1 << 20)?;
/// let time = stream.record()?.elapsed_since(&start)?;
/// println!("clearing 4 MiB took {time:?}");
/// # cuport::Result::<()>::Ok(())
/// ```
pub struct Event {
    device: Device,
    mark: Mark,
}

impl Stream {
    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        self.mark(true)
    }

    pub(crate) fn mark(&self, timed: bool) -> Result<Event> {
        self.lane.refuse_recording("an event")?;
        // A timed event is a command of its own on some drivers, so it counts as work in flight.
        let turn = if timed { self.lane.begin(&[])? } else { self.lane.lock() };
        Ok(Event { device: self.device().clone(), mark: turn.mark(timed)? })
    }

    /// Makes later work wait for an event of the same device, without blocking the host.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.lane.refuse_recording("a wait for an event")?;
        self.device().check_owns(&event.device)?;
        self.lane.lock().follow(&event.mark)
    }
}

impl Event {
    /// Whether the work before it is done.
    pub fn is_done(&self) -> Result<bool> {
        self.mark.fence.is_reached()
    }

    /// Blocks until the work before it is done. Failed checks are left for the stream to return.
    pub fn synchronize(&self) -> Result<()> {
        self.mark.fence.finish()
    }

    /// Waits for both events, and returns the time between them on the device's clock. It is zero
    /// if `earlier` came later.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        self.device.check_owns(&earlier.device)?;
        earlier.synchronize()?;
        self.synchronize()?;
        self.mark.fence.elapsed_since(&*earlier.mark.fence)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}
