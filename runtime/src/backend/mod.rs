//! What the runtime needs from a driver, and the three drivers that provide it.
//!
//! A back end only forwards calls. Checking ranges, ordering streams, deferring frees and reading
//! reports happen above it, once for all of them.

mod bytes;
pub mod cuda;
pub mod faults;
pub mod image;
pub mod native;
pub mod opencl;
pub mod reference;

use std::any::Any;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use cuport_compiler::{Dialect, Options, ir};

pub use bytes::{copy_frozen, copy_streaming};

use crate::{DeviceInfo, Error, Result, Unavailable};

/// What a back end found on this machine.
#[derive(Default)]
pub struct Discovery {
    pub devices: Vec<Found>,
    pub unavailable: Vec<Unavailable>,
}

impl Discovery {
    fn add(&mut self, device: Result<Found, Unavailable>) {
        match device {
            Ok(found) => self.devices.push(found),
            Err(unavailable) => self.unavailable.push(unavailable),
        }
    }
}

/// A usable device.
pub struct Found {
    pub info: DeviceInfo,
    pub open: Box<dyn Fn() -> Result<Box<dyn Context>> + Send + Sync>,
}

/// An open device. It stays open until the process ends.
pub trait Context: Send + Sync {
    /// The source that it takes, if it does not run the IR itself.
    fn dialect(&self) -> Option<Dialect>;

    /// Whether two queues may change different bytes of one allocation at the same time.
    fn shares_allocations(&self) -> bool {
        false
    }

    /// The device's free memory by the driver's own count, if it keeps one.
    fn free_bytes(&self) -> Option<u64> {
        None
    }

    /// Allocates at least one byte, aligned to 32 or more and resident on the device. `None` means
    /// that there is no room.
    fn allocate(&self, bytes: usize) -> Result<Option<Memory>>;

    /// Frees memory.
    ///
    /// # Safety
    ///
    /// It came from [`Self::allocate`], and no work uses it now or later.
    unsafe fn free(&self, memory: Memory);

    /// Allocates host memory that the device copies to and from directly, if the driver will.
    fn lock_pages(&self, _bytes: usize) -> Option<Box<dyn LockedPages>> {
        None
    }

    /// The same for memory that exists, whose bytes stay as they are.
    ///
    /// # Safety
    ///
    /// The bytes outlast the result, and nothing uses them during this call.
    unsafe fn lock_range(&self, _start: *mut u8, _bytes: usize) -> Option<Box<dyn LockedPages>> {
        None
    }

    /// Allocates device memory that lies in the host's, with the pages through which the host sees it.
    fn allocate_on_host(&self, _bytes: usize) -> Option<(Memory, Box<dyn LockedPages>)> {
        None
    }

    /// Makes a queue that is independent of all others. Only a `measured` one has spans.
    fn queue(&self, measured: bool) -> Result<Box<dyn Queue>>;

    /// Has the driver record what `work` adds to a queue, if it can run that again for less.
    fn record(&self, _work: &dyn Fn(&dyn Queue) -> Result<()>) -> Result<Option<Box<dyn Replay>>> {
        Ok(None)
    }

    /// The way to share with other libraries, if it has a driver.
    fn interop(&self) -> Option<&dyn native::Interop> {
        None
    }

    /// Whether kernels can sample images.
    fn has_images(&self) -> bool {
        false
    }

    /// Makes an image whose values are unspecified, if the driver can.
    fn image(&self, _layout: &image::ImageLayout) -> Option<Box<dyn image::Image>> {
        None
    }

    /// Compiles and loads a kernel.
    fn build(&self, module: &ir::Module, options: Options) -> Result<Box<dyn Kernel>>;

    /// Builds kernels that share channels, if it has channels. Each then runs beside the later work
    /// of the queue that it is launched on, until it is [joined](Kernel::join).
    fn connect(&self, _kernels: &[(ir::Module, Options)]) -> Result<Option<Vec<Box<dyn Kernel>>>> {
        Ok(None)
    }

    /// Takes all kernels from a bundle from now on, if it is an FPGA.
    fn load_bundle(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }

