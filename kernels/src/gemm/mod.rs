//! The product of two matrices.
//!
//! Every variant adds an element's terms in order, one `mul_add` each, so all give the same value.

mod panels;
mod tiles;

use cuport::__library::scratch;
use cuport::Result;
use cuport::prelude::*;

use crate::launch::{likes_runs, name_of, units};
use crate::quads::{is_wide, period};
use crate::{Matrix, MatrixMut, Real, Scalar};

/// `c = alpha * a * b + beta * c`, in the elements' own precision.
///
/// As in BLAS, `c` is not read if `beta` is 0, nor are `a` and `b` if `alpha` is.
pub fn gemm<T: Real>(
    stream: &Stream,
    alpha: T,
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    beta: T,
    c: MatrixMut<'_, T>,
) -> Result<()> {
    check("gemm", a, b, &c)?;
    let depth = if alpha == T::ZERO { 0 } else { a.cols() };
    let (a, b) = (a.part(0..a.rows(), 0..depth)?, b.part(0..depth, 0..b.cols())?);
    multiply(stream, Scaled { alpha, beta }, a, b, c)
}

pub fn check<T: Scalar>(
    name: &'static str,
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    c: &MatrixMut<'_, T>,
) -> Result<()> {
    let (a, b, c) = (a.shape, b.shape, c.shape);
    require!(name, a.cols == b.rows, "`a` is {a} and `b` is {b}, so they have no product");
    require!(name, a.cols < 1 << 34, "`a` is {a}, and a sum has fewer than 2³⁴ terms");
    let fits = (a.rows, b.cols) == (c.rows, c.cols);
    require!(name, fits, "the product is {} × {}, and `c` is {c}", a.rows, b.cols);
    Ok(())
}

/// The arithmetic of a product. A term of two zeros adds nothing, and its sides may change places.
#[device]
pub trait Terms<T> {
    /// A sum with one more term.
    fn add(sum: T, a: T, b: T) -> T;
    /// Whether the result depends on what `c` held.
    fn reads_old(&self) -> bool;
    /// `old` is 0 unless it is read.
    fn finish(&self, sum: T, old: T) -> T;
}

/// The arithmetic of [`gemm`].
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
pub struct Scaled<T> {
    /// The factor of the product.
    pub alpha: T,
    /// That of what `c` held.
    pub beta: T,
}

#[device]
impl<T: Real> Terms<T> for Scaled<T> {
    fn add(sum: T, a: T, b: T) -> T {
        a.mul_add(b, sum)
    }
    fn reads_old(&self) -> bool {
        self.beta != T::ZERO
    }
    fn finish(&self, sum: T, old: T) -> T {
        self.alpha.mul_add(sum, self.beta * old)
    }
}

/// Products of one shape.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
pub struct Batch {
    /// How many.
    pub count: usize,
    /// The elements from each `a` to the next.
    pub a: usize,
    /// The same for `b`.
    pub b: usize,
    /// The same for `c`.
    pub c: usize,
}

/// `a` is `rows` × `depth`, and `b` is `depth` × `cols`. The next three are pitches.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Sizes {
    rows: usize,
    cols: usize,
    depth: usize,
    a: usize,
    b: usize,
    c: usize,
    /// Each row of the grid has one of its products.
    batch: Batch,
}

// How an operand lies in memory.
/// Neighbours in memory are neighbours in the sum.
const DEEP: u32 = 1;
/// Its lines are whole wide quads.
const WIDE: u32 = 2;

/// The layout of matrices `stride` apart, whose columns are the terms of a sum.
fn layout_of<T: Scalar>(Matrix { data, shape }: Matrix<'_, T>, stride: usize) -> u32 {
    let line = if shape.is_transposed { shape.rows } else { shape.cols };
    let wide =
        is_wide(data, 0) && line % 4 == 0 && (shape.pitch | stride).is_multiple_of(period::<T>());
    (if shape.is_transposed { 0 } else { DEEP }) | if wide { WIDE } else { 0 }
}

/// The tiles that defaults are chosen from, with each one's rate on an H100 as a share of the best.
const RATES: [(&str, usize, usize, f64); 5] = [
    ("128x256", 128, 256, 1.0),
    ("128x128", 128, 128, 0.96),
    ("128x64", 128, 64, 0.92),
    ("64x64", 64, 64, 0.78),
    ("32x32", 32, 32, 0.6),
];

/// The tile with which the busiest multiprocessor ends first.
fn default_for<T>(stream: &Stream, rows: usize, cols: usize, count: usize) -> &'static str {
    let time = |&(_, height, width, rate): &(&str, usize, usize, f64)| {
        let rounds = (rows.div_ceil(height) * cols.div_ceil(width) * count).div_ceil(units(stream));
        (rounds * height * width) as f64 / rate
    };
    // The sums of a larger tile of doubles would not fit the registers.
    let fitting = &RATES[if size_of::<T>() > 4 { 2 } else { 0 }..];
    let best = fitting.iter().min_by(|a, b| time(a).total_cmp(&time(b)));
    match best.filter(|_| !likes_runs(stream)) {
        // With few blocks to a multiprocessor, only a deeper slab hides the wait for memory.
        Some(("128x64", ..))
            if size_of::<T>() <= 4 && rows * cols * count <= units(stream) * 2 * 128 * 64 =>
        {
            "128x64x16"
        }
        Some(best) => best.0,
        None => "panels",
    }
}

