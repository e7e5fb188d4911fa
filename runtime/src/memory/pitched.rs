//! Borrowed rectangles and boxes of elements.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::{Region, View, ViewMut};
use crate::{Element, Result};

/// Rows and layers of device memory, for reading. A 2-D view has a depth of 1.
///
/// Copies and fills touch only its elements. A kernel receives a slice from its first element to
/// its last, in which `(x, y, z)` is at `x + y * pitch() + z * layer_pitch()`.
///
/// ```
/// # let stream = cuport::Device::open("reference")?.stream()?;
/// let buffer = stream.upload(&[0u8, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23])?;
/// let image = buffer.view(..)?.pitched([3, 3], 4)?;
/// assert_eq!(stream.download(image.view(1.., 1..)?)?, [11, 12, 21, 22]);
/// # cuport::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
pub struct Pitched<'a, T> {
    region: Region<'a>,
    element: PhantomData<T>,
}

/// Rows and layers of device memory, for reading and writing. See [`Pitched`].
///
/// It borrows the gaps between its rows too, since a kernel can reach them.
pub struct PitchedMut<'a, T>(pub(super) Pitched<'a, T>);

impl<'a, T: Element> Pitched<'a, T> {
    pub(super) fn new(region: Region<'a>) -> Self {
        Self { region, element: PhantomData }
    }

    #[inline]
    pub(crate) fn region(&self) -> Region<'a> {
        self.region
    }

    /// The width, height and depth in elements.
    pub fn size(&self) -> [usize; 3] {
        self.region.layout.extent
    }

    /// The elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.region.layout.pitch[0]
    }

    /// The elements from the start of one layer to the start of the next.
    pub fn layer_pitch(&self) -> usize {
        self.region.layout.pitch[1]
    }

    /// The same rectangle of every layer.
    pub fn view(
        &self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Self> {
        Ok(Self::new(self.region.with(self.region.layout.slice(0, columns)?.slice(1, rows)?)))
    }

    /// A range of the layers.
    pub fn layers(&self, layers: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.region.with(self.region.layout.slice(2, layers)?)))
    }

    /// Row `y` of layer `z`.
    pub fn row(&self, y: usize, z: usize) -> Result<View<'a, T>> {
        let row = self.region.layout.slice(1, y..=y)?.slice(2, z..=z)?;
        Ok(View::new(self.region.with(row.flattened())))
    }
}

impl<T: Element> PitchedMut<'_, T> {
    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        self.0.region
    }

    /// As [`Pitched::size`].
    pub fn size(&self) -> [usize; 3] {
        self.0.size()
    }

    /// As [`Pitched::pitch`].
    pub fn pitch(&self) -> usize {
        self.0.pitch()
    }

    /// As [`Pitched::layer_pitch`].
    pub fn layer_pitch(&self) -> usize {
        self.0.layer_pitch()
    }

    /// The same rectangle of every layer, for reading.
    pub fn view(
        &self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Pitched<'_, T>> {
        self.0.view(columns, rows)
    }

    /// The same rectangle of every layer, for writing.
    pub fn view_mut(
        &mut self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<PitchedMut<'_, T>> {
        self.0.view(columns, rows).map(PitchedMut)
    }

    /// A range of the layers, for writing.
    pub fn layers_mut(&mut self, layers: impl RangeBounds<usize>) -> Result<PitchedMut<'_, T>> {
        self.0.layers(layers).map(PitchedMut)
    }

    /// Row `y` of layer `z`, for writing.
    pub fn row_mut(&mut self, y: usize, z: usize) -> Result<ViewMut<'_, T>> {
        self.0.row(y, z).map(ViewMut)
    }
}

impl<T: Element> fmt::Debug for Pitched<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pitched")
            .field("byte_offset", &self.region.layout.offset)
            .field("size", &self.size())
            .field("pitch", &self.pitch())
            .field("layer_pitch", &self.layer_pitch())
            .finish()
    }
}

impl<T: Element> fmt::Debug for PitchedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PitchedMut").field(&self.0).finish()
    }
}
