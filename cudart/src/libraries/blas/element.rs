//! The types of elements: how the host names them, and how kernels compute with them.

use cuport::prelude::*;

/// A number as kernels see it, and the element of the complex routines.
#[derive(Clone, Copy, PartialEq, DeviceStruct)]
#[repr(C)]
pub struct Complex<R> {
    pub re: R,
    pub im: R,
}

/// A value of any format, on the host.
pub type Value = Complex<f64>;

impl Value {
    pub const ZERO: Self = Self::real(0.0);
    pub const ONE: Self = Self::real(1.0);

    pub const fn real(re: f64) -> Self {
        Self { re, im: 0.0 }
    }

    pub fn cast<R: Part>(self) -> Complex<R> {
        Complex { re: self.re.cast(), im: self.im.cast() }
    }
}

/// A `cudaDataType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F16,
    Bf16,
    F32,
    F64,
    C32,
    C64,
    I8,
    I32,
}

impl Format {
    pub fn from_number(number: i32) -> Option<Self> {
        use Format::*;
        let all =
            [(0, F32), (1, F64), (2, F16), (3, I8), (4, C32), (5, C64), (10, I32), (14, Bf16)];
        all.into_iter().find_map(|(own, format)| (own == number).then_some(format))
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// The format of a real part.
    pub fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// The format that sums of its elements have.
    pub fn wide(self) -> Self {
        if matches!(self, Self::F16 | Self::Bf16) { Self::F32 } else { self }
    }

    /// The value of one element's bytes.
    pub fn decode(self, bytes: &[u8]) -> Value {
        let part = |bytes: &[u8]| {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            match self.real() {
                Self::F16 => f16::from_bits(word as u16).to_f64(),
                Self::Bf16 => f32::from_bits((word as u32) << 16).into(),
                Self::F32 => f32::from_bits(word as u32).into(),
                Self::I8 => (word as i8).into(),
                Self::I32 => (word as i32).into(),
                _ => f64::from_bits(word),
            }
        };
        let (re, im) = bytes.split_at(self.real().bytes());
        Value { re: part(re), im: part(im) }
    }
}

/// What kernels compute in.
#[device]
pub trait Part: Number {
    /// `a * b + c`.
    fn fused(a: Self, b: Self, c: Self) -> Self;
}

macro_rules! parts {
    ($($ty:ident: |$a:ident, $b:ident, $c:ident| $sum:expr;)*) => {$(
        #[device]
        impl Part for $ty {
            fn fused($a: Self, $b: Self, $c: Self) -> Self {
                $sum
            }
        }
    )*};
}
parts! {
    f32: |a, b, c| a.mul_add(b, c);
    f64: |a, b, c| a.mul_add(b, c);
    i32: |a, b, c| a.wrapping_mul(b).wrapping_add(c);
}

/// An element that is computed with in `R`.
#[device]
pub trait Stored<R> {
    const IS_COMPLEX: bool;

    fn get(self) -> Complex<R>;
    fn put(value: Complex<R>) -> Self;
}

/// The upper half of an `f32`.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
pub struct Bf16 {
    bits: u16,
}

/// Rounds to the nearest, and a tie to even.
#[device]
fn to_bf16(value: f32) -> Bf16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16;
    Bf16 { bits: if value.is_nan() { 0x7fff } else { rounded as u16 } }
}

macro_rules! reals {
    ($($ty:ident in $part:ident: |$x:ident| $get:expr, $put:expr;)*) => {$(
        #[device]
        impl Stored<$part> for $ty {
            const IS_COMPLEX: bool = false;

            fn get(self) -> Complex<$part> {
                let $x = self;
                Complex { re: $get, im: <$part as Number>::ZERO }
            }
            fn put(value: Complex<$part>) -> Self {
                let $x = value.re;
                $put
            }
        }
    )*};
}
reals! {
    f32 in f32: |x| x, x;
    f64 in f64: |x| x, x;
    i32 in i32: |x| x, x;
    f16 in f32: |x| x.to_f32(), f16::from_f32(x);
    Bf16 in f32: |x| f32::from_bits((x.bits as u32) << 16), to_bf16(x);
    i8 in f32: |x| x as f32, x as i8;
    i8 in i32: |x| x as i32, x as i8;
}

#[device]
impl<R: Part> Stored<R> for Complex<R> {
    const IS_COMPLEX: bool = true;

    fn get(self) -> Complex<R> {
        self
    }
    fn put(value: Complex<R>) -> Self {
        value
    }
}

#[device]
pub fn zero<R: Part>() -> Complex<R> {
    Complex { re: R::ZERO, im: R::ZERO }
}

#[device]
pub fn conjugate<R: Part>(x: Complex<R>, does: bool) -> Complex<R> {
    Complex { re: x.re, im: if does { x.im * (R::ZERO - R::ONE) } else { x.im } }
}

/// `factor * x + sum`. A real factor keeps an infinite part out of the other.
#[device]
pub fn add_product<R: Part>(
    factor: Complex<R>,
    x: Complex<R>,
    sum: Complex<R>,
    is_complex: bool,
) -> Complex<R> {
    let (re, im) = (R::fused(factor.re, x.re, sum.re), R::fused(factor.re, x.im, sum.im));
    if is_complex && factor.im != R::ZERO {
        Complex { re: R::fused(R::ZERO - factor.im, x.im, re), im: R::fused(factor.im, x.re, im) }
    } else {
        Complex { re, im }
    }
}

/// `factor * x`. A factor of 1 keeps every bit.
#[device]
pub fn scale<R: Part>(factor: Complex<R>, x: Complex<R>, is_complex: bool) -> Complex<R> {
    // Adding -0 changes no product.
    let nothing = R::ZERO * (R::ZERO - R::ONE);
    if factor.re == R::ONE && factor.im == R::ZERO {
        x
    } else {
        add_product(factor, x, Complex { re: nothing, im: nothing }, is_complex)
    }
}

/// Calls a function that is generic over a floating-point element and its part.
macro_rules! for_floats {
    ($format:expr, $function:ident $arguments:tt) => {{
        use $crate::libraries::blas::element::{Bf16, Complex, Format};
        match $format {
            Format::F16 => $function::<cuport::f16, f32> $arguments,
            Format::Bf16 => $function::<Bf16, f32> $arguments,
            Format::F32 => $function::<f32, f32> $arguments,
            Format::F64 => $function::<f64, f64> $arguments,
            Format::C32 => $function::<Complex<f32>, f32> $arguments,
            Format::C64 => $function::<Complex<f64>, f64> $arguments,
            Format::I8 | Format::I32 => unreachable!("the exported functions refuse integers"),
        }
    }};
}
pub(super) use for_floats;
