//! The reference device: host memory and the IR's interpreter. Work is done as it is added.

mod buffer;

use std::time::{Duration, Instant};

use cuport_compiler::interpret::check::Watch;
use cuport_compiler::interpret::{self, Interpreter};
use cuport_compiler::{Dialect, MAX_BLOCK_THREADS, Options, ir};

use super::{
    Address, Arg, BoxShape, Context, Discovery, Fence, Found, Kernel, KernelFacts, Launch, Memory,
    Queue, Span, Transfer, copy_frozen, own,
};
use crate::check::{self, Finding};
use crate::device::{MAX_ALLOCATION_BYTES, MAX_BLOCK_SHAPE};
use crate::{DeviceInfo, DeviceKind, Error, Result, WarpSupport, os};
use buffer::with_locked;
pub use buffer::{Buffer, buffer_of};

/// The one reference device.
pub fn discover() -> Discovery {
    Discovery { devices: vec![device(false)], unavailable: Vec::new() }
}

/// The device, or its form that has the checker watch every launch.
pub fn device(is_checked: bool) -> Found {
    let memory_bytes = os::host_memory_bytes().unwrap_or(MAX_ALLOCATION_BYTES);
    let info = DeviceInfo {
        selector: if is_checked { check::SELECTOR } else { "reference" }.into(),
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
        uuid: None,
    };
    Found { info, open: Box::new(move || Ok(Box::new(Host { is_checked }))) }
}

/// The device, and each of its queues.
#[derive(Clone, Copy)]
struct Host {
    is_checked: bool,
}

impl Context for Host {
    fn dialect(&self) -> Option<Dialect> {
        None
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        Ok(Buffer::allocate(bytes, self.is_checked))
    }

    unsafe fn free(&self, memory: Memory) {
        // SAFETY: the trait's contract.
        unsafe { Buffer::free(memory) };
    }

    fn queue(&self, _: bool) -> Result<Box<dyn Queue>> {
        Ok(Box::new(*self))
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
        Ok(Box::new(Interpreted { interpreter, facts, is_checked: self.is_checked }))
    }
}

impl Queue for Host {
    unsafe fn copy(&self, transfer: Transfer, bytes: usize, _: bool) -> Result<()> {
        let range = |at: Address| at.offset..at.offset + bytes;
        // SAFETY: the trait's contract.
        unsafe {
            match transfer {
                Transfer::Upload { to, from } => {
                    copy_frozen(buffer_of(to.memory).lock().write(range(to)), from);
                }
                Transfer::Download { to, from } => {
                    let source = buffer_of(from.memory).lock();
                    to.copy_from_nonoverlapping(source.bytes[range(from)].as_ptr(), bytes);
                }
                Transfer::OnDevice { to, from } => {
                    with_locked(vec![to.memory, from.memory], |buffers, position| {
                        let sides = [position(to.memory), position(from.memory)];
                        let unwritten = buffers[sides[1]].unwritten(range(from));
                        if let Ok([target, source]) = buffers.get_disjoint_mut(sides) {
                            target.write(range(to)).copy_from_slice(&source.bytes[range(from)]);
                        } else {
                            buffers[0].bytes.copy_within(range(from), to.offset);
                            buffers[0].write(range(to));
                        }
                        let moved = |at: usize| at - from.offset + to.offset;
                        for part in unwritten {
                            buffers[sides[0]].spoil(moved(part.start)..moved(part.end));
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
        let mut memory = unsafe { buffer_of(to.memory) }.lock();
        let target = memory.write(to.offset..to.offset + bytes);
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
    is_checked: bool,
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
        let report = &mut unsafe { buffer_of(report) }.lock().bytes[..];
        let (name, mut findings) = (&self.facts.name, Vec::new());
        let run = |all: &mut [&mut Buffer], position: &dyn Fn(Memory) -> usize| {
            let convert = |arg: &Arg<'_>| match *arg {
                Arg::Value(bytes) => interpret::Arg::Value(bytes.to_vec()),
                Arg::Pointer(Address { memory, offset }) => {
                    interpret::Arg::Pointer { buffer: position(memory), offset: offset as u64 }
                }
                Arg::Shared { bytes } => interpret::Arg::Shared { bytes },
            };
            let args = &args.iter().map(convert).collect::<Vec<_>>();
            let (mut buffers, mut shadows): (Vec<_>, Vec<_>) =
                all.iter_mut().map(|it| (&mut it.bytes[..], &mut it.tracker.shadow)).unzip();
            let launch =
                interpret::Launch { blocks, threads, args, buffers: &mut buffers, report, tag };
            if !self.is_checked {
                return self.interpreter.run(launch);
            }
            let mut found = Vec::new();
            let outcome = self
                .interpreter
                .check(launch, Watch { shadows: &mut shadows, findings: &mut found });
            let near = |buffer: usize, offset| all[buffer].tracker.near(offset);
            findings.extend(found.into_iter().map(|it| Finding::of_launch(name, it, near)));
            outcome
        };
        // SAFETY: the trait's contract.
        let outcome = unsafe { with_locked(memories.collect(), run) };
        check::conclude(name, findings)?;
        outcome.map_err(|trap| Error::Trap { kernel: name.clone(), message: trap.to_string() })
    }
}
