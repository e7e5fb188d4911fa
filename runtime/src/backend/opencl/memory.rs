//! Buffers that are on the device from the start, and the driver's count of free memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::OpenCl;
use opencl3::device::Device;
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
    CL_OUT_OF_RESOURCES,
};
use opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

use super::api::{Owned, call, create};
use super::fpga::Line;
use super::{ClContext, nvml};
use crate::backend::{Memory, faults};
use crate::{DeviceKind, Error, Result};

impl ClContext {
    /// # Safety
    ///
    /// `host` is null, or has that many bytes, which outlast the buffer.
    pub(super) unsafe fn buffer(
        &self,
        flags: u64,
        bytes: usize,
        host: *mut c_void,
    ) -> Result<Owned> {
        let Self { api, context, .. } = *self;
        // SAFETY: the caller's contract. The context is never released.
        let buffer = unsafe { create!(api.clCreateBuffer(context.0, flags, bytes, host)) }?;
        Ok(Owned::new(api, buffer, OpenCl::clReleaseMemObject))
    }
}

pub(super) fn allocate(context: &ClContext, bytes: usize, flags: u64) -> Result<Option<Memory>> {
    match resident(context, bytes, flags) {
        Ok(buffer) => Ok(Some(Memory::new(std::mem::ManuallyDrop::new(buffer).raw() as u64))),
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

/// Drivers allocate at a buffer's first use, which would put both the time and the failure into
/// some later call.
fn resident(context: &ClContext, bytes: usize, flags: u64) -> Result<Owned> {
    let (api, queue, line) = (context.api, context.service.0, Line::ZERO);
    let zero = (&raw const line).cast();
    // SAFETY: neither buffer has host memory of ours, and the write of one byte blocks.
    unsafe {
        // A CPU's memory is the host's, and a write would have to wait for a free core.
        if context.traits.kind == DeviceKind::Cpu {
            return context.buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, null_mut());
        }
        let buffer = context.buffer(CL_MEM_READ_WRITE | flags, bytes, null_mut())?;
        let raw = buffer.raw();
        call!(api.clEnqueueWriteBuffer(
            queue,
            raw,
            CL_BLOCKING,
            0,
            1,
            zero,
            0,
            null(),
            null_mut()
        ))?;
        // A blocking write may return once the driver has the byte, and land after a later one.
        call!(api.clFinish(queue))?;
        Ok(buffer)
    }
}

/// This fails only in a context that is lost, and its memory with it.
pub(super) fn release(context: &ClContext, memory: Memory) {
    faults::count_objects(-1);
    context.api.clReleaseMemObject(memory.cl_mem());
}

/// OpenCL has no such query, so NVIDIA's management library answers for its GPUs.
pub(super) fn free_bytes(context: &ClContext) -> Option<u64> {
    let uuid =
        context.traits.is_nvidia.then(|| Device::new(context.device.0).uuid_khr().ok())??;
    nvml::free_bytes(uuid)
}
