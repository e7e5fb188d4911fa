//! Images: copies of device memory that the device samples itself.

use cuport_compiler::ir::{Scalar, TextureShape};

use super::{Address, Memory, Queue};
use crate::Result;

/// What an image holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ImageLayout {
    /// Its axes.
    pub shape: TextureShape,
    /// Its elements along x and y, and its depth or its layers. None is zero.
    pub size: [usize; 3],
    /// How a channel is stored.
    pub channel: Scalar,
    /// One, two or four.
    pub channels: u8,
    /// Whether integers are read as floats that run up to 1.
    pub scales: bool,
}

/// How an image is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1.
    pub is_normalized: bool,
    /// Whether neighbours are filtered linearly.
    pub blends: bool,
    /// What lies outside, along every axis.
    pub edge: Edge,
}

/// What lies outside an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Edge {
    /// The image again.
    Wrap,
    /// The nearest element.
    Clamp,
    /// Its reflection.
    Mirror,
    /// Zeros.
    Zero,
}

/// An image. It may be dropped while work uses it.
pub trait Image: Send + Sync {
    /// Fills a box of it from elements that lie one after another.
    ///
    /// # Safety
    ///
    /// As for a [`Queue`], which is of the same device.
    unsafe fn load(
        &self,
        queue: &dyn Queue,
        from: Address,
        start: [usize; 3],
        size: [usize; 3],
    ) -> Result<()>;

    /// The image and a sampler as a kernel is passed them, unless the driver has no such sampler.
    fn arguments(&self, sampler: Sampler) -> Option<[Memory; 2]>;
}
