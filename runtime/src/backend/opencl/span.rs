//! The times of commands on a queue that profiles them.

use std::time::{Duration, Instant};

use opencl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};

use super::queue::ClFence;
use crate::Result;
use crate::backend::{Fence, Span};

/// The first and the last of some commands.
pub struct ClSpan {
    /// When the first was queued, which ties the device's clock to the host's.
    queued: Instant,
    first: ClFence,
    last: Option<ClFence>,
}

impl ClSpan {
    /// Adds a command to a span, which that may begin.
    pub fn extend(span: &mut Option<Self>, command: ClFence, queued: Instant) {
        match span {
            Some(span) => span.last = Some(command),
            None => *span = Some(Self { queued, first: command, last: None }),
        }
    }
}

impl Span for ClSpan {
    fn read(&self) -> Result<Option<(Instant, Duration)>> {
        let (first, last) = (&self.first, self.last.as_ref().unwrap_or(&self.first));
        if !last.is_reached()? {
            return Ok(None);
        }
        let queued = first.nanoseconds(CL_PROFILING_COMMAND_QUEUED)?;
        let start = first.nanoseconds(CL_PROFILING_COMMAND_START)?;
        let end = last.nanoseconds(CL_PROFILING_COMMAND_END)?;
        let between = |from: u64, to: u64| Duration::from_nanos(to.saturating_sub(from));
        Ok(Some((self.queued + between(queued, start), between(start, end))))
    }
}
