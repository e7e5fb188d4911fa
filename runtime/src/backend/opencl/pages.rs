//! Page-locked host memory, which OpenCL offers only as the mapping of a buffer.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::OpenCl;
use opencl3::device::CL_DEVICE_PLATFORM;
use opencl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR,
};
use opencl3::types::CL_BLOCKING;

use super::ClContext;
use super::api::{Handle, Owned, call, create, query};
use crate::DeviceKind;
use crate::backend::{LockedPages, Memory, faults};

/// `clCreateBufferNV`, of the extension `cl_nv_create_buffer`.
type CreateBufferNv =
    unsafe extern "C" fn(*mut c_void, u64, u64, usize, *mut c_void, *mut i32) -> *mut c_void;
/// Its flags `CL_MEM_LOCATION_HOST_NV` and `CL_MEM_PINNED_NV`.
const PINNED_ON_HOST: u64 = 3;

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
    // SAFETY: the caller's contract.
    let buffer = unsafe { context.buffer(source, bytes, host.cast()) }.ok()?;
    Some(Box::new(map(context, buffer, access, bytes)?))
}

/// A buffer of at least a word that kernels use while it is mapped.
///
/// OpenCL leaves that undefined. So it is only for drivers that are known to keep the buffer in one
/// place, and only if a write by the device shows through the mapping.
pub(super) fn share(context: &ClContext, bytes: usize) -> Option<(Memory, Box<dyn LockedPages>)> {
    let traits = context.traits;
    let buffer = if traits.is_nvidia {
        on_nvidias_host(context, bytes)?
    } else if traits.is_pocl && traits.kind == DeviceKind::Cpu {
        // SAFETY: the buffer has no host memory of ours.
        unsafe { context.buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, null_mut()) }
            .ok()?
    } else {
        return None;
    };
    let mapped = map(context, buffer, CL_MAP_READ | CL_MAP_WRITE, bytes)?;
    let (api, queue, buffer) = (context.api, context.service.0, mapped.buffer.raw());
    let (word, mark) = (mapped.start().cast::<u32>(), u32::MAX);
    // SAFETY: the buffer and its mapping have a word.
    unsafe {
        word.write_volatile(0);
        let pattern = (&raw const mark).cast();
        call!(api.clEnqueueFillBuffer(queue, buffer, pattern, 4, 0, 4, 0, null(), null_mut()))
            .ok()?;
        call!(api.clFinish(queue)).ok()?;
        (word.read_volatile() == mark).then_some(())?;
        call!(api.clRetainMemObject(buffer)).ok()?;
    }
    faults::count_objects(1);
    Some((Memory::new(buffer as u64), Box::new(mapped)))
}

fn on_nvidias_host(context: &ClContext, bytes: usize) -> Option<Owned> {
    let (api, device, mut status) = (context.api, context.device.0, 0);
    // SAFETY: the query gives a platform, and the function has the type that its extension gives it.
    let buffer = unsafe {
        let platform = query!(usize, api.clGetDeviceInfo(device, CL_DEVICE_PLATFORM)).ok()?;
        let name = c"clCreateBufferNV".as_ptr();
        let address = api.clGetExtensionFunctionAddressForPlatform(platform as _, name)?;
        let create = std::mem::transmute::<*mut c_void, Option<CreateBufferNv>>(address)?;
        create(context.context.0, CL_MEM_READ_WRITE, PINNED_ON_HOST, bytes, null_mut(), &mut status)
    };
    (status == 0).then(|| Owned::new(api, Handle(buffer), OpenCl::clReleaseMemObject))
}

fn map(context: &ClContext, buffer: Owned, access: u64, bytes: usize) -> Option<MappedBuffer> {
    let (api, queue) = (context.api, context.service.0);
    // SAFETY: the range is the whole buffer, and the call blocks.
    #[rustfmt::skip]
    let start = unsafe {
        create!(api.clEnqueueMapBuffer(
            queue, buffer.raw(), CL_BLOCKING, access, 0, bytes, 0, null(), null_mut()
        ))
    }.ok()?;
    Some(MappedBuffer { start, buffer, context: *context })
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
