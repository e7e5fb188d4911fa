//! Addresses. One is a region's number above a signed byte offset, so that every access can be
//! checked against the allocation or the variable that its pointer came from.

use std::ops::Range;

const OFFSET_BITS: u32 = 44;
/// The addresses of the host lie below this region, and so in none.
const FIRST_REGION: usize = 1 << (48 - OFFSET_BITS);
/// Ported code keeps a tag from bit 61 on.
pub const MAX_REGIONS: usize = (1 << (61 - OFFSET_BITS)) - FIRST_REGION - 1;
/// What shared memory starts as, so that a kernel that forgets to write it does not find zeros.
const SCRAMBLED: u8 = 0xa5;

pub fn address(region: usize, offset: u64) -> u64 {
    (((region + FIRST_REGION) as u64) << OFFSET_BITS).wrapping_add(offset)
}

#[inline(always)]
pub fn split(address: u64) -> (usize, i64) {
    let offset = (address << (64 - OFFSET_BITS)) as i64 >> (64 - OFFSET_BITS);
    let region = (address.wrapping_sub(offset as u64) >> OFFSET_BITS) as usize;
    (region.wrapping_sub(FIRST_REGION), offset)
}

/// Up to eight bytes as a number.
#[inline(always)]
pub fn word(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

#[inline(always)]
pub fn set_word(bytes: &mut [u8], bits: u64) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(bits as u32).to_le_bytes()),
        8 => bytes.copy_from_slice(&bits.to_le_bytes()),
        len => bytes.copy_from_slice(&bits.to_le_bytes()[..len]),
    }
}

pub enum Region<'a> {
    Global(&'a mut [u8]),
    Shared(Vec<u8>),
    Constant(&'a [u8]),
    /// Where it starts in the running thread's stack, and what may be reached from there.
    Private {
        start: usize,
        bounds: Range<usize>,
    },
}

impl Region<'_> {
    pub fn shared(bytes: u64) -> Self {
        Self::Shared(vec![0; bytes as usize])
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Global(bytes) => bytes.len(),
            Self::Shared(bytes) => bytes.len(),
            Self::Constant(bytes) => bytes.len(),
            Self::Private { start, bounds } => bounds.end - start,
        }
    }
}

/// The module's globals in order, then the slots, the buffers and dynamic shared memory.
pub struct Memory<'a> {
    pub regions: Vec<Region<'a>>,
}

#[inline(always)]
fn span(start: usize, offset: i64, len: usize) -> Range<usize> {
    let start = start.wrapping_add(offset as usize);
    start..start.wrapping_add(len)
}

#[inline(always)]
fn private(start: usize, bounds: &Range<usize>, offset: i64, len: usize) -> Option<Range<usize>> {
    Some(span(start, offset, len)).filter(|it| bounds.start <= it.start && it.end <= bounds.end)
}

impl Memory<'_> {
    pub fn scramble_shared(&mut self) {
        for region in &mut self.regions {
            if let Region::Shared(bytes) = region {
                bytes.fill(SCRAMBLED);
            }
        }
    }

    #[inline(always)]
    pub fn get<'s>(&'s self, stack: &'s [u8], address: u64, len: usize) -> Option<&'s [u8]> {
        let (region, offset) = split(address);
        match self.regions.get(region)? {
            Region::Global(bytes) => bytes.get(span(0, offset, len)),
            Region::Shared(bytes) => bytes.get(span(0, offset, len)),
            Region::Constant(bytes) => bytes.get(span(0, offset, len)),
            Region::Private { start, bounds } => stack.get(private(*start, bounds, offset, len)?),
        }
    }

    #[inline(always)]
    pub fn get_mut<'s>(
        &'s mut self,
        stack: &'s mut [u8],
        address: u64,
        len: usize,
    ) -> Option<&'s mut [u8]> {
        let (region, offset) = split(address);
        match self.regions.get_mut(region)? {
            Region::Global(bytes) => bytes.get_mut(span(0, offset, len)),
            Region::Shared(bytes) => bytes.get_mut(span(0, offset, len)),
            Region::Constant(_) => None,
            Region::Private { start, bounds } => {
                stack.get_mut(private(*start, bounds, offset, len)?)
            }
        }
    }
}
