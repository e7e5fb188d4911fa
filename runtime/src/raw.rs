//! Untyped memory and kernels that are given as IR, for the CUDA runtime's C interface and Python.
//!
//! It is no part of the interface. Streams order and free this memory as they do any other.

#[path = "raw/foreign.rs"]
mod foreign;
#[path = "raw/window.rs"]
mod window;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cuport_compiler::{Dialect, Options, ir};
use smallvec::SmallVec;

pub use self::foreign::{keeping_context, native_queue};
pub use self::window::Window;
pub use crate::backend::faults::{driver_objects, fail_call};
pub use crate::backend::image::{Edge, ImageLayout, Sampler};
use crate::backend::{self, Arg, Memory as Handle};
pub use crate::bundle::gather::VARIABLE as GATHER_VARIABLE;
pub use crate::bundle::{Draft, Manifest, Request, Seal, Setting, read_file};
pub use crate::cache::cache_folder;
pub use crate::compare::{Difference, Elements, Order, Verdict};
pub use crate::exit::report_at_exit;
use crate::launch::Built;
pub use crate::ledger::{Origin, Ticket, Trace};
pub use crate::memory::HostMemory;
use crate::memory::{Allocation, Layout, Pool, Region};
pub use crate::stack::with_large_stack;
use crate::stream::{Host, Lane, Use};
pub use crate::stream::{Position, Role, SMALL_BYTES, stage_on_every_device};
use crate::{Device, DeviceInfo, Element, Error, Event, Graph, Result, Stream, View, ViewMut};
use crate::{device, settings};

/// The checked reference device, and its findings.
pub mod check {
    pub use crate::check::{Finding, Kind, Label, Role, SELECTOR, Sink, Site, report, set_sink};
}

/// The devices that a spec stands for, unopened. A whole back end gives every GPU of one platform.
pub fn devices(spec: &str) -> Result<Vec<&'static DeviceInfo>> {
    device::find_all(spec)
}

/// The source that a device takes, if it does not run the IR itself.
pub fn dialect(device: &Device) -> Option<Dialect> {
    device.context().dialect()
}

/// Compiles OpenCL C to a binary of a device's driver, if that gives one.
pub fn compile_ahead(device: &Device, name: &str, source: &str) -> Result<Option<Vec<u8>>> {
    device.context().compile_ahead(name, source)
}

/// Ten times the compute capability of a device that takes NVIDIA's PTX.
pub fn architecture(device: &Device) -> Option<u16> {
    device.info().architecture
}

/// Whether a device is a GPU of NVIDIA's.
pub fn takes_ptx(info: &DeviceInfo) -> bool {
    info.architecture.is_some()
}

/// NVIDIA's management library and its handle for a device, if both are there.
pub fn nvml(info: &DeviceInfo) -> Option<(&'static libloading::Library, *mut std::ffi::c_void)> {
    backend::opencl::nvml::find(info.uuid?)
}

/// The size of a device's memory under the cap that it is opened with.
pub fn memory_bytes(info: &DeviceInfo) -> Result<u64> {
    Ok(info.memory_under(settings::get()?.memory_cap))
}

/// Makes a stream of any role.
pub fn stream(device: &Device, role: Role) -> Result<Stream> {
    Ok(Stream { lane: Lane::new(device, role)? })
}

/// Takes what a stream of [`Role::Recorder`] has been given.
pub fn graph(recorder: &Stream) -> Graph {
    Graph::from_recorder(recorder)
}

/// Counts bytes as live, and has `acquire` find room for them. `None` means that there is none.
#[inline]
pub fn charge<T, E: From<Error>>(
    device: &Device,
    bytes: usize,
    origin: Origin,
    acquire: impl FnOnce() -> Result<Option<T>, E>,
) -> Result<(Ticket, T), E> {
    device.charge(bytes, origin, acquire)
}

/// Lists host memory among the allocations that may leak.
pub fn charge_host(device: &Device, bytes: usize, origin: Origin) -> Option<Ticket> {
    let ticket = device.heap().host_ledger.reserve(bytes as u64, origin, u64::MAX);
    ticket.inspect(|ticket| ticket.confirm(origin))
}

