//! Launching a kernel of a design, under the rules of a board.

use std::sync::Arc;

use cuport_compiler::fpga::{self, Interface};
use cuport_compiler::{Argument, MAX_BLOCK_THREADS, ir};
use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY};

use crate::backend::opencl::ClContext;
use crate::backend::opencl::api::Owned;
use crate::backend::opencl::entry::{Entry, word_for};
use crate::backend::opencl::queue::ClQueue;
use crate::backend::{Arg, Kernel, KernelFacts, Launch, Memory, Queue, own};
use crate::{Error, Result};

pub struct FpgaKernel {
    /// Absent for an autorun kernel, which runs while the program is loaded.
    entry: Option<Entry>,
    interface: Interface,
    facts: KernelFacts,
    /// Its own, if it has channels.
    queue: Option<Arc<ClQueue>>,
}

impl FpgaKernel {
    pub(super) fn new(
        context: &ClContext,
        program: &Owned,
        module: &ir::Module,
        interface: Interface,
        queue: Option<Arc<ClQueue>>,
    ) -> Result<Self> {
        let is_launched = interface.launch != fpga::Launch::Autorun;
        let entry =
            || Entry::new(context.api, program, &interface.entry, interface.arguments.clone());
        let facts = KernelFacts {
            name: module.kernel().name.clone(),
            sites: module.sites.clone(),
            takes_report: interface.arguments.contains(&Argument::Report),
            static_shared_bytes: interface.static_shared_bytes,
            private_bytes: 0,
            max_threads: interface.max_threads.unwrap_or(MAX_BLOCK_THREADS),
            block: interface.block,
        };
        Ok(Self { entry: is_launched.then(entry).transpose()?, interface, facts, queue })
    }

    /// A buffer with the arguments that the signature has no room for.
    fn pack(&self, context: &ClContext, launch: &Launch<'_>) -> Result<Option<Owned>> {
        let mut bytes = Vec::new();
        for &(argument, offset) in &self.interface.packed {
            bytes.resize(offset as usize, 0);
            match argument {
                Argument::Value(param) => bytes.extend(launch.value(param)),
                _ => bytes.extend(word_for(argument, launch).to_le_bytes()),
            }
        }
        let (flags, start) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.as_mut_ptr().cast());
        // SAFETY: the driver copies the bytes before it returns.
        (!bytes.is_empty())
            .then(|| unsafe { context.buffer(flags, bytes.len(), start) })
            .transpose()
    }
}

impl Kernel for FpgaKernel {
    fn facts(&self) -> &KernelFacts {
        &self.facts
    }

    fn check(&self, launch: &Launch<'_>) -> Result<()> {
        let shared = |arg: &Arg<'_>| if let Arg::Shared { bytes } = *arg { bytes } else { 0 };
        let shared = launch.args.iter().map(shared).max().unwrap_or(0);
        let verdict = self.interface.check([launch.blocks, launch.threads], shared);
        verdict.map_err(|cause| Error::Unfit { kernel: self.facts.name.clone(), cause })
    }

    unsafe fn launch(&self, queue: &dyn Queue, launch: &Launch<'_>) -> Result<()> {
        self.check(launch)?;
        let (Some(entry), mut queue) = (&self.entry, own::<ClQueue>(queue)) else { return Ok(()) };
        if let Some(own) = &self.queue {
            own.wait(&*queue.record(false)?)?;
            queue = own;
        }
        // The driver keeps a buffer that is released until the kernel is done with it.
        let buffer = self.pack(&queue.context, launch)?;
        let packed = buffer.as_ref().map_or(Memory::NONE, |it| Memory::new(it.raw() as u64));
        let sizes = self.interface.work_items([launch.blocks, launch.threads]);
        // SAFETY: the trait's contract.
        unsafe { entry.launch(queue, launch, sizes, packed) }
    }

    fn join(&self, queue: &dyn Queue) -> Result<()> {
        self.queue.iter().try_for_each(|own| queue.wait(&*own.record(false)?))
    }
}
