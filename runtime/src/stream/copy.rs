//! Copies and fills of untyped regions, in the steps that drivers accept.

use std::marker::PhantomData;

use crate::backend::{self, BoxShape, Transfer};
use crate::ledger::Origin;
use crate::memory::{Allocation, Layout, Region};
use crate::{Element, Error, Result, Stream};

/// The most bytes that a fill uploads before it goes on by doubling them.
const SEED_BYTES: usize = 64 << 10;

/// Borrowed host elements. They are never seen as bytes, because they may hold padding.
pub struct Host<'a, Pointer> {
    start: Pointer,
    layout: Layout,
    /// Whether they stay until the stream's work is done.
    lasts: bool,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Host<'a, *const u8> {
    pub fn source<T: Element>(elements: &'a [T]) -> Self {
        let layout = Layout::linear::<T>(0, elements.len());
        Self { start: elements.as_ptr().cast(), layout, lasts: false, borrow: PhantomData }
    }
}

impl<'a> Host<'a, *mut u8> {
    pub fn target<T: Element>(elements: &'a mut [T]) -> Self {
        let layout = Layout::linear::<T>(0, elements.len());
        Self { start: elements.as_mut_ptr().cast(), layout, lasts: false, borrow: PhantomData }
    }

    pub fn uninit<T: Element>(elements: &'a mut [std::mem::MaybeUninit<T>]) -> Self {
        let layout = Layout::linear::<T>(0, elements.len());
        Self { start: elements.as_mut_ptr().cast(), layout, lasts: false, borrow: PhantomData }
    }
}

impl<Pointer> Host<'_, Pointer> {
    /// # Safety
    ///
    /// The layout's elements exist at `start`, for as long as the result is used.
    pub unsafe fn new(start: Pointer, layout: Layout) -> Self {
        Self { start, layout, lasts: false, borrow: PhantomData }
    }

    /// Lets a copy go on after the call that queues it.
    ///
    /// # Safety
    ///
    /// The elements exist until the copy is done, and nothing else uses them in a way that conflicts.
    pub unsafe fn lasting(self) -> Self {
        Self { lasts: true, ..self }
    }

    /// The start of the elements as rows that are `pitch` apart.
    pub fn pitched(self, extent: [usize; 3], pitch: usize) -> Result<Self> {
        Ok(Self { layout: self.layout.pitched(extent, pitch, extent[1])?, ..self })
    }
}

/// Gives both sides of a copy one extent. A single row takes the shape of the other side.
fn agree(to: Layout, from: Layout) -> Result<(Layout, Layout)> {
    let same_count = to.count() == from.count();
    if to.extent == from.extent {
        Ok((to, from))
    } else if same_count && to.is_linear() {
        Ok((to.packed(from.extent), from))
    } else if same_count && from.is_linear() {
        Ok((to, from.packed(to.extent)))
    } else {
        Err(Error::SizeMismatch { to: to.extent, from: from.extent })
    }
}

/// In each copy, both sides have elements of one type.
impl Stream {
    pub(crate) fn copy_to_device(&self, to: Region<'_>, from: Host<'_, *const u8>) -> Result<()> {
        let transfer = Transfer::Upload { to: to.address(), from: from.start };
        // SAFETY: each layout is that of its side's memory.
        unsafe { self.cross(transfer, [to.layout, from.layout], (to.allocation, true), from.lasts) }
    }

    pub(crate) fn copy_to_host(&self, to: Host<'_, *mut u8>, from: Region<'_>) -> Result<()> {
        let transfer = Transfer::Download { to: to.start, from: from.address() };
        // SAFETY: each layout is that of its side's memory, and any bytes are valid elements.
        unsafe {
            self.cross(transfer, [to.layout, from.layout], (from.allocation, false), to.lasts)
        }
    }

