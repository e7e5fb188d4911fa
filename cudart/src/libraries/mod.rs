//! cuBLAS, cuRAND and NVML.
//!
//! An exported function checks its arguments and queues a [`Job`]. That finds the memory behind its
//! addresses only when it runs, so a graph can keep it. The kernels are all generic, which leaves them
//! out of FPGA bundles, and each is built at its first launch.

/// Exports functions that return a library's status, and whose bodies give a `Result` with the
/// module's `Fault`. Several names may share a body. Their callers keep the library's rules for them.
macro_rules! exports {
    ($($(fn $name:ident)|+ ($($arg:ident: $ty:ty),* $(,)?) $body:block)*) => {
        $(exports!(@each [$($name)+] ($($arg: $ty),*) $body);)*
    };
    (@each [$($name:ident)+] $parameters:tt $body:block) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> i32 {
            let outcome = $crate::libraries::shielded(|| -> Result { $body });
            outcome.unwrap_or(Err(Fault::Internal)).err().map_or(0, |fault| fault as i32)
        }
    )+};
}

mod blas;
mod nvml;
mod rand;

use std::cell::RefCell;
use std::sync::Arc;

use cuport::__raw::check::Label;
use cuport::__raw::{self as raw, HostPlace, Origin, Place};
use cuport::{Element, ViewMut};
use cuport_port::Flavor;

use crate::context::Context;
use crate::graph::Operation;
use crate::memory::mirror::Visit;
use crate::memory::{self, Storage};
use crate::status::{Result, Status};
use crate::stream::{self, Stream};
use crate::{mex, process};

/// Runs the body of an exported function. A panic gives `None`.
#[inline(always)]
fn shielded<T>(body: impl FnOnce() -> T) -> Option<T> {
    let mut outcome = None;
    crate::abi::shield(|| {
        outcome = Some(body());
        Ok(())
    });
    outcome
}

/// What one call does on a device.
pub struct Job {
    function: &'static str,
    work: Box<dyn Fn(&Turn<'_>) -> Result + Send + Sync>,
}

impl Job {
    pub fn run(&self, context: &Context, stream: &Stream) -> Result {
        Turn::take(self.function, context, stream, &self.work)
    }
}

/// NVIDIA's libraries are built without streams for each thread.
fn own_stream(handle: usize) -> usize {
    if handle == 0 { stream::LEGACY } else { handle }
}

/// Adds work to a stream, or to the graph that it is being captured into.
fn enqueue(
    function: &'static str,
    stream: usize,
    work: impl Fn(&Turn<'_>) -> Result + Send + Sync + 'static,
) -> Result {
    let job = Arc::new(Job { function, work: Box::new(work) });
    stream::enqueue(own_stream(stream), &Operation::Library(job))
}

/// Does work whose result the host needs, and waits for the stream.
fn wait_for<T>(
    function: &'static str,
    stream: usize,
    work: impl FnOnce(&Turn<'_>) -> Result<T>,
) -> Result<T> {
    let (context, stream) = stream::find(own_stream(stream))?;
    stream.refuse_capture().inspect_err(|_| {
        process::warn(format_args!(
            "{function} gives a result to the host, so no graph can hold it"
        ));
    })?;
    let result = Turn::take(function, context, &stream, work)?;
    stream.synchronize(context).map(|()| result)
}

/// Whether an address is one that the host cannot touch.
fn is_devices(address: usize) -> bool {
    memory::map().owner(address).is_some_and(|region| !region.is_host())
}

/// A call's turn in its stream.
pub struct Turn<'a> {
    function: &'static str,
    context: &'a Context,
    queue: &'a cuport::Stream,
    /// It begins with the first pinned or managed memory, and lasts until all work is queued.
    visit: RefCell<Option<Visit>>,
}

/// Bytes of device memory.
#[derive(Clone)]
struct Span {
    memory: raw::Memory,
    offset: usize,
    bytes: usize,
    /// What keeps working memory known to the checker.
    _tracked: Option<Arc<Tracked>>,
}

struct Tracked(raw::Memory);

impl Drop for Tracked {
    fn drop(&mut self) {
        self.0.untrack(0);
    }
}

impl Span {
    fn view<T: Element>(&self) -> cuport::Result<ViewMut<'_, T>> {
        self.memory.view(self.offset, self.bytes / size_of::<T>())
    }

    fn place(&self) -> Place<'_> {
        Place { memory: &self.memory, offset: self.offset, pitch: [self.bytes; 2] }
    }
}

