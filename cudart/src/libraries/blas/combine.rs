//! Element-wise work: scaled sums, which also copy, gather and convert, and rotations.

use cuport::__library::Optional;
use cuport::Element;
use cuport::prelude::*;
use cuport_kernels::{Matrix, MatrixMut, transpose};

use super::array::{Array, Walk};
use super::element::{Bf16, Complex, Format, Part, Stored, Value, for_floats};
use super::element::{add_product, conjugate, scale, zero};
use crate::libraries::Turn;
use crate::status::Result;

const THREADS: usize = 256;
/// The elements of a thread.
const EACH: usize = 4;

/// The second term of a sum.
#[derive(Clone, Copy)]
pub enum Second<'a> {
    None,
    /// A multiple of what the output holds.
    Old(Value),
    /// It has the output's format.
    Other(Value, &'a Array),
}

impl Second<'_> {
    /// As in BLAS, the output is not read if `beta` is 0.
    pub fn old(beta: Value) -> Self {
        if beta == Value::ZERO { Self::None } else { Self::Old(beta) }
    }
}

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Term<R> {
    factor: Complex<R>,
    walk: Walk,
    is_conjugate: bool,
}

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Plan<R> {
    a: Term<R>,
    b: Term<R>,
    out: Walk,
    rows: usize,
    cols: usize,
    len: usize,
}

// What a sum reads.
const FIRST: u32 = 1;
const OTHER: u32 = 2;
const OLD: u32 = 4;

/// `out = alpha * a + second`, for arrays of one size. Without terms it gives zeros.
pub fn combine(
    turn: &Turn<'_>,
    a: Option<(Value, &Array)>,
    second: Second<'_>,
    out: &Array,
) -> Result {
    use Format::*;
    fn same<E: Stored<R> + Element, R: Part>(
        queue: &Stream,
        a: Option<(Value, &Array)>,
        second: Second<'_>,
        out: &Array,
    ) -> cuport::Result<()> {
        run::<E, E, R>(queue, a, second, out)
    }
    let queue = turn.queue;
    if let (Some((Value::ONE, a)), Second::None) = (a, second)
        && let Some(outcome) = turn_over(queue, a, out)
    {
        return Ok(outcome?);
    }
    Ok(match (a.map_or(out.format, |(_, a)| a.format), out.format) {
        (F16, F32) => run::<f16, f32, f32>(queue, a, second, out),
        (Bf16, F32) => run::<self::Bf16, f32, f32>(queue, a, second, out),
        (F32, F16) => run::<f32, f16, f32>(queue, a, second, out),
        (F32, Bf16) => run::<f32, self::Bf16, f32>(queue, a, second, out),
        (I8, F32) => run::<i8, f32, f32>(queue, a, second, out),
        (I8, I32) => run::<i8, i32, i32>(queue, a, second, out),
        (I32, I32) => run::<i32, i32, i32>(queue, a, second, out),
        (from, to) => {
            assert_eq!(from, to, "the exported functions refuse other pairs");
            for_floats!(to, same(queue, a, second, out))
        }
    }?)
}

/// Copies with the library's tuned kernel, if the rows of a matrix are to become columns in memory.
fn turn_over(queue: &Stream, a: &Array, out: &Array) -> Option<cuport::Result<()>> {
    fn run<T: Element>(
        queue: &Stream,
        a: &Array,
        out: &Array,
        pitch: [usize; 2],
    ) -> cuport::Result<()> {
        let ([rows, cols, _], from) = (a.size, a.span.view::<T>()?);
        let to = MatrixMut::with_pitch(out.span.view()?, cols, rows, pitch[1])?;
        transpose(queue, Matrix::with_pitch(&from, rows, cols, pitch[0])?, to)
    }
    let ((false, from), (true, to)) = (a.lines()?, out.lines()?) else { return None };
    match (a.format, out.format, a.size[2]) {
        (Format::F32, Format::F32, 1) => Some(run::<u32>(queue, a, out, [from, to])),
        (Format::F64, Format::F64, 1) => Some(run::<u64>(queue, a, out, [from, to])),
        _ => None,
    }
}

