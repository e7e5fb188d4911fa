//! Device code for the suite to call from another crate.

use cuport::prelude::*;

/// The polynomial with these coefficients, lowest first, at `x`.
#[device]
pub fn polynomial<T: Number, const N: usize>(x: T, coefficients: [T; N]) -> T {
    let mut sum = T::ZERO;
    for i in (0..N).rev() {
        sum = step(sum, x, coefficients[i]);
    }
    sum
}

#[device]
fn step<T: Number>(sum: T, x: T, coefficient: T) -> T {
    sum * x + coefficient
}

/// Replaces each value with the polynomial at that value.
#[kernel]
pub fn evaluate<T: Number, const N: usize>(coefficients: [T; N], values: &mut [T]) {
    let i = global_idx().x;
    if i < values.len() {
        values[i] = polynomial(values[i], coefficients);
    }
}

/// The manual's examples run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/language.md")]
#[doc = include_str!("../../docs/fpga.md")]
struct Manual;
