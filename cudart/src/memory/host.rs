//! The host's memory behind a pinned or managed allocation.

use std::ops::Range;

use cuport::__raw::PinnedMemory;

use super::space::{Pages, Reservation};
use super::{Block, Kind};
use crate::context::Context;
use crate::registry;
use crate::status::{Result, Status};

/// Smaller allocations are not page-locked, as that would cost more than it saves.
const MIN_LOCKED_BYTES: usize = 64 << 10;
/// The gap on each side of page-locked memory.
const GAP: usize = 4096;

/// Bytes that start as zeros.
pub struct HostMemory {
    pub start: usize,
    /// Its addresses and those of its gaps.
    pub reach: Range<usize>,
    _owner: Owner,
}

#[allow(dead_code, reason = "the fields are there to be dropped, in this order")]
enum Owner {
    Driver(PinnedMemory),
    Reserved(Pages, Reservation),
    Arena(Pages),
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
            let _owner = Owner::Arena(unsafe { Pages::open(block.reach()) }?);
            return Ok((Self { start: block.address, reach: block.reach(), _owner }, Some(block)));
        }
        if kind == Kind::Pinned
            && bytes >= MIN_LOCKED_BYTES
            && let Some(locked) = PinnedMemory::new(&context.device, bytes + 3 * GAP)
        {
            let start = (locked.start() as usize + GAP).next_multiple_of(GAP);
            // SAFETY: these bytes are within the memory.
            unsafe { (start as *mut u8).write_bytes(0, bytes) };
            let reach = start - GAP..start + bytes + GAP;
            return Ok((Self { start, reach, _owner: Owner::Driver(locked) }, None));
        }
        let (reservation, start) = Reservation::around(bytes)?;
        let reach = reservation.0.clone();
        // SAFETY: the addresses are the reservation's, which is dropped after the pages.
        let _owner = Owner::Reserved(unsafe { Pages::open(reach.clone()) }?, reservation);
        Ok((Self { start, reach, _owner }, None))
    }
}
