//! Textures that a kernel is passed after its parameters.

use super::{Scalar, Type};

/// A position in [`Module::textures`](super::Module::textures).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TextureId(pub usize);

/// Memory that is only read, through [`ExprKind::Sample`](super::ExprKind::Sample).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// The name to emit, which need not be unique.
    pub name: String,
    /// What it is passed as, and what a sample's coordinates are.
    pub shape: TextureShape,
    /// The type of a sample's channels. An image's integers are cut to it.
    pub channel: Scalar,
    /// One, two or four.
    pub channels: u8,
}

/// Each is passed as two arguments. All but the first are an OpenCL image and its sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureShape {
    /// A pointer and a `U32` length. The coordinate is a `U32`, and one out of range gives zeros.
    Linear,
    /// The coordinates are two `F32`.
    Flat,
    /// The coordinates are two `F32`, and the layer as a third.
    Layered,
    /// The coordinates are three `F32`.
    Volume,
}

impl Texture {
    /// The type of a sample.
    pub fn sample(&self) -> Type {
        match self.channels {
            1 => self.channel.into(),
            lanes => Type::Vector(self.channel, lanes),
        }
    }
}

impl TextureShape {
    /// The types of a sample's coordinates.
    pub fn coordinates(self) -> &'static [Scalar] {
        match self {
            Self::Linear => &[Scalar::U32],
            Self::Flat => &[Scalar::F32; 2],
            Self::Layered | Self::Volume => &[Scalar::F32; 3],
        }
    }
}
