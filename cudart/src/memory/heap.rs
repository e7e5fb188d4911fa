//! Device memory with an address: a buffer of its own, or a part of an arena.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use cuport::__raw::check::Label;
use cuport::__raw::{self as raw, HostPlace, Origin, Parameter, Place, Ticket};
use cuport::{DeviceKind, Error};
use cuport_port::{ARENA_BITS, Flavor};

use super::arena::{Arenas, Part};
use super::space::Spot;
use crate::context::Context;
use crate::status::{Result, Status};
use crate::{process, registry};

/// The alignment of an allocation, as on NVIDIA's GPUs, and in an arena the gap on each side of it.
pub const ALIGN: usize = 512;
/// On NVIDIA's OpenCL, the margin before each of the first so many live allocations. A kernel whose
/// pointers all have it runs in a form that is passed no offsets.
pub const FIXED_OFFSET: u32 = 256 << 10;
const MAX_FIXED_BLOCKS: u64 = 1024;
/// A CPU's memory is cleared up to here. Beyond it, a program may count on pages that stay unused.
const MAX_HOST_CLEAR: usize = 1 << 30;
/// The memory of the largest GPU that programs are likely to be written for.
const LARGE_GPU_BYTES: u64 = 80 << 30;
/// A program that tries sizes until one fits is told only of so many failures.
const MAX_COMPLAINTS: u32 = 3;

/// Whether an allocation has failed that would have fitted a large GPU.
static RAN_SHORT: AtomicBool = AtomicBool::new(false);

/// The memory of one device.
#[derive(Default)]
pub struct Heap(Arc<Shared>);

#[derive(Default)]
struct Shared {
    arenas: Arenas,
    /// The bytes that have been allocated in streams and are live.
    in_streams: AtomicU64,
    /// The live blocks that have the fixed offset.
    fixed: AtomicU64,
}

/// Allocated bytes.
pub struct Block {
    pub ordinal: usize,
    pub address: usize,
    pub bytes: usize,
    pub ticket: Ticket,
    /// What the checker calls it.
    pub label: Option<Arc<Label>>,
    memory: raw::Memory,
    /// Where it starts in `memory`.
    offset: usize,
    heap: Arc<Shared>,
    home: Home,
    is_in_stream: bool,
    /// Present if it lies in the host's memory.
    window: Option<raw::Window>,
}

enum Home {
    Alone(Spot),
    /// With its gaps, as distances from the first arena's address.
    Arena(Range<usize>),
}

/// How a block is to be allocated.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub origin: Origin,
    /// Whether it starts as zeros, as a GPU's fresh pages do.
    pub clears: bool,
    /// Whether the program orders the streams that use it.
    pub is_loose: bool,
    /// The stream in whose order it is allocated. The host then waits for nothing, and memory that
    /// is reused keeps its bytes.
    pub stream: Option<&'a cuport::Stream>,
}

/// Where a block is best put.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Device,
    Host,
}

impl Request<'_> {
    const OWN: Self = Self { origin: Origin::Runtime, clears: true, is_loose: false, stream: None };
}

