//! Which function a call reaches, as a type.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use cuport_compiler::front::syntax::{Instance, Slot};

use super::{evaluate, unreachable};

/// A call that takes the tuple `A`, gives `R`, and reaches the function that `D` describes.
pub struct Called<R, D, A = ()>(PhantomData<(R, D, A)>);

impl<R, D, A> Called<R, D, A> {
    pub fn new(_: D) -> Self {
        Self(PhantomData)
    }
}

pub struct Callee {
    /// The type of a free function, and its path.
    item: Option<(TypeId, &'static str)>,
    slot: Slot,
}

impl Callee {
    pub fn free<F: 'static>(_: &F, slot: Slot) -> Self {
        Self { item: Some((TypeId::of::<F>(), path_of::<F>())), slot }
    }

    pub fn associated(slot: Slot) -> Self {
        Self { item: None, slot }
    }
}

pub trait Describe: 'static {
    fn describe() -> Callee;
}

impl<F: Fn() -> Callee + 'static> Describe for F {
    fn describe() -> Callee {
        evaluate::<F, _>()
    }
}

/// The closure has a type of its own for each instance of a generic function.
pub fn function<F: Fn() -> Instance + 'static>(_: F) -> Slot {
    Slot::Function(TypeId::of::<F>(), evaluate::<F, Instance>)
}

/// What fills a call's slot.
pub trait Call {
    fn slot() -> Slot;
}

impl<D: Describe> Call for D {
    fn slot() -> Slot {
        D::describe().slot
    }
}

/// A call of the free function `F`, whose companion was found by name.
pub struct Free<F, D>(PhantomData<(F, D)>);

impl<F: 'static, D: Describe> Call for Free<F, D> {
    /// A plain function can hide an imported one of its name, yet leave the companion in sight.
    fn slot() -> Slot {
        match D::describe() {
            Callee { item: Some((item, _)), slot } if item == TypeId::of::<F>() => slot,
            Callee { item: Some((_, path)), slot } if stands_for(path) == Some(path_of::<F>()) => {
                slot
            }
            _ => Slot::Refused(format!(
                "`{}` is not a device function; put `#[device]` on it",
                type_name::<F>()
            )),
        }
    }
}

/// A function's path, without its generic arguments.
fn path_of<F>() -> &'static str {
    type_name::<F>().split('<').next().unwrap_or_default()
}

/// The function of the standard library that one of cuport's may run in the place of.
fn stands_for(own: &str) -> Option<&'static str> {
    fn of<F>(_: F) -> &'static str {
        path_of::<F>()
    }
    let twins = [
        (of(crate::min::<u8>), of(std::cmp::min::<u8>)),
        (of(crate::max::<u8>), of(std::cmp::max::<u8>)),
        (of(super::swap::<u8>), of(std::mem::swap::<u8>)),
    ];
    twins.into_iter().find_map(|(ours, standard)| (ours == own).then_some(standard))
}

/// Stands in for a companion that is missing, in code that does not compile.
pub enum NotDevice {}

impl NotDevice {
    pub fn __call<R, A>(_: A) -> Called<R, Self, A> {
        unreachable()
    }
}

impl Call for NotDevice {
    fn slot() -> Slot {
        unreachable()
    }
}

impl<F> Call for Free<F, NotDevice> {
    fn slot() -> Slot {
        unreachable()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{F}` is not a device function",
    label = "not available in device code",
    note = "if the function is yours, put `#[device]` on it; the language reference lists the built-in ones"
)]
pub trait RunsOnDevice<F> {}

#[diagnostic::do_not_recommend]
impl<F, D: Describe> RunsOnDevice<F> for D {}

/// A function that takes the members of the tuple `A`.
#[diagnostic::on_unimplemented(
    message = "device code cannot call `{Self}` with these arguments",
    note = "a device function takes at most 32"
)]
pub trait Signature<A, R> {}

macro_rules! signatures {
    () => {
        impl<F: FnOnce() -> R, R> Signature<(), R> for F {}
    };
    ($first:ident $($rest:ident)*) => {
        impl<F: FnOnce($first, $($rest),*) -> R, R, $first, $($rest),*> Signature<($first, $($rest,)*), R> for F {}
        signatures!($($rest)*);
    };
}
signatures!(A0 A1 A2 A3 A4 A5 A6 A7 B0 B1 B2 B3 B4 B5 B6 B7 C0 C1 C2 C3 C4 C5 C6 C7 D0 D1 D2 D3 D4 D5 D6 D7);
