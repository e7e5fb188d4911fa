//! The reference device: host memory and the IR's interpreter. Work is done as it is added.

use std::alloc::{Layout, alloc_zeroed};
use std::time::{Duration, Instant};

use cuport_compiler::interpret::{self, Interpreter};
use cuport_compiler::{Dialect, MAX_BLOCK_THREADS, Options, ir};
use parking_lot::Mutex;

use super::{
    Address, Arg, BoxShape, Context, Discovery, Fence, Found, Kernel, KernelFacts, Launch, Memory,
    Queue, Span, Transfer, copy_frozen, own,
};
use crate::device::{MAX_ALLOCATION_BYTES, MAX_BLOCK_SHAPE};
use crate::{DeviceInfo, DeviceKind, Error, Result, WarpSupport, os};

/// The one reference device.
pub fn discover() -> Discovery {
    let memory_bytes = os::host_memory_bytes().unwrap_or(MAX_ALLOCATION_BYTES);
    let info = DeviceInfo {
        selector: "reference".into(),
        name: "interpreter".into(),
        platform: "cuport".into(),
        driver: env!("CARGO_PKG_VERSION").into(),
        kind: DeviceKind::Reference,
        compute_units: 1,
        memory_bytes,
        max_allocation_bytes: memory_bytes,
        // More than any GPU has, so that whatever runs on one runs here.
        shared_memory_bytes: 256 << 10,
        max_block_threads: MAX_BLOCK_THREADS,
        max_block_shape: MAX_BLOCK_SHAPE,
        warps: WarpSupport::Native,
        f64: true,
        atomics_64: true,
        correct_rounding: true,
        denormals: true,
        fpga: false,
        architecture: None,
    };
    let found = Found { info, open: Box::new(|| Ok(Box::new(Host))) };
    Discovery { devices: vec![found], unavailable: Vec::new() }
}

/// An allocation. The interpreter borrows it whole, so even readers take turns.
type Bytes = Mutex<Vec<u8>>;

/// # Safety
///
/// The memory is this device's, and stays allocated for `'a`.
unsafe fn bytes_of<'a>(memory: Memory) -> &'a Bytes {
    // SAFETY: `allocate` made the handle from a box.
    unsafe { &*(memory.raw as *const Bytes) }
}

/// Locks several allocations, each once and in an order that rules out deadlock.
///
/// # Safety
///
/// As for [`bytes_of`].
unsafe fn with_locked<R>(
    mut memories: Vec<Memory>,
    work: impl FnOnce(&mut [&mut [u8]], &dyn Fn(Memory) -> usize) -> R,
) -> R {
    memories.sort_by_key(|memory| memory.serial);
    memories.dedup();
    // SAFETY: the caller's contract.
    let lock = |&memory| (memory != Memory::NONE).then(|| unsafe { bytes_of(memory) }.lock());
    let mut guards: Vec<_> = memories.iter().map(lock).collect();
    let slices = guards.iter_mut().map(|guard| guard.as_mut().map_or(&mut [][..], |bytes| bytes));
    let position = |memory: Memory| memories.partition_point(|other| other.serial < memory.serial);
    work(&mut slices.collect::<Vec<_>>(), &position)
}

/// The device, and each of its queues.
struct Host;

impl Context for Host {
    fn dialect(&self) -> Option<Dialect> {
        None
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        let Ok(layout) = Layout::array::<u8>(bytes.max(1)) else { return Ok(None) };
        // SAFETY: the layout is not empty. `vec!` would abort where this returns null.
        let start = unsafe { alloc_zeroed(layout) };
        Ok((!start.is_null()).then(|| {
            // SAFETY: the global allocator made and initialised that many bytes.
            let vector = unsafe { Vec::from_raw_parts(start, bytes, layout.size()) };
            Memory::new(Box::into_raw(Box::new(Bytes::new(vector))) as u64)
        }))
    }

    unsafe fn free(&self, memory: Memory) {
        // SAFETY: `allocate` made the handle from a box, which nothing uses any more.
        drop(unsafe { Box::from_raw(memory.raw as *mut Bytes) });
    }

