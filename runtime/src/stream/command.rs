//! The launches, copies and fills that stay on the device: queued, timed, or kept for a graph.

use smallvec::SmallVec;

use super::lane::Turn;
use crate::Result;
use crate::backend::{Address, Arg, BoxShape, Launch, Memory, Queue, Transfer};
use crate::launch::Built;
use crate::profile::{Activity, Work};

/// One command that a graph keeps.
#[derive(Clone)]
pub enum Command {
    Launch { built: Built, sizes: [[u64; 3]; 2], args: Vec<KeptArg>, bytes: u64 },
    Copy { to: Address, from: Address, shape: BoxShape },
    Fill { to: Address, bytes: usize, pattern: Vec<u8> },
}

/// An argument that owns its bytes.
#[derive(Clone)]
pub enum KeptArg {
    Value(Vec<u8>),
    Plain(Arg<'static>),
}

impl KeptArg {
    pub fn new(arg: &Arg<'_>) -> Self {
        match *arg {
            Arg::Value(bytes) => Self::Value(bytes.to_vec()),
            Arg::Pointer(address) => Self::Plain(Arg::Pointer(address)),
            Arg::Shared { bytes } => Self::Plain(Arg::Shared { bytes }),
        }
    }

    pub fn get(&self) -> Arg<'_> {
        match self {
            Self::Value(bytes) => Arg::Value(bytes),
            Self::Plain(arg) => *arg,
        }
    }
}

impl Command {
    pub fn takes_report(&self) -> bool {
        matches!(self, Self::Launch { built, .. } if built.kernel.facts().takes_report)
    }

    pub fn activity(&self) -> Activity {
        match *self {
            Self::Launch { built, sizes, bytes, .. } => Activity::kernel(built, sizes, bytes),
            Self::Copy { shape, .. } => Activity::new(Work::Copy, shape.bytes()),
            Self::Fill { bytes, .. } => Activity::new(Work::Fill, bytes),
        }
    }

    /// # Safety
    ///
    /// The queue is of its device, and its memory and the report stay until it is done.
    pub unsafe fn run(&self, queue: &dyn Queue, report: Memory) -> Result<()> {
        // SAFETY: the caller's contract, and that of the method that made it.
        unsafe {
            match *self {
                Self::Launch { built: Built { kernel, tag }, sizes, ref args, .. } => {
                    let args: SmallVec<[_; 32]> = args.iter().map(KeptArg::get).collect();
                    let [blocks, threads] = sizes;
                    kernel.launch(queue, &Launch { blocks, threads, args: &args, report, tag })
                }
                Self::Copy { to, from, ref shape } => {
                    queue.copy_any(Transfer::OnDevice { to, from }, shape, false)
                }
                Self::Fill { to, bytes, ref pattern } => queue.fill(to, bytes, pattern),
            }
        }
    }
}

/// The unsafe methods have the contracts of the back end's, for the memory that the turn claimed.
impl Turn<'_> {
    /// `bytes` gives the size of the memory that the kernel is passed.
    #[inline]
    pub unsafe fn launch(
        &mut self,
        built: Built,
        sizes: [[u64; 3]; 2],
        args: &[Arg<'_>],
        bytes: impl Fn() -> u64,
    ) -> Result<()> {
        if let Some(tape) = self.tape() {
            let args = args.iter().map(KeptArg::new).collect();
            tape.commands.push(Command::Launch { built, sizes, args, bytes: bytes() });
            return Ok(());
        }
        self.note_long_work();
        let (Built { kernel, tag }, [blocks, threads]) = (built, sizes);
        let report = if kernel.facts().takes_report { self.report()? } else { Memory::NONE };
        let launch = Launch { blocks, threads, args, report, tag };
        let activity = || Activity::kernel(built, sizes, bytes());
        // SAFETY: the caller's contract.
        self.lane.run(activity, |queue| unsafe { kernel.launch(queue, &launch) })
    }

    pub unsafe fn copy(&mut self, to: Address, from: Address, shape: BoxShape) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.add(Command::Copy { to, from, shape }) }
    }

    pub unsafe fn fill(&mut self, to: Address, bytes: usize, pattern: &[u8]) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.add(Command::Fill { to, bytes, pattern: pattern.to_vec() }) }
    }

    unsafe fn add(&mut self, command: Command) -> Result<()> {
        if let Some(tape) = self.tape() {
            tape.commands.push(command);
            return Ok(());
        }
        // SAFETY: the caller's contract.
        self.lane.run(|| command.activity(), |queue| unsafe { command.run(queue, Memory::NONE) })
    }
}
