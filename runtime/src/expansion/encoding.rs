//! Values as the bytes that a device reads.

use std::mem::MaybeUninit;

use crate::DeviceValue;

/// A value's size and alignment on a device.
#[derive(Clone, Copy)]
pub struct Extent {
    pub(super) size: usize,
    pub(super) align: usize,
}

impl Extent {
    pub(crate) const fn aligned(size: usize) -> Self {
        Self { size, align: size }
    }

    pub(crate) const fn repeated(self, count: usize) -> Self {
        Self { size: self.size * count, align: self.align }
    }

    /// C's layout, aligned to at least `align`.
    pub const fn of_struct(mut fields: &[Self], mut align: usize) -> Self {
        let mut size = 0usize;
        while let [field, rest @ ..] = fields {
            size = size.next_multiple_of(field.align) + field.size;
            align = if field.align > align { field.align } else { align };
            fields = rest;
        }
        Self { size: size.next_multiple_of(align), align }
    }
}

/// Writes the fields of a struct in turn.
pub struct Fields<'a> {
    bytes: &'a mut [u8],
    end: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, end: 0 }
    }

    #[inline]
    pub fn then<T: DeviceValue>(self, field: &T) -> Self {
        let start = self.end.next_multiple_of(T::EXTENT.align);
        let end = start + T::EXTENT.size;
        field.encode(&mut self.bytes[start..end]);
        Self { bytes: self.bytes, end }
    }
}

/// Encodes a launch's arguments on the stack.
pub struct Packer<'a>(&'a mut [MaybeUninit<u8>]);

impl<'a> Packer<'a> {
    /// More than the parameters of any kernel that compiles.
    pub const ROOM: [MaybeUninit<u8>; 1024] = [MaybeUninit::uninit(); 1024];

    #[inline]
    pub fn new(room: &'a mut [MaybeUninit<u8>]) -> Self {
        Self(room)
    }

    /// Gives nothing once the room is used up, and leaves it to the compiler to refuse the kernel.
    #[inline]
    pub fn pack<T: DeviceValue>(&mut self, value: &T) -> &'a [u8] {
        let Some((bytes, rest)) = std::mem::take(&mut self.0).split_at_mut_checked(T::EXTENT.size)
        else {
            return &[];
        };
        self.0 = rest;
        bytes.fill(MaybeUninit::new(0));
        // SAFETY: every byte has just been written.
        let bytes = unsafe { &mut *(std::ptr::from_mut(bytes) as *mut [u8]) };
        value.encode(bytes);
        bytes
    }
}

pub(super) fn bytes_of<T: DeviceValue>(value: &T) -> Vec<u8> {
    let mut bytes = vec![0; T::EXTENT.size];
    value.encode(&mut bytes);
    bytes
}
