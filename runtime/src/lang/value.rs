//! Which types cross from the host to a device.

use half::f16;

use crate::expansion::{DeviceType, Extent, Fields, Stored, layout};
use cuport_compiler::front::syntax::RustType;
use cuport_compiler::ir::{Scalar, Type};

/// A type that a kernel can take by value and keep in a variable: a number, a `bool`, a vector, a
/// [`DeviceStruct`](crate::DeviceStruct), or an array or tuple of those.
///
/// # Safety
///
/// Only cuport and its derive implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a device value",
    label = "not available in device code",
    note = "device values are numbers of up to 64 bits, `bool`, vectors, arrays, tuples, and structs with `#[derive(DeviceStruct)]`"
)]
pub unsafe trait DeviceValue: Stored + Copy {
    #[doc(hidden)]
    const EXTENT: Extent;

    /// Writes the value as a device lays it out, and leaves padding as it is.
    #[doc(hidden)]
    fn encode(&self, bytes: &mut [u8]);
}

/// A type that buffers and shared memory can hold: a device value with no `bool` or tuple in it.
///
/// # Safety
///
/// Every bit pattern is a value of the type, and the host lays it out as a device does.
#[diagnostic::on_unimplemented(
    message = "device memory cannot hold `{Self}`",
    label = "not a buffer element",
    note = "elements are numbers, vectors, and arrays and `#[derive(DeviceStruct)]` structs of those",
    note = "store a `bool` as a `u8`, and a tuple as a struct"
)]
pub unsafe trait Element: DeviceValue + Send + Sync {}

macro_rules! scalars {
    ($($ty:ty: $scalar:ident, $bytes:expr;)*) => {$(
        impl DeviceType for $ty {
            fn rust_type() -> RustType {
                RustType::Data(Scalar::$scalar.into())
            }
        }

        impl Stored for $ty {}

        // SAFETY: a scalar is aligned to its size on every device.
        unsafe impl DeviceValue for $ty {
            const EXTENT: Extent = Extent::aligned(size_of::<Self>());

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&$bytes(*self));
            }
        }
    )*};
}

macro_rules! numbers {
    ($($ty:ty: $scalar:ident),*) => {$(
        scalars!($ty: $scalar, <$ty>::to_le_bytes;);
        // SAFETY: every bit pattern is a number.
        unsafe impl Element for $ty {}
    )*};
}

scalars!(bool: Bool, |truth| [u8::from(truth)];);
numbers!(i8: I8, i16: I16, i32: I32, i64: I64, isize: I64);
numbers!(u8: U8, u16: U16, u32: U32, u64: U64, usize: Usize);
numbers!(f16: F16, f32: F32, f64: F64);

const _: () = assert!(
    size_of::<usize>() == 8 && cfg!(target_endian = "little"),
    "cuport needs a 64-bit little-endian host"
);

impl<T: Stored, const N: usize> DeviceType for [T; N] {
    fn rust_type() -> RustType {
        RustType::Data(layout::<T>().array(N as u64))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Stored, const N: usize> Stored for [T; N] {
    const IS_ATOMIC: bool = T::IS_ATOMIC;
}

// SAFETY: the elements lie in a row.
unsafe impl<T: DeviceValue, const N: usize> DeviceValue for [T; N] {
    const EXTENT: Extent = T::EXTENT.repeated(N);

    fn encode(&self, bytes: &mut [u8]) {
        self.iter().fold(Fields::new(bytes), Fields::then);
    }
}

// SAFETY: an array has no bytes but those of its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}

macro_rules! tuples {
    ($(($($member:ident $at:tt)*))*) => {$(
        impl<$($member: DeviceValue),*> DeviceType for ($($member,)*) {
            fn rust_type() -> RustType {
                RustType::Data(Type::tuple(vec![$(layout::<$member>()),*]))
            }
        }

        impl<$($member: DeviceValue),*> Stored for ($($member,)*) {}

        // SAFETY: `encode` puts the members in C's order, whatever order Rust chose.
        unsafe impl<$($member: DeviceValue),*> DeviceValue for ($($member,)*) {
            const EXTENT: Extent = Extent::of_struct(&[$($member::EXTENT),*], 1);

            fn encode(&self, bytes: &mut [u8]) {
                Fields::new(bytes)$(.then(&self.$at))*;
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
