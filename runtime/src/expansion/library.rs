//! Functions of the standard library, written again as device code. Only their companions are used.

#![allow(non_camel_case_types)]

use crate::{DeviceValue, Float, Integer, Number, device};

/// Exchanges two values.
#[device]
pub fn swap<T: DeviceValue>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

/// The traits are named for the sake of emitted source, which has `integer_isqrt` and so on.
#[device]
pub trait integer: Integer {
    /// The wrapped sum, and whether it overflowed.
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let sum = self.wrapping_add(other);
        (sum, sum != self.saturating_add(other))
    }

    /// The wrapped difference, and whether it overflowed.
    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let difference = self.wrapping_sub(other);
        (difference, difference != self.saturating_sub(other))
    }

    /// The wrapped product, and whether it overflowed.
    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self.wrapping_mul(other);
        if other < Self::ZERO && other == !Self::ZERO {
            return (product, self == Self::MIN);
        }
        (product, other != Self::ZERO && product / other != self)
    }

    /// The quotient, where `MIN / -1` gives `MIN`.
    #[track_caller]
    fn wrapping_div(self, divisor: Self) -> Self {
        if divisor < Self::ZERO && divisor == !Self::ZERO {
            self.wrapping_neg()
        } else {
            self / divisor
        }
    }

    /// The remainder, where `MIN % -1` gives 0.
    #[track_caller]
    fn wrapping_rem(self, divisor: Self) -> Self {
        if divisor < Self::ZERO && divisor == !Self::ZERO { Self::ZERO } else { self % divisor }
    }

    /// The average, rounded towards zero.
    fn midpoint(self, other: Self) -> Self {
        let floor = (self & other) + ((self ^ other) >> 1);
        if floor < Self::ZERO { floor + ((self ^ other) & Self::ONE) } else { floor }
    }

    /// The square root, rounded down.
    #[track_caller]
    fn isqrt(self) -> Self {
        assert!(
            self >= Self::ZERO,
            "`isqrt` needs a number that is not negative, but was given {}",
            self
        );
        let (square, mut root) = (self.cast::<u64>(), 0u64);
        for bit in (0..Self::BITS / 2).rev() {
            let guess = root | 1 << bit;
            if guess * guess <= square {
                root = guess;
            }
        }
        root.cast()
    }

    /// The logarithm to base 10, rounded down.
    #[track_caller]
    fn ilog10(self) -> u32 {
        assert!(self > Self::ZERO, "`ilog10` needs a positive number, but was given {}", self);
        let (mut rest, mut digits) = (self.cast::<u64>(), 0);
        while rest >= 10 {
            rest /= 10;
            digits += 1;
        }
        digits
    }
}

#[device]
pub trait signed: Integer {
    /// The negation, where `MIN` gives `MAX`.
    fn saturating_neg(self) -> Self {
        Self::ZERO.saturating_sub(self)
    }

    /// The magnitude, where `MIN` gives `MAX`.
    fn saturating_abs(self) -> Self {
        self.max(Self::ZERO.saturating_sub(self))
    }
}

#[device]
pub trait unsigned: Integer {
    type Step: Integer;

    /// The wrapped sum.
    fn wrapping_add_signed(self, other: Self::Step) -> Self {
        self.wrapping_add(other.cast())
    }

    /// The sum, or the nearest limit.
    fn saturating_add_signed(self, other: Self::Step) -> Self {
        if other < <Self::Step as Number>::ZERO {
            self.saturating_sub(other.wrapping_neg().cast())
        } else {
            self.saturating_add(other.cast())
        }
    }
}

#[device]
pub trait float: Float {
    const LEAST_NORMAL: Self;

    /// Whether it is neither zero, denormal, infinite nor NaN.
    fn is_normal(self) -> bool {
        self.is_finite() && self.abs() >= Self::LEAST_NORMAL
    }

    /// Whether it is denormal.
    fn is_subnormal(self) -> bool {
        self != Self::ZERO && self.abs() < Self::LEAST_NORMAL
    }
}

macro_rules! implement {
    (unsigned: $($ty:ident $step:ident),*) => {$(
        #[device]
        impl unsigned for $ty {
            type Step = $step;
        }
    )*};
    ($trait:ident: $($ty:ty)*) => {$(
        #[device]
        impl $trait for $ty {}
    )*};
}
implement!(integer: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
implement!(signed: i8 i16 i32 i64 isize);
implement!(unsigned: u8 i8, u16 i16, u32 i32, u64 i64, usize isize);

#[device]
impl float for f32 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
}

#[device]
impl float for f64 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
}
