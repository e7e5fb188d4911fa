//! Loading and launching CUDA kernels.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute};
use cuport_compiler::{Argument, Dialect, Options, SHARED_ALIGN, ir};
use smallvec::SmallVec;

use super::driver::{Handle, call, create, release};
use super::queue::CudaQueue;
use super::{Gpu, nvrtc};
use crate::backend::{Kernel, KernelFacts, Launch, Queue, own};
use crate::cache::Entry;
use crate::{Error, Result};

/// The most shared memory that source may declare. More has to be dynamic.
const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;

pub struct CudaKernel {
    /// Owns the code of `function`.
    _module: Module,
    function: Handle<sys::CUfunction>,
    arguments: Vec<Argument>,
    facts: KernelFacts,
}

impl CudaKernel {
    pub fn build(gpu: Gpu, module: &ir::Module, options: Options) -> Result<Self> {
        let name = module.kernel().name.clone();
        let program = cuport_compiler::compile(module, Dialect::Cuda, options)?;
        if program.static_shared_bytes > MAX_STATIC_SHARED_BYTES {
            let (bytes, limit) = (program.static_shared_bytes, MAX_STATIC_SHARED_BYTES);
            return Err(Error::SharedMemoryTooLarge { kernel: name, bytes, limit });
        }
        let compiler = nvrtc::require()?;
        let target = format!("{} for sm_{}", compiler.identity, gpu.architecture);
        let loaded = Entry::new(&name, &[gpu.identity, &target], &program.source, &program.flags)
            .load_or_build(
            |cubin| Module::load(gpu, cubin),
            |_| {
                let cubin = compiler.compile(&name, &program, gpu.architecture)?;
                Ok((Module::load(gpu, &cubin)?, Some(cubin)))
            },
        )?;
        let (entry, mut function) = (CString::new(program.entry).unwrap_or_default(), null_mut());
        // SAFETY: the module is loaded.
        unsafe { call!(cuModuleGetFunction(&mut function, loaded.raw.0, entry.as_ptr())) }?;

        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the function is loaded.
            unsafe { call!(cuFuncGetAttribute(&mut value, which, function)) }.map(|()| value)
        };
        let static_bytes = attribute(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        if program.arguments.iter().any(|argument| matches!(argument, Argument::SharedOffset(_))) {
            // This only lifts the limit of 48 KiB. A launch still takes just what it asks for.
            let limit = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            unsafe { call!(cuFuncSetAttribute(function, limit, gpu.shared_bytes - static_bytes)) }?;
        }
        let facts = KernelFacts {
            block: None,
            name,
            sites: program.sites,
            takes_report: program.arguments.contains(&Argument::Report),
            static_shared_bytes: static_bytes as u64,
            private_bytes: attribute(Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as u64,
            max_threads: attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as u64,
        };
        Ok(Self {
            _module: loaded,
            function: Handle(function),
            arguments: program.arguments,
            facts,
        })
    }
}

impl Kernel for CudaKernel {
    fn facts(&self) -> &KernelFacts {
        &self.facts
    }

    unsafe fn launch(&self, queue: &dyn Queue, launch: &Launch<'_>) -> Result<()> {
        let threads = launch.threads.iter().product();
        if threads > self.facts.max_threads {
            return Err(self.facts.block_too_large(threads, self.facts.max_threads));
        }

        // The driver reads each parameter's own size through its pointer. The host is
        // little-endian, so a `u32` is at the start of its word.
        let mut words = SmallVec::<[u64; 32]>::new();
        words.resize(self.arguments.len(), 0);
        let mut params = SmallVec::<[*mut c_void; 32]>::new();
        let mut shared_bytes = 0;
        for (argument, word) in self.arguments.iter().zip(&mut words) {
            *word = match *argument {
                Argument::Value(param) => {
                    params.push(launch.value(param).as_ptr().cast_mut().cast());
                    continue;
                }
                Argument::Address(param) => launch.pointer(param).linear(),
                Argument::SharedOffset(param) => {
                    let start = shared_bytes;
                    shared_bytes += launch.shared_bytes(param).next_multiple_of(SHARED_ALIGN);
                    start
                }
                Argument::Report => launch.report.raw,
                Argument::Tag => launch.tag.into(),
                Argument::BlockDim(axis) => launch.threads[axis],
                Argument::Base(_)
                | Argument::Offset(_)
                | Argument::LocalMemory(_)
                | Argument::GridDim(_)
                | Argument::Packed
                | Argument::Object(_) => {
                    unreachable!("{argument:?} is for OpenCL")
                }
            };
            params.push(std::ptr::from_mut(word).cast());
        }

        let stream = own::<CudaQueue>(queue).enter()?;
        let [bx, by, bz] = launch.blocks.map(|blocks| blocks as u32);
        let [tx, ty, tz] = launch.threads.map(|threads| threads as u32);
        let (function, shared, params) =
            (self.function.0, shared_bytes as u32, params.as_mut_ptr());
        // SAFETY: the parameters follow the list that the kernel's signature was written from.
        unsafe {
            call!(cuLaunchKernel(
                function,
                bx,
                by,
                bz,
                tx,
                ty,
                tz,
                shared,
                stream,
                params,
                null_mut()
            ))
        }
    }
}

struct Module {
    gpu: Gpu,
    raw: Handle<sys::CUmodule>,
}

impl Module {
    fn load(gpu: Gpu, cubin: &[u8]) -> Result<Self> {
        gpu.enter()?;
        let mut loaded = null_mut();
        // SAFETY: the image is NVRTC's, for this GPU.
        unsafe { create!(cuModuleLoadData(&mut loaded, cubin.as_ptr().cast())) }?;
        Ok(Self { gpu, raw: Handle(loaded) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: a kernel that was ever launched is never dropped.
        unsafe { release!(self.gpu, cuModuleUnload(self.raw.0)) };
    }
}
