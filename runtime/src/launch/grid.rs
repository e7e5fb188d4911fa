//! The shape of a launch.

use cuport_compiler::MAX_GRID_BLOCKS;

use crate::integer::Integer;
use crate::{DeviceInfo, Error, Result};

const AXES: [char; 3] = ['x', 'y', 'z'];

/// A size along one, two or three axes: an integer, or a pair or triple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid or block",
    label = "write an `i32`, `u32` or `usize`, or a pair or triple of them"
)]
pub trait Dims: sealed::Dims {}

impl<D: sealed::Dims> Dims for D {}

mod sealed {
    use super::Integer;

    pub trait Dims {
        /// The block that [`Grid::cover`](super::Grid::cover) starts from.
        const BLOCK: [u64; 3];

        fn sizes(self) -> [i128; 3];
    }

    impl<X: Integer> Dims for X {
        const BLOCK: [u64; 3] = [256, 1, 1];

        #[inline]
        fn sizes(self) -> [i128; 3] {
            [self.widen(), 1, 1]
        }
    }

    impl<X: Integer, Y: Integer> Dims for (X, Y) {
        const BLOCK: [u64; 3] = [32, 8, 1];

        #[inline]
        fn sizes(self) -> [i128; 3] {
            [self.0.widen(), self.1.widen(), 1]
        }
    }

    impl<X: Integer, Y: Integer, Z: Integer> Dims for (X, Y, Z) {
        const BLOCK: [u64; 3] = [32, 4, 2];

        #[inline]
        fn sizes(self) -> [i128; 3] {
            [self.0.widen(), self.1.widen(), self.2.widen()]
        }
    }
}

/// The blocks and threads of a launch.
///
/// Sizes are checked at the launch, which does nothing if the grid is empty. As in CUDA, a block
/// has at most 1024 threads and 64 along z, and a grid at most 2³¹ − 1 blocks along x and 65535
/// along y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(Shape);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Exact { blocks: [i128; 3], threads: [i128; 3] },
    Tiles { size: [i128; 3], threads: [i128; 3] },
    Cover { size: [i128; 3], block: [u64; 3] },
}

impl Grid {
    /// CUDA's `<<<blocks, threads>>>`.
    #[inline]
    pub fn new(blocks: impl Dims, threads: impl Dims) -> Self {
        Self(Shape::Exact { blocks: blocks.sizes(), threads: threads.sizes() })
    }

    /// Enough blocks of `threads` to have at least `size` threads along each axis.
    #[inline]
    pub fn tiles(size: impl Dims, threads: impl Dims) -> Self {
        Self(Shape::Tiles { size: size.sizes(), threads: threads.sizes() })
    }

    /// At least `size` threads along each axis, so the kernel has to guard its tail.
    ///
    /// Blocks are 256, 32 × 8 or 32 × 4 × 2 threads, unless the kernel, the device or a very long
    /// axis calls for another shape.
    #[inline]
    pub fn cover<D: Dims>(size: D) -> Self {
        Self(Shape::Cover { size: size.sizes(), block: D::BLOCK })
    }

    /// The same grid, with this block if the choice is cuport's.
    #[inline]
    pub(super) fn with_block(self, block: Option<[u64; 3]>) -> Self {
        match (self.0, block) {
            (Shape::Cover { size, .. }, Some(block)) => {
                Self(Shape::Tiles { size, threads: block.map(i128::from) })
            }
            _ => self,
        }
    }

    /// Whether the size of a block is cuport's to choose.
    pub(super) fn is_flexible(&self) -> bool {
        matches!(self.0, Shape::Cover { .. })
    }

