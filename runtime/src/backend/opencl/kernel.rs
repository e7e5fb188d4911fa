//! Building and launching OpenCL kernels.

use std::sync::OnceLock;

use cuport_compiler::{Argument, Dialect, Options, Warps, ir};
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::{CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE};

use super::api::query;
use super::entry::Entry;
use super::{ClContext, program};
use crate::backend::{Kernel, KernelFacts, Launch, Memory, Queue, own};
use crate::stack::with_large_stack;
use crate::{Error, Result};

pub struct ClKernel {
    entry: Entry,
    /// Present where warps are sub-groups, which takes a flat block.
    emulated: Option<Box<Emulated>>,
    facts: KernelFacts,
}

/// A kernel with its warps in local memory, for blocks that end in part of a warp. Intel's compiler
/// can lose the lanes of a sub-group that is not full.
struct Emulated {
    context: ClContext,
    module: ir::Module,
    options: Options,
    kernel: OnceLock<Result<ClKernel>>,
}

impl Emulated {
    fn kernel(&self) -> Result<&ClKernel> {
        let mut context = self.context;
        context.capabilities.warps = Warps::LocalMemory;
        let built = self.kernel.get_or_init(|| {
            with_large_stack(|| ClKernel::build(&context, &self.module, self.options))
        });
        built.as_ref().map_err(Error::clone)
    }
}

impl ClKernel {
    pub(super) fn build(
        context: &ClContext,
        module: &ir::Module,
        options: Options,
    ) -> Result<Self> {
        let &ClContext { api, device, capabilities, shared_bytes, .. } = context;
        let name = module.kernel().name.clone();
        let program = cuport_compiler::compile(module, Dialect::OpenCl(capabilities), options)?;
        // NVIDIA's driver takes more than it states, and CUDA programs count on that much.
        let is_lenient = module.ported.is_some_and(|ported| ported.is_native);
        if program.static_shared_bytes > shared_bytes && !is_lenient {
            let bytes = program.static_shared_bytes;
            return Err(Error::SharedMemoryTooLarge { kernel: name, bytes, limit: shared_bytes });
        }
        let built = program::build(context, &name, &program.source, &program.flags)?;
        let takes_report = program.arguments.contains(&Argument::Report);
        let entry = Entry::new(api, &built, &program.entry, program.arguments)?;
        let (raw, which) = (entry.kernel.raw(), CL_KERNEL_WORK_GROUP_SIZE);
        // SAFETY: this query gives a `size_t`.
        let max_threads =
            unsafe { query!(usize, api.clGetKernelWorkGroupInfo(raw, device.0, which)) }?;
        let which = CL_KERNEL_PRIVATE_MEM_SIZE;
        // SAFETY: this one gives a `cl_ulong`.
        let private_bytes =
            unsafe { query!(u64, api.clGetKernelWorkGroupInfo(raw, device.0, which)) }?;
        let facts = KernelFacts {
            name,
            sites: program.sites,
            takes_report,
            static_shared_bytes: program.static_shared_bytes,
            private_bytes,
            max_threads: max_threads as u64,
            block: None,
        };
        let emulated = program.flat_block.then(|| {
            let (context, module) = (*context, module.clone());
            Box::new(Emulated { context, module, options, kernel: OnceLock::new() })
        });
        Ok(Self { entry, emulated, facts })
    }
}

impl Kernel for ClKernel {
    fn facts(&self) -> &KernelFacts {
        &self.facts
    }

    unsafe fn launch(&self, queue: &dyn Queue, launch: &Launch<'_>) -> Result<()> {
        let threads = launch.threads.iter().product();
        let block = match &self.emulated {
            None => launch.threads,
            Some(_) if threads % 32 == 0 => [threads, 1, 1],
            // SAFETY: it has the same parameters, and the same sites in its reports.
            Some(emulated) => return unsafe { emulated.kernel()?.launch(queue, launch) },
        };
        let sizes = [[0, 1, 2].map(|axis| launch.blocks[axis] * block[axis]), block];
        // SAFETY: the trait's contract.
        let queued = unsafe { self.entry.launch(own(queue), launch, sizes, Memory::NONE) };
        // NVIDIA's driver runs blocks well above the limit that it states, so it gets to try.
        match queued {
            Err(Error::Driver {
                code: CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES, ..
            }) if threads > self.facts.max_threads => {
                Err(self.facts.block_too_large(threads, self.facts.max_threads))
            }
            queued => queued,
        }
    }
}
