//! Getting memory from the driver, and giving it back once no queued work uses it.

use parking_lot::Mutex;

use crate::backend::{Fence, Memory};
use crate::{Device, Error, Result};

/// With more allocations than this waiting to be freed, a new one waits for them.
const MAX_RETIRED: usize = 256;
/// The same for their total size, unless an eighth of the device's memory is less.
const MAX_RETIRED_BYTES: u64 = 1 << 30;

/// The memory of one device that has no owner, but that queued work may still use.
#[derive(Default)]
pub struct Heap {
    /// The oldest first.
    retired: Mutex<Vec<Retired>>,
}

struct Retired {
    memory: Memory,
    bytes: usize,
    fences: Vec<Box<dyn Fence>>,
}

impl Device {
    /// Allocates `len` elements, and returns them with their size in bytes.
    pub(crate) fn allocate(&self, len: usize, element_bytes: usize) -> Result<(Memory, usize)> {
        let (bytes, limit) =
            (len as u128 * element_bytes as u128, self.info().max_allocation_bytes);
        if bytes > limit.into() {
            return Err(Error::AllocationTooLarge { device: self.to_string(), bytes, limit });
        }
        let bytes = bytes as usize;
        if bytes == 0 {
            return Ok((Memory::NONE, 0));
        }

        self.reclaim();
        // A loop that allocates and never synchronises must not run far ahead of the device.
        while self.has_backlog() && self.reclaim_oldest() {}
        loop {
            if let Some(memory) = self.context().allocate(bytes)? {
                return Ok((memory, bytes));
            }
            if !self.reclaim_oldest() {
                return Err(Error::OutOfMemory { device: self.to_string(), bytes });
            }
        }
    }

    /// Frees memory when all the fences are reached.
    ///
    /// # Safety
    ///
    /// It came from [`Self::allocate`], and all work that uses it is done or precedes a fence.
    pub(crate) unsafe fn retire(&self, memory: Memory, bytes: usize, fences: Vec<Box<dyn Fence>>) {
        if memory == Memory::NONE {
            return;
        }
        let retired = Retired { memory, bytes, fences };
        if retired.is_idle() {
            self.release(retired);
        } else {
            self.heap().retired.lock().push(retired);
        }
    }

    /// Frees the retired memory that is no longer in use.
    pub(crate) fn reclaim(&self) {
        let idle: Vec<_> = self.heap().retired.lock().extract_if(.., |it| it.is_idle()).collect();
        idle.into_iter().for_each(|retired| self.release(retired));
    }

    fn has_backlog(&self) -> bool {
        let retired = self.heap().retired.lock();
        let bytes: u64 = retired.iter().map(|retired| retired.bytes as u64).sum();
        retired.len() > MAX_RETIRED || bytes > MAX_RETIRED_BYTES.min(self.info().memory_bytes / 8)
    }

    /// Waits for the oldest retired memory and frees it. `false` means that there is none.
    fn reclaim_oldest(&self) -> bool {
        let oldest = self.heap().retired.lock().extract_if(.., |_| true).next();
        oldest.map(|retired| self.release(retired)).is_some()
    }

    fn release(&self, retired: Retired) {
        // Work that failed has stopped, and its stream reports the error.
        retired.fences.iter().for_each(|fence| drop(fence.finish()));
        // SAFETY: by the contract of `retire`, nothing uses it any more.
        unsafe { self.context().free(retired.memory) };
    }
}

impl Retired {
    fn is_idle(&self) -> bool {
        self.fences.iter().all(|fence| fence.is_reached().unwrap_or(true))
    }
}
