//! Untyped memory and kernels that are given as IR, for the CUDA runtime's C interface.
//!
//! It is no part of the interface. Streams order and free this memory as they do any other.

use cuport_compiler::{Dialect, Options, ir};
use smallvec::SmallVec;

use crate::backend::{Arg, Launch, LockedPages, Memory as Handle};
use crate::launch::Built;
use crate::memory::{Allocation, Layout, Region};
pub use crate::stack::with_large_stack;
use crate::stream::{Host, Use};
use crate::{Device, DeviceInfo, Error, Event, Result, Stream, device};

/// The devices that a spec stands for, unopened. A whole back end gives every GPU of one platform.
pub fn devices(spec: &str) -> Result<Vec<&'static DeviceInfo>> {
    device::find_all(spec)
}

/// The source that a device takes, if it does not run the IR itself.
pub fn dialect(device: &Device) -> Option<Dialect> {
    device.context().dialect()
}

/// Ten times the compute capability of a device that takes NVIDIA's PTX.
pub fn architecture(device: &Device) -> Option<u16> {
    device.info().architecture
}

/// Bytes of device memory.
pub struct Memory(Allocation);

/// A box of bytes in device memory, whose size is given apart.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// What holds it.
    pub memory: &'a Memory,
    /// Its first byte.
    pub offset: usize,
    /// The bytes from row to row and from layer to layer. The first divides the second.
    pub pitch: [usize; 2],
}

/// The bytes in a row, the rows in a layer, and the layers.
pub type Extent = [usize; 3];

impl Memory {
    /// Allocates bytes whose values are unspecified.
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        Allocation::new(device, bytes, 1).map(Self)
    }
}

/// Host memory that one device copies to and from at the full speed of its bus.
pub struct PinnedMemory(Box<dyn LockedPages>);

impl PinnedMemory {
    /// Allocates bytes whose values are unspecified, unless the driver has none to give.
    pub fn new(device: &Device, bytes: usize) -> Option<Self> {
        device.context().lock_pages(bytes).map(Self)
    }

    /// Its first byte.
    pub fn start(&self) -> *mut u8 {
        self.0.start()
    }
}

impl<'a> Place<'a> {
    fn region(self, extent: Extent) -> Result<Region<'a>> {
        let layout = bytes(self.offset, extent, self.pitch);
        let (end, len) = (self.offset.saturating_add(layout.span()), self.memory.0.bytes);
        if end > len {
            return Err(Error::OutOfRange { start: self.offset, end, len });
        }
        Ok(Region { allocation: &self.memory.0, layout })
    }
}

fn bytes(offset: usize, extent: Extent, pitch: [usize; 2]) -> Layout {
    Layout { offset, element_bytes: 1, extent, pitch }
}

/// Copies a box from the host, whose bytes are free again on return.
///
/// # Safety
///
/// `from` starts a readable box of that extent and pitch.
pub unsafe fn upload(
    stream: &Stream,
    to: Place<'_>,
    (from, pitch): (*const u8, [usize; 2]),
    extent: Extent,
) -> Result<()> {
    // SAFETY: the caller's contract.
    stream.copy_to_device(to.region(extent)?, unsafe { Host::new(from, bytes(0, extent, pitch)) })
}

/// Copies a box to the host, and waits for it.
///
/// # Safety
///
/// `to` starts a writable box of that extent and pitch.
pub unsafe fn download(
    stream: &Stream,
    (to, pitch): (*mut u8, [usize; 2]),
    from: Place<'_>,
    extent: Extent,
) -> Result<()> {
    // SAFETY: the caller's contract.
    stream.copy_to_host(unsafe { Host::new(to, bytes(0, extent, pitch)) }, from.region(extent)?)
}

/// Copies a box within a device. The two may overlap.
pub fn copy(stream: &Stream, to: Place<'_>, from: Place<'_>, extent: Extent) -> Result<()> {
    stream.copy_on_device(to.region(extent)?, from.region(extent)?)
}

/// Repeats a pattern, whose size divides that of a row.
pub fn fill(stream: &Stream, to: Place<'_>, extent: Extent, pattern: &[u8]) -> Result<()> {
    stream.fill_bytes(to.region(extent)?, pattern)
}

/// Makes the device start on queued work, without waiting for it.
#[inline]
pub fn flush(stream: &Stream) -> Result<()> {
    stream.lane.queue.flush()
}

/// Waits for queued work, and leaves its text and its failures for the next synchronising call.
pub fn finish(stream: &Stream) -> Result<()> {
    stream.lane.lock().finish()
}

/// As [`Stream::record`], but the event has no time, and costs less.
pub fn mark(stream: &Stream) -> Result<Event> {
    stream.mark(false)
}

/// Makes now what the first timed event and the first checked launch would make.
pub fn warm_up(stream: &Stream) -> Result<()> {
    stream.lane.lock().report()?;
    stream.record()?;
    stream.synchronize()
}

/// A loaded kernel. It lasts until the process ends.
#[derive(Clone, Copy)]
pub struct Kernel(Built);

/// The value of one parameter.
#[derive(Clone, Copy)]
pub enum Parameter<'a> {
    /// These bytes.
    Value(&'a [u8]),
    /// A pointer to global memory.
    Pointer {
        /// What it is derived from.
        memory: &'a Memory,
        /// Its distance from the start, which wraps.
        offset: usize,
        /// Whether the kernel may write through it.
        writes: bool,
    },
    /// A pointer that has this value and no memory.
    Nowhere(usize),
    /// A pointer to this many bytes of dynamic shared memory.
    Shared(u64),
}

impl Kernel {
    /// Compiles and loads a kernel.
    pub fn build(device: &Device, module: &ir::Module, options: Options) -> Result<Self> {
        Ok(Self(device.kernels().keep(device.context().build(module, options)?)))
    }

    /// The bytes of shared memory that it uses before any parameter's.
    pub fn static_shared_bytes(&self) -> u64 {
        self.0.kernel.facts().static_shared_bytes
    }

    /// Queues it.
    ///
    /// # Safety
    ///
    /// The stream is of the kernel's device, the parameters fit, and the grid is not empty and is
    /// within the device's limits. The kernel reaches only memory that exists.
    #[inline]
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        [blocks, threads]: [[u64; 3]; 2],
        parameters: &[Parameter<'_>],
    ) -> Result<()> {
        let mut args = SmallVec::<[Arg<'_>; 32]>::new();
        let mut uses = SmallVec::<[Use<'_>; 16]>::new();
        for parameter in parameters {
            args.push(match *parameter {
                Parameter::Value(bytes) => Arg::Value(bytes),
                Parameter::Pointer { memory: Memory(allocation), offset, writes } => {
                    uses.push((allocation, writes));
                    let layout = bytes(offset, [0; 3], [0; 2]);
                    Arg::Pointer(Region { allocation, layout }.address())
                }
                Parameter::Nowhere(address) => Arg::Pointer(Handle::NONE.at(address)),
                Parameter::Shared(bytes) => Arg::Shared { bytes },
            });
        }
        let Built { kernel, tag } = self.0;
        let mut turn = stream.lane.begin(&uses)?;
        let report = if kernel.facts().takes_report { turn.report()? } else { Handle::NONE };
        let launch = Launch { blocks, threads, args: &args, report, tag };
        // SAFETY: the caller's contract. Being among their users keeps the allocations alive.
        unsafe { kernel.launch(&*stream.lane.queue, &launch) }
    }
}
