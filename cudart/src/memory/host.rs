//! The host's memory behind a pinned or managed allocation.

use std::ops::Range;

use cuport::__raw as raw;
use parking_lot::Mutex;

use super::heap::ALIGN;
use super::ranges::FreeRanges;
use super::space::{Pages, Reservation};
use super::{Block, Kind};
use crate::context::Context;
use crate::registry;
use crate::status::{Result, Status};

/// Locking pages is slow, so smaller allocations are parts of a slab.
const MIN_LOCKED_BYTES: usize = 64 << 10;
const SLAB_BYTES: usize = 1 << 20;
/// The gap on each side of page-locked memory.
const GAP: usize = 4096;

/// The free addresses of each device's slabs, which last until the process ends.
static SLABS: Mutex<Vec<FreeRanges>> = Mutex::new(Vec::new());

/// A part of a slab, with a gap on each side.
struct Slice {
    ordinal: usize,
    range: Range<usize>,
}

impl Slice {
    fn new(context: &Context, bytes: usize) -> Option<Self> {
        let (ordinal, slabs) = (context.ordinal, &mut *SLABS.lock());
        slabs.resize_with(slabs.len().max(ordinal + 1), FreeRanges::default);
        let (free, len) = (&mut slabs[ordinal], bytes.next_multiple_of(ALIGN) + 2 * ALIGN);
        let range = free.take(len).or_else(|| {
            let slab = raw::HostMemory::locked(&context.device, SLAB_BYTES)?;
            let start =
                (std::mem::ManuallyDrop::new(slab).start() as usize).next_multiple_of(ALIGN);
            // Slabs never touch, or their free parts would join.
            free.give(start..start + SLAB_BYTES - 2 * ALIGN);
            free.take(len)
        })?;
        Some(Self { ordinal, range })
    }
}

impl Drop for Slice {
    fn drop(&mut self) {
        SLABS.lock()[self.ordinal].give(self.range.clone());
    }
}

/// Bytes that start as zeros.
pub struct HostMemory {
    pub start: usize,
    /// Its addresses and those of its gaps.
    pub reach: Range<usize>,
    _owner: Owner,
}

#[allow(dead_code, reason = "the fields are there to be dropped, in this order")]
enum Owner {
    Driver(raw::HostMemory),
    Slab(Slice),
    Reserved(Pages, Reservation),
    Arena(Option<raw::HostMemory>, Pages),
}

impl HostMemory {
    /// With arenas it lies at the address of a block, which has to outlast it.
    pub fn new(context: &Context, bytes: usize, kind: Kind) -> Result<(Self, Option<Block>)> {
        // SAFETY: it only reads two numbers.
        let most =
            unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
        if bytes > most as usize {
            return Err(Status::MemoryAllocation);
        }
        if registry::uses_arenas() {
            let block = Block::uncleared(context, bytes)?;
            // SAFETY: the addresses are the block's, and an arena's reservation is never dropped.
            let pages = unsafe { Pages::open(block.reach()) }?;
            let locked = (kind == Kind::Pinned && bytes >= MIN_LOCKED_BYTES).then(|| {
                // SAFETY: the pages are new, and are dropped after their lock.
                unsafe { raw::HostMemory::register(&context.device, block.address as _, bytes) }
            });
            let _owner = Owner::Arena(locked, pages);
            return Ok((Self { start: block.address, reach: block.reach(), _owner }, Some(block)));
        }
        let locked = match kind {
            Kind::Pinned if bytes < MIN_LOCKED_BYTES => Slice::new(context, bytes)
                .map(|slice| (slice.range.start + ALIGN, slice.range.clone(), Owner::Slab(slice))),
            Kind::Pinned => {
                raw::HostMemory::locked(&context.device, bytes + 3 * GAP).map(|locked| {
                    let start = (locked.start() as usize + GAP).next_multiple_of(GAP);
                    (start, start - GAP..start + bytes + GAP, Owner::Driver(locked))
                })
            }
            _ => None,
        };
        if let Some((start, reach, _owner)) = locked {
            // SAFETY: these bytes are within the memory.
            unsafe { (start as *mut u8).write_bytes(0, bytes) };
            return Ok((Self { start, reach, _owner }, None));
        }
        let (reservation, start) = Reservation::around(bytes)?;
        let reach = reservation.0.clone();
        // SAFETY: the addresses are the reservation's, which is dropped after the pages.
        let _owner = Owner::Reserved(unsafe { Pages::open(reach.clone()) }?, reservation);
        Ok((Self { start, reach, _owner }, None))
    }
}
