//! Memory that many threads update.

use std::cell::Cell;
use std::ops::{Add, Sub};

use cuport_compiler::front::syntax::RustType;

use crate::expansion::{DeviceType, Stored};
use crate::{Integer, Number};

mod sealed {
    pub trait Exact {
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
        fn has_bits_of(self, other: Self) -> bool;
    }
}

/// A number of 32 or 64 bits, which an [`Atomic`] can hold.
#[diagnostic::on_unimplemented(
    message = "there is no `Atomic<{Self}>`",
    note = "an atomic holds a 32-bit or 64-bit integer or float; in generic code, add the bound `AtomicNumber`"
)]
pub trait AtomicNumber: Number + sealed::Exact {}

macro_rules! atomic_numbers {
    ($plus:ident $minus:ident: $($ty:ty)*) => {$(
        impl AtomicNumber for $ty {}

        impl sealed::Exact for $ty {
            fn plus(self, other: Self) -> Self {
                self.$plus(other)
            }
            fn minus(self, other: Self) -> Self {
                self.$minus(other)
            }
            fn has_bits_of(self, other: Self) -> bool {
                self.to_le_bytes() == other.to_le_bytes()
            }
        }
    )*};
}
atomic_numbers!(wrapping_add wrapping_sub: i32 i64 isize u32 u64 usize);
atomic_numbers!(add sub: f32 f64);

/// A number in global or shared memory that threads update without losing each other's changes.
///
/// A kernel's `&[Atomic<T>]` parameter is launched with a writable buffer of `T`. The operations
/// are relaxed: they order no other memory. All that change the number return what it was before.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Atomic<T: AtomicNumber>(Cell<T>);

impl<T: AtomicNumber> DeviceType for Atomic<T> {
    fn rust_type() -> RustType {
        T::rust_type()
    }
}

impl<T: AtomicNumber> Stored for Atomic<T> {
    const IS_ATOMIC: bool = true;
}

impl<T: AtomicNumber> Atomic<T> {
    /// Makes one on the host, to call a `#[device]` function with.
    pub fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    /// Reads the number.
    pub fn load(&self) -> T {
        self.0.get()
    }

    /// Writes the number.
    pub fn store(&self, value: T) {
        self.0.set(value);
    }

    /// Replaces the number.
    pub fn swap(&self, value: T) -> T {
        self.0.replace(value)
    }

    /// Replaces the number if it has the bits of `expected`.
    pub fn compare_and_swap(&self, expected: T, value: T) -> T {
        if self.load().has_bits_of(expected) { self.swap(value) } else { self.load() }
    }

    /// Adds. Integers wrap.
    pub fn fetch_add(&self, value: T) -> T {
        self.swap(self.load().plus(value))
    }

    /// Subtracts. Integers wrap.
    pub fn fetch_sub(&self, value: T) -> T {
        self.swap(self.load().minus(value))
    }

    /// Keeps the lesser, as [`min`](crate::min()) does.
    pub fn fetch_min(&self, value: T) -> T {
        self.swap(crate::min(self.load(), value))
    }

    /// Keeps the greater, as [`max`](crate::max()) does.
    pub fn fetch_max(&self, value: T) -> T {
        self.swap(crate::max(self.load(), value))
    }
}

impl<T: AtomicNumber + Integer> Atomic<T> {
    /// `&=`.
    pub fn fetch_and(&self, value: T) -> T {
        self.swap(self.load() & value)
    }

    /// `|=`.
    pub fn fetch_or(&self, value: T) -> T {
        self.swap(self.load() | value)
    }

    /// `^=`.
    pub fn fetch_xor(&self, value: T) -> T {
        self.swap(self.load() ^ value)
    }
}
