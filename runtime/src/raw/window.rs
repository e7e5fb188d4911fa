//! Device memory that lies in the host's, so that the host reaches it without a copy by the driver.

use std::sync::atomic::Ordering::Relaxed;

use super::Memory;
use crate::Device;
use crate::backend::LockedPages;
use crate::memory::{Allocation, Block};

/// The host's view of such memory. A GPU's kernels reach it over the bus, which is slow.
pub struct Window {
    memory: Memory,
    pages: Box<dyn LockedPages>,
}

impl Window {
    /// Allocates bytes whose values are unspecified, if the driver has such memory.
    pub fn new(device: &Device, bytes: usize) -> Option<Self> {
        let bytes = bytes.max(4);
        let (memory, pages) = device.context().allocate_on_host(bytes)?;
        let allocation = Allocation::of(device, Block::new(memory, bytes), bytes, None, false);
        allocation.is_pooled.store(false, Relaxed);
        Some(Self { memory: Memory(allocation), pages })
    }

    /// What kernels are passed.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Waits for the work that uses it, and gives its first byte.
    pub fn open(&self) -> *mut u8 {
        self.memory.0.users.outlast();
        self.pages.start()
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.memory.0.users.outlast();
    }
}
