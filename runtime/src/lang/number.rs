//! The traits that generic device code is bound by.

use std::fmt::{Debug, Display};
use std::ops::*;

use crate::Element;
use crate::expansion::{Operand, Scalar, intrinsic};

mod sealed {
    /// Every `as` between numbers gives what it gives through the widest type of the source's kind.
    pub trait Convert {
        fn from_signed(value: i64) -> Self;
        fn from_unsigned(value: u64) -> Self;
        fn from_float(value: f64) -> Self;
        fn lesser(self, other: Self) -> Self;
        fn greater(self, other: Self) -> Self;
    }
}

/// An integer of up to 64 bits, `f32` or `f64`.
pub trait Number:
    sealed::Convert
    + Element
    + Operand
    + Scalar
    + Debug
    + Display
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `self as U`, for generic code.
    fn cast<U: Number>(self) -> U;
}

macro_rules! numbers {
    ($from:ident: $($ty:ty)*) => {$(
        impl sealed::Convert for $ty {
            fn from_signed(value: i64) -> Self {
                value as Self
            }
            fn from_unsigned(value: u64) -> Self {
                value as Self
            }
            fn from_float(value: f64) -> Self {
                value as Self
            }
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }

        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;

            #[inline]
            fn cast<U: Number>(self) -> U {
                U::$from(self as _)
            }
        }
    )*};
}
numbers!(from_signed: i8 i16 i32 i64 isize);
numbers!(from_unsigned: u8 u16 u32 u64 usize);
numbers!(from_float: f32 f64);

/// The lesser of two numbers. If one is NaN, it is the other.
#[intrinsic]
pub fn min<T: Number>(a: T, b: T) -> T {
    a.lesser(b)
}

/// The greater of two numbers. If one is NaN, it is the other.
#[intrinsic]
pub fn max<T: Number>(a: T, b: T) -> T {
    a.greater(b)
}

/// Hands a macro the methods that every float has on a device.
macro_rules! float_methods {
    ($then:ident! { $($opening:tt)* }) => {
        $then! {
            $($opening)*
            abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self;
            min(other: Self) -> Self; max(other: Self) -> Self;
            clamp(min: Self, max: Self) -> Self;
            floor() -> Self; ceil() -> Self; trunc() -> Self; fract() -> Self;
            round() -> Self; round_ties_even() -> Self;
            mul_add(factor: Self, addend: Self) -> Self; recip() -> Self; sqrt() -> Self;
            div_euclid(divisor: Self) -> Self; rem_euclid(divisor: Self) -> Self;
            is_nan() -> bool; is_infinite() -> bool; is_finite() -> bool;
            is_sign_positive() -> bool; is_sign_negative() -> bool;
            to_degrees() -> Self; to_radians() -> Self;
            powi(exponent: i32) -> Self; powf(exponent: Self) -> Self;
            cbrt() -> Self; hypot(other: Self) -> Self;
            exp() -> Self; exp2() -> Self; exp_m1() -> Self;
            ln() -> Self; ln_1p() -> Self; log(base: Self) -> Self; log2() -> Self; log10() -> Self;
            sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
            asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self;
            sinh() -> Self; cosh() -> Self; tanh() -> Self;
            asinh() -> Self; acosh() -> Self; atanh() -> Self;
        }
    };
}

/// Hands a macro the methods that every integer has on a device, other than those of `Ord`.
macro_rules! integer_methods {
    ($then:ident! { $($opening:tt)* }) => {
        $then! {
            $($opening)*
            count_ones() -> u32; count_zeros() -> u32; ilog2() -> u32;
            leading_zeros() -> u32; trailing_zeros() -> u32;
            leading_ones() -> u32; trailing_ones() -> u32;
            rotate_left(bits: u32) -> Self; rotate_right(bits: u32) -> Self;
            reverse_bits() -> Self; swap_bytes() -> Self;
            wrapping_add(other: Self) -> Self; wrapping_sub(other: Self) -> Self;
            wrapping_mul(other: Self) -> Self; wrapping_neg() -> Self;
            wrapping_shl(bits: u32) -> Self; wrapping_shr(bits: u32) -> Self;
            unbounded_shl(bits: u32) -> Self; unbounded_shr(bits: u32) -> Self;
            saturating_add(other: Self) -> Self; saturating_sub(other: Self) -> Self;
            saturating_mul(other: Self) -> Self;
            pow(exponent: u32) -> Self; wrapping_pow(exponent: u32) -> Self;
            div_euclid(divisor: Self) -> Self; rem_euclid(divisor: Self) -> Self;
        }
    };
}
pub(crate) use {float_methods, integer_methods};

macro_rules! declare {
    ($like:literal $($name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("As [`", $like, "::", stringify!($name), "`].")]
        fn $name(self, $($arg: $ty),*) -> $result;
    )*};
}

macro_rules! forward {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $name(self, $($arg: $ty),*) -> $result {
            Self::$name(self, $($arg),*)
        }
    )*};
}

/// `f32` or `f64`.
pub trait Float: Number + Neg<Output = Self> {
    /// ∞.
    const INFINITY: Self;
    /// The distance from 1 to the next greater value.
    const EPSILON: Self;

    float_methods!(declare! { "f32" });
}

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Float for $ty {
            const INFINITY: Self = <$ty>::INFINITY;
            const EPSILON: Self = <$ty>::EPSILON;

            float_methods!(forward! {});
        }
    )*};
}
floats!(f32 f64);

/// An integer of up to 64 bits.
pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// The size in bits.
    const BITS: u32;

    integer_methods!(declare! { "i32" });
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            const BITS: u32 = <$ty>::BITS;

            integer_methods!(forward! {});
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
