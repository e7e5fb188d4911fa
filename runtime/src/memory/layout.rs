//! The arithmetic of views: where elements lie, with no memory behind them.

use std::ops::{Bound, RangeBounds};

use crate::backend::BoxShape;
use crate::{Error, Result};

/// Rows and layers of elements. A layout derived from another lies within that one's span.
///
/// Products saturate, so one that overflows fails the check against a real length.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The byte at which the first element starts.
    pub offset: usize,
    pub element_bytes: usize,
    /// The width in elements, the height and the depth.
    pub extent: [usize; 3],
    /// The elements from row to row, and from layer to layer.
    pub pitch: [usize; 2],
}

impl Layout {
    /// Consecutive elements.
    #[inline]
    pub fn linear<T>(offset: usize, len: usize) -> Self {
        Self { offset, element_bytes: size_of::<T>(), extent: [len, 1, 1], pitch: [len, len] }
    }

    /// Consecutive elements of a checked alignment.
    pub fn aligned<T>(offset: usize, len: usize) -> Result<Self> {
        let (element, align) = (std::any::type_name::<T>(), align_of::<T>());
        if !offset.is_multiple_of(align) {
            return Err(Error::Misaligned { element, offset, align });
        }
        Ok(Self::linear::<T>(offset, len))
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.extent.into_iter().fold(1, usize::saturating_mul)
    }

    /// The number of elements from the first to the last, gaps included.
    #[inline]
    pub fn span(&self) -> usize {
        match self.extent {
            [width, 1, 1] => width,
            extent if extent.contains(&0) => 0,
            extent => self.position(extent.map(|size| size - 1)).saturating_add(1),
        }
    }

    /// The same in bytes.
    pub fn span_bytes(&self) -> usize {
        self.span().saturating_mul(self.element_bytes)
    }

    /// Whether it is a single row.
    pub fn is_linear(&self) -> bool {
        self.extent[1..] == [1, 1]
    }

    /// The span as a single row.
    pub fn flattened(&self) -> Self {
        self.packed([self.span(), 1, 1])
    }

    /// Elements from the same start in another extent, with no gaps.
    pub fn packed(&self, extent: [usize; 3]) -> Self {
        Self { extent, pitch: [extent[0], extent[0].saturating_mul(extent[1])], ..*self }
    }

    /// Elements from the same start in rows `pitch` apart, and layers `layer_rows` rows apart.
    /// They may reach beyond the span.
    pub fn strided(&self, extent: [usize; 3], pitch: usize, layer_rows: usize) -> Result<Self> {
        for (pitch, needed) in [(pitch, extent[0]), (layer_rows, extent[1])] {
            if pitch < needed {
                return Err(Error::PitchTooSmall { pitch, needed });
            }
        }
        Ok(Self { extent, pitch: [pitch, pitch.saturating_mul(layer_rows)], ..*self })
    }

    /// [`Self::strided`], within the span.
    pub fn pitched(&self, extent: [usize; 3], pitch: usize, layer_rows: usize) -> Result<Self> {
        let layout = self.strided(extent, pitch, layer_rows)?;
        if layout.span() > self.span() {
            return Err(Error::OutOfRange { start: 0, end: layout.span(), len: self.span() });
        }
        Ok(layout)
    }

    /// A range along one axis.
    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.extent[axis];
        let start = match range.start_bound() {
            Bound::Included(&start) => Some(start),
            Bound::Excluded(&start) => start.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.checked_add(1),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => Some(len),
        };
        let Some((start, end)) = start.zip(end).filter(|&(start, end)| start <= end && end <= len)
        else {
            let [start, end] = [start, end].map(|bound| bound.unwrap_or(usize::MAX));
            return Err(Error::OutOfRange { start, end, len });
        };
        let (mut first, mut extent) = ([0; 3], self.extent);
        (first[axis], extent[axis]) = (start, end - start);
        // Only an empty part can start beyond the span.
        let offset = self.offset + self.position(first).min(self.span()) * self.element_bytes;
        Ok(Self { offset, extent, ..*self })
    }

    /// The span as elements of another type.
    pub fn cast<U>(&self) -> Result<Self> {
        let (element, bytes, size) =
            (std::any::type_name::<U>(), self.span_bytes(), size_of::<U>());
        if bytes.checked_rem(size) != Some(0) {
            return Err(Error::CastSize { element, bytes, size });
        }
        Self::aligned::<U>(self.offset, bytes / size)
    }

    /// A copy to these elements from as many others, in bytes. Neither side is empty.
    pub fn copy_from(&self, from: &Self) -> BoxShape {
        let [width, height, depth] = self.extent;
        let extent = [width * self.element_bytes, height, depth];
        BoxShape { extent, to_pitch: self.pitch_bytes(), from_pitch: from.pitch_bytes() }
    }

    /// A pitch that no step takes is replaced, as it can be too large for a driver.
    fn pitch_bytes(&self) -> [usize; 2] {
        let row = if self.is_linear() { self.extent[0] } else { self.pitch[0] };
        let layer = if self.extent[2] == 1 { row * self.extent[1] } else { self.pitch[1] };
        [row, layer].map(|pitch| pitch * self.element_bytes)
    }

    fn position(&self, [x, y, z]: [usize; 3]) -> usize {
        let [row, layer] = self.pitch;
        x.saturating_add(y.saturating_mul(row)).saturating_add(z.saturating_mul(layer))
    }
}
