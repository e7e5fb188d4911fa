//! The product on a processor. `b` is packed into narrow panels, and one thread keeps a strip of
//! rows by a panel in vector registers.

use cuport::prelude::*;

use super::{Sizes, Terms};
use crate::Scalar;

/// The strips that a block multiplies by its panel.
pub const STRIPS: usize = 8;

/// Each block packs a panel. Columns past the edge repeat the last.
#[kernel(block = 1)]
pub fn pack<T: Scalar, const COLS: usize>(
    sizes: Sizes,
    steps: [usize; 2],
    b: &[T],
    packed: &mut [T],
) {
    let (left, b) = (block_idx().x * COLS, &b[block_idx().y * sizes.batch.b..]);
    let panel = &mut packed[(block_idx().y * grid_dim().x * COLS + left) * sizes.depth..];
    for depth in 0..sizes.depth {
        #[unroll]
        for j in 0..COLS {
            panel[depth * COLS + j] =
                b[depth * steps[0] + min(left + j, sizes.cols - 1) * steps[1]];
        }
    }
}

#[kernel(block = 1)]
pub fn multiply_panels<T: Scalar, P: Terms<T>, const ROWS: usize, const COLS: usize>(
    terms: P,
    sizes: Sizes,
    steps: [usize; 2],
    a: &[T],
    packed: &[T],
    c: &mut [T],
) {
    let panels = sizes.cols.div_ceil(COLS);
    let (first, left) = (block_idx().x / panels * ROWS * STRIPS, block_idx().x % panels * COLS);
    let own = block_idx().y;
    let (a, c) = (&a[own * sizes.batch.a..], &mut c[own * sizes.batch.c..]);
    let panel = &packed[(own * panels * COLS + left) * sizes.depth..];
    for top in (first..min(first + ROWS * STRIPS, sizes.rows)).step_by(ROWS) {
        let mut starts = [0; ROWS];
        #[unroll]
        for i in 0..ROWS {
            starts[i] = min(top + i, sizes.rows - 1) * steps[0];
        }
        let mut sums = [[T::ZERO; COLS]; ROWS];
        for depth in 0..sizes.depth {
            #[unroll]
            for i in 0..ROWS {
                let factor = a[starts[i] + depth * steps[1]];
                #[unroll]
                for j in 0..COLS {
                    sums[i][j] = P::add(sums[i][j], factor, panel[depth * COLS + j]);
                }
            }
        }
        // Whole rows leave the registers together, which is what leads a compiler to use vectors.
        let mut done = [[T::ZERO; COLS]; ROWS];
        #[unroll]
        for i in 0..ROWS {
            #[unroll]
            for j in 0..COLS {
                done[i][j] = sums[i][j];
            }
        }
        for i in 0..min(ROWS, sizes.rows - top) {
            for j in 0..min(COLS, sizes.cols - left) {
                let at = (top + i) * sizes.c + left + j;
                c[at] = terms.finish(done[i][j], if terms.reads_old() { c[at] } else { T::ZERO });
            }
        }
    }
}
