//! Emitted source, and how to call it.

use serde::{Deserialize, Serialize};

use crate::ir::Site;

/// The most threads in a block, on every device. Emitted source relies on it.
pub const MAX_BLOCK_THREADS: u64 = 1024;
/// The most blocks along x, y and z, on every device. Emitted source relies on it.
pub const MAX_GRID_BLOCKS: [u64; 3] = [(1 << 31) - 1, 65535, 65535];
/// The alignment in bytes of each array in shared memory.
pub const SHARED_ALIGN: u64 = 16;

/// One kernel as source for a device compiler.
#[derive(Clone, Debug)]
pub struct Program {
    /// The kernel's name in `source`.
    pub entry: String,
    /// A whole translation unit.
    pub source: String,
    /// Options that the device compiler needs to keep the kernel's meaning.
    pub flags: Vec<String>,
    /// The arguments of `entry`, in order. The signature in `source` is written from this list.
    pub arguments: Vec<Argument>,
    /// The bytes of shared memory that `source` declares.
    pub static_shared_bytes: u64,
    /// Launch each block as `(x * y * z, 1, 1)` threads. The number of blocks is unchanged.
    pub flat_block: bool,
    /// What the site numbers in a [`report`](crate::report) stand for.
    pub sites: Vec<Site>,
}

/// What to pass as one argument. A `usize` is the position of a parameter of the IR kernel, or of
/// one of the values that follow those for its textures.
///
/// Bundles store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    /// The parameter's bytes.
    Value(usize),
    /// The address that the parameter points to (CUDA).
    Address(usize),
    /// The `cl_mem` that the parameter points into, or null if there is none.
    Base(usize),
    /// The parameter's byte offset in that `cl_mem`, as a `u64`.
    Offset(usize),
    /// An image or a sampler (OpenCL).
    Object(usize),
    /// Local memory of the parameter's size, and never of size zero (OpenCL).
    LocalMemory(usize),
    /// Where the parameter starts in dynamic shared memory, as a `u32` multiple of
    /// [`SHARED_ALIGN`] (CUDA).
    SharedOffset(usize),
    /// The address or `cl_mem` of a [`report`](crate::report) buffer.
    Report,
    /// A `u32` of the host's choice, which the report repeats to say which kernel wrote to it.
    Tag,
    /// The block's size along an axis before flattening, as a `u32`.
    BlockDim(usize),
    /// The blocks along an axis, as a `u32`, for a kernel that loops over them.
    GridDim(usize),
    /// A `cl_mem` that holds the [packed](crate::fpga::Interface::packed) arguments.
    Packed,
}
