//! What a device says of itself in CUDA's terms, and the settings that it only remembers.

use cuport::{DeviceInfo, DeviceKind};
use cuport_compiler::MAX_GRID_BLOCKS;

use crate::context::{self, Slot};
use crate::kernel::DEFAULT_SHARED_BYTES;
use crate::{diff, registry, texture};

/// The most shared memory of a block on any of NVIDIA's GPUs.
pub const MAX_SHARED_BYTES: u64 = 227 << 10;
/// The compute capability that device code is compiled for, as the number in `sm_70`.
pub fn architecture() -> i32 {
    registry::program().architecture().map_or(70, i32::from)
}

pub const THREADS_PER_UNIT: i32 = 2048;
pub const BLOCKS_PER_UNIT: i32 = 32;
/// The alignment of the rows of pitched memory.
pub const PITCH_ALIGN: usize = 512;

/// What a program may set and read back, mostly to no effect.
pub struct Settings {
    pub flags: u32,
    pub cache: i32,
    pub banks: i32,
    /// By `cudaLimit`.
    pub limits: [usize; 7],
    pub pool_reuse: [i32; 3],
    pub pool_threshold: u64,
    /// The most bytes that the pool has held, and that have been in use.
    pub pool_highs: [u64; 2],
}

impl Default for Settings {
    fn default() -> Self {
        let log = 8 * cuport_compiler::report::LOG_WORDS;
        Self {
            flags: 8,
            cache: 0,
            banks: 1,
            limits: [1024, log, 8 << 20, 2, 2048, 64, 0],
            pool_reuse: [1; 3],
            pool_threshold: 0,
            pool_highs: [0; 2],
        }
    }
}

/// The shared memory that a kernel can ask for.
pub fn shared_bytes(info: &DeviceInfo) -> u64 {
    info.shared_memory_bytes.min(MAX_SHARED_BYTES)
}

/// A nominal PCI bus, which tells the devices apart: the ordinal.
pub fn bus(info: &DeviceInfo) -> usize {
    context::slots().into_iter().flatten().position(|slot| slot.info == info).unwrap_or(0)
}

/// The value of a `cudaDeviceAttr`, whose numbers are in `driver_types.h`.
pub fn attribute(info: &DeviceInfo, number: i32) -> Option<i32> {
    let value = match number {
        1 => info.max_block_threads,
        2..=4 => info.max_block_shape[number as usize - 2],
        5..=7 => MAX_GRID_BLOCKS[number as usize - 5],
        8 => shared_bytes(info).min(DEFAULT_SHARED_BYTES),
        81 | 97 => shared_bytes(info),
        16 => diff::recorded_units().unwrap_or(info.compute_units).into(),
        18 => (info.kind != DeviceKind::Gpu).into(),
        75 => architecture() as u64 / 10,
        76 => architecture() as u64 % 10,
        91 => (!registry::uses_arenas()).into(),
        95 => cuport::__raw::takes_ptx(info).into(),
        33 => bus(info) as u64,
        10 => 32,
        39 => THREADS_PER_UNIT as u64,
        106 => BLOCKS_PER_UNIT as u64,
        // Constant memory and registers.
        9 | 12 | 82 => 64 << 10,
        // Pitches, and the length of a linear texture.
        11 | 69 | 72 => i32::MAX as u64,
        // Alignments.
        14 | 30 => PITCH_ALIGN as u64,
        51 => 32,
        // Nominal clocks in kHz, bus width, cache size, and cost of doubles.
        13 | 36 => 1_000_000,
        37 => 256,
        38 => 4 << 20,
        87 => 2,
        // The sizes of arrays.
        21..=29 | 42 | 43 | 45..=49 | 55..=65 | 70 | 71 => texture::MAX_SIDE as u64,
        // The features that are there.
        15 | 19 | 31 | 40 | 41 | 79 | 80 | 83 | 89 | 99 | 115 => 1,
        _ if (1..=150).contains(&number) => 0,
        _ => return None,
    };
    Some(value as i32)
}

/// The attributes of the `size_t` fields of `cudaDeviceProp` after the first, in order.
const SIZES: [i32; 9] = [8, 11, 9, 14, 51, 30, 81, 97, 111];
/// The same for its `int` fields.
const NUMBERS: [i32; 96] = [
    12, 10, 1, 2, 3, 4, 5, 6, 7, 13, 75, 76, 15, 16, 17, 18, 19, 20, 21, 77, 69, 22, 23, 73, 74,
    70, 71, 72, 45, 46, 24, 25, 26, 47, 48, 49, 52, 42, 43, 27, 28, 29, 53, 54, 55, 56, 57, 58, 59,
    60, 61, 62, 63, 64, 65, 66, 67, 68, 31, 32, 33, 34, 50, 35, 40, 41, 36, 37, 38, 108, 39, 78,
    79, 80, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 95, 96, 100, 101, 106, 109, 99, 113, 115, 116,
    125, 120,
];

/// A `cudaDeviceProp`.
#[repr(C)]
pub struct Properties {
    name: [u8; 256],
    uuid: [u8; 16],
    memory_bytes: u64,
    sizes: [usize; SIZES.len()],
    numbers: [i32; NUMBERS.len()],
}

impl Properties {
    pub fn of(&Slot { info, memory_bytes, .. }: &Slot) -> Self {
        let value = |number| attribute(info, number).unwrap_or(0);
        Self {
            name: terminated(&info.name),
            uuid: terminated(&info.selector),
            memory_bytes,
            sizes: SIZES.map(|number| value(number) as usize),
            numbers: NUMBERS.map(value),
        }
    }
}

fn terminated<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|at| text.as_bytes().get(at).copied().filter(|_| at + 1 < N).unwrap_or(0))
}