/// Why there is no block.
pub enum Refusal {
    Error(Error),
    /// The program has been told.
    Told(Status),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Heap {
    #[inline]
    pub fn arenas(&self) -> &Arenas {
        &self.0.arenas
    }

    /// The live bytes of `cudaMallocAsync`.
    pub fn in_streams(&self) -> u64 {
        self.0.in_streams.load(Relaxed)
    }
}

/// The spare bytes on each side of an allocation. On a GPU, a stencil that reads and discards the
/// row before or after its data seldom faults, and programs have come to do so.
fn margin(bytes: usize) -> usize {
    (bytes / 32).clamp(1 << 10, 256 << 10).next_multiple_of(1 << 10)
}

#[cold]
fn refuse(context: &Context, refusal: Refusal) -> Status {
    static COMPLAINTS: AtomicU32 = AtomicU32::new(0);
    match refusal {
        Refusal::Error(error @ Error::OutOfMemory { bytes, live, .. }) => {
            if bytes as u64 <= LARGE_GPU_BYTES && COMPLAINTS.fetch_add(1, Relaxed) < MAX_COMPLAINTS
            {
                process::warn(error);
            }
            RAN_SHORT.fetch_or(live.saturating_add(bytes as u64) <= LARGE_GPU_BYTES, Relaxed);
            Status::MemoryAllocation
        }
        Refusal::Error(error) => context.note::<()>(Err(error.into())).unwrap_err(),
        Refusal::Told(status) => status,
    }
}

/// The error for a device pointer that points to nothing. After a failed allocation, the cause
/// is a program that did not expect so small a device.
#[cold]
pub fn bad_pointer() -> Status {
    if RAN_SHORT.load(Relaxed) {
        process::fail(Status::InvalidValue, "the program uses memory that it could not allocate");
    }
    Status::InvalidValue
}

/// Where a block is to lie.
struct Room {
    memory: raw::Memory,
    offset: usize,
    address: usize,
    home: Home,
    /// The bytes of `memory` that clearing covers.
    cleared: Range<usize>,
    is_reused: bool,
    window: Option<raw::Window>,
}

type Found = std::result::Result<Option<Room>, Refusal>;

fn in_arena(context: &Context, bytes: usize) -> Found {
    let arenas = context.heap.arenas();
    let start = arenas.start().map_err(Refusal::Told)?;
    let part = arenas.carve(context, bytes.next_multiple_of(ALIGN) + 2 * ALIGN)?;
    Ok(part.map(|Part { range, memory, is_reused }| {
        let (distance, home) = (range.start + ALIGN, Home::Arena(range));
        let (offset, address) = (distance % (1 << ARENA_BITS), start + distance);
        let cleared = offset..offset + bytes.next_multiple_of(4);
        Room { memory, offset, address, home, cleared, is_reused, window: None }
    }))
}

#[inline]
fn alone(context: &Context, bytes: usize, request: Request<'_>, side: Side) -> Found {
    // Even the reference device allows whole words, which 16-bit atomics touch.
    let is_strict = context.info().kind == DeviceKind::Reference;
    let padded = bytes.next_multiple_of(if is_strict { 4 } else { ALIGN });
    let most = bytes.max(context.info().max_allocation_bytes as usize);
    let margin = if is_strict { 0 } else { margin(bytes) };
    let is_fixed =
        context.is_nvidia_opencl && context.heap.0.fixed.load(Relaxed) < MAX_FIXED_BLOCKS;
    let before = if is_fixed { FIXED_OFFSET as usize } else { margin };
    let (offset, after) = if before + padded + margin <= most { (before, margin) } else { (0, 0) };
    let size = (offset + padded + after).min(most);
    let window = (side == Side::Host).then(|| raw::Window::new(&context.device, size)).flatten();
    let made = match &window {
        Some(window) => Some((window.memory().clone(), false)),
        None => raw::Memory::new(&context.device, size, request.stream, request.is_loose)?,
    };
    let Some((memory, is_reused)) = made else { return Ok(None) };
    let spot = Spot::new(bytes).map_err(Refusal::Told)?;
    let (address, home) = (spot.address(), Home::Alone(spot));
    let cleared = offset - after..size;
    Ok(Some(Room { memory, offset, address, home, cleared, is_reused, window }))
}

impl Block {
    /// Allocates bytes for the runtime itself, which start as zeros.
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        Self::allocate(context, bytes, Request::OWN)
    }

    /// The same for bytes that the caller gives their values.
    pub fn uncleared(context: &Context, bytes: usize) -> Result<Self> {
        Self::allocate(context, bytes, Request { clears: false, ..Request::OWN })
    }

    /// The same in the host's memory, if kernels can reach that.
    pub fn on_host(context: &Context, bytes: usize) -> Result<Self> {
        Self::on(Side::Host, context, bytes, Request { clears: false, ..Request::OWN })
    }

    pub fn allocate(context: &Context, bytes: usize, request: Request<'_>) -> Result<Self> {
        Self::on(Side::Device, context, bytes, request)
    }

    fn on(side: Side, context: &Context, bytes: usize, request: Request<'_>) -> Result<Self> {
        let bytes = bytes.max(1);
        let find = || match registry::uses_arenas() {
            true => in_arena(context, bytes),
            false => alone(context, bytes, request, side),
        };
        let (ticket, Room { memory, offset, address, home, mut cleared, is_reused, window }) =
            raw::charge(&context.device, bytes, request.origin, find)
                .map_err(|refusal| refuse(context, refusal))?;
        let (ordinal, heap) = (context.ordinal, context.heap.0.clone());
        let is_in_stream = request.stream.is_some();
        if is_in_stream {
            heap.in_streams.fetch_add(bytes as u64, Relaxed);
        }
        let label = (context.flavor == Flavor::Checked)
            .then(|| Label::new("an allocation", bytes, request.origin));
        label.iter().for_each(|label| memory.track(offset, label.clone()));
        let block = Self {
            ordinal,
            address,
            bytes,
            ticket,
            label,
            memory,
            offset,
            heap,
            home,
            is_in_stream,
            window,
        };
        if block.has_fixed_offset() {
            block.heap.fixed.fetch_add(1, Relaxed);
        }

        if context.info().kind != DeviceKind::Gpu {
            cleared.end = cleared.end.min(cleared.start + MAX_HOST_CLEAR);
        }
        match (request.clears, is_in_stream, is_reused) {
            (false, ..) | (_, true, true) => {}
            // A new buffer takes long anyway, and so its clearing stays out of the program's timers.
            (_, false, false) => block.clear(context, cleared)?,
            _ => block.memory.clear_later(cleared),
        }
        Ok(block)
    }

