//! The reference device: runs IR as it comes from a front end, with no pass applied.
//!
//! That makes it an independent account of what a kernel means, against which the passes and the
//! emitters are tested. Blocks run one after another. Within a block, threads run one after
//! another from each collective to the next, and in lockstep through whatever holds one.

mod lockstep;
mod memory;
mod thread;
mod warp;

use crate::error::CompileError;
use crate::ir::{Effects, Function, Module, Site, Space};
use crate::{SHARED_ALIGN, valid};
use memory::{Memory, Region, Value};
use thread::Thread;

/// An argument for a parameter of the kernel.
#[derive(Clone, Debug)]
pub enum Arg {
    /// The bytes of a value.
    Value(Vec<u8>),
    /// A place in one of [`Launch::buffers`]. If that is empty, the offset is the whole address.
    Pointer {
        /// The buffer's position.
        buffer: usize,
        /// In bytes.
        offset: u64,
    },
    /// Dynamic shared memory.
    Shared {
        /// Its size.
        bytes: u64,
    },
}

/// One run of a kernel.
pub struct Launch<'a, 'b> {
    /// The number of blocks along each axis.
    pub blocks: [u64; 3],
    /// The number of threads in a block along each axis.
    pub threads: [u64; 3],
    /// One for each parameter.
    pub args: &'a [Arg],
    /// Global memory.
    pub buffers: &'a mut [&'b mut [u8]],
    /// A whole [`report`](crate::report) buffer.
    pub report: &'a mut [u8],
    /// What the report calls this kernel.
    pub tag: u32,
}

/// Something that a real device would not have survived, or would have got silently wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Trap {
    /// An access outside the allocation that its pointer came from.
    #[error("{bytes} bytes were accessed at offset {offset} of an allocation of {size} bytes")]
    OutOfBounds {
        /// Where the access starts.
        offset: i64,
        /// Its size.
        bytes: u64,
        /// The allocation's size.
        size: u64,
    },
    /// An integer division by zero.
    #[error("an integer was divided by zero")]
    DivisionByZero,
    /// The arguments do not fit the kernel.
    #[error("the arguments do not match the kernel's parameters")]
    Arguments,
}

/// Where a function's variables lie in its frame.
struct Frame {
    offsets: Vec<u64>,
    size: u64,
}

impl Frame {
    fn of(function: &Function) -> Self {
        let mut size = 0u64;
        let mut offsets = Vec::new();
        for local in &function.locals {
            offsets.push(size.next_multiple_of(local.ty.align()));
            size = size.next_multiple_of(local.ty.align()) + local.ty.size();
        }
        Self { offsets, size: size.next_multiple_of(SHARED_ALIGN) }
    }
}

/// A kernel that is ready to run.
pub struct Interpreter {
    module: Module,
    checked: bool,
    effects: Vec<Effects>,
    frames: Vec<Frame>,
}

impl Interpreter {
    /// Prepares a kernel, with or without its checks.
    pub fn new(module: &Module, checked: bool) -> Result<Self, CompileError> {
        valid::validate(module)?;
        if module.ported.is_some_and(|ported| ported.is_native) || !module.textures.is_empty() {
            return Err(CompileError::new(
                &module.kernel().span,
                "the reference device has neither PTX nor images",
            ));
        }
        let frames = module.functions.iter().map(Frame::of).collect();
        Ok(Self { module: module.clone(), checked, effects: Effects::of_module(module), frames })
    }

    /// What the site numbers in a report stand for.
    pub fn sites(&self) -> &[Site] {
        &self.module.sites
    }

    /// Runs the whole grid, or as far as the first failed check.
    pub fn run(&self, launch: Launch<'_, '_>) -> Result<(), Trap> {
        let Launch { blocks, threads: shape, args, buffers, report, tag } = launch;
        let kernel = self.module.kernel();
        if args.len() != kernel.params.len() {
            return Err(Trap::Arguments);
        }
        let mut regions: Vec<Region<'_>> = Vec::new();
        regions.extend(self.module.globals.iter().map(|global| match global.space {
            Space::Shared => Region::shared(global.ty.size()),
            _ => Region::Constant(&global.bytes),
        }));
        let first_buffer = regions.len();
        let is_absent: Vec<bool> = buffers.iter().map(|buffer| buffer.is_empty()).collect();
        regions.extend(buffers.iter_mut().map(|buffer| Region::Global(buffer)));
        let mut values = Vec::new();
        for (arg, id) in args.iter().zip(&kernel.params) {
            let ty = &kernel.locals[id.0].ty;
            values.push(match arg {
                Arg::Value(bytes) if bytes.len() as u64 == ty.size() => Value::read(ty, bytes),
                Arg::Value(_) => return Err(Trap::Arguments),
                Arg::Pointer { buffer, offset } if is_absent[*buffer] => Value::Bits(*offset),
                Arg::Pointer { buffer, offset } => {
                    Value::Bits(memory::address(first_buffer + buffer, *offset))
                }
                Arg::Shared { bytes } => {
                    regions.push(Region::shared(*bytes));
                    Value::Bits(memory::address(regions.len() - 1, 0))
                }
            });
        }

        let mut machine = Machine {
            program: self,
            memory: Memory { regions },
            blocks,
            shape,
            block: [0; 3],
            report,
            tag,
        };
        let mut threads: Vec<Thread> = positions(shape)
            .enumerate()
            .map(|(rank, position)| Thread::new(rank, position))
            .collect();
        for block in positions(blocks) {
            machine.block = block;
            machine.memory.scramble_shared();
            match machine.run_block(&mut threads, &values) {
                Ok(()) => {}
                Err(Halt::Failed) => break,
                Err(Halt::Trap(trap)) => return Err(trap),
            }
        }
        Ok(())
    }
}

fn positions([width, height, depth]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// Why a launch ends early.
enum Halt {
    /// A check failed, and the report says which.
    Failed,
    Trap(Trap),
}

impl From<Trap> for Halt {
    fn from(trap: Trap) -> Self {
        Self::Trap(trap)
    }
}

/// A launch in progress.
struct Machine<'a> {
    program: &'a Interpreter,
    memory: Memory<'a>,
    blocks: [u64; 3],
    shape: [u64; 3],
    /// The position of the block that is running.
    block: [u64; 3],
    report: &'a mut [u8],
    tag: u32,
}
