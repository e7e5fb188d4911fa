//! Variables whose types carry what rustc infers in a shadow out to code that runs.

use std::marker::PhantomData;

use cuport_compiler::front::syntax::{self, RustType};

use super::call::{Call, Called, Free, RunsOnDevice, Signature};
use super::encoding::bytes_of;
use super::{DeviceType, Operator, Scalar, evaluate, layout, unreachable};
use crate::DeviceValue;

pub struct Slot<T>(PhantomData<fn() -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

/// A number as a type.
pub struct Choice<const N: usize>;

/// Makes two types one.
pub trait Same<T> {}
impl<T> Same<T> for T {}

/// What a shadow calls, to fill the slot.
impl<T> Slot<T> {
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self(PhantomData)
    }

    pub fn tag(self, value: T) -> T {
        value
    }

    /// Here and in calls, the tuple keeps the type that the context expects from reaching the value.
    pub fn exactly(self, value: T) -> (T,) {
        (value,)
    }

    pub fn note(self, _: &T) {}

    pub fn constant<V>(self, value: T) -> V
    where
        T: Fn() -> V,
    {
        value()
    }

    pub fn operands<Op, L, R>(self, _: &L, _: &R)
    where
        (Op, L, R): Same<T>,
    {
    }

    pub fn call<R>(self, _: Called<R, T>) -> (R,) {
        unreachable()
    }

    pub fn call_free<F, R, D, A>(self, _: F, _: Called<R, D, A>) -> (R,)
    where
        F: Signature<A, R>,
        D: RunsOnDevice<F>,
        Free<F, D>: Same<T>,
    {
        unreachable()
    }
}

/// What reads the slot.
impl<T> Slot<T> {
    pub fn ty(self) -> syntax::Slot
    where
        T: DeviceType,
    {
        syntax::Slot::Type(T::rust_type())
    }

    pub fn value_type(self) -> syntax::Slot
    where
        T: DeviceValue,
    {
        syntax::Slot::Type(RustType::Data(layout::<T>()))
    }

    pub fn value<V: DeviceValue>(self) -> syntax::Slot
    where
        T: Fn() -> V,
    {
        syntax::Slot::Constant(layout::<V>(), bytes_of(&evaluate::<T, V>()))
    }

    pub fn pattern_value<V: Scalar + DeviceValue>(self) -> syntax::Slot
    where
        T: Fn() -> V,
    {
        self.value()
    }

    pub fn callee(self) -> syntax::Slot
    where
        T: Call,
    {
        T::slot()
    }
}

impl<const N: usize> Slot<Choice<N>> {
    pub fn choice(self) -> syntax::Slot {
        syntax::Slot::Choice(N)
    }
}

impl<Op, L, R> Slot<(Op, L, R)> {
    pub fn operator(self) -> syntax::Slot
    where
        L: Operator<Op, R>,
    {
        L::slot()
    }
}
