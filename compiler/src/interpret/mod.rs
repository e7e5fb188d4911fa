//! The reference device: runs IR as it comes from a front end, with no pass applied.
//!
//! That makes it an independent account of what a kernel means, against which the passes and the
//! emitters are tested. Blocks run one after another. Within a block, threads run one after
//! another from each collective to the next, and in lockstep through whatever holds one.

pub mod check;
mod code;
mod lockstep;
mod lower;
mod memory;
mod operators;
mod thread;
mod warp;

use crate::error::CompileError;
use crate::ir::{Module, Site, Space};
use crate::valid;
use check::{Checker, Watch};
use code::{Code, Home};
use memory::{Memory, Region};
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
    /// A launch under the checker has made too many such accesses to go on.
    #[error("the launch was stopped after {} accesses out of range", check::MAX_STRAYS)]
    Astray,
    /// An integer division by zero.
    #[error("an integer was divided by zero")]
    DivisionByZero,
    /// A thread polls memory that no running thread changes.
    #[error(
        "a thread waits for a later block or for another branch, and the reference device runs \
         those one after another"
    )]
    Stalled,
    /// The arguments do not fit the kernel.
    #[error("the arguments do not match the kernel's parameters")]
    Arguments,
}

/// A kernel that is ready to run.
pub struct Interpreter {
    module: Module,
    code: Code,
}

impl Interpreter {
    /// Prepares a kernel, with or without its checks.
    pub fn new(module: &Module, checked: bool) -> Result<Self, CompileError> {
        valid::validate(module)?;
        let refuse = |message: &str| Err(CompileError::new(&module.kernel().span, message));
        if module.ported.is_some_and(|ported| ported.is_native) || !module.textures.is_empty() {
            return refuse("the reference device has neither PTX nor images");
        }
        let code = lower::module(module, checked);
        if module.globals.len() + code.slots.len() + code.params.len() > memory::MAX_REGIONS {
            return refuse("this kernel has too many arrays for the reference device");
        }
        Ok(Self { module: module.clone(), code })
    }

    /// What the site numbers in a report stand for.
    pub fn sites(&self) -> &[Site] {
        &self.module.sites
    }

    /// Runs the whole grid, or as far as the first failed check.
    pub fn run(&self, launch: Launch<'_, '_>) -> Result<(), Trap> {
        self.execute(launch, None)
    }

    /// The same under the [checker](check), which lets a thread go on after a bad access.
    pub fn check(&self, launch: Launch<'_, '_>, watch: Watch<'_, '_>) -> Result<(), Trap> {
        self.execute(launch, Some(watch))
    }

    fn execute(&self, launch: Launch<'_, '_>, watch: Option<Watch<'_, '_>>) -> Result<(), Trap> {
        let Launch { blocks, threads: shape, args, buffers, report, tag } = launch;
        let code = &self.code;
        let mut regions: Vec<Region<'_>> = Vec::new();
        regions.extend(self.module.globals.iter().map(|global| match global.space {
            Space::Shared => Region::shared(global.ty.size()),
            _ => Region::Constant(&global.bytes),
        }));
        // Only the checker holds a thread to the variable that its pointer came from.
        regions.extend(code.slots.iter().map(|slot| Region::Private {
            start: slot.range.start,
            bounds: if watch.is_some() { slot.range.clone() } else { 0..code.stack_bytes },
        }));
        let first_buffer = regions.len();
        regions.extend(buffers.iter_mut().map(|buffer| Region::Global(buffer)));
        let mut memory = Memory { regions };
        let values = self.bind(args, &mut memory, first_buffer)?;
        let checker = watch.map(|watch| {
            Checker::new(self, watch, (&memory, first_buffer), &values, [blocks, shape])
        });

        let mut threads: Vec<_> = (0..shape.iter().product::<u64>())
            .map(|rank| Thread::new(code, rank as usize, [blocks, shape]))
            .collect();
        let mut machine = Machine { code, memory, checker, report, tag, polls: 0, scratch: vec![] };
        let outcome = (0..blocks.iter().product()).try_for_each(|number: u64| {
            machine.memory.scramble_shared();
            machine.checker.iter_mut().for_each(|checker| checker.begin_block(number));
            let block = position(number, blocks);
            threads.iter_mut().for_each(|thread| thread.begin(code, block, &values));
            machine.run_block(&mut threads)
        });
        machine.checker.into_iter().for_each(Checker::finish);
        match outcome {
            Ok(()) | Err(Halt::Failed) => Ok(()),
            Err(Halt::Trap(trap)) => Err(trap),
        }
    }

    /// The bytes of each parameter. It adds dynamic shared memory to the regions.
    fn bind(
        &self,
        args: &[Arg],
        Memory { regions }: &mut Memory<'_>,
        first_buffer: usize,
    ) -> Result<Vec<Vec<u8>>, Trap> {
        let kernel = self.module.kernel();
        if args.len() != kernel.params.len() {
            return Err(Trap::Arguments);
        }
        let mut values = Vec::new();
        for ((arg, id), home) in args.iter().zip(&kernel.params).zip(&self.code.params) {
            let address = match *arg {
                Arg::Value(ref bytes) if bytes.len() as u64 == kernel.locals[id.0].ty.size() => {
                    values.push(bytes.clone());
                    continue;
                }
                Arg::Value(_) => return Err(Trap::Arguments),
                Arg::Pointer { buffer, offset } => match regions.get(first_buffer + buffer) {
                    Some(Region::Global([])) => offset,
                    Some(_) => memory::address(first_buffer + buffer, offset),
                    None => return Err(Trap::Arguments),
                },
                Arg::Shared { bytes } => {
                    regions.push(Region::shared(bytes));
                    memory::address(regions.len() - 1, 0)
                }
            };
            if matches!(home, Home::Slot(slot) if self.code.slots[*slot].range.len() != 8) {
                return Err(Trap::Arguments);
            }
            values.push(address.to_le_bytes().into());
        }
        Ok(values)
    }
}

/// Where the thread or block with a number is, counting along x, then y, then z.
fn position(number: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [number % width, number / width % height, number / width / height]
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

type Step<T> = Result<T, Halt>;

/// A launch in progress.
struct Machine<'a> {
    code: &'a Code,
    memory: Memory<'a>,
    checker: Option<Checker<'a>>,
    report: &'a mut [u8],
    tag: u32,
    /// The atomics and volatile reads since memory last changed or a thread last got on.
    polls: u64,
    /// Holds what is being copied.
    scratch: Vec<u8>,
}