/// Lists the live allocations as leaks that met this fate, if `CUPORT_LEAKS` asks for that.
pub fn report_leaks(device: &Device, fate: &str) {
    device.report_leaks(fate);
}

/// Gives cached memory back to the driver until at most so many bytes are left.
pub fn trim_to(device: &Device, bytes: u64) {
    device.heap().pool.shrink(device, bytes);
}

/// Sets how many bytes a device keeps cached, or goes back to the usual amount.
pub fn set_cache_limit(device: &Device, bytes: Option<u64>) {
    device.heap().pool.set_limit(bytes.unwrap_or(Pool::usual_limit(device.info())));
}

/// The one figure of [`Device::memory`], without asking the driver for the others.
pub fn cached_bytes(device: &Device) -> u64 {
    device.heap().pool.bytes()
}

/// Bytes of device memory. They count as live only through [`charge`].
#[derive(Clone)]
pub struct Memory(Arc<Allocation>);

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
    /// Allocates bytes whose values are unspecified, for work that starts on a stream or on any.
    /// It tells whether they are reused too. `None` means that there is no room.
    #[inline]
    pub fn new(
        device: &Device,
        bytes: usize,
        stream: Option<&Stream>,
        is_loose: bool,
    ) -> Result<Option<(Self, bool)>> {
        let bytes = device.check_size(bytes as u128)?;
        Ok(device.obtain(bytes, stream.map(|stream| &*stream.lane))?.map(|block| {
            let is_reused = block.is_reused;
            (Self(Allocation::of(device, block, bytes, None, is_loose)), is_reused)
        }))
    }

    /// Has some of its bytes cleared just before the next work that uses any.
    ///
    /// # Panics
    ///
    /// If the range is empty or not within it.
    pub fn clear_later(&self, range: Range<usize>) {
        assert!(range.start < range.end && range.end <= self.0.bytes);
        self.0.debt.add(range);
    }

    /// Takes back [`Self::clear_later`] for the range that starts here.
    pub fn cancel_clearing(&self, start: usize) {
        self.0.debt.cancel(start);
    }

    /// Tells the checker that an allocation starts here. Its bytes are zero, and count as unwritten.
    pub fn track(&self, start: usize, label: Arc<check::Label>) {
        self.0.track(|buffer| {
            // Pages that are never used are to stay untouched.
            let pages = buffer.bytes[start..][..label.bytes].chunks_mut(4096);
            pages
                .filter(|page| page.iter().fold(0, |all, byte| all | byte) != 0)
                .for_each(|it| it.fill(0));
            buffer.tracker.allocate(start, label);
        });
    }

    /// Has findings say something else of that allocation.
    pub fn relabel(&self, start: usize, label: Arc<check::Label>) {
        self.0.track(|buffer| buffer.tracker.relabel(start, label));
    }

    /// Tells the checker that it ends.
    pub fn untrack(&self, start: usize) {
        self.0.track(|buffer| buffer.tracker.free(start));
    }

    /// The first part of a range that the checker knows to be unwritten.
    pub fn unwritten(&self, range: Range<usize>) -> Option<Range<usize>> {
        self.0.track(|buffer| buffer.tracker.shadow.unwritten(range).next())?
    }

    /// Some of its bytes as elements, for a `#[kernel]` to read or write. Views may overlap.
    pub fn view<T: Element>(&self, offset: usize, len: usize) -> Result<ViewMut<'_, T>> {
        let all = Region { allocation: &self.0, layout: Layout::linear::<u8>(0, self.0.bytes) };
        let end = offset.saturating_add(len.saturating_mul(size_of::<T>()));
        View::<u8>::new(all).view(offset..end)?.cast().map(ViewMut)
    }

    /// Makes it go back to the driver when it is dropped, which then waits for its work.
    pub fn bypass_pool(&self) {
        self.0.is_pooled.store(false, Ordering::Relaxed);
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

/// A box of host memory, whose size is given apart.
#[derive(Clone, Copy)]
pub struct HostPlace {
    /// Its first byte.
    pub start: *mut u8,
    /// As for a [`Place`].
    pub pitch: [usize; 2],
    /// Whether it stays until the stream's work is done, so that a copy need not wait.
    pub lasts: bool,
}

impl HostPlace {
    unsafe fn host<'a, P>(self, start: P, extent: Extent) -> Host<'a, P> {
        // SAFETY: the contracts of the copies.
        unsafe {
            let host = Host::new(start, bytes(0, extent, self.pitch));
            if self.lasts { host.lasting() } else { host }
        }
    }
}

/// Copies a box from the host.
///
/// # Safety
///
/// `from` is a readable box of that extent.
pub unsafe fn upload(
    stream: &Stream,
    to: Place<'_>,
    from: HostPlace,
    extent: Extent,
) -> Result<()> {
    // SAFETY: the caller's contract.
    stream.copy_to_device(to.region(extent)?, unsafe { from.host(from.start.cast_const(), extent) })
}

/// Copies a box to the host.
///
/// # Safety
///
/// `to` is a writable box of that extent.
pub unsafe fn download(
    stream: &Stream,
    to: HostPlace,
    from: Place<'_>,
    extent: Extent,
) -> Result<()> {
    // SAFETY: the caller's contract.
    stream.copy_to_host(unsafe { to.host(to.start, extent) }, from.region(extent)?)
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

/// Makes now what the first timed event, checked launch and small copy would make.
pub fn warm_up(stream: &Stream) -> Result<()> {
    stream.lane.lock().report()?;
    let device = stream.device();
    device.staging().take(device, true).into_iter().for_each(|it| device.staging().give(it, None));
    stream.record()?;
    stream.synchronize()
}

/// Whether a device's kernels can sample images.
pub fn has_images(device: &Device) -> bool {
    device.context().has_images()
}

/// Elements that the device samples itself. Its user orders the streams that load and read it.
pub struct Image(Box<dyn backend::image::Image>, ImageLayout);

/// An image and a sampler, for as long as the image lasts.
pub type ImageParameters = [Parameter<'static>; 2];

/// An object of the driver's.
#[derive(Clone, Copy)]
pub struct Object(Handle);

impl Image {
    /// Makes one whose values are unspecified, if the driver can.
    pub fn new(device: &Device, layout: ImageLayout) -> Option<Self> {
        Some(Self(device.context().image(&layout)?, layout))
    }

    /// What it holds.
    pub fn layout(&self) -> ImageLayout {
        self.1
    }

    /// Fills a box of it from elements that lie one after another, on a stream of its device.
    pub fn load(
        &self,
        stream: &Stream,
        from: Place<'_>,
        start: Extent,
        size: Extent,
    ) -> Result<()> {
        let element = self.1.channel.size() as usize * usize::from(self.1.channels);
        let bytes = size.into_iter().fold(element, usize::saturating_mul);
        let from = Place { pitch: [bytes; 2], ..from }.region([bytes, 1, 1])?;
        stream.lane.refuse_recording("a copy to an image")?;
        let _turn = stream.lane.begin(&[(from.allocation, false)])?;
        // SAFETY: the bytes exist, and the turn keeps them alive. The driver checks the box.
        unsafe { self.0.load(&*stream.lane.queue, from.address(), start, size) }
    }

    /// What to pass to a kernel, unless the driver has no such sampler.
    pub fn parameters(&self, sampler: Sampler) -> Option<ImageParameters> {
        Some(self.0.arguments(sampler)?.map(|handle| Parameter::Object(Object(handle))))
    }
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
    /// An image or a sampler.
    Object(Object),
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

    /// The bytes of memory that each thread has besides its registers.
    pub fn private_bytes(&self) -> u64 {
        self.0.kernel.facts().private_bytes
    }

    /// Queues it. `passed` gives the size of the memory that it is passed, for a profile.
    ///
    /// # Safety
    ///
    /// The stream is of the kernel's device, the parameters fit, and the grid is not empty and is
    /// within the device's limits. The kernel reaches only memory that exists.
    #[inline]
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        sizes: [[u64; 3]; 2],
        parameters: &[Parameter<'_>],
        passed: impl Fn() -> u64,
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
                Parameter::Object(Object(handle)) => Arg::Pointer(handle.at(0)),
                Parameter::Shared(bytes) => Arg::Shared { bytes },
            });
        }
        // SAFETY: the caller's contract. Being among their users keeps the allocations alive.
        unsafe { stream.lane.begin(&uses)?.launch(self.0, sizes, &args, passed) }
    }
}
