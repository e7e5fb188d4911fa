//! NVIDIA GPUs, through the CUDA driver and NVRTC.

mod discover;
mod driver;
mod kernel;
pub mod nvrtc;
mod queue;

use cudarc::driver::sys;
use cuport_compiler::{Dialect, Options, ir};

pub use discover::discover;
use driver::{Handle, call};

use super::{Context, Kernel, LockedPages, Memory, Queue};
use crate::Result;

/// The primary context of one GPU, which other CUDA libraries in the process share.
#[derive(Clone, Copy)]
struct Gpu {
    context: Handle<sys::CUcontext>,
    /// The compute capability, as the number in `sm_90`.
    architecture: i32,
    /// The most shared memory that a kernel can opt in to.
    shared_bytes: i32,
}

impl Gpu {
    /// Makes this GPU the calling thread's current one, as most driver calls need.
    #[inline]
    fn enter(&self) -> Result<()> {
        let mut current = std::ptr::null_mut();
        // SAFETY: the context is never released.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current != self.context.0 {
                call!(cuCtxSetCurrent(self.context.0))?;
            }
        }
        Ok(())
    }
}

impl Context for Gpu {
    fn dialect(&self) -> Option<Dialect> {
        Some(Dialect::Cuda)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        self.enter()?;
        let mut address = 0;
        // SAFETY: the context is current.
        match unsafe { sys::cuMemAlloc_v2(&mut address, bytes) } {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
            status => driver::check("cuMemAlloc", status).map(|()| Some(Memory::new(address))),
        }
    }

    unsafe fn free(&self, memory: Memory) {
        // This fails only in a context that is lost, and its memory with it.
        // SAFETY: the trait's contract.
        let _ = self.enter().and_then(|()| unsafe { call!(cuMemFree_v2(memory.raw)) });
    }

    fn lock_pages(&self, bytes: usize) -> Option<Box<dyn LockedPages>> {
        let (mut start, flags) = (std::ptr::null_mut(), sys::CU_MEMHOSTALLOC_PORTABLE);
        self.enter().ok()?;
        // SAFETY: the context is current.
        unsafe { call!(cuMemHostAlloc(&mut start, bytes, flags)) }.ok()?;
        Some(Box::new(HostPages { gpu: *self, start: Handle(start) }))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CudaQueue::new(*self)?))
    }

    fn build(&self, module: &ir::Module, options: Options) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(kernel::CudaKernel::build(*self, module, options)?))
    }
}

struct HostPages {
    gpu: Gpu,
    start: Handle<*mut std::ffi::c_void>,
}

impl LockedPages for HostPages {
    fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }
}

impl Drop for HostPages {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and copies that touch the host block.
        let _ = self.gpu.enter().and_then(|()| unsafe { call!(cuMemFreeHost(self.start.0)) });
    }
}
