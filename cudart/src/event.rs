//! CUDA's events, each of which stands for the point where it was last recorded.

use std::sync::{Arc, Weak};

use cuport::__raw as raw;
use parking_lot::Mutex;

use crate::abi::Handles;
use crate::context::{self, Context};
use crate::graph::{Capture, Operation};
use crate::memory::mirror;
use crate::status::{Result, Status};
use crate::stream::{self, Stream};

/// `cudaEventDisableTiming`.
pub const DISABLE_TIMING: u32 = 2;

pub static HANDLES: Handles<Arc<Event>> = Handles::new();

pub struct Event {
    ordinal: usize,
    is_timed: bool,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
enum State {
    #[default]
    New,
    Recorded(Arc<Point>),
    /// It only joins streams to a capture.
    Captured(Weak<Capture>),
}

struct Point {
    mark: cuport::Event,
    stream: Weak<Stream>,
    /// The count of the stream's operations up to this one.
    count: u64,
}

pub fn create(flags: u32) -> Result<usize> {
    let (ordinal, is_timed) = (context::current()?.ordinal, flags & DISABLE_TIMING == 0);
    Ok(HANDLES.add(Arc::new(Event { ordinal, is_timed, state: Mutex::default() })))
}

/// Forgets the events of a device.
pub fn clear(ordinal: usize) {
    HANDLES.retain(|event| event.ordinal != ordinal);
}

/// `cudaEventRecord`. In a capture, an `external` event is recorded each time the graph runs.
pub fn record(event: usize, stream: usize, external: bool) -> Result {
    let (event, (context, stream)) = (HANDLES.get(event)?, stream::find(stream)?);
    match stream.capture() {
        Some(capture) if external => capture.add(Operation::Record(event)),
        Some(capture) => {
            *event.state.lock() = State::Captured(Arc::downgrade(&capture));
            Ok(())
        }
        None => event.record(context, &stream),
    }
}

/// `cudaStreamWaitEvent`. In a capture, an `external` event is awaited each time the graph runs.
pub fn wait(event: usize, stream: usize, external: bool) -> Result {
    let (event, (context, stream)) = (HANDLES.get(event)?, stream::find(stream)?);
    let state = event.state.lock().clone();
    match (state, stream.capture()) {
        (_, Some(capture)) if external => capture.add(Operation::Wait(event)),
        (State::Captured(capture), _) => {
            capture.upgrade().ok_or(Status::InvalidValue)?.join(&stream)
        }
        (State::Recorded(_), Some(capture)) => {
            Err(capture.invalidate(Status::StreamCaptureIsolation))
        }
        _ => event.hold_back(context, &stream),
    }
}

impl Event {
    pub fn record(&self, context: &Context, stream: &Arc<Stream>) -> Result {
        if stream.ordinal != self.ordinal {
            return Err(Status::InvalidResourceHandle);
        }
        let count = stream.count() + 1;
        let mark = stream.submit(context, |queue| {
            Ok(if self.is_timed { queue.record() } else { raw::mark(queue) }?)
        })?;
        let point = Point { mark, stream: Arc::downgrade(stream), count };
        *self.state.lock() = State::Recorded(Arc::new(point));
        Ok(())
    }

    /// Makes a stream's later work wait for it.
    pub fn hold_back(&self, context: &Context, stream: &Stream) -> Result {
        let Some(point) = self.point()? else { return Ok(()) };
        if stream.ordinal != self.ordinal {
            return self.synchronize();
        }
        stream.submit(context, |queue| Ok(queue.wait(&point.mark)?))
    }

    fn point(&self) -> Result<Option<Arc<Point>>> {
        match &*self.state.lock() {
            State::New => Ok(None),
            State::Recorded(point) => Ok(Some(point.clone())),
            State::Captured(_) => Err(Status::CapturedEvent),
        }
    }

    pub fn synchronize(&self) -> Result {
        let context = context::healthy(self.ordinal)?;
        let Some(point) = self.point()? else { return Ok(()) };
        context.note(point.mark.synchronize().map_err(Status::from))?;
        match point.stream.upgrade() {
            // Text and failures are collected for a whole stream, so only if that costs no wait.
            Some(stream) if stream.count() == point.count && stream.capture().is_none() => {
                stream.settle(context)?;
            }
            _ => {}
        }
        mirror::pull_all()
    }

    pub fn query(&self) -> Result {
        let context = context::healthy(self.ordinal)?;
        match self.point()? {
            Some(point) if !context.note(point.mark.is_done().map_err(Status::from))? => {
                Err(Status::NotReady)
            }
            _ => self.synchronize(),
        }
    }

    /// The milliseconds since another event, which are negative if that came later.
    pub fn since(&self, start: &Self) -> Result<f32> {
        context::healthy(self.ordinal)?;
        let are_comparable = self.is_timed && start.is_timed && self.ordinal == start.ordinal;
        let points = start.point()?.zip(self.point()?).filter(|_| are_comparable);
        let (start, end) = points.ok_or(Status::InvalidResourceHandle)?;
        let (start, end) = (&start.mark, &end.mark);
        // CUDA fails if either is pending. Where CUDA would have been done, ours may not be yet.
        let seconds =
            end.elapsed_since(start)?.as_secs_f64() - start.elapsed_since(end)?.as_secs_f64();
        Ok((seconds * 1e3) as f32)
    }
}
