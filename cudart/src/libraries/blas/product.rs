//! Products of matrices, all by the tuned kernels of `cuport-kernels`.
//!
//! Those take real lines of one type. Any other operand is first copied into that form, and any other
//! result is made from theirs.

use cuport::prelude::*;
use cuport_kernels::__cudart::{Batch, Scaled, Terms, multiply_batch};
use cuport_kernels::{Matrix, MatrixMut, Real, Scalar, gemv};

use super::array::{Array, Operand};
use super::combine::{Second, combine};
use super::element::{Format, Value};
use crate::libraries::{Span, Turn};
use crate::memory;
use crate::status::Result;

/// The most products of one launch.
const MAX_BATCH: usize = 32768;

/// `c = alpha * a * b + beta * c`, with sums in the wide format of `c`.
pub fn product(turn: &Turn<'_>, [alpha, beta]: [Value; 2], [a, b, c]: [Operand; 3]) -> Result {
    let has_terms = alpha != Value::ZERO && !a.is_empty();
    if !has_terms && beta == Value::ONE {
        return Ok(());
    }
    let c = c.reach(turn, true)?;
    if !has_terms {
        return combine(turn, None, Second::old(beta), &c);
    }
    let (a, b, wide) = (a.reach(turn, false)?, b.reach(turn, false)?, c.format.wide());
    let is_real = wide == wide.real();
    let (a, b) = match is_real {
        true => (plain(turn, a, wide)?, plain(turn, b, wide)?),
        false => (as_reals(doubled(turn, &a)?), as_reals(packed(turn, &b, wide)?)),
    };
    if is_real && c.format == wide && c.lines().is_some() {
        return multiply(turn.queue, [alpha.re, beta.re], [&a, &b, &c]);
    }
    let sums = Array::scratch(turn, wide, c.size)?;
    let reals = if is_real { sums.clone() } else { as_reals(sums.clone()) };
    multiply(turn.queue, [1.0, 0.0], [&a, &b, &reals])?;
    combine(turn, Some((alpha, &sums)), Second::old(beta), &c)
}

/// The same for operands whose addresses are those of lists of `count` pointers.
///
/// The host reads the lists. Matrices that lie evenly in one allocation are then multiplied together.
pub fn listed(
    turn: &Turn<'_>,
    factors: [Value; 2],
    operands: [Operand; 3],
    count: usize,
) -> Result {
    let has_terms = factors[0] != Value::ZERO && !operands[0].is_empty();
    let mut lists = Vec::new();
    for (at, operand) in operands.iter().enumerate() {
        let bytes = match has_terms || at == 2 {
            true => turn.read(&turn.reach(operand.name, operand.address, count * 8, false)?)?,
            false => vec![0; count * 8],
        };
        let map = memory::map();
        let entry = |&word: &[u8; 8]| {
            let address = usize::from_le_bytes(word);
            (address, map.near(address).map(|region| region.start))
        };
        lists.push(Vec::from_iter(bytes.as_chunks().0.iter().map(entry)));
    }
    // The elements from each operand's matrix to its next, if all three are in the same allocations.
    let strides = |at: usize| -> Option<Vec<i64>> {
        let stride = |(list, operand): (&Vec<(usize, Option<usize>)>, &Operand)| {
            let ((own, home), &(next, other)) = (list[at], list.get(at + 1)?);
            let (bytes, size) = (next.checked_sub(own)?, operand.format.bytes());
            (home == other && bytes % size == 0).then_some((bytes / size) as i64)
        };
        lists.iter().zip(&operands).map(stride).collect()
    };
    let mut first = 0;
    while first < count {
        let even = strides(first);
        let len =
            1 + (first..count).take_while(|&at| even.is_some() && strides(at) == even).count();
        let run = std::array::from_fn(|at| {
            let stride = even.as_ref().map_or(0, |strides| strides[at]);
            Operand { address: lists[at][first].0, ..operands[at] }.batch(len, stride)
        });
        product(turn, factors, run)?;
        first += len;
    }
    Ok(())
}

/// The array, or a copy, in lines of a real format.
fn plain(turn: &Turn<'_>, array: Array, format: Format) -> Result<Array> {
    if array.format == format && array.lines().is_some() {
        Ok(array)
    } else {
        packed(turn, &array, format)
    }
}

/// Room for a copy with so many times the columns. A matrix that a whole batch shares is there once.
fn room_for(turn: &Turn<'_>, array: &Array, format: Format, times: usize) -> Result<Array> {
    let ([rows, cols, count], is_shared) = (array.size, array.steps[2] == 0);
    let mut room =
        Array::scratch(turn, format, [rows, cols * times, if is_shared { 1 } else { count }])?;
    room.steps[2] *= isize::from(!is_shared);
    Ok(room)
}

