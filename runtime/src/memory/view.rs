//! Borrowed runs of elements: what `&[T]` and `&mut [T]` are on the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::{Buffer, Layout, Pitched, PitchedMut, Region};
use crate::{Element, Result};

/// Consecutive elements of device memory, for reading.
///
/// ```
/// # let stream = cuport::Device::open("reference")?.stream()?;
/// let buffer = stream.upload(&[0u32, 1, 2, 3, 4, 5])?;
/// let inner = buffer.view(1..)?.view(2..4)?;
/// assert_eq!(stream.download(inner)?, [3, 4]);
/// # cuport::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    region: Region<'a>,
    element: PhantomData<T>,
}

/// Consecutive elements of device memory, for reading and writing.
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>);

impl<'a, T: Element> View<'a, T> {
    pub(crate) fn new(region: Region<'a>) -> Self {
        Self { region, element: PhantomData }
    }

    #[inline]
    pub(crate) fn region(&self) -> Region<'a> {
        self.region
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.layout.extent[0]
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many bytes past a multiple of 16 it starts. Kernels can read vectors from where that is 0.
    pub fn misalignment(&self) -> usize {
        self.region.layout.offset % 16
    }

    /// A range of the elements.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.region.layout.slice(0, range).map(|layout| self.part(layout))
    }

    /// The elements before `mid`, and those from `mid` on.
    pub fn split_at(self, mid: usize) -> Result<(Self, Self)> {
        Ok((self.view(..mid)?, self.view(mid..)?))
    }

    /// The same bytes as elements of type `U`, whose size and alignment they have to fit.
    pub fn cast<U: Element>(self) -> Result<View<'a, U>> {
        self.region.layout.cast::<U>().map(|layout| self.part(layout))
    }

    /// The start of the view as `[width, height]` elements, in rows that are `pitch` elements apart.
    pub fn pitched(self, [width, height]: [usize; 2], pitch: usize) -> Result<Pitched<'a, T>> {
        self.pitched_3d([width, height, 1], pitch, height)
    }

    /// The start of the view as `[width, height, depth]` elements, in rows that are `pitch` elements
    /// apart and layers that are `layer_rows` rows apart.
    pub fn pitched_3d(
        self,
        size: [usize; 3],
        pitch: usize,
        layer_rows: usize,
    ) -> Result<Pitched<'a, T>> {
        let layout = self.region.layout.pitched(size, pitch, layer_rows)?;
        Ok(Pitched::new(self.region.with(layout)))
    }

    fn part<U: Element>(&self, layout: Layout) -> View<'a, U> {
        View::new(self.region.with(layout))
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        self.0.region
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`View::misalignment`].
    pub fn misalignment(&self) -> usize {
        self.0.misalignment()
    }

    /// A range of the elements, for reading.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.0.view(range)
    }

    /// A range of the elements, for writing.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.0.view(range).map(ViewMut)
    }

    /// The elements before `mid`, and those from `mid` on.
    pub fn split_at(self, mid: usize) -> Result<(Self, Self)> {
        self.0.split_at(mid).map(|(head, tail)| (Self(head), Self(tail)))
    }

    /// As [`View::cast`].
    pub fn cast<U: Element>(self) -> Result<ViewMut<'a, U>> {
        self.0.cast().map(ViewMut)
    }

    /// As [`View::pitched`].
    pub fn pitched(self, size: [usize; 2], pitch: usize) -> Result<PitchedMut<'a, T>> {
        self.0.pitched(size, pitch).map(PitchedMut)
    }

    /// As [`View::pitched_3d`].
    pub fn pitched_3d(
        self,
        size: [usize; 3],
        pitch: usize,
        layer_rows: usize,
    ) -> Result<PitchedMut<'a, T>> {
        self.0.pitched_3d(size, pitch, layer_rows).map(PitchedMut)
    }
}

/// So that a function which takes `impl Into<View<T>>` is called as a kernel is launched.
macro_rules! conversions {
    ($($to:ident from $from:ty: |$it:ident| $view:expr;)*) => {$(
        impl<'a, T: Element> From<$from> for $to<'a, T> {
            fn from($it: $from) -> Self {
                $view
            }
        }
    )*};
}

conversions! {
    View from &'a Buffer<T>: |buffer| View::new(buffer.region());
    View from &'a View<'_, T>: |view| *view;
    View from &'a ViewMut<'_, T>: |view| view.0;
    ViewMut from &'a mut Buffer<T>: |buffer| ViewMut(View::new(buffer.region()));
    ViewMut from &'a mut ViewMut<'_, T>: |view| ViewMut(view.0);
}

impl<T: Element> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = self.region.layout.offset;
        f.debug_struct("View").field("byte_offset", &offset).field("len", &self.len()).finish()
    }
}

impl<T: Element> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewMut").field(&self.0).finish()
    }
}
