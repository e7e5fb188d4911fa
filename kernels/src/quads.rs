//! Reading and writing four numbers at a time, wherever a view starts.
//!
//! A quad is *wide*, and moves as one vector, if its address is a multiple of its size or of 16
//! bytes. A kernel counts from `lead` places before its first view, where such an address lies, so
//! only its first and last tiles are ragged. Its other views are wide if they agree with that one.

use cuport::prelude::*;

use crate::Scalar;

/// The elements from one wide quad to the nearest next.
pub const fn period<T>() -> usize {
    if size_of::<T>() > 4 { 2 } else { 4 }
}

/// How many elements past a wide quad a view starts.
pub fn lead_of<T: Scalar>(view: View<'_, T>) -> usize {
    view.misalignment() / size_of::<T>() % period::<T>()
}

/// Whether a view's quads are wide when counted from `lead` places before it.
pub fn is_wide<T: Scalar>(view: View<'_, T>, lead: usize) -> bool {
    lead_of(view) == lead % period::<T>()
}

#[device]
pub fn load<T: Scalar>(from: &[T], at: usize, wide: bool) -> [T; 4] {
    if wide { T::load_quad(from, at) } else { [from[at], from[at + 1], from[at + 2], from[at + 3]] }
}

/// Writes a quad, as one vector if it is wide.
#[device]
pub fn store<T: Scalar>(to: &mut [T], at: usize, quad: [T; 4], wide: bool) {
    if wide {
        T::store_quad(to, at, quad);
    } else {
        #[unroll]
        for i in 0..4 {
            to[at + i] = quad[i];
        }
    }
}

/// A quad that may hang over either end, where it has `padding`. `at` wraps.
#[device]
pub fn load_ragged<T: Scalar>(from: &[T], at: usize, padding: T) -> [T; 4] {
    let mut quad = [padding; 4];
    #[unroll]
    for i in 0..4 {
        if at.wrapping_add(i) < from.len() {
            quad[i] = from[at.wrapping_add(i)];
        }
    }
    quad
}

#[device]
pub fn store_ragged<T: Scalar>(to: &mut [T], at: usize, quad: [T; 4]) {
    #[unroll]
    for i in 0..4 {
        if at.wrapping_add(i) < to.len() {
            to[at.wrapping_add(i)] = quad[i];
        }
    }
}

/// Whether `count` elements from `at`, which wraps, all lie in a slice.
#[device]
pub fn is_inside(at: usize, count: usize, len: usize) -> bool {
    at < len && count <= len - at
}
