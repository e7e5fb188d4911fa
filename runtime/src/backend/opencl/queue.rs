//! OpenCL command queues and events.

use std::ptr::{null, null_mut};
use std::time::Duration;

use cl3::OpenCl;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::error_codes::{CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP};
use opencl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END};
use opencl3::types::CL_BLOCKING;
use parking_lot::Mutex;

use super::ClContext;
use super::api::{self, Api, Handle, Owned, call, create, query};
use crate::backend::{Address, BoxShape, Fence, Queue, Transfer, own};
use crate::{Error, Result};

/// Adds a command that waits for no event and makes none.
macro_rules! enqueue {
    ($queue:ident.$name:ident($($arg:expr),*)) => {{
        let api = $queue.context.api;
        call!(api.$name($queue.raw(), $($arg,)* 0, null(), null_mut()))
    }};
}

pub struct ClQueue {
    context: ClContext,
    queue: Owned,
    clock: Mutex<Option<Clock>>,
}

/// Reads the device's time. Profiling slows every command of a queue, so it has one of its own.
/// Drivers differ on the times of markers, so the command that it times is a real one.
struct Clock {
    queue: Owned,
    scratch: Owned,
}

impl ClQueue {
    pub(super) fn new(context: ClContext) -> Result<Self> {
        Ok(Self { context, queue: context.command_queue(0)?, clock: Mutex::default() })
    }

    pub fn raw(&self) -> opencl3::types::cl_command_queue {
        self.queue.raw()
    }

    /// A fence that follows `marker` at once, carries a time, and precedes later work.
    fn stamp(&self, marker: &ClFence) -> Result<ClFence> {
        let api = self.context.api;
        let mut clock = self.clock.lock();
        let Clock { queue, scratch } = match &mut *clock {
            Some(clock) => clock,
            none => none.insert(Clock {
                queue: self.context.command_queue(CL_QUEUE_PROFILING_ENABLE)?,
                scratch: Owned::new(api, self.context.buffer(4)?, OpenCl::clReleaseMemObject),
            }),
        };
        let (queue, scratch, after) = (queue.raw(), scratch.raw(), marker.event.raw());
        let (zero, mut event) = ([0u8; 4].as_ptr().cast(), null_mut());
        // SAFETY: the pattern and the buffer have four bytes, and the list has one event.
        unsafe {
            call!(api.clEnqueueFillBuffer(queue, scratch, zero, 4, 0, 4, 1, &after, &mut event))
        }?;
        let stamp = ClFence::flushed(api, queue, Handle(event))?;
        self.wait(&stamp).map(|()| stamp)
    }
}

impl ClContext {
    pub(super) fn command_queue(&self, properties: u64) -> Result<Owned> {
        let Self { api, context, device, .. } = *self;
        // SAFETY: the device is the context's.
        let queue = unsafe { create!(api.clCreateCommandQueue(context.0, device.0, properties)) }?;
        Ok(Owned::new(api, queue, OpenCl::clReleaseCommandQueue))
    }
}

impl Queue for ClQueue {
    unsafe fn copy(&self, transfer: Transfer, bytes: usize) -> Result<()> {
        // SAFETY: the trait's contract. Copies that touch the host block.
        unsafe {
            match transfer {
                Transfer::Upload { to, from } => {
                    let buffer = to.memory.cl_mem();
                    enqueue!(self.clEnqueueWriteBuffer(
                        buffer,
                        CL_BLOCKING,
                        to.offset,
                        bytes,
                        from.cast()
                    ))
                }
                Transfer::Download { to, from } => {
                    let buffer = from.memory.cl_mem();
                    enqueue!(self.clEnqueueReadBuffer(
                        buffer,
                        CL_BLOCKING,
                        from.offset,
                        bytes,
                        to.cast()
                    ))
                }
                Transfer::OnDevice { to, from } => {
                    let (source, target) = (from.memory.cl_mem(), to.memory.cl_mem());
                    enqueue!(self.clEnqueueCopyBuffer(
                        source,
                        target,
                        from.offset,
                        to.offset,
                        bytes
                    ))
                }
            }
        }
    }

