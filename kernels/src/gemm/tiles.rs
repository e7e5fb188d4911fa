//! The product on a GPU. A block has a tile of the result, and each thread some quads of that.
//!
//! Slabs of both operands pass through two buffers in shared memory. While one is multiplied, the
//! next slab is on its way into registers, so a slab costs one barrier. An operand is seen as lines,
//! which are the rows of `a` or the columns of `b`. Lines past the edge repeat the last, and the
//! first slab is the short one, so the main loop has no guards.

use cuport::prelude::*;

use super::{DEEP, Sizes, Terms, WIDE};
use crate::Scalar;
use crate::quads::{load, store};

/// Puts the halves of a slab in different banks, and keeps quads wide.
pub const PAD: usize = 4;

/// Which elements of an operand's slab one thread moves.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Feed<const LINES: usize, const DEPTH: usize, const EACH: usize> {
    layout: u32,
    /// The elements from one slab to the next.
    step: usize,
    /// Where each is in the next slab. With wide quads, only every fourth counts.
    places: [usize; EACH],
}

#[device]
impl<const LINES: usize, const DEPTH: usize, const EACH: usize> Feed<LINES, DEPTH, EACH> {
    /// The line and the depth of a thread's element `i`. Neighbouring threads read neighbours.
    fn cell(layout: u32, thread: usize, i: usize) -> (usize, usize) {
        let (run, threads) = (if layout & WIDE != 0 { 4 } else { 1 }, LINES * DEPTH / EACH);
        let (own, rest) = (thread * run, i / run * run * threads);
        // The thread's part and the rest have no bit in common, so their places add up.
        if layout & DEEP != 0 {
            let depth = own % 8 + (own / (8 * LINES) + rest / (8 * LINES)) * 8;
            (own / 8 % LINES + rest / 8 % LINES, depth + i % run)
        } else {
            (own % LINES + rest % LINES + i % run, own / LINES + rest / LINES)
        }
    }

    /// The tile has lines from `first`, of `count`. The first slab starts `missing` before the sum.
    fn new(layout: u32, pitch: usize, first: usize, count: usize, missing: usize) -> Self {
        let (along, down) = if layout & DEEP != 0 { (pitch, 1) } else { (1, pitch) };
        let last = if layout == WIDE { count - 4 } else { count - 1 };
        let mut places = [0; EACH];
        #[unroll]
        for i in 0..EACH {
            let (line, depth) = Self::cell(layout, thread_idx().x, i);
            let deep = depth.wrapping_sub(missing).wrapping_mul(down);
            places[i] = min(first + line, last).wrapping_mul(along).wrapping_add(deep);
        }
        Self { layout, step: down.wrapping_mul(DEPTH), places }
    }

    /// Reads the next slab, with zeros for its first `missing` terms.
    fn fetch<T: Scalar>(&self, from: &[T], missing: usize) -> [T; EACH] {
        let mut values = [T::ZERO; EACH];
        #[unroll]
        for i in 0..EACH {
            if Self::cell(self.layout, thread_idx().x, i).1 >= missing {
                if self.layout & WIDE == 0 {
                    values[i] = from[self.places[i]];
                } else if i % 4 == 0 {
                    [values[i], values[i + 1], values[i + 2], values[i + 3]] =
                        T::load_quad(from, self.places[i]);
                }
            }
        }
        values
    }

    fn advance(&mut self) {
        #[unroll]
        for i in 0..EACH {
            self.places[i] = self.places[i].wrapping_add(self.step);
        }
    }

    /// Writes a slab to the buffer that starts at `side`, by depth and then by line.
    fn stash<T: Scalar>(&self, values: [T; EACH], buffers: &mut [T], side: usize) {
        let (line, depth) = Self::cell(self.layout, thread_idx().x, 0);
        let buffer = &mut buffers[depth * (LINES + PAD) + line..][side..];
        #[unroll]
        for i in 0..EACH {
            let (line, depth) = Self::cell(self.layout, 0, i);
            let at = depth * (LINES + PAD) + line;
            if self.layout != WIDE {
                buffer[at] = values[i];
            } else if i % 4 == 0 {
                T::store_quad(buffer, at, [values[i], values[i + 1], values[i + 2], values[i + 3]]);
            }
        }
    }
}

/// A thread's lines at one depth: quads from `at`, with those of the warp's other `LANES` between.
#[device]
fn fragment<T: Scalar, const EACH: usize, const LANES: usize>(
    buffer: &[T],
    at: usize,
) -> [T; EACH] {
    let mut values = [T::ZERO; EACH];
    #[unroll]
    for q in 0..EACH / 4 {
        [values[4 * q], values[4 * q + 1], values[4 * q + 2], values[4 * q + 3]] =
            T::load_quad(buffer, at + q * LANES * 4);
    }
    values
}

/// The parameters after `EACH_COLS` follow from those before, but for `RESIDENT`.
#[kernel(block = ROWS * COLS / (EACH_ROWS * EACH_COLS), resident_blocks = RESIDENT)]
#[allow(clippy::too_many_arguments, reason = "a struct cannot hold slices")]
pub fn multiply_tiles<
    T: Scalar,
    P: Terms<T>,
    const ROWS: usize,
    const COLS: usize,
    const DEPTH: usize,
    const EACH_ROWS: usize,
    const EACH_COLS: usize,
    const EACH_A: usize,
    const EACH_B: usize,
    const CELLS: usize,
    const RESIDENT: usize,
