//! Reductions of vectors. Their order of additions is the same on every device.

use cuport::__library::Optional;
use cuport::Element;
use cuport::prelude::*;

use super::array::{Array, Walk};
use super::element::{Complex, Format, Part, Stored, add_product, conjugate, for_floats, zero};
use crate::libraries::{Span, Turn};
use crate::status::Result;

const THREADS: usize = 256;
/// The elements that a thread reads at a time.
const EACH: usize = 8;
const MAX_BLOCKS: usize = 4096;

// The kinds of reduction. The size of a complex number is |re| + |im|, but in the norm.
pub const DOT: u32 = 0;
pub const SIZES: u32 = 1;
pub const NORM: u32 = 2;
pub const LARGEST: u32 = 3;
pub const SMALLEST: u32 = 4;

/// A complex sum; or sums of small, middling and large squares; or a size and its index.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Total<R> {
    index: usize,
    sums: [R; 3],
}

/// Blue's norm: what is outside two bounds is scaled before it is squared.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Scales<R> {
    low: R,
    high: R,
    up: R,
    down: R,
}

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Plan<R> {
    x: Walk,
    y: Walk,
    len: usize,
    rounds: usize,
    scales: Scales<R>,
    is_conjugate: bool,
}

fn scales<R: Part>() -> Scales<R> {
    let powers = if size_of::<R>() == 4 { [-63, 52, 75, -76] } else { [-511, 486, 537, -538] };
    let [low, high, up, down] = powers.map(|power| 2f64.powi(power).cast());
    Scales { low, high, up, down }
}

/// The format of the result. An index counts from 1.
pub fn result_of(kind: u32, format: Format) -> Format {
    match kind {
        DOT => format,
        SIZES | NORM => format.real(),
        _ => Format::I32,
    }
}

/// Reduces one vector that is not empty, or two for [`DOT`].
pub fn fold(turn: &Turn<'_>, kind: u32, x: &Array, y: Option<&Array>, out: &Span) -> Result {
    let (totals, queue) = (for_floats!(x.format, start(turn, kind, x, y))?, turn.queue);
    Ok(match (result_of(kind, x.format), x.format.real()) {
        (Format::I32, Format::F64) => end_index::<f64>(queue, &totals, out),
        (Format::I32, _) => end_index::<f32>(queue, &totals, out),
        (result, _) => for_floats!(result, end(queue, kind, &totals, out)),
    }?)
}

/// Gives each block's total.
fn start<E: Stored<R> + Element, R: Part + Float>(
    turn: &Turn<'_>,
    kind: u32,
    x: &Array,
    y: Option<&Array>,
) -> Result<Span> {
    let (len, is_conjugate) = (x.size[0], x.is_conjugate);
    let tiles = len.div_ceil(THREADS * EACH);
    let rounds = tiles.div_ceil(MAX_BLOCKS);
    let (blocks, scales) = (tiles.div_ceil(rounds), scales::<R>());
    let plan = Plan { x: x.walk(), y: y.unwrap_or(x).walk(), len, rounds, scales, is_conjugate };
    let totals = turn.scratch(blocks * size_of::<Total<R>>())?;
    let (x, y) = (x.span.view::<E>()?, y.map(|y| y.span.view::<E>()).transpose()?);
    let (grid, y) = (Grid::new(blocks, THREADS), Optional(y.as_ref().map(View::from)));
    // SAFETY: an array lies within its span, and each block has a total.
    unsafe {
        fold_ranges::launch_unchecked::<E, R>(turn.queue, grid, plan, kind, &x, y, totals.view()?)
    }?;
    Ok(totals)
}

fn end<E: Stored<R> + Element, R: Part + Float>(
    queue: &Stream,
    kind: u32,
    totals: &Span,
    out: &Span,
) -> cuport::Result<()> {
    let (grid, totals) = (Grid::new(1, THREADS), totals.view()?);
    // SAFETY: the output has an element.
    unsafe {
        fold_sums::launch_unchecked::<E, R>(
            queue,
            grid,
            kind == NORM,
            scales(),
            &totals,
            out.view()?,
        )
    }
}

fn end_index<R: Part + Float>(queue: &Stream, totals: &Span, out: &Span) -> cuport::Result<()> {
    // SAFETY: the same.
    unsafe {
        fold_indices::launch_unchecked::<R>(
            queue,
            Grid::new(1, THREADS),
            &totals.view()?,
            out.view()?,
        )
    }
}

#[device]
fn empty<R: Part + Float>(is_search: bool) -> Total<R> {
    let first = if is_search { R::MIN + R::MIN } else { R::ZERO };
    Total { index: usize::MAX, sums: [first, R::ZERO, R::ZERO] }
}

