//! The types and functions that device code is written with.

/// A type that a buffer can hold.
///
/// # Safety
///
/// Every bit pattern is a value of the type, and its size is not zero.
pub unsafe trait Element: Copy + Send + Sync + 'static {}

macro_rules! elements {
    ($($ty:ty)*) => {$(
        // SAFETY: every bit pattern is a number.
        unsafe impl Element for $ty {}
    )*};
}
elements!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

// SAFETY: an array has no bytes but those of its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}
