//! A `cudaArray`: device memory in dense rows, with a format and a size.

use std::sync::Arc;

use cuport::__raw::Extent;
use cuport_compiler::ir::TextureShape;

use crate::abi::Handles;
use crate::context::Context;
use crate::memory::{self, Kind, Rows};
use crate::process;
use crate::status::{Result, Status, require};

/// `cudaArrayLayered`.
const LAYERED: u32 = 1;
/// `cudaArrayCubemap`.
const CUBEMAP: u32 = 4;
/// `cudaChannelFormatKindFloat`.
pub const FLOAT: i32 = 2;

/// The most elements along an axis.
pub const MAX_SIDE: usize = 1 << 17;

pub static ARRAYS: Handles<Arc<Array>> = Handles::new();

/// A `cudaChannelFormatDesc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Format {
    pub bits: [i32; 4],
    pub kind: i32,
}

impl Format {
    pub fn channels(&self) -> usize {
        self.bits.iter().take_while(|&&bits| bits == self.bits[0]).count()
    }

    /// The size of an element, if it has one, two or four equal channels of a type that exists.
    pub fn bytes(&self) -> Result<usize> {
        let (bits, channels) = (self.bits[0], self.channels());
        let exists = matches!((self.kind, bits), (0 | 1, 8 | 16 | 32) | (FLOAT, 16 | 32));
        if exists && channels != 3 && self.bits[channels..].iter().all(|&bits| bits == 0) {
            Ok(channels * bits as usize / 8)
        } else {
            Err(Status::InvalidChannelDescriptor)
        }
    }
}

pub struct Array {
    pub ordinal: usize,
    pub address: usize,
    pub format: Format,
    pub element_bytes: usize,
    /// In elements, as it was given: an axis that it lacks is 0.
    pub size: Extent,
    pub flags: u32,
}

impl Array {
    pub fn create(context: &Context, format: Format, size: Extent, flags: u32) -> Result<usize> {
        if flags & CUBEMAP != 0 {
            return Err(process::unsupported("a cubemap array"));
        }
        let (element_bytes, [width, height, depth]) = (format.bytes()?, size);
        require(
            width > 0 && if flags & LAYERED != 0 { depth > 0 } else { height > 0 || depth == 0 },
        )?;
        require(size.iter().all(|&len| len <= MAX_SIDE))?;
        let bytes = element_bytes * width * height.max(1) * depth.max(1);
        let (ordinal, address) = (context.ordinal, memory::allocate(context, bytes, Kind::Array)?);
        Ok(ARRAYS.add(Arc::new(Self { ordinal, address, format, element_bytes, size, flags })))
    }

    /// Its shape as an image, and the axes that it is sampled along.
    pub fn shape(&self) -> (TextureShape, usize) {
        let axes = 1 + usize::from(self.size[1] > 0);
        match self.size[2] {
            0 => (TextureShape::Flat, axes),
            _ if self.flags & LAYERED != 0 => (TextureShape::Layered, axes),
            _ => (TextureShape::Volume, 3),
        }
    }

    /// The bytes in a row, the rows and the layers.
    pub fn extent(&self) -> Extent {
        let [width, height, depth] = self.size;
        [width * self.element_bytes, height.max(1), depth.max(1)]
    }

    /// The start of a box that lies within it. Both are in bytes along x.
    pub fn rows(&self, start: Extent, extent: Extent) -> Result<Rows> {
        let whole = self.extent();
        require((0..3).all(|axis| start[axis].saturating_add(extent[axis]) <= whole[axis]))?;
        let pitch = [whole[0], whole[0] * whole[1]];
        let address = self.address + start[0] + start[1] * pitch[0] + start[2] * pitch[1];
        Ok(Rows { address, pitch })
    }

    /// The address of some bytes that start at a byte of a row and may run on into the next rows.
    pub fn run(&self, [x, y]: [usize; 2], bytes: usize) -> Result<usize> {
        let (start, [row, rows, _]) = (self.rows([x, y, 0], [0; 3])?.address, self.extent());
        require(bytes <= (self.address + row * rows).saturating_sub(start)).map(|()| start)
    }
}
