//! OpenCL command queues and events.

use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use cl3::OpenCl;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::error_codes::{CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP};
use opencl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END};
use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::types::{cl_command_queue, cl_event};
use parking_lot::Mutex;

use super::ClContext;
use super::api::{self, Api, Handle, Owned, call, create, query};
use super::fpga::Line;
use super::span::ClSpan;
use crate::backend::{Address, BoxShape, Fence, Memory, Queue, Span, Transfer, own};
use crate::{Error, Result};

/// NVIDIA's driver counts in 32 bits where it fills or copies a box. From this offset on, it faults
/// or writes elsewhere.
const NVIDIA_REACH: usize = 1 << 31;
/// The bytes that a fill beyond that starts from.
const SEED_BYTES: usize = 64 << 10;

/// Adds a command that waits for no event.
macro_rules! enqueue {
    ($queue:ident.$name:ident($($arg:expr),*)) => {{
        let api = $queue.context.api;
        $queue.submit(|queue, event| call!(api.$name(queue, $($arg,)* 0, null(), event)))
    }};
}

pub struct ClQueue {
    pub(super) context: ClContext,
    queue: Owned,
    clock: Mutex<Option<Clock>>,
    seed: Mutex<Option<Owned>>,
    /// If it is measured, the commands since the span began.
    span: Option<Mutex<Option<ClSpan>>>,
}

/// Reads the device's time. Profiling slows every command of a queue, so it has one of its own.
/// Drivers differ on the times of markers, so the command that it times is a real one.
struct Clock {
    queue: Owned,
    scratch: Owned,
}

impl ClQueue {
    pub(super) fn new(context: ClContext, measured: bool) -> Result<Self> {
        let queue = context.command_queue(if measured { CL_QUEUE_PROFILING_ENABLE } else { 0 })?;
        let (clock, seed) = Default::default();
        Ok(Self { context, queue, clock, seed, span: measured.then(Mutex::default) })
    }

    pub fn raw(&self) -> cl_command_queue {
        self.queue.raw()
    }

