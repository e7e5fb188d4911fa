//! The integer types that sizes and pointer offsets may be written in.

/// `i32`, `u32`, `i64`, `u64`, `isize` or `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer of 32 or 64 bits",
    label = "convert this with `as usize`"
)]
pub trait Integer: Copy {
    /// The same number.
    fn widen(self) -> i128;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(i32 u32 i64 u64 isize usize);