    /// The two may overlap. The result is as if the source had been read first.
    pub(crate) fn copy_on_device(&self, to: Region<'_>, from: Region<'_>) -> Result<()> {
        if to.overlaps(&from) {
            let layout = Layout { offset: 0, ..from.layout }.packed(from.layout.extent);
            let size = [layout.count(), layout.element_bytes];
            let staging = Allocation::new(self.device(), size, Origin::Runtime, Some(&self.lane))?;
            let staging = Region { allocation: &staging, layout };
            self.copy_on_device(staging, from)?;
            return self.copy_on_device(to, staging);
        }
        let (target, source) = agree(to.layout, from.layout)?;
        let mut turn = self.lane.begin(&[(to.allocation, true), (from.allocation, false)])?;
        if target.span_bytes() == 0 {
            return Ok(());
        }
        // SAFETY: each layout is that of its side's memory, and the two are apart.
        unsafe { turn.copy(to.address(), from.address(), target.copy_from(&source)) }
    }

    /// # Safety
    ///
    /// The layouts describe the target and the source, one of which lies in the allocation.
    unsafe fn cross(
        &self,
        transfer: Transfer,
        [to, from]: [Layout; 2],
        allocation: super::Use<'_>,
        lasts: bool,
    ) -> Result<()> {
        self.lane.refuse_recording("a copy to or from the host")?;
        let (to, from) = agree(to, from)?;
        let mut turn = self.lane.begin(&[allocation])?;
        if to.span_bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the caller's contract. Being among its users keeps the allocation alive.
        unsafe { turn.cross(transfer, to.copy_from(&from), lasts) }
    }

    pub(super) fn fill_with<T: Element>(&self, to: Region<'_>, value: T) -> Result<()> {
        let mut pattern = vec![0; size_of::<T>()];
        // SAFETY: the value has that many bytes.
        unsafe { backend::copy_frozen(&mut pattern, (&raw const value).cast()) };
        self.fill_bytes(to, &pattern)
    }

    /// Repeats a pattern whose size divides that of an element.
    ///
    /// Drivers fill only one row, and only with short aligned patterns. So this fills what it can
    /// of the first row, then doubles the filled part by copying it along each axis in turn.
    pub(crate) fn fill_bytes(&self, to: Region<'_>, pattern: &[u8]) -> Result<()> {
        let mut turn = self.lane.begin(&[(to.allocation, true)])?;
        if to.layout.span_bytes() == 0 {
            return Ok(());
        }
        let has_gaps = to.layout.span() != to.layout.count();
        let layout = if has_gaps { to.layout } else { to.layout.flattened() };
        let whole = layout.copy_from(&layout);
        let (start, row) = (to.address(), whole.extent[0]);

        let repeats = |&period: &usize| {
            layout.offset.is_multiple_of(period)
                && pattern.chunks(period).all(|part| Some(part) == pattern.get(..period))
        };
        let mut done = [row, 1, 1];
        if let Some(period) = [1, 2, 4].into_iter().find(repeats) {
            // SAFETY: the first row lies in the region.
            unsafe { turn.fill(start, row, &pattern[..period]) }?;
        } else {
            let seed = pattern.repeat((row.min(SEED_BYTES) / pattern.len()).max(1));
            done[0] = seed.len();
            let (from, shape) = (seed.as_ptr(), BoxShape::linear(seed.len()));
            // SAFETY: the seed is no longer than the first row, and fills the memory that keeps it.
            unsafe {
                if let Some(tape) = turn.tape() {
                    let kept =
                        Allocation::new(self.device(), [seed.len(), 1], Origin::Runtime, None)?;
                    let place = kept.memory().at(0);
                    self.lane.queue.copy(Transfer::Upload { to: place, from }, seed.len(), true)?;
                    self.lane.queue.finish()?;
                    tape.note(&[(&kept, false)]);
                    turn.copy(start, place, shape)?;
                } else {
                    turn.cross(Transfer::Upload { to: start, from }, shape, false)?;
                }
            }
        }

        for (axis, stride) in [1, whole.to_pitch[0], whole.to_pitch[1]].into_iter().enumerate() {
            while done[axis] < whole.extent[axis] {
                let mut extent = done;
                extent[axis] = done[axis].min(whole.extent[axis] - done[axis]);
                let to = start.plus(done[axis] * stride);
                // SAFETY: both parts lie in the region, and one ends before the other starts.
                unsafe { turn.copy(to, start, BoxShape { extent, ..whole }) }?;
                done[axis] += extent[axis];
            }
        }
        Ok(())
    }
}