fn packed(turn: &Turn<'_>, array: &Array, format: Format) -> Result<Array> {
    let mut copy = room_for(turn, array, format, 1)?;
    if format == format.real() && matches!(array.lines(), Some((false, _))) {
        // Rows stay rows, so that neighbouring threads read neighbours.
        copy.steps[..2].copy_from_slice(&[array.size[1] as isize, 1]);
        let [mut from, mut to] = [array.clone(), copy.clone()];
        for side in [&mut from, &mut to] {
            side.size.swap(0, 1);
            side.steps.swap(0, 1);
        }
        return combine(turn, Some((Value::ONE, &from)), Second::None, &to).map(|()| copy);
    }
    combine(turn, Some((Value::ONE, array)), Second::None, &copy).map(|()| copy)
}

/// Each column of a complex matrix, followed by that times i. A complex product is the real product
/// of this and of the second matrix, with each element of both read as two rows.
fn doubled(turn: &Turn<'_>, array: &Array) -> Result<Array> {
    let both = room_for(turn, array, array.format, 2)?;
    let ([rows, cols, _], mut half) = (array.size, both.clone());
    (half.size[1], half.steps[1]) = (cols, 2 * rows as isize);
    combine(turn, Some((Value::ONE, array)), Second::None, &half)?;
    half.first = rows;
    combine(turn, Some((Value { re: 0.0, im: 1.0 }, array)), Second::None, &half).map(|()| both)
}

/// Packed complex columns as real ones of twice the length.
fn as_reals(mut array: Array) -> Array {
    array.size[0] *= 2;
    let [_, across, back] = array.steps;
    Array { format: array.format.real(), steps: [1, 2 * across, 2 * back], ..array }
}

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Wrapping {
    alpha: i32,
    beta: i32,
}

#[device]
impl Terms<i32> for Wrapping {
    fn add(sum: i32, a: i32, b: i32) -> i32 {
        a.wrapping_mul(b).wrapping_add(sum)
    }
    fn reads_old(&self) -> bool {
        self.beta != 0
    }
    fn finish(&self, sum: i32, old: i32) -> i32 {
        self.alpha.wrapping_mul(sum).wrapping_add(self.beta.wrapping_mul(old))
    }
}

/// All three have lines of one real format.
fn multiply(queue: &Stream, [alpha, beta]: [f64; 2], arrays: [&Array; 3]) -> Result {
    Ok(match arrays[2].format {
        Format::F32 => of_floats(queue, alpha as f32, beta as f32, arrays),
        Format::F64 => of_floats(queue, alpha, beta, arrays),
        _ => in_batches(queue, Wrapping { alpha: alpha as i32, beta: beta as i32 }, arrays),
    }?)
}

/// An array's first matrix, in a view of the rest of its span.
macro_rules! matrix {
    ($kind:ident, $array:expr, $view:expr) => {{
        let ([rows, cols, _], lines) = ($array.size, $array.lines());
        match lines.expect("it has lines") {
            (true, pitch) => $kind::with_pitch($view, cols, rows, pitch)?.t(),
            (false, pitch) => $kind::with_pitch($view, rows, cols, pitch)?,
        }
    }};
}

fn of_floats<T: Real>(
    queue: &Stream,
    alpha: T,
    beta: T,
    arrays: [&Array; 3],
) -> cuport::Result<()> {
    let [a, b, c] = arrays;
    if c.size[1..] != [1, 1] {
        return in_batches(queue, Scaled { alpha, beta }, arrays);
    }
    let (weights, x) = (a.span.view()?, b.span.view()?);
    gemv(queue, alpha, matrix!(Matrix, a, &weights), &x, beta, c.span.view()?)
}

fn in_batches<T: Scalar, P: Terms<T>>(
    queue: &Stream,
    terms: P,
    arrays: [&Array; 3],
) -> cuport::Result<()> {
    let [a, b, c] = arrays;
    for first in (0..c.size[2]).step_by(MAX_BATCH) {
        let count = MAX_BATCH.min(c.size[2] - first);
        let strides = arrays.map(|array| if count > 1 { array.steps[2] as usize } else { 0 });
        let batch = Batch { count, a: strides[0], b: strides[1], c: strides[2] };
        let [left, right, out] = arrays.map(|Array { span, steps, .. }| {
            let skipped = first * steps[2] as usize * size_of::<T>();
            Span { offset: span.offset + skipped, bytes: span.bytes - skipped, ..span.clone() }
        });
        let (left, right) = (left.view()?, right.view()?);
        let (a, b) = (matrix!(Matrix, a, &left), matrix!(Matrix, b, &right));
        // SAFETY: the exported functions match the sizes, and an array lies within its span.
        unsafe { multiply_batch(queue, terms, batch, a, b, matrix!(MatrixMut, c, out.view()?)) }?;
    }
    Ok(())
}