/// The shapes have passed [`check`].
pub fn multiply<T: Scalar, P: Terms<T>>(
    stream: &Stream,
    terms: P,
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    c: MatrixMut<'_, T>,
) -> Result<()> {
    // SAFETY: a matrix lies within its view.
    unsafe { multiply_batch(stream, terms, Batch { count: 1, a: 0, b: 0, c: 0 }, a, b, c) }
}

/// The same for up to 65,535 products.
///
/// # Safety
///
/// The shapes fit one another, and each view holds all of its matrices.
pub unsafe fn multiply_batch<T: Scalar, P: Terms<T>>(
    stream: &Stream,
    terms: P,
    batch: Batch,
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    c: MatrixMut<'_, T>,
) -> Result<()> {
    let (batch, a, b, mut c) = match c.shape.is_transposed {
        true => (Batch { a: batch.b, b: batch.a, ..batch }, b.t(), a.t(), c.t()),
        false => (batch, a, b, c),
    };
    if c.shape.is_empty() {
        return Ok(());
    }
    let (rows, cols, depth) = (c.rows(), c.cols(), a.cols());
    let sizes =
        Sizes { rows, cols, depth, a: a.shape.pitch, b: b.shape.pitch, c: c.shape.pitch, batch };
    let (a_layout, b_layout) = (layout_of(a, batch.a), layout_of(b.t(), batch.b));
    let c_is_wide =
        layout_of(Matrix { data: View::from(&c.data), shape: c.shape }, batch.c) & WIDE != 0;
    macro_rules! tiles {
        ($rows:literal x $cols:literal x $depth:literal, $each_rows:literal x $each_cols:literal, $resident:literal) => {{
            const THREADS: usize = $rows * $cols / ($each_rows * $each_cols);
            let grid =
                Grid::new((rows.div_ceil($rows) * cols.div_ceil($cols), batch.count), THREADS);
            // SAFETY: the matrices lie within their views as the sizes and the layouts say.
            unsafe {
                tiles::multiply_tiles::launch_unchecked::<
                    T,
                    P,
                    $rows,
                    $cols,
                    $depth,
                    $each_rows,
                    $each_cols,
                    { $rows * $depth / THREADS },
                    { $cols * $depth / THREADS },
                    { 2 * $depth * ($rows + $cols + 2 * tiles::PAD) },
                    $resident,
                >(
                    stream,
                    grid,
                    terms,
                    sizes,
                    a_layout,
                    b_layout,
                    c_is_wide,
                    batch.count > 1,
                    a.data,
                    b.data,
                    &mut c.data,
                )
            }
        }};
    }
    macro_rules! panels {
        ($rows:literal x $cols:literal) => {{
            let count = cols.div_ceil($cols);
            let mut packed = scratch(stream, batch.count * count * $cols * depth)?;
            let grid = Grid::new((count * rows.div_ceil($rows * panels::STRIPS), batch.count), 1);
            // SAFETY: the same, and there is room for each panel.
            unsafe {
                let steps = b.shape.steps();
                panels::pack::launch_unchecked::<T, $cols>(
                    stream,
                    Grid::new((count, batch.count), 1),
                    sizes,
                    steps,
                    b.data,
                    &mut packed,
                )?;
                panels::multiply_panels::launch_unchecked::<T, P, $rows, $cols>(
                    stream,
                    grid,
                    terms,
                    sizes,
                    a.shape.steps(),
                    a.data,
                    &packed,
                    &mut c.data,
                )
            }
        }};
    }
    let letter = |matrix: Matrix<'_, T>| if matrix.shape.is_transposed { 't' } else { 'n' };
    let many = if batch.count > 1 { " batch" } else { "" };
    let kind = format_args!("{} {}{}{many}", name_of::<P>(), letter(a), letter(b));
    let default = default_for::<T>(stream, rows, cols, batch.count);
    tuned!("gemm", stream, kind, [rows, cols, depth], default, {
        "64x64" => tiles!(64 x 64 x 8, 8 x 4, 4),
        "32x32" => tiles!(32 x 32 x 16, 4 x 4, 8),
        "128x64" => tiles!(128 x 64 x 8, 8 x 8, 2),
        "128x64x16" => tiles!(128 x 64 x 16, 8 x 8, 2),
        "128x128" => tiles!(128 x 128 x 8, 16 x 8, 2),
        "128x256" => tiles!(128 x 256 x 8, 16 x 8, 1),
        "panels" => panels!(6 x 16),
    })
}