    /// The blocks and the threads, within the limits of a device. A flexible block has at `most`
    /// so many threads.
    #[inline]
    pub(super) fn resolve(
        &self,
        device: &DeviceInfo,
        kernel: &str,
        most: u64,
    ) -> Result<[[u64; 3]; 2]> {
        let (blocks, threads) = match self.0 {
            Shape::Exact { blocks, threads } => (unsigned(blocks)?, unsigned(threads)?),
            Shape::Tiles { size, threads } => {
                let threads = unsigned(threads)?;
                if let Some(axis) = threads.iter().position(|&threads| threads == 0) {
                    return Err(block_shape(axis, 0, device));
                }
                (covering(unsigned(size)?, threads), threads)
            }
            Shape::Cover { size, block } => {
                let size = unsigned(size)?;
                let threads = fit(block, size, most, device.max_block_shape);
                (covering(size, threads), threads)
            }
        };

        let total = threads.into_iter().fold(1, u64::saturating_mul);
        if total > device.max_block_threads {
            return Err(Error::BlockTooLarge {
                kernel: kernel.into(),
                threads: total,
                limit: device.max_block_threads,
            });
        }
        for axis in 0..3 {
            if threads[axis] > device.max_block_shape[axis] {
                return Err(block_shape(axis, threads[axis], device));
            }
            let (blocks, limit) = (blocks[axis], MAX_GRID_BLOCKS[axis]);
            if blocks > limit {
                return Err(Error::GridTooLarge { axis: AXES[axis], blocks, limit });
            }
        }
        Ok([blocks, threads])
    }
}

/// The `block` of `#[kernel]`. A negative size counts as zero, which is refused.
#[doc(hidden)]
pub fn stated_block(threads: impl Dims) -> Option<[u64; 3]> {
    Some(threads.sizes().map(|size| size.max(0) as u64))
}

/// One of its other numbers.
#[doc(hidden)]
pub fn stated_count(count: impl Integer) -> Option<u64> {
    Some(count.widen().max(0) as u64)
}

fn block_shape(axis: usize, threads: u64, device: &DeviceInfo) -> Error {
    Error::BlockShape { axis: AXES[axis], threads, limit: device.max_block_shape[axis] }
}

#[inline]
fn unsigned(sizes: [i128; 3]) -> Result<[u64; 3]> {
    match sizes.iter().position(|&size| size < 0) {
        Some(axis) => Err(Error::NegativeGrid { axis: AXES[axis], size: sizes[axis] }),
        None => Ok(sizes.map(|size| size as u64)),
    }
}

fn covering(size: [u64; 3], threads: [u64; 3]) -> [u64; 3] {
    [0, 1, 2].map(|axis| size[axis].div_ceil(threads[axis]))
}

/// Reshapes a block of powers of two to have at most `most` threads and at most `longest` along
/// each axis, and to need no more blocks than a grid has if it can.
fn fit(mut block: [u64; 3], size: [u64; 3], most: u64, longest: [u64; 3]) -> [u64; 3] {
    for axis in [2, 1, 0] {
        while block[axis] > 1
            && (block.iter().product::<u64>() > most || block[axis] > longest[axis])
        {
            block[axis] /= 2;
        }
    }
    for axis in [1, 2] {
        while size[axis] > block[axis] * MAX_GRID_BLOCKS[axis] && 2 * block[axis] <= longest[axis] {
            let can_give = |&other: &usize| {
                other != axis
                    && block[other] > 1
                    && size[other] <= block[other] / 2 * MAX_GRID_BLOCKS[other]
            };
            let Some(donor) = [2, 1, 0].into_iter().find(can_give) else { break };
            (block[donor], block[axis]) = (block[donor] / 2, block[axis] * 2);
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use super::fit;
    use crate::device::MAX_BLOCK_SHAPE;

    #[test]
    fn a_covering_block_shrinks_to_the_limits() {
        assert_eq!(fit([256, 1, 1], [9, 1, 1], 1024, MAX_BLOCK_SHAPE), [256, 1, 1]);
        assert_eq!(fit([256, 1, 1], [9, 1, 1], 192, MAX_BLOCK_SHAPE), [128, 1, 1]);
        assert_eq!(fit([32, 4, 2], [9, 9, 9], 64, MAX_BLOCK_SHAPE), [32, 2, 1]);
        assert_eq!(fit([32, 8, 1], [9, 9, 1], 1024, [128, 1, 1]), [32, 1, 1]);
    }

    #[test]
    fn a_covering_block_grows_along_a_long_axis() {
        assert_eq!(fit([32, 8, 1], [2, 4_000_000, 1], 1024, MAX_BLOCK_SHAPE), [4, 64, 1]);
        assert_eq!(fit([32, 4, 2], [2, 2, 1_000_000], 1024, MAX_BLOCK_SHAPE), [16, 1, 16]);
    }
}
