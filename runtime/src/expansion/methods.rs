//! The companions of the methods that the compiler knows by name. Every shadow imports them.
//!
//! A type gets a companion only if it has the method itself. Otherwise the companion could stand
//! for a user's method of the same name.

use half::f16;

use super::{Choice, Scalar, Stored, Update, intrinsic, unreachable};
use crate::lang::{float_methods, integer_methods};
use crate::{Atomic, AtomicNumber, DeviceValue, Float, Integer, Number, Vector};

pub use super::library::{float as _, integer as _, signed as _, unsigned as _};

/// Follows a receiver's references to the value behind them.
pub trait __Receiver: Sized {
    fn as_a_device_value(&self) -> Self {
        unreachable()
    }
}
impl<T: Stored> __Receiver for T {}

pub trait __SliceReceiver<T> {
    fn as_a_device_value(&self) -> [T; 1] {
        unreachable()
    }
}
impl<T> __SliceReceiver<T> for [T] {}

/// What rustc falls back on when the inherent method's bounds do not hold.
pub trait __LeftFirst: Sized {
    fn evaluation_order(self) -> Choice<1> {
        Choice
    }
}
impl<L, R> __LeftFirst for Update<L, R> {}

macro_rules! family {
    ($trait:ident { $($item:tt)* } $($name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {
        #[intrinsic(Number)]
        pub trait $trait: DeviceValue {
            $($item)*
            $(fn $name(self, $($arg: $ty),*) -> $result;)*
        }
    };
}

float_methods!(family! { __Float {} });
impl<T: Float> __Float for T {}

integer_methods!(family! {
    __Integer {}
    min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
});
impl<T: Integer> __Integer for T {}

#[intrinsic(Number)]
pub trait __Number: DeviceValue {
    fn cast<U: Number>(self) -> U;
    fn default() -> Self;
}
impl<T: Number> __Number for T {}

#[intrinsic(Number)]
pub trait __Scalar: DeviceValue {
    fn from<S: Scalar>(value: S) -> Self
    where
        Self: From<S>;
    fn into<U: Scalar>(self) -> U
    where
        Self: Into<U>;
}
impl<T: Scalar + DeviceValue> __Scalar for T {}

family! {
    __Signed { type Unsigned: DeviceValue; }
    abs() -> Self; wrapping_abs() -> Self; signum() -> Self;
    is_positive() -> bool; is_negative() -> bool;
    unsigned_abs() -> Self::Unsigned; cast_unsigned() -> Self::Unsigned;
    abs_diff(other: Self) -> Self::Unsigned;
}

family! {
    __Unsigned { type Signed: DeviceValue; }
    abs_diff(other: Self) -> Self; div_ceil(divisor: Self) -> Self;
    is_multiple_of(divisor: Self) -> bool; next_multiple_of(divisor: Self) -> Self;
    is_power_of_two() -> bool; next_power_of_two() -> Self;
    cast_signed() -> Self::Signed;
}

macro_rules! signs {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl __Signed for $signed {
            type Unsigned = $unsigned;
        }
        impl __Unsigned for $unsigned {
            type Signed = $signed;
        }
    )*};
}
signs!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);

#[intrinsic(Number)]
pub trait __Bits: DeviceValue {
    type Bits: DeviceValue;
    fn to_bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! bits {
    ($($float:ty, $bits:ty;)*) => {$(
        impl __Bits for $float {
            type Bits = $bits;
        }
    )*};
}
bits!(f16, u16; f32, u32; f64, u64;);

#[intrinsic(Number)]
pub trait __Half: DeviceValue {
    fn from_f32(value: f32) -> Self;
    fn to_f32(self) -> f32;
}
impl __Half for f16 {}

#[intrinsic(Vector)]
pub trait __Vector: Vector {
    fn splat(value: Self::Lane) -> Self;
}

#[intrinsic(Vector)]
pub trait __Vector2: Vector {
    fn new(x: Self::Lane, y: Self::Lane) -> Self;
}

#[intrinsic(Vector)]
pub trait __Vector4: Vector {
    fn new(x: Self::Lane, y: Self::Lane, z: Self::Lane, w: Self::Lane) -> Self;
}

#[intrinsic(Slice)]
pub trait __Slice: Stored {
    type Item: Stored;
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn swap(&mut self, a: usize, b: usize);
    fn split_at(&self, middle: usize) -> (&[Self::Item], &[Self::Item]);
    fn split_at_mut(&mut self, middle: usize) -> (&mut [Self::Item], &mut [Self::Item]);
    fn as_vectors<V: Vector<Lane = Self::Item>>(&self) -> &[V];
    fn as_vectors_mut<V: Vector<Lane = Self::Item>>(&mut self) -> &mut [V];
}
impl<T: Stored, const N: usize> __Slice for [T; N] {
    type Item = T;
}

#[intrinsic(Atomic)]
pub trait __Atomic: Stored {
    type Number: DeviceValue;
    fn load(&self) -> Self::Number;
    fn store(&self, value: Self::Number);
    fn swap(&self, value: Self::Number) -> Self::Number;
    fn compare_and_swap(&self, expected: Self::Number, value: Self::Number) -> Self::Number;
    fn fetch_add(&self, value: Self::Number) -> Self::Number;
    fn fetch_sub(&self, value: Self::Number) -> Self::Number;
    fn fetch_min(&self, value: Self::Number) -> Self::Number;
    fn fetch_max(&self, value: Self::Number) -> Self::Number;
}
impl<T: AtomicNumber> __Atomic for Atomic<T> {
    type Number = T;
}

#[intrinsic(Atomic)]
pub trait __AtomicInteger: __Atomic {
    fn fetch_and(&self, value: Self::Number) -> Self::Number;
    fn fetch_or(&self, value: Self::Number) -> Self::Number;
    fn fetch_xor(&self, value: Self::Number) -> Self::Number;
}
impl<T: AtomicNumber + Integer> __AtomicInteger for Atomic<T> {}
