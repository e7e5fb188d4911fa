//! Page-locked host memory, which OpenCL offers only as the mapping of a buffer.

use std::ptr::{null, null_mut};

use opencl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_USE_HOST_PTR,
};
use opencl3::types::CL_BLOCKING;

use super::ClContext;
use super::api::{Handle, Owned, create};
use crate::DeviceKind;
use crate::backend::LockedPages;

struct MappedBuffer {
    start: Handle,
    buffer: Owned,
    context: ClContext,
}

/// Locks the memory at `host`, or new memory if that is null. A CPU has no need.
///
/// # Safety
///
/// `host` is null, or has that many bytes, which outlast the result.
pub(super) unsafe fn lock(
    context: &ClContext,
    host: *mut u8,
    bytes: usize,
) -> Option<Box<dyn LockedPages>> {
    if context.traits.kind == DeviceKind::Cpu {
        return None;
    }
    let source = if host.is_null() { CL_MEM_ALLOC_HOST_PTR } else { CL_MEM_USE_HOST_PTR };
    // NVIDIA's driver would otherwise copy the bytes from the device.
    let access = match context.traits.is_nvidia {
        true => CL_MAP_WRITE_INVALIDATE_REGION,
        false => CL_MAP_READ | CL_MAP_WRITE,
    };
    let (api, queue) = (context.api, context.service.0);
    // SAFETY: the caller's contract.
    let buffer = unsafe { context.buffer(source, bytes, host.cast()) }.ok()?;
    // SAFETY: the range is the whole buffer, and the call blocks.
    #[rustfmt::skip]
    let start = unsafe {
        create!(api.clEnqueueMapBuffer(
            queue, buffer.raw(), CL_BLOCKING, access, 0, bytes, 0, null(), null_mut()
        ))
    }.ok()?;
    Some(Box::new(MappedBuffer { start, buffer, context: *context }))
}

impl LockedPages for MappedBuffer {
    fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }
}

impl Drop for MappedBuffer {
    fn drop(&mut self) {
        // These fail only in a context that is lost, and its memory with it.
        let (api, queue, buffer) = (self.context.api, self.context.service.0, self.buffer.raw());
        api.clEnqueueUnmapMemObject(queue, buffer, self.start.0, 0, null(), null_mut());
        api.clFinish(queue);
    }
}
