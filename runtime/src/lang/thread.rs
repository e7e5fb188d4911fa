//! Where a thread is in its grid.

use super::needs_a_grid;
use crate::DeviceStruct;
use crate::expansion::intrinsic;

/// A position or a size along three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceStruct)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

/// The thread's position in its block: CUDA's `threadIdx`.
#[intrinsic]
pub fn thread_idx() -> Dim3 {
    needs_a_grid()
}

/// The block's position in the grid: CUDA's `blockIdx`.
#[intrinsic]
pub fn block_idx() -> Dim3 {
    needs_a_grid()
}

/// The threads in a block: CUDA's `blockDim`.
#[intrinsic]
pub fn block_dim() -> Dim3 {
    needs_a_grid()
}

/// The blocks in the grid: CUDA's `gridDim`.
#[intrinsic]
pub fn grid_dim() -> Dim3 {
    needs_a_grid()
}

/// The thread's position in the grid: `block_idx() * block_dim() + thread_idx()` on each axis.
#[intrinsic]
pub fn global_idx() -> Dim3 {
    needs_a_grid()
}

/// The thread's number in its block, counting along x, then y, then z.
#[intrinsic]
pub fn thread_rank() -> usize {
    needs_a_grid()
}