>(
    terms: P,
    sizes: Sizes,
    #[specialize] a_layout: u32,
    #[specialize] b_layout: u32,
    #[specialize] c_is_wide: bool,
    #[specialize] is_batch: bool,
    a: &[T],
    b: &[T],
    c: &mut [T],
) {
    let own = if is_batch { block_idx().y } else { 0 };
    let (a, b) = (&a[own * sizes.batch.a..], &b[own * sizes.batch.b..]);
    let c = &mut c[own * sizes.batch.c..];
    // Each half has a slab of `a`, and then one of `b`.
    let (buffers, b_start) = (shared::<T, CELLS>(), DEPTH * (ROWS + PAD));
    let (block, blocks) = (block_idx().x as u32, sizes.cols.div_ceil(COLS) as u32);
    let (top, left) = ((block / blocks) as usize * ROWS, (block % blocks) as usize * COLS);

    // A warp is 4 × 8 lanes. Pairs of them share each address, which halves the cost of a read.
    let (lane, warp, warps) = (thread_idx().x % 32, thread_idx().x / 32, COLS / (8 * EACH_COLS));
    let row = warp / warps * 4 * EACH_ROWS + (lane / 16 * 2 + lane % 2) * 4;
    let col = warp % warps * 8 * EACH_COLS + lane / 2 % 8 * 4;

    let slabs = max(sizes.depth.div_ceil(DEPTH), 1);
    let missing = slabs * DEPTH - sizes.depth;
    let mut a_feed = Feed::<ROWS, DEPTH, EACH_A>::new(a_layout, sizes.a, top, sizes.rows, missing);
    let mut b_feed = Feed::<COLS, DEPTH, EACH_B>::new(b_layout, sizes.b, left, sizes.cols, missing);
    let (mut a_next, mut b_next) = (a_feed.fetch(a, missing), b_feed.fetch(b, missing));
    a_feed.stash(a_next, buffers, 0);
    b_feed.stash(b_next, &mut buffers[b_start..], 0);
    a_feed.advance();
    b_feed.advance();
    if slabs > 1 {
        (a_next, b_next) = (a_feed.fetch(a, 0), b_feed.fetch(b, 0));
    }
    sync_threads();

    let mut sums = [[T::ZERO; EACH_COLS]; EACH_ROWS];
    let mut a_part = fragment::<T, EACH_ROWS, 4>(&buffers[row..], 0);
    let mut b_part = fragment::<T, EACH_COLS, 8>(&buffers[b_start + col..], 0);
    let (mut side, mut to_come) = (0u32, slabs as u32);
    #[unroll(1)]
    while to_come > 0 {
        to_come -= 1;
        #[unroll]
        for depth in 0..DEPTH {
            if depth == DEPTH - 1 {
                side ^= (CELLS / 2) as u32;
                a_feed.stash(a_next, buffers, side as usize);
                b_feed.stash(b_next, &mut buffers[b_start..], side as usize);
                // These are used in the next round, so the assembler cannot put them off till then.
                a_feed.advance();
                b_feed.advance();
                if to_come > 1 {
                    (a_next, b_next) = (a_feed.fetch(a, 0), b_feed.fetch(b, 0));
                }
                sync_threads();
            }
            let (a_now, b_now, next) = (a_part, b_part, (depth + 1) % DEPTH);
            let (a_cells, b_cells) = (&buffers[row..], &buffers[b_start + col..]);
            a_part = fragment::<T, EACH_ROWS, 4>(&a_cells[side as usize..], next * (ROWS + PAD));
            b_part = fragment::<T, EACH_COLS, 8>(&b_cells[side as usize..], next * (COLS + PAD));
            #[unroll]
            for i in 0..EACH_ROWS {
                #[unroll]
                for step in 0..EACH_COLS {
                    // Turning at each row's end lets every product reuse an operand of the last.
                    let j = if i % 2 == 0 { step } else { EACH_COLS - 1 - step };
                    sums[i][j] = P::add(sums[i][j], a_now[i], b_now[j]);
                }
            }
        }
    }

    #[unroll]
    for i in 0..EACH_ROWS {
        #[unroll]
        for q in 0..EACH_COLS / 4 {
            let (y, x) = (top + row + i / 4 * 16 + i % 4, left + col + q * 32);
            let quad = [sums[i][4 * q], sums[i][4 * q + 1], sums[i][4 * q + 2], sums[i][4 * q + 3]];
            if y < sizes.rows && x < sizes.cols {
                write_quad(terms, quad, c_is_wide, c, y * sizes.c + x, sizes.cols - x);
            }
        }
    }
}

/// Writes the results of four sums, or of as many as there is `room` for in the row.
#[device]
fn write_quad<T: Scalar, P: Terms<T>>(
    terms: P,
    sums: [T; 4],
    wide: bool,
    c: &mut [T],
    at: usize,
    room: usize,
) {
    if wide {
        let mut quad = if terms.reads_old() { load(c, at, true) } else { [T::ZERO; 4] };
        #[unroll]
        for i in 0..4 {
            quad[i] = terms.finish(sums[i], quad[i]);
        }
        store(c, at, quad, true);
    } else {
        #[unroll]
        for i in 0..4 {
            if i < room {
                let old = if terms.reads_old() { c[at + i] } else { T::ZERO };
                c[at + i] = terms.finish(sums[i], old);
            }
        }
    }
}
