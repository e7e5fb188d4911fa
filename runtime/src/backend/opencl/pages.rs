//! Page-locked host memory, which OpenCL offers only as the mapping of a buffer.

use std::ptr::{null, null_mut};

use cl3::OpenCl;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR};
use opencl3::types::CL_BLOCKING;

use super::ClContext;
use super::api::{Handle, Owned, call, create};
use crate::Result;
use crate::backend::LockedPages;

pub struct MappedBuffer {
    start: Handle,
    buffer: Owned,
    context: ClContext,
}

impl MappedBuffer {
    pub(super) fn new(context: &ClContext, bytes: usize) -> Result<Self> {
        let (api, queue) = (context.api, context.command_queue(0)?);
        let (raw, flags) = (context.context.0, CL_MEM_ALLOC_HOST_PTR);
        // SAFETY: the context is never released.
        let buffer = unsafe { create!(api.clCreateBuffer(raw, flags, bytes, null_mut())) }?;
        let buffer = Owned::new(api, buffer, OpenCl::clReleaseMemObject);
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the range is the whole buffer, and the call blocks.
        #[rustfmt::skip]
        let start = unsafe {
            create!(api.clEnqueueMapBuffer(
                queue.raw(), buffer.raw(), CL_BLOCKING, flags, 0, bytes, 0, null(), null_mut()
            ))
        }?;
        Ok(Self { start, buffer, context: *context })
    }
}

impl LockedPages for MappedBuffer {
    fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }
}

impl Drop for MappedBuffer {
    fn drop(&mut self) {
        // These fail only in a context that is lost, and its memory with it.
        let Ok(owned) = self.context.command_queue(0) else { return };
        let (api, queue, buffer) = (self.context.api, owned.raw(), self.buffer.raw());
        // SAFETY: the mapping is this buffer's, and copies that touch the host block.
        let _ = unsafe {
            call!(api.clEnqueueUnmapMemObject(queue, buffer, self.start.0, 0, null(), null_mut()))
                .and_then(|()| call!(api.clFinish(queue)))
        };
    }
}
