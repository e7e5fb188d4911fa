//! Host memory that one device copies to and from directly.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;

use parking_lot::RwLock;

use crate::Device;
use crate::backend::LockedPages;

/// A page, which is more than any element needs.
const ALIGN: usize = 4096;

/// From the start of each page-locked range to its end.
#[derive(Default)]
pub struct LockedRanges(RwLock<BTreeMap<usize, usize>>);

impl LockedRanges {
    /// Whether one range holds all of these bytes.
    #[inline]
    pub fn contains(&self, start: *const u8, bytes: usize) -> bool {
        let (ranges, start) = (self.0.read(), start as usize);
        ranges.range(..=start).next_back().is_some_and(|(_, &end)| start + bytes <= end)
    }
}

/// Host memory that is page-locked if the driver will do that, and else as good as any other.
///
/// Its owner drops it only when no copy uses it.
pub struct HostMemory {
    device: Device,
    start: usize,
    pages: Option<Box<dyn LockedPages>>,
    /// Present if it came from the global allocator.
    layout: Option<Layout>,
}

impl HostMemory {
    /// Page-locked bytes whose values are unspecified, unless the driver has none to give.
    pub fn locked(device: &Device, bytes: usize) -> Option<Self> {
        let pages = device.context().lock_pages(bytes)?;
        Some(Self::with(device, pages.start(), bytes, Some(pages)))
    }

    /// Bytes whose values are unspecified, unless the host has no room.
    pub(crate) fn new(device: &Device, bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), ALIGN).ok()?;
        Self::locked(device, layout.size()).or_else(|| {
            // SAFETY: the layout is not empty.
            let start = unsafe { alloc::alloc(layout) };
            (!start.is_null()).then(|| {
                let mut memory = Self::with(device, start, bytes, None);
                memory.layout = Some(layout);
                memory
            })
        })
    }

    /// Locks memory that has another owner, if the driver will.
    ///
    /// # Safety
    ///
    /// The bytes outlast the result, and nothing uses them during this call.
    pub unsafe fn register(device: &Device, start: *mut u8, bytes: usize) -> Self {
        // SAFETY: the caller's contract.
        let pages = (bytes > 0).then(|| unsafe { device.context().lock_range(start, bytes) });
        Self::with(device, start, bytes, pages.flatten())
    }

    fn with(
        device: &Device,
        start: *mut u8,
        bytes: usize,
        pages: Option<Box<dyn LockedPages>>,
    ) -> Self {
        let start = start as usize;
        if pages.is_some() {
            device.locked().0.write().insert(start, start + bytes);
        }
        Self { device: device.clone(), start, pages, layout: None }
    }

    /// Its first byte.
    pub fn start(&self) -> *mut u8 {
        self.start as _
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if self.pages.is_some() {
            self.device.locked().0.write().remove(&self.start);
        }
        if let Some(layout) = self.layout {
            // SAFETY: `new` allocated it so.
            unsafe { alloc::dealloc(self.start(), layout) };
        }
    }
}
