//! Device memory with an address: a buffer of its own, or a part of an arena.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use cuport::__raw::{self as raw, Parameter, Place};
use cuport::{DeviceKind, Error};
use cuport_port::{ARENA_BITS, ARENAS};
use parking_lot::Mutex;

use super::ranges::FreeRanges;
use super::space::{PAGE, Reservation};
use crate::context::Context;
use crate::status::{Result, Status};
use crate::{process, registry};

/// The alignment of an allocation, as on NVIDIA's GPUs, and in an arena the gap on each side of it.
const ALIGN: usize = 512;
const FIRST_ARENA_BYTES: u64 = 64 << 20;
/// Each arena is this many times as large as the one before it.
const GROWTH: u64 = 4;
/// A CPU's memory is cleared up to here. Beyond it, a program may count on pages that stay unused.
const MAX_HOST_CLEAR: usize = 1 << 30;
/// The memory of the largest GPU that programs are likely to be written for.
const LARGE_GPU_BYTES: u64 = 80 << 30;

/// Whether an allocation has failed that would have fitted a large GPU.
static RAN_SHORT: AtomicBool = AtomicBool::new(false);

/// The memory of one device.
#[derive(Default)]
pub struct Heap(Arc<Shared>);

#[derive(Default)]
struct Shared {
    used: AtomicU64,
    /// The first arena's address.
    start: OnceLock<Result<usize>>,
    arenas: [OnceLock<Arc<raw::Memory>>; ARENAS],
    free: Mutex<Arenas>,
}

#[derive(Default)]
struct Arenas {
    sizes: Vec<u64>,
    /// As distances from the first arena's address.
    free: FreeRanges,
}

/// Allocated bytes.
pub struct Block {
    pub ordinal: usize,
    pub address: usize,
    pub bytes: usize,
    memory: Arc<raw::Memory>,
    /// Where it starts in `memory`.
    offset: usize,
    heap: Arc<Shared>,
    home: Home,
}

enum Home {
    Alone(Reservation),
    /// With its gaps, as distances from the first arena's address.
    Arena(Range<usize>),
}

impl Heap {
    pub fn used(&self) -> u64 {
        self.0.used.load(Ordering::Relaxed)
    }

    pub fn arena_start(&self) -> Result<usize> {
        *self.0.start.get_or_init(|| {
            let span = ARENAS << ARENA_BITS;
            let reservation = std::mem::ManuallyDrop::new(Reservation::new(2 * span)?);
            Ok(reservation.0.start.next_multiple_of(span))
        })
    }

    #[inline]
    pub fn arena(&self, number: usize) -> Option<&raw::Memory> {
        self.0.arenas.get(number)?.get().map(|memory| &**memory)
    }

    /// The arena whose addresses include this one, and the offset in it.
    #[inline]
    pub fn arena_at(&self, address: usize) -> Option<(&raw::Memory, usize)> {
        let distance = address.checked_sub(self.0.start.get()?.ok()?)?;
        Some((self.arena(distance >> ARENA_BITS)?, distance % (1 << ARENA_BITS)))
    }

    /// Takes a range of an arena, which it makes if none has room.
    fn carve(&self, context: &Context, bytes: usize) -> Result<Range<usize>> {
        let Arenas { sizes, free } = &mut *self.0.free.lock();
        if let Some(range) = free.take(bytes) {
            return Ok(range);
        }
        let (info, least) = (context.info(), bytes as u64);
        // Arenas never touch, or their free parts would join.
        let most = info.max_allocation_bytes.min((1 << ARENA_BITS) - PAGE as u64);
        let room = info.memory_bytes.saturating_sub(sizes.iter().sum());
        if sizes.len() == ARENAS || least > most {
            let cause = format!(
                "cannot allocate {bytes} bytes: a program that keeps pointers in device memory \
                 has {ARENAS} buffers to allocate from, each of at most {most} bytes on {info}"
            );
            return Err(process::fail(Status::MemoryAllocation, cause));
        }
        let next = sizes.last().map_or(FIRST_ARENA_BYTES, |last| last * GROWTH);
        let mut size = next.max(2 * least).min(most).min(room).max(least);
        let memory = loop {
            match resident(context, size as usize, ALIGN)? {
                Some(memory) => break memory,
                None if size > least => size = least.max(size / 2),
                None => return Err(out_of_memory(context, bytes)),
            }
        };
        let start = sizes.len() << ARENA_BITS;
        self.0.arenas[sizes.len()].get_or_init(|| memory);
        sizes.push(size);
        free.give(start..start + size as usize / ALIGN * ALIGN);
        free.take(bytes).ok_or(Status::MemoryAllocation)
    }
}

/// A buffer whose first bytes are zero, or `None` if there is no room. Drivers commit memory at
/// its first use, which would put both the time and the failure into a later call.
fn resident(context: &Context, bytes: usize, cleared: usize) -> Result<Option<Arc<raw::Memory>>> {
    let made = raw::Memory::new(&context.device, bytes)
        .and_then(|memory| clear(context, &memory, 0, cleared).map(|()| memory));
    match made {
        Ok(memory) => Ok(Some(Arc::new(memory))),
        // These are OpenCL's three codes for a lack of memory.
        Err(Error::OutOfMemory { .. } | Error::Driver { code: -6..=-4, .. }) => Ok(None),
        Err(error) => context.note(Err(error.into())),
    }
}