    /// Compiles OpenCL C to a binary of the driver's, if it gives one.
    fn compile_ahead(&self, _name: &str, _source: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// As [`Self::allocate`], in one bank of the device's memory if it has such.
    fn allocate_in_bank(&self, bytes: usize, _bank: u32) -> Result<Option<Memory>> {
        self.allocate(bytes)
    }
}

/// Page-locked host memory. It is dropped only when no copy uses it.
pub trait LockedPages: Send + Sync {
    /// Its first byte.
    fn start(&self) -> *mut u8;
}

/// Work that runs in the order in which it is added.
///
/// # Safety
///
/// The unsafe methods share one contract: every byte that they name exists, is not empty, and is
/// on this queue's device or the host; device memory stays allocated until the work is done; and
/// the two sides of a copy do not overlap. A copy that `blocks` is done with host memory when it
/// returns. For any other, host memory stays until the work is done.
pub trait Queue: Any + Send + Sync {
    /// Copies consecutive bytes.
    unsafe fn copy(&self, transfer: Transfer, bytes: usize, blocks: bool) -> Result<()>;

    /// Copies a box in one step. `false` means that the driver does not take this box.
    unsafe fn copy_box(&self, transfer: Transfer, shape: &BoxShape, blocks: bool) -> Result<bool>;

    /// Repeats a pattern of 1, 2 or 4 bytes, whose size divides both the offset and `bytes`.
    unsafe fn fill(&self, to: Address, bytes: usize, pattern: &[u8]) -> Result<()>;

    /// Brings an allocation back to the device, if the driver may have moved it away.
    unsafe fn prefetch(&self, _memory: Memory) -> Result<()> {
        Ok(())
    }

    /// Times the commands that `work` adds. No other thread adds any meanwhile.
    fn measure(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Span>>>;

    /// Marks the end of the work added so far. Only a `timed` fence reads the device's clock.
    fn record(&self, timed: bool) -> Result<Box<dyn Fence>>;

    /// Holds later work back until a fence of the same device is reached.
    fn wait(&self, fence: &dyn Fence) -> Result<()>;

    /// Makes the device start on the work added so far, where the driver might hold it back.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Blocks until all work is done.
    fn finish(&self) -> Result<()>;
}

/// A point in a queue.
pub trait Fence: Any + Send + Sync {
    /// Whether the work before it is done.
    fn is_reached(&self) -> Result<bool>;

    /// Blocks until it is reached.
    fn finish(&self) -> Result<()>;

    /// The time since another fence of the same device, or zero if that came later. Both are timed
    /// and reached.
    fn elapsed_since(&self, earlier: &dyn Fence) -> Result<Duration>;
}

/// The time that some commands take on the device.
pub trait Span: Send + Sync {
    /// When they began by the host's clock, and how long they took, unless they are not done.
    fn read(&self) -> Result<Option<(Instant, Duration)>>;
}

/// Commands that the driver has recorded. It may be dropped while they run.
pub trait Replay: Send + Sync {
    /// Adds them to a queue of the same device.
    ///
    /// # Safety
    ///
    /// The memory that they name stays allocated until they are done.
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()>;
}

/// A loaded kernel.
pub trait Kernel: Send + Sync {
    /// What the layers above need to know of it.
    fn facts(&self) -> &KernelFacts;

    /// Adds a launch to a queue of the same device.
    ///
    /// # Safety
    ///
    /// The arguments fit the kernel's parameters, and their memory stays allocated until the
    /// kernel is done. The grid is not empty, and is within the device's limits.
    unsafe fn launch(&self, queue: &dyn Queue, launch: &Launch<'_>) -> Result<()>;

    /// Says why [`Self::launch`] would refuse a launch, before any of a pipeline's kernels starts.
    fn check(&self, _launch: &Launch<'_>) -> Result<()> {
        Ok(())
    }

    /// Holds a queue's later work back until a [connected](Context::connect) kernel is done.
    fn join(&self, _queue: &dyn Queue) -> Result<()> {
        Ok(())
    }
}

/// The properties of a loaded kernel.
pub struct KernelFacts {
    /// The user's name for it.
    pub name: String,
    /// What the site numbers in a report stand for.
    pub sites: Vec<ir::Site>,
    /// Whether it needs [`Launch::report`].
    pub takes_report: bool,
    /// The bytes of shared memory that it uses before any argument's.
    pub static_shared_bytes: u64,
    /// The bytes of memory that each thread has besides its registers, if the driver says.
    pub private_bytes: u64,
    /// The largest block that the driver promises to run. A larger one may still work.
    pub max_threads: u64,
    /// The only block that it runs, if its hardware is made for one.
    pub block: Option<[u64; 3]>,
}

impl KernelFacts {
    /// The error for a block that is larger than `limit`.
    pub fn block_too_large(&self, threads: u64, limit: u64) -> Error {
        Error::BlockTooLarge { kernel: self.name.clone(), threads, limit }
    }
}

/// One run of a kernel.
pub struct Launch<'a> {
    pub blocks: [u64; 3],
    pub threads: [u64; 3],
    /// One for each parameter of the IR kernel.
    pub args: &'a [Arg<'a>],
    pub report: Memory,
    pub tag: u32,
}

/// The value of one parameter.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Value(&'a [u8]),
    Pointer(Address),
    Shared { bytes: u64 },
}

