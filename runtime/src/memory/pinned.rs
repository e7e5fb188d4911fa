//! Host elements that copies reach while the host goes on.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::{HostMemory, Layout, MemoryArg};
use crate::ledger::{Origin, Ticket};
use crate::stream::{Host, Position};
use crate::{Device, Element, Error, ReadArg, Result, Stream, WriteArg};

/// A host slice in page-locked memory, from [`Device::pinned`] or [`Device::register`].
///
/// Every copy to or from it runs at the full speed of the bus. [`Stream::write_async`] and
/// [`Stream::read_async`] also let the host go on. Using the slice, or dropping it, waits for those
/// that it conflicts with.
///
/// ```
/// let device = cuport::Device::open("reference")?;
/// let stream = device.stream()?;
/// let mut host = device.pinned::<u32>(4)?;
/// host[..2].copy_from_slice(&[7, 8]);
/// let mut buffer = stream.zeros(2)?;
/// stream.write_async(&mut buffer, &host, 0)?;
/// stream.read_async(&buffer, &mut host, 2)?;
/// assert_eq!(*host, [7, 8, 7, 8]); // this waits for the copy
/// # cuport::Result::<()>::Ok(())
/// ```
pub struct Pinned<'a, T> {
    memory: HostMemory,
    len: usize,
    copies: Mutex<Vec<Pending>>,
    /// Whether one of them may write the elements.
    is_awaited: AtomicBool,
    _ticket: Option<Ticket>,
    elements: PhantomData<&'a mut [T]>,
}

/// A copy that may not be done.
struct Pending {
    range: Range<usize>,
    writes: bool,
    position: Position,
}

impl Device {
    /// Allocates `len` page-locked host elements, whose bytes are all zero.
    #[track_caller]
    pub fn pinned<T: Element>(&self, len: usize) -> Result<Pinned<'static, T>> {
        let (bytes, origin) =
            (len.saturating_mul(size_of::<T>()), Origin::Line(Location::caller()));
        let most = crate::os::host_memory_bytes().unwrap_or(u64::MAX);
        let no_room = || Error::host_is_full(bytes);
        let ticket = self.heap().host_ledger.reserve(bytes as u64, origin, most);
        let ticket = ticket.ok_or_else(no_room)?;
        let memory = HostMemory::new(self, bytes).ok_or_else(no_room)?;
        ticket.confirm(origin);
        // SAFETY: the memory has that many bytes.
        unsafe { memory.start().write_bytes(0, bytes) };
        Ok(Pinned::new(memory, len, Some(ticket)))
    }

    /// Locks the pages of an array that has another owner, for as long as the result lives. That
    /// takes about as long as two copies of it.
    ///
    /// # Safety
    ///
    /// The result is dropped and not forgotten, since the driver reaches the pages until then.
    pub unsafe fn register<'a, T: Element>(&self, elements: &'a mut [T]) -> Result<Pinned<'a, T>> {
        let (start, bytes) = (elements.as_mut_ptr().cast(), size_of_val(elements));
        // SAFETY: the result borrows the elements, and is dropped.
        let memory = unsafe { HostMemory::register(self, start, bytes) };
        Ok(Pinned::new(memory, elements.len(), None))
    }
}

impl<T> Pinned<'_, T> {
    fn new(memory: HostMemory, len: usize, _ticket: Option<Ticket>) -> Self {
        let (copies, is_awaited) = Default::default();
        Self { memory, len, copies, is_awaited, _ticket, elements: PhantomData }
    }

    /// The number of elements. Unlike the slice's own method, this waits for no copy.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn wait_for_all(&mut self) {
        self.copies.get_mut().drain(..).for_each(|copy| copy.position.wait());
        *self.is_awaited.get_mut() = false;
    }

    /// Queues a copy of as many elements as `other` has, after those that it conflicts with.
    fn queue(&self, stream: &Stream, other: &MemoryArg<'_>, start: usize) -> Result<()> {
        stream.device().check_owns(self.memory.device())?;
        let (region, writes) = (other.region().ok_or(Error::NullPointer)?, !other.writes);
        let range = start..start.saturating_add(region.layout.count());
        let layout = Layout::linear::<T>(0, self.len).slice(0, range.clone())?;
        let first = self.memory.start().wrapping_add(layout.offset);

        let mut copies = self.copies.lock();
        copies.retain(|copy| !copy.position.is_passed());
        for copy in copies.iter().filter(|copy| writes || copy.writes) {
            if copy.range.start < range.end && range.start < copy.range.end {
                copy.position.hold_back(stream)?;
            }
        }
        // SAFETY: the elements exist, and every way to them waits for this copy if it conflicts.
        let queued = unsafe {
            match writes {
                true => stream.copy_to_host(Host::new(first, layout).lasting(), region),
                false => stream.copy_to_device(region, Host::new(first as _, layout).lasting()),
            }
        };
        // Even a copy that failed may be queued in part.
        let position = Position::of(stream);
        copies
            .retain(|it| !(it.range == range && it.writes == writes && it.position.is_on(stream)));
        copies.push(Pending { range, writes, position });
        self.is_awaited.fetch_or(writes, Ordering::AcqRel);
        queued
    }
}

/// Each takes a buffer or any view of one, and as many host elements from `start` on.
impl Stream {
    /// Queues a copy from pinned memory, and does not wait for it.
    pub fn write_async<T: Element>(
        &self,
        to: impl WriteArg<T>,
        from: &Pinned<'_, T>,
        start: usize,
    ) -> Result<()> {
        from.queue(self, &to.write_arg()?, start)
    }

    /// Queues a copy to pinned memory, and does not wait for it. A failed check in a kernel before
    /// it is left for the next synchronising call to return.
    pub fn read_async<T: Element>(
        &self,
        from: impl ReadArg<T>,
        to: &mut Pinned<'_, T>,
        start: usize,
    ) -> Result<()> {
        to.queue(self, &from.read_arg()?, start)
    }
}

impl<T> Deref for Pinned<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        if self.is_awaited.load(Ordering::Acquire) {
            let copies = self.copies.lock();
            copies.iter().filter(|copy| copy.writes).for_each(|copy| copy.position.wait());
            self.is_awaited.store(false, Ordering::Release);
        }
        // SAFETY: the elements exist, and a copy that writes them takes `&mut self`.
        unsafe { std::slice::from_raw_parts(self.memory.start().cast(), self.len) }
    }
}

impl<T> DerefMut for Pinned<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.wait_for_all();
        // SAFETY: the elements exist, and no copy uses them.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start().cast(), self.len) }
    }
}

impl<T> AsRef<[T]> for Pinned<'_, T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for Pinned<'_, T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T> Drop for Pinned<'_, T> {
    fn drop(&mut self) {
        self.wait_for_all();
    }
}

impl<T> fmt::Debug for Pinned<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.memory.device();
        f.debug_struct("Pinned").field("len", &self.len).field("device", device).finish()
    }
}