fn run<A: Stored<R> + Element, C: Stored<R> + Element, R: Part>(
    queue: &Stream,
    a: Option<(Value, &Array)>,
    second: Second<'_>,
    out: &Array,
) -> cuport::Result<()> {
    let (reads, beta, b) = match second {
        Second::None => (0, Value::ZERO, None),
        Second::Old(beta) => (OLD, beta, None),
        Second::Other(beta, b) => (OTHER, beta, Some(b)),
    };
    let term = |factor: Value, of: &Array| Term::<R> {
        factor: factor.cast(),
        walk: of.walk(),
        is_conjugate: of.is_conjugate,
    };
    let ([rows, cols, count], (alpha, first)) = (out.size, a.unwrap_or((Value::ZERO, out)));
    let (len, walk) = (rows * cols * count, out.walk());
    let plan =
        Plan { a: term(alpha, first), b: term(beta, b.unwrap_or(out)), out: walk, rows, cols, len };
    let (reads, axes) =
        (reads | (u32::from(a.is_some()) * FIRST), if count > 1 { 3 } else { cols.min(2) });
    let a = a.map(|(_, a)| a.span.view::<A>()).transpose()?;
    let b = b.map(|b| b.span.view::<C>()).transpose()?;
    let (a, b) = (Optional(a.as_ref().map(View::from)), Optional(b.as_ref().map(View::from)));
    let grid = Grid::new(len.div_ceil(THREADS * EACH), THREADS);
    // SAFETY: an array lies within its span.
    unsafe {
        scaled_sum::launch_unchecked::<A, C, R>(
            queue,
            grid,
            plan,
            reads,
            axes,
            a,
            b,
            out.span.view()?,
        )
    }
}

#[kernel(block = THREADS)]
fn scaled_sum<A: Stored<R> + Element, C: Stored<R> + Element, R: Part>(
    plan: Plan<R>,
    #[specialize] reads: u32,
    #[specialize] axes: usize,
    a: &[A],
    b: &[C],
    out: &mut [C],
) {
    let first = block_idx().x * THREADS * EACH + thread_idx().x;
    let (mut xs, mut ys, mut places) = ([zero::<R>(); EACH], [zero::<R>(); EACH], [0; EACH]);
    #[unroll]
    for i in 0..EACH {
        let at = first + i * THREADS;
        if at < plan.len {
            let line = if axes > 1 { at / plan.rows } else { 0 };
            let matrix = if axes > 2 { line / plan.cols } else { 0 };
            let cell = [at - line * plan.rows, line - matrix * plan.cols, matrix];
            places[i] = plan.out.at(cell);
            if reads & FIRST != 0 {
                xs[i] = a[plan.a.walk.at(cell)].get();
            }
            if reads & OTHER != 0 {
                ys[i] = b[plan.b.walk.at(cell)].get();
            } else if reads & OLD != 0 {
                ys[i] = out[places[i]].get();
            }
        }
    }
    #[unroll]
    for i in 0..EACH {
        let x = conjugate(xs[i], plan.a.is_conjugate);
        let y = scale(plan.b.factor, conjugate(ys[i], plan.b.is_conjugate), C::IS_COMPLEX);
        let sum = if reads == FIRST {
            scale(plan.a.factor, x, C::IS_COMPLEX)
        } else if reads & FIRST != 0 {
            add_product(plan.a.factor, x, y, C::IS_COMPLEX)
        } else {
            y
        };
        if first + i * THREADS < plan.len {
            out[places[i]] = C::put(sum);
        }
    }
}

/// Multiplies each pair of two vectors' elements by a matrix, given by rows, or else swaps them.
pub fn rotate(turn: &Turn<'_>, matrix: Option<[Value; 4]>, x: &Array, y: &Array) -> Result {
    fn run<E: Stored<R> + Element, R: Part>(
        queue: &Stream,
        matrix: Option<[Value; 4]>,
        x: &Array,
        y: &Array,
    ) -> cuport::Result<()> {
        let (len, walks) = (x.size[0], [x.walk(), y.walk()]);
        let (swaps, matrix) =
            (matrix.is_none(), matrix.unwrap_or([Value::ZERO; 4]).map(Value::cast));
        let (grid, x, y) =
            (Grid::new(len.div_ceil(THREADS), THREADS), x.span.view()?, y.span.view()?);
        // SAFETY: an array lies within its span.
        unsafe {
            rotate_pairs::launch_unchecked::<E, R>(queue, grid, len, swaps, matrix, walks, x, y)
        }
    }
    Ok(match x.format {
        Format::F32 => run::<f32, f32>(turn.queue, matrix, x, y),
        Format::F64 => run::<f64, f64>(turn.queue, matrix, x, y),
        Format::C32 => run::<Complex<f32>, f32>(turn.queue, matrix, x, y),
        _ => run::<Complex<f64>, f64>(turn.queue, matrix, x, y),
    }?)
}

#[kernel(block = THREADS)]
fn rotate_pairs<E: Stored<R> + Element, R: Part>(
    len: usize,
    swaps: bool,
    matrix: [Complex<R>; 4],
    walks: [Walk; 2],
    x: &mut [E],
    y: &mut [E],
) {
    let at = global_idx().x;
    if at < len {
        let (i, j) = (walks[0].along(at), walks[1].along(at));
        let (p, q) = (x[i].get(), y[j].get());
        let upper = add_product(matrix[0], p, scale(matrix[1], q, E::IS_COMPLEX), E::IS_COMPLEX);
        let lower = add_product(matrix[2], p, scale(matrix[3], q, E::IS_COMPLEX), E::IS_COMPLEX);
        x[i] = E::put(if swaps { q } else { upper });
        y[j] = E::put(if swaps { p } else { lower });
    }
}