    fn clear(&self, context: &Context, range: Range<usize>) -> Result {
        let place = Place { memory: &self.memory, offset: range.start, pitch: [range.len(); 2] };
        let pattern = &[0; 4][..if range.len().is_multiple_of(4) { 4 } else { 1 }];
        let filled = context.serve(|queue| raw::fill(queue, place, [range.len(), 1, 1], pattern));
        context.note(filled.map_err(Status::from))
    }

    /// Has the checker call it something else, if that is watching.
    pub fn relabel(&mut self, label: Option<Arc<Label>>) {
        if let Some((own, label)) = self.label.as_mut().zip(label) {
            self.memory.relabel(self.offset, label.clone());
            *own = label;
        }
    }

    /// The first addresses among some of its bytes that the checker knows to be unwritten.
    pub fn unwritten(&self, address: usize, bytes: usize) -> Option<Range<usize>> {
        let start = self.offset + (address - self.address);
        let part = self.memory.unwritten(start..start + bytes)?;
        Some(address + (part.start - start)..address + (part.end - start))
    }

    #[inline]
    pub fn is_in_arena(&self) -> bool {
        matches!(self.home, Home::Arena(_))
    }

    #[inline]
    pub fn has_fixed_offset(&self) -> bool {
        self.offset == FIXED_OFFSET as usize
    }

    /// Makes its buffer go back to the driver with it.
    pub fn bypass_pool(&self) {
        self.memory.bypass_pool();
    }

    /// Its addresses and those of its gaps.
    pub fn reach(&self) -> Range<usize> {
        match &self.home {
            Home::Alone(spot) => spot.reach(),
            Home::Arena(range) => self.address - ALIGN..self.address - ALIGN + range.len(),
        }
    }

    /// A pointer at a wrapping distance from its start.
    #[inline]
    pub fn parameter(&self, distance: usize, writes: bool) -> Parameter<'_> {
        let offset = self.offset.wrapping_add(distance);
        Parameter::Pointer { memory: &self.memory, offset, writes }
    }

    pub fn place(&self, distance: usize, pitch: [usize; 2]) -> Place<'_> {
        Place { memory: &self.memory, offset: self.offset + distance, pitch }
    }

    /// If it lies in the host's memory, waits for the work that uses it, and gives its first byte.
    pub fn open(&self) -> Option<*mut u8> {
        self.window.as_ref().map(|window| window.open().wrapping_add(self.offset))
    }

    pub fn write(
        &self,
        queue: &cuport::Stream,
        distance: usize,
        from: &[u8],
    ) -> cuport::Result<()> {
        let (pitch, extent) = ([from.len(); 2], [from.len(), 1, 1]);
        let from = HostPlace { start: from.as_ptr().cast_mut(), pitch, lasts: false };
        // SAFETY: the box is the slice.
        unsafe { raw::upload(queue, self.place(distance, pitch), from, extent) }
    }

    pub fn read(
        &self,
        queue: &cuport::Stream,
        distance: usize,
        to: &mut [u8],
    ) -> cuport::Result<()> {
        let (pitch, extent) = ([to.len(); 2], [to.len(), 1, 1]);
        let to = HostPlace { start: to.as_mut_ptr(), pitch, lasts: false };
        // SAFETY: the box is the slice.
        unsafe { raw::download(queue, to, self.place(distance, pitch), extent) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.is_in_stream {
            self.heap.in_streams.fetch_sub(self.bytes as u64, Relaxed);
        }
        if self.has_fixed_offset() {
            self.heap.fixed.fetch_sub(1, Relaxed);
        }
        if self.label.is_some() {
            self.memory.untrack(self.offset);
        }
        if let Home::Arena(range) = &self.home {
            self.memory.cancel_clearing(self.offset);
            self.heap.arenas.give(range.clone(), self.label.is_some());
        }
    }
}
