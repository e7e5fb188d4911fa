//! Tells built-in operators from overloaded ones, and refuses the overloads that cannot run.

use std::marker::PhantomData;

use cuport_compiler::front::syntax::Slot;

use super::Choice;

/// A type for each operator.
pub mod ops {
    macro_rules! markers {
        ($($name:ident)*) => {$(pub enum $name {})*};
    }
    markers!(Eq Ne Lt Le Gt Ge Neg Not Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr);
    markers!(AddAssign SubAssign MulAssign DivAssign RemAssign);
    markers!(BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

/// `Self op R` runs on a device. `R` is `()` for a unary operator.
#[diagnostic::on_unimplemented(
    message = "this operator does not run on a device for `{Self}`",
    label = "not available in device code",
    note = "put `#[device]` on its `impl` block; bound a type parameter by `Number`; compare structs, tuples and arrays part by part; convert an `f16` with `to_f32()`"
)]
pub trait Operator<Op, R> {
    fn slot() -> Slot;
}

#[diagnostic::do_not_recommend]
impl<Op, L: Operand, R: Operand> Operator<Op, R> for L {
    fn slot() -> Slot {
        Slot::Operator
    }
}

/// A type whose operators the compiler knows.
pub trait Operand {}
impl Operand for () {}
impl<T: Operand> Operand for &T {}
impl<T: Operand> Operand for &mut T {}

/// A number or a `bool`.
#[diagnostic::on_unimplemented(
    message = "device code needs a number or a `bool` here, and `{Self}` is neither",
    note = "use its parts one by one"
)]
pub trait Scalar {}
impl<T: Scalar> Scalar for &T {}
impl<T: Scalar> Scalar for &mut T {}

/// Unlike [`Scalar`], it never holds of a type parameter.
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl Operand for $ty {}
        impl Scalar for $ty {}
        impl Primitive for $ty {}
    )*};
}
primitives!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

/// `L op= R`, in which Rust evaluates the right side first only if both types are primitive.
pub struct Update<L, R>(PhantomData<(L, R)>);

impl<L, R> Update<L, R> {
    pub fn of(_: &L, _: &R) -> Self {
        Self(PhantomData)
    }
}

impl<L: Primitive, R: Primitive> Update<L, R> {
    pub fn evaluation_order(self) -> Choice<0> {
        Choice
    }
}

#[diagnostic::on_unimplemented(
    message = "device code indexes only arrays and slices, and `{Self}` is neither",
    note = "index the field that holds the array, or write a `#[device]` method"
)]
pub trait Indexable {}
impl<T> Indexable for [T] {}
impl<T, const N: usize> Indexable for [T; N] {}
impl<T: Indexable + ?Sized> Indexable for &T {}
impl<T: Indexable + ?Sized> Indexable for &mut T {}

pub fn indexable<T: Indexable + ?Sized>(place: &mut T) -> &mut T {
    place
}

#[diagnostic::on_unimplemented(
    message = "device code dereferences only references, and `{Self}` is none",
    note = "name the field instead"
)]
pub trait Reference {}
impl<T: ?Sized> Reference for &T {}
impl<T: ?Sized> Reference for &mut T {}

pub fn reference<T: Reference>(value: T) -> (T,) {
    (value,)
}

pub fn printable<T: Scalar>(_: &T) {}