impl<'a> Launch<'a> {
    fn value(&self, param: usize) -> &'a [u8] {
        let Arg::Value(bytes) = self.args[param] else { unreachable!("{param} is a value") };
        bytes
    }

    fn pointer(&self, param: usize) -> Address {
        let Arg::Pointer(address) = self.args[param] else { unreachable!("{param} is a pointer") };
        address
    }

    fn shared_bytes(&self, param: usize) -> u64 {
        let Arg::Shared { bytes } = self.args[param] else { unreachable!("{param} is shared") };
        bytes
    }
}

/// A driver's allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Memory {
    /// The address or handle.
    raw: u64,
    /// Tells it from an earlier allocation that had the same handle.
    serial: u64,
}

impl Memory {
    /// What stands for an allocation of no bytes, which drivers refuse to make.
    pub const NONE: Self = Self { raw: 0, serial: 0 };

    fn new(raw: u64) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { raw, serial: NEXT.fetch_add(1, Ordering::Relaxed) }
    }

    /// The place of one of its bytes.
    pub fn at(self, offset: usize) -> Address {
        Address { memory: self, offset }
    }
}

/// A byte of device memory.
#[derive(Clone, Copy)]
pub struct Address {
    memory: Memory,
    offset: usize,
}

impl Address {
    /// The place `bytes` further on.
    pub fn plus(self, bytes: usize) -> Self {
        self.memory.at(self.offset + bytes)
    }
}

/// Where a copy starts, on both sides. Host bytes may be uninitialised padding.
#[derive(Clone, Copy)]
pub enum Transfer {
    Upload { to: Address, from: *const u8 },
    Download { to: *mut u8, from: Address },
    OnDevice { to: Address, from: Address },
}

impl Transfer {
    /// Moves the start of each side on.
    pub fn plus(self, to_bytes: usize, from_bytes: usize) -> Self {
        match self {
            Self::Upload { to, from } => {
                Self::Upload { to: to.plus(to_bytes), from: from.wrapping_add(from_bytes) }
            }
            Self::Download { to, from } => {
                Self::Download { to: to.wrapping_add(to_bytes), from: from.plus(from_bytes) }
            }
            Self::OnDevice { to, from } => {
                Self::OnDevice { to: to.plus(to_bytes), from: from.plus(from_bytes) }
            }
        }
    }
}

/// The layout of a copy of rows and layers.
#[derive(Clone, Copy)]
pub struct BoxShape {
    /// The bytes in a row, the rows in a layer, and the layers.
    pub extent: [usize; 3],
    /// The bytes from row to row and from layer to layer. The first divides the second.
    pub to_pitch: [usize; 2],
    /// The same for the source.
    pub from_pitch: [usize; 2],
}

impl BoxShape {
    /// Consecutive bytes.
    pub fn linear(bytes: usize) -> Self {
        Self { extent: [bytes, 1, 1], to_pitch: [bytes; 2], from_pitch: [bytes; 2] }
    }

    /// The bytes that it copies.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.extent.iter().product()
    }

    /// Whether neither side has gaps.
    #[inline]
    pub fn is_dense(&self) -> bool {
        let [bytes, rows, layers] = self.extent;
        [self.to_pitch, self.from_pitch].into_iter().all(|[row, layer]| {
            (rows == 1 || row == bytes) && (layers == 1 || layer == bytes * rows)
        })
    }
}

impl dyn Queue {
    /// Copies a box in the fewest steps that the driver allows.
    ///
    /// # Safety
    ///
    /// See [`Queue`].
    pub unsafe fn copy_any(
        &self,
        transfer: Transfer,
        shape: &BoxShape,
        blocks: bool,
    ) -> Result<()> {
        let &BoxShape { extent: [bytes, rows, layers], to_pitch, from_pitch } = shape;
        // SAFETY: each call names the caller's bytes, or some of them.
        unsafe {
            if shape.is_dense() {
                return self.copy(transfer, shape.bytes(), blocks);
            }
            if !self.copy_box(transfer, shape, blocks)? {
                for (z, y) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
                    let start = |[row, layer]: [usize; 2]| z * layer + y * row;
                    self.copy(transfer.plus(start(to_pitch), start(from_pitch)), bytes, blocks)?;
                }
            }
        }
        Ok(())
    }
}

/// A back end's own type behind a queue or fence.
fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("devices are compared before a back end is called")
}

/// Up to eight bytes as a number.
#[inline]
pub fn word_of(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