fn clear(
    context: &Context,
    memory: &raw::Memory,
    offset: usize,
    bytes: usize,
) -> cuport::Result<()> {
    let is_gpu = context.info().kind == DeviceKind::Gpu;
    let bytes = if is_gpu { bytes } else { bytes.min(MAX_HOST_CLEAR) };
    let place = Place { memory, offset, pitch: [bytes; 2] };
    let pattern = &[0; 4][..if bytes.is_multiple_of(4) { 4 } else { 1 }];
    context.serve(|queue| raw::fill(queue, place, [bytes, 1, 1], pattern))
}

/// The spare bytes on each side of an allocation. On a GPU, a stencil that reads and discards the
/// row before or after its data seldom faults, and programs have come to do so.
fn margin(bytes: usize) -> usize {
    (bytes / 32).clamp(1 << 10, 256 << 10).next_multiple_of(1 << 10)
}

#[cold]
fn out_of_memory(context: &Context, bytes: usize) -> Status {
    let (info, used) = (context.info(), context.heap.used());
    if used.saturating_add(bytes as u64) <= LARGE_GPU_BYTES {
        let total = info.memory_bytes;
        process::warn(format!(
            "{info} has no room for {bytes} bytes: {used} of {total} are in use"
        ));
        RAN_SHORT.store(true, Ordering::Relaxed);
    }
    Status::MemoryAllocation
}

/// The error for a device pointer that points to nothing. After a failed allocation, the cause
/// is a program that did not expect so small a device.
#[cold]
pub fn bad_pointer() -> Status {
    if RAN_SHORT.load(Ordering::Relaxed) {
        process::fail(Status::InvalidValue, "the program uses memory that it could not allocate");
    }
    Status::InvalidValue
}

impl Block {
    /// Allocates bytes, which start as zeros, as a GPU's fresh pages do.
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        Self::allocate(context, bytes, true)
    }

    /// Allocates bytes that the caller gives their values.
    pub fn uncleared(context: &Context, bytes: usize) -> Result<Self> {
        Self::allocate(context, bytes, false)
    }

    fn allocate(context: &Context, bytes: usize, clears: bool) -> Result<Self> {
        let (heap, bytes) = (&context.heap, bytes.max(1));
        if heap.used().saturating_add(bytes as u64) > context.info().memory_bytes {
            return Err(out_of_memory(context, bytes));
        }
        let (memory, offset, address, home) = if registry::uses_arenas() {
            let start = heap.arena_start()?;
            let range = heap.carve(context, bytes.next_multiple_of(ALIGN) + 2 * ALIGN)?;
            let distance = range.start + ALIGN;
            let memory = heap.0.arenas[distance >> ARENA_BITS].get().expect("it was carved");
            (memory.clone(), distance % (1 << ARENA_BITS), start + distance, Home::Arena(range))
        } else {
            // Even the reference device allows whole words, which 16-bit atomics touch.
            let is_strict = context.info().kind == DeviceKind::Reference;
            let padded = bytes.next_multiple_of(if is_strict { 4 } else { ALIGN });
            let most = bytes.max(context.info().max_allocation_bytes as usize);
            let margin = if is_strict { 0 } else { margin(bytes) };
            let margin = if padded + 2 * margin <= most { margin } else { 0 };
            let size = (padded + 2 * margin).min(most);
            let memory = resident(context, size, if clears { size } else { 1 })?;
            let memory = memory.ok_or_else(|| out_of_memory(context, bytes))?;
            let (reservation, address) = Reservation::around(bytes)?;
            (memory, margin, address, Home::Alone(reservation))
        };
        heap.0.used.fetch_add(bytes as u64, Ordering::Relaxed);
        let (ordinal, heap) = (context.ordinal, heap.0.clone());
        let block = Self { ordinal, address, bytes, memory, offset, heap, home };
        if clears && block.is_in_arena() {
            clear(context, &block.memory, offset, bytes)?;
        }
        Ok(block)
    }

    #[inline]
    pub fn is_in_arena(&self) -> bool {
        matches!(self.home, Home::Arena(_))
    }

    /// Its addresses and those of its gaps.
    pub fn reach(&self) -> Range<usize> {
        match &self.home {
            Home::Alone(reservation) => reservation.0.clone(),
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

    pub fn write(
        &self,
        queue: &cuport::Stream,
        distance: usize,
        from: &[u8],
    ) -> cuport::Result<()> {
        let (pitch, extent) = ([from.len(); 2], [from.len(), 1, 1]);
        // SAFETY: the box is the slice.
        unsafe { raw::upload(queue, self.place(distance, pitch), (from.as_ptr(), pitch), extent) }
    }

    pub fn read(
        &self,
        queue: &cuport::Stream,
        distance: usize,
        to: &mut [u8],
    ) -> cuport::Result<()> {
        let (pitch, extent) = ([to.len(); 2], [to.len(), 1, 1]);
        // SAFETY: the box is the slice.
        unsafe {
            raw::download(queue, (to.as_mut_ptr(), pitch), self.place(distance, pitch), extent)
        }
    }
}

/// Streams order their work on a whole buffer, so a part of an arena can be given out again at once.
impl Drop for Block {
    fn drop(&mut self) {
        self.heap.used.fetch_sub(self.bytes as u64, Ordering::Relaxed);
        if let Home::Arena(range) = &self.home {
            self.heap.free.lock().free.give(range.clone());
        }
    }
}
