//! The driver API's queries and plain memory calls. A context is a device's primary one.
//!
//! `cuda.h` gives these other names in object files, so that they never take the place of the real
//! driver's, which the CUDA back end and NVIDIA's OpenCL load.

use std::cell::Cell;
use std::ffi::{CStr, c_char};

use super::copy::{fill_now, now};
use super::device::{self, VERSION};
use super::memory;
use crate::abi::{Out, shield};
use crate::context;
use crate::memory::{Direction, Fill, Kind, Rows, Transfer};
use crate::status::{Result, Status, require};

/// As `api!`, but the thread's last error is the runtime API's alone.
macro_rules! driver {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(export_name = concat!("cuport_", stringify!($name)))]
        #[allow(non_snake_case, reason = "the name is CUDA's")]
        extern "C" fn $name($($arg: $ty),*) -> Status {
            shield(|| $body)
        }
    )*};
}

thread_local! {
    /// The devices that were current before each push, a byte each, counted from 1.
    static PUSHED: Cell<u128> = const { Cell::new(0) };
}

const NAMES: [(Status, &CStr); 17] = [
    (Status::Success, c"CUDA_SUCCESS"),
    (Status::InvalidValue, c"CUDA_ERROR_INVALID_VALUE"),
    (Status::MemoryAllocation, c"CUDA_ERROR_OUT_OF_MEMORY"),
    (Status::InitializationError, c"CUDA_ERROR_NOT_INITIALIZED"),
    (Status::CudartUnloading, c"CUDA_ERROR_DEINITIALIZED"),
    (Status::NoDevice, c"CUDA_ERROR_NO_DEVICE"),
    (Status::InvalidDevice, c"CUDA_ERROR_INVALID_DEVICE"),
    (Status::DeviceUninitialized, c"CUDA_ERROR_INVALID_CONTEXT"),
    (Status::NoKernelImageForDevice, c"CUDA_ERROR_NO_BINARY_FOR_GPU"),
    (Status::InvalidResourceHandle, c"CUDA_ERROR_INVALID_HANDLE"),
    (Status::NotReady, c"CUDA_ERROR_NOT_READY"),
    (Status::IllegalAddress, c"CUDA_ERROR_ILLEGAL_ADDRESS"),
    (Status::LaunchOutOfResources, c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"),
    (Status::Assert, c"CUDA_ERROR_ASSERT"),
    (Status::LaunchFailure, c"CUDA_ERROR_LAUNCH_FAILED"),
    (Status::NotSupported, c"CUDA_ERROR_NOT_SUPPORTED"),
    (Status::Unknown, c"CUDA_ERROR_UNKNOWN"),
];

fn give_text(out: Out<*const c_char>, text: Option<&'static CStr>) -> Result {
    out.set(text.map_or(std::ptr::null(), CStr::as_ptr))?;
    require(text.is_some())
}

fn handle_of(device: i32) -> Result<usize> {
    Ok(std::ptr::from_ref(context::slot(device)?) as usize)
}

fn device_of(handle: usize) -> Result<i32> {
    let found =
        context::slots()?.iter().position(|slot| std::ptr::from_ref(slot) as usize == handle);
    Ok(found.ok_or(Status::DeviceUninitialized)? as i32)
}

fn push(device: i32) -> Result {
    let before = context::current_ordinal();
    context::set_current(device)?;
    PUSHED.set(PUSHED.get() << 8 | (before as u128 + 1));
    Ok(())
}

fn pop() -> Result {
    let pushed = PUSHED.replace(PUSHED.get() >> 8);
    context::set_current(i32::from(
        (pushed as u8).checked_sub(1).ok_or(Status::DeviceUninitialized)?,
    ))
}

fn fill(address: usize, value: u32, width: usize, count: usize) -> Result {
    require(address.is_multiple_of(width))?;
    let bytes = count.saturating_mul(width);
    fill_now(Fill { to: Rows::flat(address, bytes, 1), extent: [bytes, 1, 1], value, width })
}

driver! {
    fn cuInit(flags: u32) { require(flags == 0).and(context::slots().map(drop)) }
    fn cuDriverGetVersion(version: Out<i32>) { version.set(VERSION) }
    fn cuGetErrorName(error: Status, out: Out<*const c_char>) {
        give_text(out, NAMES.iter().find(|(status, _)| *status == error).map(|(_, name)| *name))
    }
    fn cuGetErrorString(error: Status, out: Out<*const c_char>) {
        give_text(out, error.describe().map(|(_, text)| text))
    }

    fn cuDeviceGetCount(count: Out<i32>) { count.set(context::slots()?.len() as i32) }
    fn cuDeviceGet(device: Out<i32>, ordinal: i32) {
        context::slot(ordinal).and_then(|_| device.set(ordinal))
    }
    fn cuDeviceGetName(name: *mut u8, len: i32, device: i32) {
        // SAFETY: CUDA's rules for the call.
        unsafe { device::write_text(name, len, &context::slot(device)?.info.name) }
    }
    fn cuDeviceTotalMem(bytes: Out<u64>, device: i32) {
        bytes.set(context::slot(device)?.memory_bytes)
    }
    fn cuDeviceGetAttribute(value: Out<i32>, number: i32, device: i32) {
        device::attribute(value, number, device)
    }
    fn cuDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, device: i32) {
        device::attribute(major, 75, device).and(device::attribute(minor, 76, device))
    }

    fn cuCtxCreate(out: Out<usize>, _flags: u32, device: i32) {
        out.set(handle_of(device)?).and_then(|()| push(device))
    }
    fn cuCtxDestroy(handle: usize) {
        if device_of(handle)? == context::current_ordinal() && PUSHED.get() != 0 {
            let _ = pop();
        }
        Ok(())
    }
    fn cuDevicePrimaryCtxRetain(out: Out<usize>, device: i32) { out.set(handle_of(device)?) }
    fn cuDevicePrimaryCtxRelease(device: i32) { handle_of(device).map(drop) }
    fn cuCtxGetCurrent(out: Out<usize>) { out.set(handle_of(context::current_ordinal())?) }
    fn cuCtxSetCurrent(handle: usize) {
        context::set_current(if handle == 0 { 0 } else { device_of(handle)? })
    }
    fn cuCtxPushCurrent(handle: usize) { push(device_of(handle)?) }
    fn cuCtxPopCurrent(out: Out<usize>) {
        out.offer(handle_of(context::current_ordinal())?);
        pop()
    }
    fn cuCtxGetDevice(device: Out<i32>) { device.set(context::current_ordinal()) }
    fn cuCtxSynchronize() { device::synchronize() }

    fn cuMemGetInfo(free: Out<usize>, total: Out<usize>) { memory::available(free, total) }
    fn cuMemAlloc(out: Out<usize>, bytes: usize) {
        require(bytes > 0).and_then(|()| memory::allocate(&out, bytes))
    }
    fn cuMemFree(address: usize) { memory::free(address, &[Kind::Device, Kind::Managed]) }
    fn cuMemcpyHtoD(to: usize, from: usize, bytes: usize) {
        now(Transfer::linear(to, from, bytes, Direction::TO_DEVICE))
    }
    fn cuMemcpyDtoH(to: usize, from: usize, bytes: usize) {
        now(Transfer::linear(to, from, bytes, Direction::TO_HOST))
    }
    fn cuMemcpyDtoD(to: usize, from: usize, bytes: usize) {
        now(Transfer::linear(to, from, bytes, Direction::ON_DEVICE))
    }
    fn cuMemsetD8(to: usize, value: u8, count: usize) { fill(to, value.into(), 1, count) }
    fn cuMemsetD16(to: usize, value: u16, count: usize) { fill(to, value.into(), 2, count) }
    fn cuMemsetD32(to: usize, value: u32, count: usize) { fill(to, value, 4, count) }
}