    unsafe fn copy_box(&self, transfer: Transfer, shape: &BoxShape) -> Result<bool> {
        let origin = |at: Address, [row, layer]: [usize; 2]| {
            [at.offset % row, at.offset % layer / row, at.offset / layer]
        };
        let (host, extent) = ([0usize; 3].as_ptr(), shape.extent.as_ptr());
        let ([to_row, to_layer], [from_row, from_layer]) = (shape.to_pitch, shape.from_pitch);
        // SAFETY: the trait's contract. Copies that touch the host block.
        #[rustfmt::skip]
        let queued = unsafe {
            match transfer {
                Transfer::Upload { to, from } => enqueue!(self.clEnqueueWriteBufferRect(
                    to.memory.cl_mem(), CL_BLOCKING, origin(to, shape.to_pitch).as_ptr(), host,
                    extent, to_row, to_layer, from_row, from_layer, from.cast()
                )),
                Transfer::Download { to, from } => enqueue!(self.clEnqueueReadBufferRect(
                    from.memory.cl_mem(), CL_BLOCKING, origin(from, shape.from_pitch).as_ptr(), host,
                    extent, from_row, from_layer, to_row, to_layer, to.cast()
                )),
                Transfer::OnDevice { to, from } => enqueue!(self.clEnqueueCopyBufferRect(
                    from.memory.cl_mem(), to.memory.cl_mem(),
                    origin(from, shape.from_pitch).as_ptr(), origin(to, shape.to_pitch).as_ptr(),
                    extent, from_row, from_layer, to_row, to_layer
                )),
            }
        };
        match queued {
            // Within one buffer, OpenCL wants equal pitches and judges overlap roughly.
            Err(Error::Driver { code: CL_INVALID_VALUE | CL_MEM_COPY_OVERLAP, .. }) => Ok(false),
            queued => queued.map(|()| true),
        }
    }

    unsafe fn fill(&self, to: Address, bytes: usize, pattern: &[u8]) -> Result<()> {
        let (buffer, size, pattern) = (to.memory.cl_mem(), pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the trait's contract. The driver copies the pattern.
        unsafe { enqueue!(self.clEnqueueFillBuffer(buffer, pattern, size, to.offset, bytes)) }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Fence>> {
        let (api, mut event) = (self.context.api, null_mut());
        // SAFETY: the queue exists.
        unsafe { call!(api.clEnqueueMarkerWithWaitList(self.raw(), 0, null(), &mut event)) }?;
        let marker = ClFence::flushed(api, self.raw(), Handle(event))?;
        Ok(Box::new(if timed { self.stamp(&marker)? } else { marker }))
    }

    fn wait(&self, fence: &dyn Fence) -> Result<()> {
        let (api, event) = (self.context.api, own::<ClFence>(fence).event.raw());
        // SAFETY: the list has one event, of the same context.
        unsafe { call!(api.clEnqueueBarrierWithWaitList(self.raw(), 1, &event, null_mut())) }
    }

    fn flush(&self) -> Result<()> {
        let api = self.context.api;
        // SAFETY: the queue exists.
        unsafe { call!(api.clFlush(self.raw())) }
    }

    fn finish(&self) -> Result<()> {
        let api = self.context.api;
        // SAFETY: the queue exists.
        unsafe { call!(api.clFinish(self.raw())) }
    }
}

struct ClFence {
    api: Api,
    event: Owned,
}

impl ClFence {
    /// Takes over an event. Its queue is flushed, or whoever waits for it might wait for ever.
    fn flushed(api: Api, queue: opencl3::types::cl_command_queue, event: Handle) -> Result<Self> {
        let fence = Self { api, event: Owned::new(api, event, OpenCl::clReleaseEvent) };
        // SAFETY: the queue exists.
        unsafe { call!(api.clFlush(queue)) }.map(|()| fence)
    }

    fn nanoseconds(&self) -> Result<u64> {
        let (api, event) = (self.api, self.event.raw());
        // SAFETY: this query gives a `cl_ulong`.
        unsafe { query!(u64, api.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END)) }
    }
}

impl Fence for ClFence {
    fn is_reached(&self) -> Result<bool> {
        let (api, event) = (self.api, self.event.raw());
        // SAFETY: this query gives a `cl_int`, which is an error code if it is negative.
        unsafe {
            let status = query!(i32, api.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))?;
            api::check("a queued command", Some(status.min(0))).map(|()| status == CL_COMPLETE)
        }
    }

    fn finish(&self) -> Result<()> {
        let api = self.api;
        // SAFETY: the list has one event.
        unsafe { call!(api.clWaitForEvents(1, &self.event.raw())) }
    }

    fn elapsed_since(&self, earlier: &dyn Fence) -> Result<Duration> {
        let start = own::<Self>(earlier).nanoseconds()?;
        Ok(Duration::from_nanos(self.nanoseconds()?.saturating_sub(start)))
    }
}