    /// Runs a call that adds a command. It gets a place for an event only if that is wanted.
    #[inline]
    pub fn submit(
        &self,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> Result<()>,
    ) -> Result<()> {
        let Some(span) = &self.span else { return command(self.raw(), null_mut()) };
        let (mut event, queued) = (null_mut(), Instant::now());
        command(self.raw(), &mut event)?;
        ClSpan::extend(&mut span.lock(), ClFence::new(self.context.api, Handle(event)), queued);
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Queue::copy`].
    #[inline]
    pub(super) unsafe fn copy_as_given(
        &self,
        transfer: Transfer,
        bytes: usize,
        blocks: bool,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match transfer {
                Transfer::Upload { to, from } => {
                    let buffer = to.memory.cl_mem();
                    enqueue!(self.clEnqueueWriteBuffer(
                        buffer,
                        blocks.into(),
                        to.offset,
                        bytes,
                        from.cast()
                    ))
                }
                Transfer::Download { to, from } => {
                    let buffer = from.memory.cl_mem();
                    enqueue!(self.clEnqueueReadBuffer(
                        buffer,
                        blocks.into(),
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

    /// Whether the driver can fill these bytes, or copy a box among them.
    fn reaches(&self, start: Address, bytes: usize) -> bool {
        !self.context.traits.is_nvidia || start.offset + bytes < NVIDIA_REACH
    }

    /// Fills a small buffer, copies that to the start, and doubles the part that is done.
    ///
    /// # Safety
    ///
    /// As for [`Queue::fill`].
    #[cold]
    unsafe fn fill_by_copies(&self, to: Address, bytes: usize, pattern: &[u8]) -> Result<()> {
        let (mut seed, mut done) = (self.seed.lock(), SEED_BYTES.min(bytes));
        let (size, pattern) = (pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the caller's contract. The seed has that many bytes, and only this queue uses it.
        unsafe {
            let seed = match &mut *seed {
                Some(seed) => seed.raw(),
                none => none
                    .insert(self.context.buffer(CL_MEM_READ_WRITE, SEED_BYTES, null_mut())?)
                    .raw(),
            };
            enqueue!(self.clEnqueueFillBuffer(seed, pattern, size, 0, done))?;
            enqueue!(self.clEnqueueCopyBuffer(seed, to.memory.cl_mem(), 0, to.offset, done))?;
            while done < bytes {
                let part = done.min(bytes - done).min(NVIDIA_REACH / 2);
                self.copy(Transfer::OnDevice { to: to.plus(done), from: to }, part, false)?;
                done += part;
            }
        }
        Ok(())
    }

    /// A fence that follows `marker` at once, carries a time, and precedes later work.
    fn stamp(&self, marker: &ClFence) -> Result<ClFence> {
        let api = self.context.api;
        let mut clock = self.clock.lock();
        let Clock { queue, scratch } = match &mut *clock {
            Some(clock) => clock,
            none => none.insert(Clock {
                queue: self.context.command_queue(CL_QUEUE_PROFILING_ENABLE)?,
                // SAFETY: the buffer has no host memory.
                scratch: unsafe { self.context.buffer(CL_MEM_READ_WRITE, 4, null_mut()) }?,
            }),
        };
        let (queue, scratch, after) = (queue.raw(), scratch.raw(), marker.event.raw());
        static LINE: Line = Line::ZERO;
        let (zero, mut event) = ((&raw const LINE).cast(), null_mut());
        // SAFETY: both sides have four bytes, and the list has one event.
        #[rustfmt::skip]
        unsafe {
            match self.context.traits.fpga {
                None => call!(api.clEnqueueFillBuffer(queue, scratch, zero, 4, 0, 4, 1, &after, &mut event)),
                Some(_) => call!(api.clEnqueueWriteBuffer(queue, scratch, 0, 0, 4, zero, 1, &after, &mut event)),
            }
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
    unsafe fn copy(&self, transfer: Transfer, bytes: usize, blocks: bool) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe {
            match &self.context.traits.fpga {
                Some(fpga) => fpga.copy(self, transfer, bytes, blocks),
                None => self.copy_as_given(transfer, bytes, blocks),
            }
        }
    }

    unsafe fn copy_box(&self, transfer: Transfer, shape: &BoxShape, blocks: bool) -> Result<bool> {
        let [width, rows, layers] = shape.extent;
        let reaches = |at, [row, layer]: [usize; 2]| {
            self.reaches(at, (layers - 1) * layer + (rows - 1) * row + width)
        };
        let is_in_reach = match transfer {
            Transfer::Upload { to, .. } => reaches(to, shape.to_pitch),
            Transfer::Download { from, .. } => reaches(from, shape.from_pitch),
            Transfer::OnDevice { to, from } => {
                reaches(to, shape.to_pitch) && reaches(from, shape.from_pitch)
            }
        };
        // Rows that go one by one get aligned for a board.
        let is_dma =
            self.context.traits.fpga.is_some() && !matches!(transfer, Transfer::OnDevice { .. });
        if !is_in_reach || is_dma {
            return Ok(false);
        }
        let origin = |at: Address, [row, layer]: [usize; 2]| {
            [at.offset % row, at.offset % layer / row, at.offset / layer]
        };
        let (host, extent) = ([0usize; 3].as_ptr(), shape.extent.as_ptr());
        let ([to_row, to_layer], [from_row, from_layer]) = (shape.to_pitch, shape.from_pitch);
        // SAFETY: the trait's contract.
        #[rustfmt::skip]
        let queued = unsafe {
            match transfer {
                Transfer::Upload { to, from } => enqueue!(self.clEnqueueWriteBufferRect(
                    to.memory.cl_mem(), blocks.into(), origin(to, shape.to_pitch).as_ptr(), host,
                    extent, to_row, to_layer, from_row, from_layer, from.cast()
                )),
                Transfer::Download { to, from } => enqueue!(self.clEnqueueReadBufferRect(
                    from.memory.cl_mem(), blocks.into(), origin(from, shape.from_pitch).as_ptr(), host,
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
        if let Some(fpga) = &self.context.traits.fpga {
            // SAFETY: the trait's contract.
            return unsafe { fpga.fill(self, to, bytes, pattern) };
        }
        // A longer pattern fills up to three times as fast.
        let long: [u8; 16] = std::array::from_fn(|at| pattern[at % pattern.len()]);
        let size = 1 << (to.offset | bytes | long.len()).trailing_zeros();
        let (buffer, long) = (to.memory.cl_mem(), long.as_ptr().cast());
        // SAFETY: the trait's contract. The driver copies the pattern.
        unsafe {
            match self.reaches(to, bytes) {
                true => enqueue!(self.clEnqueueFillBuffer(buffer, long, size, to.offset, bytes)),
                false => self.fill_by_copies(to, bytes, pattern),
            }
        }
    }

    unsafe fn prefetch(&self, memory: Memory) -> Result<()> {
        // SAFETY: the trait's contract. The list has one buffer.
        unsafe { enqueue!(self.clEnqueueMigrateMemObjects(1, &memory.cl_mem(), 0)) }
    }

    fn measure(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Span>>> {
        let take = || self.span.as_ref().and_then(|span| span.lock().take());
        take();
        work().map(|()| take().map(|span| Box::new(span) as _))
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

pub struct ClFence {
    api: Api,
    event: Owned,
}

impl ClFence {
    fn new(api: Api, event: Handle) -> Self {
        Self { api, event: Owned::new(api, event, OpenCl::clReleaseEvent) }
    }

    /// Takes over an event. Its queue is flushed, or whoever waits for it might wait for ever.
    fn flushed(api: Api, queue: cl_command_queue, event: Handle) -> Result<Self> {
        let fence = Self::new(api, event);
        // SAFETY: the queue exists.
        unsafe { call!(api.clFlush(queue)) }.map(|()| fence)
    }

    /// One of the times of its command, by the device's clock.
    pub fn nanoseconds(&self, which: u32) -> Result<u64> {
        let (api, event) = (self.api, self.event.raw());
        // SAFETY: this query gives a `cl_ulong`.
        unsafe { query!(u64, api.clGetEventProfilingInfo(event, which)) }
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
        let start = own::<Self>(earlier).nanoseconds(CL_PROFILING_COMMAND_END)?;
        Ok(Duration::from_nanos(self.nanoseconds(CL_PROFILING_COMMAND_END)?.saturating_sub(start)))
    }
}
