//! CUDA's pointers, for porting code line by line.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::panic::Location;
use std::sync::Arc;

use parking_lot::RwLock;

use super::{Allocation, Layout, Region, View, ViewMut};
use crate::integer::Integer;
use crate::ledger::Origin;
use crate::{Device, Element, Error, Result};

/// What [`Device::malloc_pitch`] aligns rows to, in bytes.
const ROW_ALIGN: usize = 256;

/// The allocations behind pointers. Numbers are never reused, so a missing one was freed.
static TABLE: RwLock<Table> = RwLock::new(Table { last: 0, live: BTreeMap::new() });

struct Table {
    last: u64,
    live: BTreeMap<u64, Arc<Allocation>>,
}

/// A pointer to device memory: an allocation and a byte offset, on every back end.
///
/// Arithmetic counts elements, never fails, and may leave the allocation. Each use is checked.
///
/// ```
/// # let device = cuport::Device::open("reference")?;
/// # let stream = device.stream()?;
/// let (rows, cols) = (4, 5);
/// let base = device.malloc::<u32>(2 * rows * cols)?;
/// let mut found = [0; 2];
/// // SAFETY: no view of this memory exists.
/// unsafe {
///     stream.memcpy(base, &Vec::from_iter(0..40), 40)?;
///     stream.memcpy(&mut found, base + (1 * rows + 2) * cols + 3, 2)?;
/// }
/// assert_eq!(found, [33, 34]);
/// device.free(base)?;
/// # cuport::Result::<()>::Ok(())
/// ```
pub struct DevicePtr<T> {
    /// Zero for null.
    allocation: u64,
    offset: isize,
    element: PhantomData<fn() -> T>,
}

impl Device {
    /// Allocates `len` elements, whose values are unspecified, until [`Self::free`]. As in CUDA,
    /// no elements give a null pointer.
    #[track_caller]
    pub fn malloc<T: Element>(&self, len: usize) -> Result<DevicePtr<T>> {
        if len == 0 {
            return Ok(DevicePtr::null());
        }
        let origin = Origin::Line(Location::caller());
        let allocation = Allocation::new(self, [len, size_of::<T>()], origin, None)?;
        let mut table = TABLE.write();
        table.last += 1;
        let number = table.last;
        table.live.insert(number, allocation);
        Ok(DevicePtr { allocation: number, ..DevicePtr::null() })
    }

    /// Allocates `height` aligned rows of at least `width` elements. It returns the first element,
    /// and the pitch in elements.
    #[track_caller]
    pub fn malloc_pitch<T: Element>(
        &self,
        width: usize,
        height: usize,
    ) -> Result<(DevicePtr<T>, usize)> {
        let step = (ROW_ALIGN >> size_of::<T>().trailing_zeros().min(ROW_ALIGN.ilog2())).max(1);
        let pitch = width.checked_next_multiple_of(step).unwrap_or(usize::MAX);
        Ok((self.malloc(pitch.saturating_mul(height))?, pitch))
    }

    /// Frees what [`Self::malloc`] returned, after the queued work that uses it. As in CUDA, a null
    /// pointer is ignored.
    pub fn free<T>(&self, pointer: DevicePtr<T>) -> Result<()> {
        let DevicePtr { allocation, offset, .. } = pointer;
        if allocation == 0 {
            return if offset == 0 { Ok(()) } else { Err(Error::NullPointer) };
        }
        let mut table = TABLE.write();
        self.check_owns(
            &table.live.get(&allocation).ok_or(Error::DoubleFree { allocation })?.device,
        )?;
        if offset != 0 {
            return Err(Error::InteriorFree { allocation, offset });
        }
        let freed = table.live.remove(&allocation);
        drop(table);
        drop(freed);
        Ok(())
    }
}

impl<T> DevicePtr<T> {
    /// The pointer to nothing.
    pub const fn null() -> Self {
        Self { allocation: 0, offset: 0, element: PhantomData }
    }

    /// Whether it is [`Self::null`].
    pub fn is_null(self) -> bool {
        self == Self::null()
    }

