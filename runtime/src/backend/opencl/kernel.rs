//! Building and launching OpenCL kernels.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use cl3::OpenCl;
use cuport_compiler::{Argument, Dialect, Options, Program, SHARED_ALIGN, ir};
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::CL_KERNEL_WORK_GROUP_SIZE;
use opencl3::program::{CL_PROGRAM_BUILD_LOG, get_program_build_data};
use parking_lot::Mutex;

use super::ClContext;
use super::api::{Api, Owned, call, create, query};
use super::queue::ClQueue;
use crate::backend::{Kernel, KernelFacts, Launch, Memory, Queue, own};
use crate::{Error, Result};

pub struct ClKernel {
    api: Api,
    kernel: Owned,
    arguments: Vec<Argument>,
    flat_block: bool,
    facts: KernelFacts,
    /// What each argument was last set to, or nothing. A kernel object keeps its arguments, so
    /// this lock is held from setting them until the launch is queued.
    current: Mutex<Vec<Vec<u8>>>,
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
        if program.static_shared_bytes > shared_bytes {
            let bytes = program.static_shared_bytes;
            return Err(Error::SharedMemoryTooLarge { kernel: name, bytes, limit: shared_bytes });
        }
        let built = build_program(context, &name, &program)?;
        let entry = CString::new(program.entry).unwrap_or_default();
        // SAFETY: the program is built. The kernel keeps it alive.
        let kernel = unsafe { create!(api.clCreateKernel(built.raw(), entry.as_ptr())) }?;
        let kernel = Owned::new(api, kernel, OpenCl::clReleaseKernel);
        let (raw, which) = (kernel.raw(), CL_KERNEL_WORK_GROUP_SIZE);
        // SAFETY: this query gives a `size_t`.
        let max_threads =
            unsafe { query!(usize, api.clGetKernelWorkGroupInfo(raw, device.0, which)) }?;
        let facts = KernelFacts {
            name,
            sites: program.sites,
            takes_report: program.arguments.contains(&Argument::Report),
            static_shared_bytes: program.static_shared_bytes,
            max_threads: max_threads as u64,
        };
        let current = Mutex::new(vec![Vec::new(); program.arguments.len()]);
        let Program { arguments, flat_block, .. } = program;
        Ok(Self { api, kernel, arguments, flat_block, facts, current })
    }

    /// Sets the arguments that differ from the last launch's.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    unsafe fn set_arguments(&self, current: &mut [Vec<u8>], launch: &Launch<'_>) -> Result<()> {
        let (api, kernel) = (self.api, self.kernel.raw());
        for (index, (argument, current)) in (0..).zip(self.arguments.iter().zip(current)) {
            // `identity` differs whenever the meaning of the `size` bytes at `value` does.
            let mut set = |identity: &[u8], size: usize, value: *const c_void| -> Result<()> {
                if current != identity {
                    current.clear();
                    // SAFETY: the list is the one that the kernel's signature was written from.
                    unsafe { call!(api.clSetKernelArg(kernel, index, size, value)) }?;
                    current.extend_from_slice(identity);
                }
                Ok(())
            };
            let bytes = match *argument {
                Argument::Value(param) => launch.value(param),
                Argument::Offset(param) => &(launch.pointer(param).offset as u64).to_le_bytes(),
                Argument::Tag => &launch.tag.to_le_bytes(),
                Argument::BlockDim(axis) => &(launch.threads[axis] as u32).to_le_bytes(),
                Argument::Base(_) | Argument::Report => {
                    let memory: Memory = match *argument {
                        Argument::Base(param) => launch.pointer(param).memory,
                        _ => launch.report,
                    };
                    let handle = memory.cl_mem();
                    set(
                        &memory.serial.to_le_bytes(),
                        size_of_val(&handle),
                        (&raw const handle).cast(),
                    )?;
                    continue;
                }
                Argument::LocalMemory(param) => {
                    let size = launch.shared_bytes(param).max(1).next_multiple_of(SHARED_ALIGN);
                    set(&size.to_le_bytes(), size as usize, null())?;
                    continue;
                }
                Argument::Address(_) | Argument::SharedOffset(_) => {
                    unreachable!("{argument:?} is for CUDA")
                }
            };
            set(bytes, bytes.len(), bytes.as_ptr().cast())?;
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
        let block = if self.flat_block { [threads, 1, 1] } else { launch.threads };
        let local = block.map(|threads| threads as usize);
        let global = [0, 1, 2].map(|axis| launch.blocks[axis] as usize * local[axis]);
        let (api, queue, kernel) = (self.api, own::<ClQueue>(queue).raw(), self.kernel.raw());

        let mut current = self.current.lock();
        // SAFETY: the trait's contract. Both sizes have three dimensions.
        let queued = unsafe {
            self.set_arguments(&mut current, launch)?;
            let (global, local) = (global.as_ptr(), local.as_ptr());
            call!(api.clEnqueueNDRangeKernel(
                queue,
                kernel,
                3,
                null(),
                global,
                local,
                0,
                null(),
                null_mut()
            ))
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

fn build_program(context: &ClContext, kernel: &str, program: &Program) -> Result<Owned> {
    let &ClContext { api, context, device, .. } = context;
    let (text, len) = (program.source.as_ptr().cast(), program.source.len());
    // SAFETY: there is one string, of that length.
    let built = unsafe { create!(api.clCreateProgramWithSource(context.0, 1, &text, &len)) }?;
    let built = Owned::new(api, built, OpenCl::clReleaseProgram);
    let flags = CString::new(program.flags.join(" ")).unwrap_or_default();
    // SAFETY: the list holds the context's one device. Without a callback, the call blocks.
    let status = unsafe {
        call!(api.clBuildProgram(built.raw(), 1, &device.0, flags.as_ptr(), None, null_mut()))
    };
    if let Err(error) = status {
        let log = get_program_build_data(built.raw(), device.0, CL_PROGRAM_BUILD_LOG);
        let log = log.unwrap_or_default();
        let log =
            format!("{}\n{error}", String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']));
        return Err(Error::Build {
            kernel: kernel.into(),
            compiler: "the OpenCL driver".into(),
            log,
        });
    }
    Ok(built)
}