    fn queue(&self, _: bool) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self))
    }

    fn build(&self, module: &ir::Module, options: Options) -> Result<Box<dyn Kernel>> {
        let interpreter = Interpreter::new(module, options.checked)?;
        let facts = KernelFacts {
            block: None,
            name: module.kernel().name.clone(),
            sites: interpreter.sites().to_vec(),
            takes_report: true,
            static_shared_bytes: module.static_shared_bytes(),
            private_bytes: 0,
            max_threads: MAX_BLOCK_THREADS,
        };
        Ok(Box::new(Interpreted { interpreter, facts }))
    }
}

impl Queue for Host {
    unsafe fn copy(&self, transfer: Transfer, bytes: usize, _: bool) -> Result<()> {
        let range = |at: Address| at.offset..at.offset + bytes;
        // SAFETY: the trait's contract.
        unsafe {
            match transfer {
                Transfer::Upload { to, from } => {
                    copy_frozen(&mut bytes_of(to.memory).lock()[range(to)], from);
                }
                Transfer::Download { to, from } => {
                    let source = bytes_of(from.memory).lock();
                    to.copy_from_nonoverlapping(source[range(from)].as_ptr(), bytes);
                }
                Transfer::OnDevice { to, from } => {
                    with_locked(vec![to.memory, from.memory], |buffers, position| {
                        let sides = [position(to.memory), position(from.memory)];
                        if let Ok([target, source]) = buffers.get_disjoint_mut(sides) {
                            target[range(to)].copy_from_slice(&source[range(from)]);
                        } else {
                            buffers[0].copy_within(range(from), to.offset);
                        }
                    });
                }
            }
        }
        Ok(())
    }

    unsafe fn copy_box(&self, _: Transfer, _: &BoxShape, _: bool) -> Result<bool> {
        Ok(false)
    }

    unsafe fn fill(&self, to: Address, bytes: usize, pattern: &[u8]) -> Result<()> {
        // SAFETY: the trait's contract.
        let mut memory = unsafe { bytes_of(to.memory) }.lock();
        let target = &mut memory[to.offset..][..bytes];
        target[..pattern.len()].copy_from_slice(pattern);
        let mut done = pattern.len();
        while done < bytes {
            target.copy_within(..done.min(bytes - done), done);
            done *= 2;
        }
        Ok(())
    }

    fn measure(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Span>>> {
        let start = Instant::now();
        work().map(|()| Some(Box::new((start, start.elapsed())) as _))
    }

    fn record(&self, _: bool) -> Result<Box<dyn Fence>> {
        Ok(Box::new(Instant::now()))
    }

    fn wait(&self, _: &dyn Fence) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl Fence for Instant {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn elapsed_since(&self, earlier: &dyn Fence) -> Result<Duration> {
        Ok(self.saturating_duration_since(*own(earlier)))
    }
}

impl Span for (Instant, Duration) {
    fn read(&self) -> Result<Option<Self>> {
        Ok(Some(*self))
    }
}

struct Interpreted {
    interpreter: Interpreter,
    facts: KernelFacts,
}

impl Kernel for Interpreted {
    fn facts(&self) -> &KernelFacts {
        &self.facts
    }

    unsafe fn launch(&self, _: &dyn Queue, launch: &Launch<'_>) -> Result<()> {
        let &Launch { blocks, threads, args, report, tag } = launch;
        let memories = args.iter().filter_map(|arg| match arg {
            Arg::Pointer(address) => Some(address.memory),
            _ => None,
        });
        // SAFETY: the trait's contract.
        let report = &mut unsafe { bytes_of(report) }.lock()[..];
        let run = |buffers: &mut [&mut [u8]], position: &dyn Fn(Memory) -> usize| {
            let convert = |arg: &Arg<'_>| match *arg {
                Arg::Value(bytes) => interpret::Arg::Value(bytes.to_vec()),
                Arg::Pointer(Address { memory, offset }) => {
                    interpret::Arg::Pointer { buffer: position(memory), offset: offset as u64 }
                }
                Arg::Shared { bytes } => interpret::Arg::Shared { bytes },
            };
            let args = &args.iter().map(convert).collect::<Vec<_>>();
            let buffers = &mut buffers.iter_mut().map(|bytes| &mut **bytes).collect::<Vec<_>>();
            self.interpreter.run(interpret::Launch { blocks, threads, args, buffers, report, tag })
        };
        // SAFETY: the trait's contract.
        unsafe { with_locked(memories.collect(), run) }.map_err(|trap| Error::Trap {
            kernel: self.facts.name.clone(),
            message: trap.to_string(),
        })
    }
}