    /// The pointer `count` elements on.
    #[must_use]
    #[allow(clippy::should_implement_trait, reason = "it has both, as `*const T` has this name")]
    pub fn add(self, count: usize) -> Self {
        self.offset(count as isize)
    }

    /// The pointer `count` elements on, or back if that is negative.
    #[must_use]
    pub fn offset(self, count: isize) -> Self {
        let bytes = count.wrapping_mul(size_of::<T>() as isize);
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }

    /// The same byte, as the start of another type.
    pub fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr { allocation: self.allocation, offset: self.offset, element: PhantomData }
    }
}

impl<T: Element> DevicePtr<T> {
    /// The number of elements from `origin`, which points into the same allocation.
    pub fn offset_from(self, origin: Self) -> Result<isize> {
        if self.allocation != origin.allocation {
            let (first, second) = (self.allocation, origin.allocation);
            return Err(Error::UnrelatedPointers { first, second });
        }
        let bytes = self.offset.wrapping_sub(origin.offset);
        Layout::linear::<u8>(0, bytes.unsigned_abs()).cast::<T>()?;
        Ok(bytes / size_of::<T>() as isize)
    }

    /// The next `len` elements as a view, with which the safe methods work.
    ///
    /// # Safety
    ///
    /// During `'a`, the allocation is not freed, and nothing writes these elements.
    pub unsafe fn as_view<'a>(self, len: usize) -> Result<View<'a, T>> {
        let (allocation, offset) = self.reach(len.saturating_mul(size_of::<T>()))?;
        let layout = Layout::aligned::<T>(offset, len)?;
        // SAFETY: the table keeps the allocation alive until it is freed.
        Ok(View::new(Region { allocation: unsafe { &*Arc::as_ptr(&allocation) }, layout }))
    }

    /// The next `len` elements as a view for writing.
    ///
    /// # Safety
    ///
    /// During `'a`, the allocation is not freed, and nothing else reads or writes these elements.
    pub unsafe fn as_view_mut<'a>(self, len: usize) -> Result<ViewMut<'a, T>> {
        // SAFETY: the caller's contract.
        unsafe { self.as_view(len) }.map(ViewMut)
    }

    /// The allocation and the offset, if that many bytes follow it.
    pub(crate) fn reach(self, bytes: usize) -> Result<(Arc<Allocation>, usize)> {
        let Self { allocation, offset, .. } = self;
        if allocation == 0 {
            return Err(Error::NullPointer);
        }
        let live = TABLE.read().live.get(&allocation).cloned();
        let live = live.ok_or(Error::UseAfterFree { allocation })?;
        match usize::try_from(offset) {
            Ok(start) if start.saturating_add(bytes) <= live.bytes => Ok((live, start)),
            _ => Err(Error::PointerOutOfRange { allocation, offset, bytes, size: live.bytes }),
        }
    }
}

impl<T, I: Integer> Add<I> for DevicePtr<T> {
    type Output = Self;

    fn add(self, count: I) -> Self {
        self.offset(count.widen() as isize)
    }
}

impl<T, I: Integer> Sub<I> for DevicePtr<T> {
    type Output = Self;

    fn sub(self, count: I) -> Self {
        self.offset(-count.widen() as isize)
    }
}

impl<T, I: Integer> AddAssign<I> for DevicePtr<T> {
    fn add_assign(&mut self, count: I) {
        *self = *self + count;
    }
}

impl<T, I: Integer> SubAssign<I> for DevicePtr<T> {
    fn sub_assign(&mut self, count: I) {
        *self = *self - count;
    }
}

// Derives would ask the same of `T`.

impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> Default for DevicePtr<T> {
    fn default() -> Self {
        Self::null()
    }
}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> PartialOrd for DevicePtr<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for DevicePtr<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.allocation, self.offset).cmp(&(other.allocation, other.offset))
    }
}

impl<T> Hash for DevicePtr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.allocation, self.offset).hash(state);
    }
}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr(allocation {}, byte {})", self.allocation, self.offset)
    }
}
