//! Building and launching OpenCL kernels.

use std::ffi::{CString, c_void};
use std::ptr::null;
use std::sync::OnceLock;

use cl3::OpenCl;
use cuport_compiler::{Argument, Dialect, Options, SHARED_ALIGN, Warps, ir};
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::{CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE};
use parking_lot::Mutex;

use super::api::{Api, Owned, call, create, query};
use super::queue::ClQueue;
use super::{ClContext, program};
use crate::backend::{Kernel, KernelFacts, Launch, Memory, Queue, own, word_of};
use crate::stack::with_large_stack;
use crate::{Error, Result};

pub struct ClKernel {
    api: Api,
    kernel: Owned,
    arguments: Vec<Argument>,
    /// Present where warps are sub-groups, which takes a flat block.
    emulated: Option<Box<Emulated>>,
    facts: KernelFacts,
    /// What each argument was last set to, if a word tells. A kernel object keeps its arguments, so
    /// this lock is held from setting them until the launch is queued.
    current: Mutex<Vec<Option<u64>>>,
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
        let built = program::build(context, &name, &program)?;
        let entry = CString::new(program.entry).unwrap_or_default();
        // SAFETY: the program is built. The kernel keeps it alive.
        let kernel = unsafe { create!(api.clCreateKernel(built.raw(), entry.as_ptr())) }?;
        let kernel = Owned::new(api, kernel, OpenCl::clReleaseKernel);
        let (raw, which) = (kernel.raw(), CL_KERNEL_WORK_GROUP_SIZE);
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
            takes_report: program.arguments.contains(&Argument::Report),
            static_shared_bytes: program.static_shared_bytes,
            private_bytes,
            max_threads: max_threads as u64,
        };
        let current = Mutex::new(vec![None; program.arguments.len()]);
        let emulated = program.flat_block.then(|| {
            let (context, module) = (*context, module.clone());
            Box::new(Emulated { context, module, options, kernel: OnceLock::new() })
        });
        Ok(Self { api, kernel, arguments: program.arguments, emulated, facts, current })
    }

    /// Sets the arguments that differ from the last launch's.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    unsafe fn set_arguments(&self, current: &mut [Option<u64>], launch: &Launch<'_>) -> Result<()> {
        let (api, kernel) = (self.api, self.kernel.raw());
        for (index, (argument, current)) in (0..).zip(self.arguments.iter().zip(current)) {
            let (word, handle);
            // `identity` differs whenever the meaning of the `size` bytes at `value` does.
            let (identity, size, value): (Option<u64>, usize, *const c_void) = match *argument {
                Argument::Value(param) => {
                    let bytes = launch.value(param);
                    ((bytes.len() <= 8).then(|| word_of(bytes)), bytes.len(), bytes.as_ptr().cast())
                }
                Argument::Offset(param) => {
                    word = launch.pointer(param).offset as u64;
                    (Some(word), 8, (&raw const word).cast())
                }
                // The host is little-endian, so a `u32` is at the start of its word.
                Argument::Tag | Argument::BlockDim(_) => {
                    word = match *argument {
                        Argument::BlockDim(axis) => launch.threads[axis],
                        _ => launch.tag.into(),
                    };
                    (Some(word), 4, (&raw const word).cast())
                }
                Argument::Base(_) | Argument::Object(_) | Argument::Report => {
                    let memory: Memory = match *argument {
                        Argument::Base(param) | Argument::Object(param) => {
                            launch.pointer(param).memory
                        }
                        _ => launch.report,
                    };
                    handle = memory.cl_mem();
                    (Some(memory.serial), size_of_val(&handle), (&raw const handle).cast())
                }
                Argument::LocalMemory(param) => {
                    let size = launch.shared_bytes(param).max(1).next_multiple_of(SHARED_ALIGN);
                    (Some(size), size as usize, null())
                }
                Argument::Address(_) | Argument::SharedOffset(_) => {
                    unreachable!("{argument:?} is for CUDA")
                }
            };
            if identity.is_none() || identity != *current {
                *current = None;
                // SAFETY: the list is the one that the kernel's signature was written from.
                unsafe { call!(api.clSetKernelArg(kernel, index, size, value)) }?;
                *current = identity;
            }
        }
        Ok(())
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
        let local = block.map(|threads| threads as usize);
        let global = [0, 1, 2].map(|axis| launch.blocks[axis] as usize * local[axis]);
        let (api, queue, kernel) = (self.api, own::<ClQueue>(queue), self.kernel.raw());

        let mut current = self.current.lock();
        // SAFETY: the trait's contract. Both sizes have three dimensions.
        let queued = unsafe {
            self.set_arguments(&mut current, launch)?;
            let (global, local) = (global.as_ptr(), local.as_ptr());
            queue.submit(|queue, event| {
                let (no_offset, no_events) = (null(), null());
                call!(api.clEnqueueNDRangeKernel(
                    queue, kernel, 3, no_offset, global, local, 0, no_events, event
                ))
            })
        };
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
