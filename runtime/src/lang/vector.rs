//! Two or four numbers that load and store as one.

use std::ops::*;

use cuport_compiler::front::syntax::RustType;
use cuport_compiler::ir::Type;
use half::f16;

use crate::expansion::{DeviceType, Extent, Fields, Operand, Stored, layout, methods};
use crate::{DeviceValue, Element};

mod sealed {
    pub trait Sealed {}
}

/// A vector type, such as [`Float4`]. It is aligned to its size, which is at most 16 bytes.
pub trait Vector: Element + sealed::Sealed {
    /// The type of `x`, `y`, `z` and `w`.
    type Lane: Element;
    /// 2 or 4.
    const LANES: usize;
}

/// Reads a slice of numbers as vectors, for wide loads and stores.
///
/// The slice has to start at a multiple of the vector's size, as every buffer and shared array
/// does; that is checked. Numbers after the last whole vector are left out.
pub trait AsVectors<T>: sealed::Sealed {
    /// The vectors, to read.
    fn as_vectors<V: Vector<Lane = T>>(&self) -> &[V];
    /// The vectors, to write.
    fn as_vectors_mut<V: Vector<Lane = T>>(&mut self) -> &mut [V];
}

impl<T: Element> sealed::Sealed for [T] {}

impl<T: Element> AsVectors<T> for [T] {
    #[track_caller]
    fn as_vectors<V: Vector<Lane = T>>(&self) -> &[V] {
        let len = whole_vectors::<V>(self);
        // SAFETY: the start is aligned, and a vector is its lanes and nothing else.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), len) }
    }

    #[track_caller]
    fn as_vectors_mut<V: Vector<Lane = T>>(&mut self) -> &mut [V] {
        let len = whole_vectors::<V>(self);
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr().cast(), len) }
    }
}

#[track_caller]
fn whole_vectors<V: Vector>(lanes: &[V::Lane]) -> usize {
    let (size, excess) = (size_of::<V>(), lanes.as_ptr().addr() % size_of::<V>());
    assert!(
        excess == 0,
        "the slice starts {excess} bytes past a multiple of {size}, so it holds no vectors"
    );
    lanes.len() / V::LANES
}

macro_rules! vector {
    ($name:ident, $lane:ty, $align:literal, $count:literal, $($field:ident)*) => {
        #[doc = concat!($count, " × `", stringify!($lane), "`, aligned to ", $align, " bytes.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align($align))]
        #[allow(missing_docs)]
        pub struct $name {
            $(pub $field: $lane),*
        }

        impl $name {
            /// A vector of these lanes.
            #[inline]
            pub const fn new($($field: $lane),*) -> Self {
                Self { $($field),* }
            }

            /// A vector with one value in every lane.
            #[inline]
            pub const fn splat(value: $lane) -> Self {
                Self { $($field: value),* }
            }
        }

        impl sealed::Sealed for $name {}
        impl methods::__Vector for $name {}
        impl Stored for $name {}

        impl Vector for $name {
            type Lane = $lane;
            const LANES: usize = $count;
        }

        impl DeviceType for $name {
            fn rust_type() -> RustType {
                let lane = layout::<$lane>().as_scalar();
                RustType::Data(lane.map_or(Type::Void, |lane| Type::Vector(lane, $count)))
            }
        }

        // SAFETY: it is aligned to its size here as on a device.
        unsafe impl DeviceValue for $name {
            const EXTENT: Extent = Extent::aligned($align);

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                Fields::new(bytes)$(.then(&self.$field))*;
            }
        }

        // SAFETY: it holds numbers alone.
        unsafe impl Element for $name {}
    };
}

/// An operator between two vectors, and between a vector and a number on either side.
macro_rules! operator {
    ($name:ident, $lane:ty, [$($field:ident)*], $op:ident $method:ident $assign:ident $update:ident) => {
        impl $op for $name {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                Self { $($field: self.$field.$method(other.$field)),* }
            }
        }

        impl $op<$lane> for $name {
            type Output = Self;
            #[inline]
            fn $method(self, other: $lane) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl $op<$name> for $lane {
            type Output = $name;
            #[inline]
            fn $method(self, other: $name) -> $name {
                $name::splat(self).$method(other)
            }
        }

        impl $assign for $name {
            #[inline]
            fn $update(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }

        impl $assign<$lane> for $name {
            #[inline]
            fn $update(&mut self, other: $lane) {
                *self = self.$method(other);
            }
        }
    };
}

macro_rules! vectors {
    ($kind:ident: $($name:ident $lane:ident $align:literal $count:tt),*) => {$(
        vectors!(@fields $kind $name $lane $align $count);
    )*};
    (@fields $kind:ident $name:ident $lane:ident $align:literal 2) => {
        vector!($name, $lane, $align, 2, x y);
        impl methods::__Vector2 for $name {}
        vectors!(@$kind $name $lane [x y]);
    };
    (@fields $kind:ident $name:ident $lane:ident $align:literal 4) => {
        vector!($name, $lane, $align, 4, x y z w);
        impl methods::__Vector4 for $name {}
        vectors!(@$kind $name $lane [x y z w]);
    };
    (@storage $($rest:tt)*) => {};
    (@unsigned $name:ident $lane:ident $fields:tt) => {
        impl Operand for $name {}
        operator!($name, $lane, $fields, Add add AddAssign add_assign);
        operator!($name, $lane, $fields, Sub sub SubAssign sub_assign);
        operator!($name, $lane, $fields, Mul mul MulAssign mul_assign);
        operator!($name, $lane, $fields, Div div DivAssign div_assign);
    };
    (@signed $name:ident $lane:ident [$($field:ident)*]) => {
        vectors!(@unsigned $name $lane [$($field)*]);
        impl Neg for $name {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                Self { $($field: -self.$field),* }
            }
        }
    };
}

vectors!(storage: Half2 f16 4 2, Half4 f16 8 4);
vectors!(signed: Float2 f32 8 2, Float4 f32 16 4, Double2 f64 16 2);
vectors!(signed: Char2 i8 2 2, Char4 i8 4 4, Short2 i16 4 2, Short4 i16 8 4);
vectors!(signed: Int2 i32 8 2, Int4 i32 16 4, Long2 i64 16 2);
vectors!(unsigned: UChar2 u8 2 2, UChar4 u8 4 4, UShort2 u16 4 2, UShort4 u16 8 4);
vectors!(unsigned: UInt2 u32 8 2, UInt4 u32 16 4, ULong2 u64 16 2);