/// A search keeps the first of the greatest, and never NaN.
#[device]
fn merge<R: Part + Float>(is_search: bool, a: Total<R>, b: Total<R>) -> Total<R> {
    if !is_search {
        Total {
            index: 0,
            sums: [a.sums[0] + b.sums[0], a.sums[1] + b.sums[1], a.sums[2] + b.sums[2]],
        }
    } else if (b.sums[0] > a.sums[0]) | (b.sums[0] == a.sums[0]) & (b.index < a.index) {
        b
    } else {
        a
    }
}

#[device]
fn add_square<R: Part + Float>(scales: Scales<R>, x: R, sums: [R; 3]) -> [R; 3] {
    let (small, large) = (x * scales.up, x * scales.down);
    if x.abs() > scales.high {
        [sums[0], sums[1], large.mul_add(large, sums[2])]
    } else if x.abs() < scales.low {
        [small.mul_add(small, sums[0]), sums[1], sums[2]]
    } else {
        [sums[0], x.mul_add(x, sums[1]), sums[2]]
    }
}

/// The total of a block's threads, in the first.
#[device]
fn of_block<R: Part + Float>(is_search: bool, own: Total<R>) -> Total<R> {
    let (totals, t) = (shared::<Total<R>, THREADS>(), thread_idx().x);
    totals[t] = own;
    let mut half = THREADS / 2;
    while half > 0 {
        sync_threads();
        if t < half {
            totals[t] = merge(is_search, totals[t], totals[t + half]);
        }
        half /= 2;
    }
    totals[t]
}

#[kernel(block = THREADS)]
fn fold_ranges<E: Stored<R> + Element, R: Part + Float>(
    plan: Plan<R>,
    #[specialize] kind: u32,
    x: &[E],
    y: &[E],
    totals: &mut [Total<R>],
) {
    let mut own = empty::<R>(kind >= LARGEST);
    for round in 0..plan.rounds {
        let first = (block_idx().x * plan.rounds + round) * THREADS * EACH + thread_idx().x;
        let (mut xs, mut ys) = ([zero::<R>(); EACH], [zero::<R>(); EACH]);
        #[unroll]
        for i in 0..EACH {
            if first + i * THREADS < plan.len {
                xs[i] = x[plan.x.along(first + i * THREADS)].get();
                if kind == DOT {
                    ys[i] = y[plan.y.along(first + i * THREADS)].get();
                }
            }
        }
        // Each round has a sum of its own, which keeps the sums short. Zeros add nothing to it.
        let mut part = empty::<R>(kind >= LARGEST);
        #[unroll]
        for i in 0..EACH {
            let size = if E::IS_COMPLEX { xs[i].re.abs() + xs[i].im.abs() } else { xs[i].re.abs() };
            if kind == DOT {
                let (factor, old) = (conjugate(xs[i], plan.is_conjugate), part.sums);
                let sum =
                    add_product(factor, ys[i], Complex { re: old[0], im: old[1] }, E::IS_COMPLEX);
                part.sums = [sum.re, if E::IS_COMPLEX { sum.im } else { R::ZERO }, R::ZERO];
            } else if kind == SIZES {
                part.sums[0] += size;
            } else if kind == NORM {
                part.sums = add_square(plan.scales, xs[i].re, part.sums);
                if E::IS_COMPLEX {
                    part.sums = add_square(plan.scales, xs[i].im, part.sums);
                }
            } else if first + i * THREADS < plan.len {
                let sums = [if kind == LARGEST { size } else { R::ZERO - size }, R::ZERO, R::ZERO];
                part = merge(true, part, Total { index: first + i * THREADS, sums });
            }
        }
        own = merge(kind >= LARGEST, own, part);
    }
    let total = of_block(kind >= LARGEST, own);
    if thread_idx().x == 0 {
        totals[block_idx().x] = total;
    }
}

#[device]
fn of_all<R: Part + Float>(is_search: bool, totals: &[Total<R>]) -> Total<R> {
    let mut own = empty::<R>(is_search);
    for at in (thread_idx().x..totals.len()).step_by(THREADS) {
        own = merge(is_search, own, totals[at]);
    }
    of_block(is_search, own)
}

#[kernel(block = THREADS)]
fn fold_sums<E: Stored<R> + Element, R: Part + Float>(
    is_norm: bool,
    scales: Scales<R>,
    totals: &[Total<R>],
    out: &mut [E],
) {
    let [small, middling, large] = of_all(false, totals).sums;
    if thread_idx().x == 0 {
        let re = if !is_norm {
            small
        } else if large > R::ZERO {
            (large + middling * scales.down * scales.down).sqrt() / scales.down
        } else if small > R::ZERO && middling < scales.low {
            (small + middling * scales.up * scales.up).sqrt() / scales.up
        } else {
            (middling + small / scales.up / scales.up).sqrt()
        };
        out[0] = E::put(Complex { re, im: middling });
    }
}

#[kernel(block = THREADS)]
fn fold_indices<R: Part + Float>(totals: &[Total<R>], out: &mut [i32]) {
    let index = of_all(true, totals).index;
    if thread_idx().x == 0 {
        out[0] = if index == usize::MAX { 1 } else { index as i32 + 1 };
    }
}
