//! What is measured: each kernel with its size, its grid and its amount of work.

use cuport::Result;
use cuport::prelude::*;

use crate::kernels;

/// The buffers that every kernel takes.
pub struct Buffers {
    pub inputs: [Buffer<f32>; 2],
    pub output: Buffer<f32>,
}

pub struct Case {
    /// Also the name of the peer in `peers/kernels.cu`.
    pub name: &'static str,
    /// The length of a vector, or the side of a matrix.
    pub n: usize,
    /// The elements of each buffer.
    pub len: usize,
    pub blocks: (usize, usize),
    pub threads: (usize, usize),
    /// The gigabytes or teraflops of one launch.
    pub work: f64,
    pub unit: &'static str,
    launch: fn(&Stream, Grid, bool, &mut Buffers, usize) -> Result<()>,
}

impl Case {
    /// # Safety
    ///
    /// Unless `checked`, the buffers have at least `len` elements.
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        checked: bool,
        buffers: &mut Buffers,
    ) -> Result<()> {
        (self.launch)(stream, Grid::new(self.blocks, self.threads), checked, buffers, self.n)
    }
}

macro_rules! case {
    ($kernel:ident, $n:expr, $len:expr, $blocks:expr, $threads:expr, $work:expr, $unit:expr) => {
        Case {
            name: stringify!($kernel),
            n: $n,
            len: $len,
            blocks: $blocks,
            threads: $threads,
            work: $work,
            unit: $unit,
            launch: |stream, grid, checked, Buffers { inputs: [a, b], output }, n| {
                let (a, b) = (a.view(..)?.cast()?, b.view(..)?.cast()?);
                let output = output.view_mut(..)?.cast()?;
                if checked {
                    return kernels::$kernel::launch(stream, grid, a, b, output, n);
                }
                // SAFETY: the contract of `Case::launch`.
                unsafe { kernels::$kernel::launch_unchecked(stream, grid, a, b, output, n) }
            },
        }
    };
}

/// The cases for vectors of `n` elements, for grids of `side` squared, and for products of matrices
/// of `order` squared. `n` is a multiple of 4, and `order` of 64.
pub fn all(n: usize, side: usize, order: usize) -> Vec<Case> {
    let gigabytes = |floats: usize| 4.0 * floats as f64 / 1e9;
    let teraflops = 2.0 * (order as f64).powi(3) / 1e12;
    let (area, across) = (side * side, side.div_ceil(32));
    let square = |tile: usize| (order / tile, order / tile);
    vec![
        case!(triad, n, n, (n.div_ceil(256), 1), (256, 1), gigabytes(3 * n), "GB/s"),
        case!(triad_float4, n, n, (n.div_ceil(1024), 1), (256, 1), gigabytes(3 * n), "GB/s"),
        case!(gather, n, n, (n.div_ceil(256), 1), (256, 1), gigabytes(3 * n), "GB/s"),
        case!(
            stencil,
            side,
            area,
            (across, side.div_ceil(8)),
            (32, 8),
            gigabytes(2 * area),
            "GB/s"
        ),
        case!(transpose, side, area, (across, across), (32, 8), gigabytes(2 * area), "GB/s"),
        case!(reduction, n, n, (n.div_ceil(256 * 128), 1), (256, 1), gigabytes(n), "GB/s"),
        case!(matmul, order, order * order, square(32), (32, 32), teraflops, "TFLOP/s"),
        case!(matmul_registers, order, order * order, square(64), (16, 16), teraflops, "TFLOP/s"),
    ]
}

/// Whole numbers from -2 to 2, so that every result is exact, fused or not and in any order.
pub fn input(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(random.i8(-2..=2))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_the_host(case: &Case, a: &[f32], b: &[f32]) -> Vec<f32> {
        let n = case.n;
        let inside = |at: usize| (1..n - 1).contains(&at);
        let element = |i: usize| match case.name {
            "triad" | "triad_float4" => a[i] + 3.0 * b[i],
            "stencil" if inside(i / n) && inside(i % n) => {
                (4.0 * a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) / 8.0
            }
            "transpose" => a[i % n * n + i / n],
            "reduction" if i == 0 => a.iter().sum(),
            "gather" if i + 4 < n => a[i + b[i].abs() as usize],
            "gather" | "stencil" | "reduction" => 0.0,
            _ => (0..n).map(|k| a[i / n * n + k] * b[k * n + i % n]).sum(),
        };
        (0..case.len).map(element).collect()
    }

    #[dual_test]
    fn the_measured_kernels_are_right(stream: &Stream) -> Result<()> {
        for case in all(33_000, 70, 64) {
            let (a, b) = (input(1, case.len), input(2, case.len));
            for checked in [true, false] {
                let inputs = [stream.upload(&a)?, stream.upload(&b)?];
                let mut buffers = Buffers { inputs, output: stream.zeros(case.len)? };
                // SAFETY: the buffers have the case's length.
                unsafe { case.launch(stream, checked, &mut buffers) }?;
                assert!(
                    stream.download(&buffers.output)? == on_the_host(&case, &a, &b),
                    "{}",
                    case.name
                );
            }
        }
        Ok(())
    }
}
