//! Addresses, and what they stand for.
//!
//! A device address lies in reserved space that the host cannot touch. One ordered map leads from
//! any address in or near an allocation, of the device or of the host, to its [`Region`].

mod copy;
mod heap;
mod host;
mod merge;
pub mod mirror;
mod ranges;
mod space;
mod variable;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{RwLock, RwLockReadGuard};

pub use copy::{Direction, Fill, Rows, Transfer};
pub use heap::{Block, Heap};
pub use variable::Variables;

use crate::context::Context;
use crate::status::{Result, Status};

/// How a region came to be, which says how it is freed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned,
    Registered,
    Array,
    /// It is never freed.
    Variable,
}

pub enum Storage {
    Device(Block),
    /// The host's memory at this address, which has a [`mirror`].
    Host(usize),
}

/// An allocation, as the program sees it.
pub struct Region {
    pub start: usize,
    pub bytes: usize,
    pub kind: Kind,
    /// The device that was current when it was made.
    pub ordinal: usize,
    pub storage: Storage,
    /// Its addresses and those of its gaps.
    reach: Range<usize>,
}

impl Region {
    pub fn on_device(block: Block, kind: Kind) -> Self {
        let (start, bytes, ordinal, reach) =
            (block.address, block.bytes, block.ordinal, block.reach());
        Self { start, bytes, kind, ordinal, storage: Storage::Device(block), reach }
    }

    #[inline]
    pub fn is_host(&self) -> bool {
        matches!(self.storage, Storage::Host(_))
    }

    /// What two regions have in common exactly if they are the same memory.
    #[inline]
    pub fn identity(&self) -> usize {
        match self.storage {
            Storage::Device(_) => self.start,
            Storage::Host(host) => host,
        }
    }

    /// Whether an address in one of its gaps may be meant for a neighbour in the same buffer.
    #[inline]
    pub fn is_stray(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) > self.bytes && crate::registry::uses_arenas()
    }

    /// Where some bytes start in it, if it holds them all.
    pub fn offset_of(&self, address: usize, bytes: usize) -> Option<usize> {
        let offset = address.checked_sub(self.start)?;
        (offset.checked_add(bytes)? <= self.bytes).then_some(offset)
    }
}

/// The regions, by the start of their reach.
pub struct Map(BTreeMap<usize, Arc<Region>>);

static MAP: RwLock<Map> = RwLock::new(Map(BTreeMap::new()));

#[inline]
pub fn map() -> RwLockReadGuard<'static, Map> {
    MAP.read()
}

impl Map {
    /// The region that a pointer is taken to be derived from.
    #[inline]
    pub fn near(&self, address: usize) -> Option<&Arc<Region>> {
        let (_, region) = self.0.range(..=address).next_back()?;
        // The program's own memory has no gaps, so its end is outside its reach.
        (address < region.reach.end || address == region.start + region.bytes).then_some(region)
    }

    /// The region that owns an address, if only as a gap.
    pub fn owner(&self, address: usize) -> Option<&Arc<Region>> {
        self.near(address).filter(|region| region.reach.contains(&address))
    }

    /// The region that holds the byte at an address.
    pub fn holder(&self, address: usize) -> Option<&Arc<Region>> {
        self.near(address).filter(|region| region.offset_of(address, 1).is_some())
    }

    fn overlaps(&self, range: &Range<usize>) -> bool {
        self.0.range(..range.end).next_back().is_some_and(|(_, it)| it.reach.end > range.start)
    }
}

fn insert(region: Region) -> Arc<Region> {
    let region = Arc::new(region);
    MAP.write().0.insert(region.reach.start, region.clone());
    region
}

/// Allocates device memory, and returns its address.
pub fn allocate(context: &Context, bytes: usize, kind: Kind) -> Result<usize> {
    if bytes == 0 {
        return Ok(0);
    }
    Ok(insert(Region::on_device(Block::new(context, bytes)?, kind)).start)
}

/// Frees the region that starts at an address, if it is of one of these kinds.
pub fn free(address: usize, kinds: &[Kind]) -> Result {
    let mut map = MAP.write();
    let region =
        map.near(address).filter(|it| it.identity() == address && kinds.contains(&it.kind));
    let key = region.ok_or(Status::InvalidValue)?.reach.start;
    let region = map.0.remove(&key);
    drop(map);
    if region.is_some_and(|region| region.is_host()) {
        mirror::remove(address)?;
    }
    Ok(())
}

/// Frees all that the program has allocated under one device.
pub fn clear(ordinal: usize) {
    let is_owned = |it: &&Arc<Region>| it.ordinal == ordinal && it.kind != Kind::Variable;
    let owned: Vec<_> = map().0.values().filter(is_owned).map(|it| (it.start, it.kind)).collect();
    for (start, kind) in owned {
        // Registered memory may have a second region, which goes with the first.
        let _ = free(start, &[kind]);
    }
}
