//! One block of device memory, and a part of one.

use std::ops::Range;

use super::Layout;
use crate::backend::{Address, Memory};
use crate::stream::Users;
use crate::{Device, Result};

/// Device memory that is freed after the last work that uses it.
pub struct Allocation {
    pub device: Device,
    pub bytes: usize,
    /// The streams that have used it.
    pub users: Users,
    memory: Memory,
}

impl Allocation {
    /// Allocates `len` elements, whose values are unspecified.
    pub fn new(device: &Device, len: usize, element_bytes: usize) -> Result<Self> {
        let (memory, bytes) = device.allocate(len, element_bytes)?;
        Ok(Self { device: device.clone(), bytes, users: Users::default(), memory })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let fences = self.users.fences();
        // SAFETY: all work that uses an allocation is entered among its users.
        unsafe { self.device.retire(self.memory, self.bytes, fences) };
    }
}

/// Elements that lie within an allocation.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub allocation: &'a Allocation,
    pub layout: Layout,
}

impl Region<'_> {
    /// Where its first element is.
    #[inline]
    pub fn address(&self) -> Address {
        self.allocation.memory.at(self.layout.offset)
    }

    /// Whether the two share a byte, counting the gaps between rows.
    #[inline]
    pub fn overlaps(&self, other: &Region<'_>) -> bool {
        std::ptr::eq(self.allocation, other.allocation) && {
            let (ours, theirs) = (self.bytes(), other.bytes());
            ours.start.max(theirs.start) < ours.end.min(theirs.end)
        }
    }

    /// The same allocation under a layout that was derived from this one's.
    pub fn with(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    fn bytes(&self) -> Range<usize> {
        self.layout.offset..self.layout.offset + self.layout.span_bytes()
    }
}
