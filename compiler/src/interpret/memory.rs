//! Values and addresses. An address is a region's number above a signed byte offset, so that every
//! access can be checked against the allocation that its pointer came from.

use std::ops::Range;

use super::Trap;
use crate::ir::Type;

const OFFSET_BITS: u32 = 48;
/// The region number of the running thread's own variables. Ported code keeps a tag above it.
pub(super) const PRIVATE: usize = (1 << (61 - OFFSET_BITS)) - 3;
/// What shared memory starts as, so that a kernel that forgets to write it does not find zeros.
const SCRAMBLED: u8 = 0xa5;

pub(super) fn address(region: usize, offset: u64) -> u64 {
    ((region as u64 + 1) << OFFSET_BITS).wrapping_add(offset)
}

fn split(address: u64) -> (usize, i64) {
    let offset = (address << (64 - OFFSET_BITS)) as i64 >> (64 - OFFSET_BITS);
    (((address.wrapping_sub(offset as u64) >> OFFSET_BITS) as usize).wrapping_sub(1), offset)
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// A scalar or an address.
    Bits(u64),
    Bytes(Vec<u8>),
}

impl Value {
    /// `bytes` has the size of `ty`.
    pub fn read(ty: &Type, bytes: &[u8]) -> Self {
        if !matches!(ty, Type::Scalar(_) | Type::Pointer(_)) {
            return Self::Bytes(bytes.to_vec());
        }
        Self::Bits(match *bytes {
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        })
    }

    /// `bytes` has the size of the value's type.
    pub fn write(&self, bytes: &mut [u8]) {
        match self {
            Self::Bits(bits) => bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]),
            Self::Bytes(own) => bytes.copy_from_slice(own),
        }
    }

    pub fn bits(&self) -> u64 {
        match self {
            Self::Bits(bits) => *bits,
            Self::Bytes(_) => 0,
        }
    }
}

pub(super) enum Region<'a> {
    Global(&'a mut [u8]),
    Shared(Vec<u8>),
    Constant(&'a [u8]),
}

impl Region<'_> {
    pub fn shared(bytes: u64) -> Self {
        Self::Shared(vec![0; bytes as usize])
    }
}

/// The module's globals in order, then the buffers, then dynamic shared memory.
pub(super) struct Memory<'a> {
    pub regions: Vec<Region<'a>>,
}

impl Memory<'_> {
    pub fn scramble_shared(&mut self) {
        for region in &mut self.regions {
            if let Region::Shared(bytes) = region {
                bytes.fill(SCRAMBLED);
            }
        }
    }

    pub fn load(&self, stack: &[u8], address: u64, ty: &Type) -> Result<Value, Trap> {
        let (region, offset) = split(address);
        let bytes: &[u8] = match self.regions.get(region) {
            Some(Region::Global(bytes)) => bytes,
            Some(Region::Shared(bytes)) => bytes,
            Some(Region::Constant(bytes)) => bytes,
            None if region == PRIVATE => stack,
            None => &[],
        };
        Ok(Value::read(ty, &bytes[span(offset, ty, bytes.len())?]))
    }

    pub fn store(
        &mut self,
        stack: &mut [u8],
        address: u64,
        ty: &Type,
        value: &Value,
    ) -> Result<(), Trap> {
        let (region, offset) = split(address);
        let bytes: &mut [u8] = match self.regions.get_mut(region) {
            Some(Region::Global(bytes)) => bytes,
            Some(Region::Shared(bytes)) => bytes,
            None if region == PRIVATE => stack,
            _ => &mut [],
        };
        let span = span(offset, ty, bytes.len())?;
        value.write(&mut bytes[span]);
        Ok(())
    }
}

fn span(offset: i64, ty: &Type, size: usize) -> Result<Range<usize>, Trap> {
    let bytes = ty.size();
    match usize::try_from(offset) {
        Ok(start) if start + bytes as usize <= size => Ok(start..start + bytes as usize),
        _ => Err(Trap::OutOfBounds { offset, bytes, size: size as u64 }),
    }
}