impl Turn<'_> {
    fn take<T>(
        function: &'static str,
        context: &Context,
        stream: &Stream,
        work: impl FnOnce(&Turn<'_>) -> Result<T>,
    ) -> Result<T> {
        let outcome = stream.submit(context, |queue| {
            work(&Turn { function, context, queue, visit: RefCell::new(None) })
        });
        if context.device.info().fpga && matches!(outcome, Err(Status::NoKernelImageForDevice)) {
            process::warn(format_args!(
                "that kernel is the library's own, for {function}, and no bundle can hold it; \
                 write a kernel in the call's place"
            ));
        }
        outcome
    }

    /// The memory behind an argument, which has to lie in one allocation of this device's.
    fn reach(&self, argument: &str, address: usize, bytes: usize, writes: bool) -> Result<Span> {
        let (context, function) = (self.context, self.function);
        let refuse = |cause: &str| {
            process::fail(
                Status::IllegalAddress,
                format_args!("in {function}, `{argument}` {cause}"),
            )
        };
        let region = memory::map().near(address).cloned();
        let region = region.ok_or_else(|| refuse("is not device, pinned or managed memory"))?;
        let offset = region.offset_of(address, bytes).ok_or_else(|| {
            let (at, size) = (address.wrapping_sub(region.start) as isize, region.bytes);
            refuse(&format!("takes {bytes} bytes from byte {at} of an allocation that has {size}"))
        })?;
        if writes {
            mex::check_write(&region, function)?;
            region.bar_replicas();
        }
        let mut visit = self.visit.borrow_mut();
        let block = match &region.storage {
            Storage::Device(block) => Some(block),
            &Storage::Host(host) => {
                let visit = visit.get_or_insert_with(Visit::begin);
                visit.add(context, self.queue, &region, writes)?;
                visit.block(host)
            }
        };
        let block = block.filter(|block| block.ordinal == context.ordinal);
        let place =
            block.ok_or_else(|| refuse("is another device's memory"))?.place(offset, [0; 2]);
        Ok(Span { memory: place.memory.clone(), offset: place.offset, bytes, _tracked: None })
    }

    /// Memory whose values are unspecified. It may be dropped while queued work uses it.
    fn scratch(&self, bytes: usize) -> Result<Span> {
        let made = raw::Memory::new(&self.context.device, bytes.max(1), Some(self.queue), false)?;
        let (memory, _) = made.ok_or_else(|| {
            let cause = format_args!("{} needs {bytes} bytes more on the device", self.function);
            process::fail(Status::MemoryAllocation, cause)
        })?;
        let _tracked = (self.context.flavor == Flavor::Checked).then(|| {
            memory.track(0, Label::new("a library's working memory", bytes, Origin::Runtime));
            Arc::new(Tracked(memory.clone()))
        });
        Ok(Span { memory, offset: 0, bytes, _tracked })
    }

    /// Waits for the work before it.
    fn read(&self, from: &Span) -> Result<Vec<u8>> {
        let mut bytes = vec![0; from.bytes];
        let to = HostPlace { start: bytes.as_mut_ptr(), pitch: [from.bytes; 2], lasts: false };
        // SAFETY: the box is the vector.
        unsafe { raw::download(self.queue, to, from.place(), [from.bytes, 1, 1]) }?;
        Ok(bytes)
    }

    fn write(&self, to: &Span, bytes: &[u8]) -> Result {
        let (start, len) = (bytes.as_ptr().cast_mut(), bytes.len().min(to.bytes));
        let from = HostPlace { start, pitch: [len; 2], lasts: false };
        // SAFETY: the box lies in the slice.
        Ok(unsafe { raw::upload(self.queue, to.place(), from, [len, 1, 1]) }?)
    }
}

/// What a `libraryPropertyType` asks for.
fn version_part(part: i32, version: [i32; 3]) -> Option<i32> {
    version.get(usize::try_from(part).ok()?).copied()
}
