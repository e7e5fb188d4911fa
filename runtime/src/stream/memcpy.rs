//! CUDA's `memcpy` and `memset`, on pointers. Counts and pitches are in elements.

use std::sync::Arc;

use super::copy::Host;
use crate::memory::{Allocation, Layout, Region};
use crate::{DevicePtr, Element, Result, Stream};

mod sealed {
    pub trait Sealed {}

    /// One side of a copy.
    pub enum Side<Slice, T> {
        Host(Slice),
        Device(crate::DevicePtr<T>),
    }
}
use sealed::{Sealed, Side};

/// What [`Stream::memcpy`] reads: a [`DevicePtr`], or a reference to a slice, array or `Vec`.
pub trait MemcpySource<T>: Sealed {
    #[doc(hidden)]
    fn source(&self) -> Side<&[T], T>;
}

/// What [`Stream::memcpy`] writes: a [`DevicePtr`], or `&mut` of a slice, array or `Vec`.
pub trait MemcpyTarget<T>: Sealed {
    #[doc(hidden)]
    fn target(&mut self) -> Side<&mut [T], T>;
}

impl<T> Sealed for DevicePtr<T> {}
impl<H: ?Sized> Sealed for &H {}
impl<H: ?Sized> Sealed for &mut H {}

impl<T> MemcpySource<T> for DevicePtr<T> {
    fn source(&self) -> Side<&[T], T> {
        Side::Device(*self)
    }
}

impl<T, H: AsRef<[T]> + ?Sized> MemcpySource<T> for &H {
    fn source(&self) -> Side<&[T], T> {
        Side::Host(H::as_ref(self))
    }
}

impl<T> MemcpyTarget<T> for DevicePtr<T> {
    fn target(&mut self) -> Side<&mut [T], T> {
        Side::Device(*self)
    }
}

impl<T, H: AsMut<[T]> + ?Sized> MemcpyTarget<T> for &mut H {
    fn target(&mut self) -> Side<&mut [T], T> {
        Side::Host(H::as_mut(self))
    }
}

impl Stream {
    /// Copies `len` elements in any direction, as `cudaMemcpyDefault` does. A copy to the host is a
    /// synchronising call. Device ranges may overlap.
    ///
    /// # Safety
    ///
    /// No live view excludes this use of the elements. See [`DevicePtr::as_view`].
    pub unsafe fn memcpy<T: Element>(
        &self,
        to: impl MemcpyTarget<T>,
        from: impl MemcpySource<T>,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.memcpy_2d(to, len, from, len, len, 1) }
    }

    /// Copies `height` rows of `width` elements, as `cudaMemcpy2D` does.
    ///
    /// # Safety
    ///
    /// As for [`Self::memcpy`].
    pub unsafe fn memcpy_2d<T: Element>(
        &self,
        mut to: impl MemcpyTarget<T>,
        to_pitch: usize,
        from: impl MemcpySource<T>,
        from_pitch: usize,
        width: usize,
        height: usize,
    ) -> Result<()> {
        let extent = [width, height, 1];
        if extent.contains(&0) {
            return Ok(());
        }
        match (to.target(), from.source()) {
            (Side::Device(to), Side::Device(from)) => {
                let (to, from) =
                    (Rows::new(to, extent, to_pitch)?, Rows::new(from, extent, from_pitch)?);
                self.copy_on_device(to.region(), from.region())
            }
            (Side::Device(to), Side::Host(from)) => {
                let from = Host::source(from).pitched(extent, from_pitch)?;
                self.copy_to_device(Rows::new(to, extent, to_pitch)?.region(), from)
            }
            (Side::Host(to), Side::Device(from)) => {
                let to = Host::target(to).pitched(extent, to_pitch)?;
                self.copy_to_host(to, Rows::new(from, extent, from_pitch)?.region())?;
                self.synchronize()
            }
            (Side::Host(to), Side::Host(from)) => {
                Host::source(to).pitched(extent, to_pitch)?;
                Host::source(from).pitched(extent, from_pitch)?;
                for (to, from) in to.chunks_mut(to_pitch).zip(from.chunks(from_pitch)).take(height)
                {
                    to[..width].copy_from_slice(&from[..width]);
                }
                self.synchronize()
            }
        }
    }

    /// Sets every byte of `len` elements, as `cudaMemset` does.
    ///
    /// # Safety
    ///
    /// As for [`Self::memcpy`].
    pub unsafe fn memset<T: Element>(&self, to: DevicePtr<T>, byte: u8, len: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.memset_2d(to, len, byte, len, 1) }
    }

    /// Sets every byte of `height` rows of `width` elements, as `cudaMemset2D` does.
    ///
    /// # Safety
    ///
    /// As for [`Self::memcpy`].
    pub unsafe fn memset_2d<T: Element>(
        &self,
        to: DevicePtr<T>,
        pitch: usize,
        byte: u8,
        width: usize,
        height: usize,
    ) -> Result<()> {
        if width == 0 || height == 0 {
            return Ok(());
        }
        self.fill_with(Rows::new(to, [width, height, 1], pitch)?.region(), byte)
    }
}

/// Rows behind a pointer, which lie within its allocation and keep that alive.
struct Rows {
    allocation: Arc<Allocation>,
    layout: Layout,
}

impl Rows {
    fn new<T: Element>(start: DevicePtr<T>, extent: [usize; 3], pitch: usize) -> Result<Self> {
        let layout = Layout::linear::<T>(0, 0).strided(extent, pitch, extent[1])?;
        let (allocation, offset) = start.reach(layout.span_bytes())?;
        Ok(Self { allocation, layout: Layout { offset, ..layout } })
    }

    fn region(&self) -> Region<'_> {
        Region { allocation: &self.allocation, layout: self.layout }
    }
}
