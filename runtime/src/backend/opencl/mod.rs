//! OpenCL 1.2 devices.

mod api;
mod discover;
mod kernel;
mod pages;
mod queue;

use std::ptr::{null, null_mut};

use cuport_compiler::{Capabilities, Dialect, Options, ir};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
    CL_OUT_OF_RESOURCES,
};
use opencl3::memory::CL_MEM_READ_WRITE;

use api::{Api, Handle, call, create};
pub use discover::discover;

use super::{Context, Kernel, LockedPages, Memory, Queue};
use crate::{Error, Result};

/// A context that holds one device.
#[derive(Clone, Copy)]
struct ClContext {
    api: Api,
    context: Handle,
    device: Handle,
    capabilities: Capabilities,
    shared_bytes: u64,
}

impl ClContext {
    fn open(
        api: Api,
        device: Handle,
        capabilities: Capabilities,
        shared_bytes: u64,
    ) -> Result<Self> {
        // SAFETY: the list holds one device.
        let context =
            unsafe { create!(api.clCreateContext(null(), 1, &device.0, None, null_mut())) }?;
        Ok(Self { api, context, device, capabilities, shared_bytes })
    }

    fn buffer(&self, bytes: usize) -> Result<Handle> {
        let Self { api, context, .. } = *self;
        // SAFETY: the context is never released.
        unsafe { create!(api.clCreateBuffer(context.0, CL_MEM_READ_WRITE, bytes, null_mut())) }
    }
}

impl Context for ClContext {
    fn dialect(&self) -> Option<Dialect> {
        Some(Dialect::OpenCl(self.capabilities))
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        match self.buffer(bytes) {
            Ok(buffer) => Ok(Some(Memory::new(buffer.0 as u64))),
            Err(Error::Driver {
                code:
                    CL_MEM_OBJECT_ALLOCATION_FAILURE
                    | CL_OUT_OF_RESOURCES
                    | CL_OUT_OF_HOST_MEMORY
                    | CL_INVALID_BUFFER_SIZE,
                ..
            }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    unsafe fn free(&self, memory: Memory) {
        let api = self.api;
        // This fails only in a context that is lost, and its memory with it.
        // SAFETY: the trait's contract.
        let _ = unsafe { call!(api.clReleaseMemObject(memory.cl_mem())) };
    }

    fn lock_pages(&self, bytes: usize) -> Option<Box<dyn LockedPages>> {
        Some(Box::new(pages::MappedBuffer::new(self, bytes).ok()?))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::ClQueue::new(*self)?))
    }

    fn build(&self, module: &ir::Module, options: Options) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(kernel::ClKernel::build(self, module, options)?))
    }
}

impl Memory {
    fn cl_mem(self) -> opencl3::types::cl_mem {
        self.raw as _
    }
}
