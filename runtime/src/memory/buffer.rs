//! Device memory with one owner.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Allocation, Block, Layout, Region, View, ViewMut};
use crate::ledger::Origin;
use crate::{Device, Element, Result, Stream};

/// An array in device memory, made by [`Stream::upload`] or [`Stream::zeros`].
///
/// It may be dropped while queued work uses it. Its memory is reused only after that work.
///
/// [`Stream::upload`]: crate::Stream::upload
/// [`Stream::zeros`]: crate::Stream::zeros
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Allocates elements whose values are unspecified.
    #[track_caller]
    pub(crate) fn new(stream: &Stream, len: usize) -> Result<Self> {
        let (size, origin) = ([len, size_of::<T>()], Origin::Line(Location::caller()));
        let allocation = Allocation::new(stream.device(), size, origin, Some(&stream.lane))?;
        Ok(Self { allocation, len, element: PhantomData })
    }

    /// The same in one bank of an FPGA's memory. Such a block is of no use to the pool.
    #[track_caller]
    pub(crate) fn in_bank(device: &Device, len: usize, bank: u32) -> Result<Self> {
        let bytes = device.check_size(len as u128 * size_of::<T>() as u128)?;
        let allocate = || device.context().allocate_in_bank(bytes.max(1), bank);
        let origin = Origin::Line(Location::caller());
        let (ticket, memory) = device.charge(bytes, origin, || device.or_after_trim(allocate))?;
        let allocation =
            Allocation::of(device, Block::new(memory, bytes.max(1)), bytes, Some(ticket), false)
                .labelled(origin);
        allocation.is_pooled.store(false, Ordering::Relaxed);
        Ok(Self { allocation, len, element: PhantomData })
    }

    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        Region { allocation: &self.allocation, layout: Layout::linear::<T>(0, self.len) }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// A range of the elements, for reading. It may start at any element.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::new(self.region()).view(range)
    }

    /// A range of the elements, for writing.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view(range).map(ViewMut)
    }

    /// The elements before `mid` and those from `mid` on, both for writing.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        self.view_mut(..)?.split_at(mid)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).field("device", self.device()).finish()
    }
}
