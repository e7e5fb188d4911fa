//! Errors, versions and devices.

use std::ffi::c_char;

use parking_lot::MutexGuard;

use crate::abi::{In, LAST_ERROR, Out, api};
use crate::properties::{self, Properties, Settings};
use crate::status::{Result, Status, require};
use crate::{context, process};

/// CUDA 12.0.
pub const VERSION: i32 = 12000;

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    LAST_ERROR.replace(Status::Success)
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(error: Status) -> *const c_char {
    error.describe().map_or(c"unrecognized error code", |(name, _)| name).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(error: Status) -> *const c_char {
    error.describe().map_or(c"unrecognized error code", |(_, text)| text).as_ptr()
}

fn settings() -> Result<MutexGuard<'static, Settings>> {
    Ok(context::slot(context::current_ordinal())?.settings.lock())
}

pub fn synchronize() -> Result {
    if process::is_unloaded() { Ok(()) } else { context::current()?.synchronize() }
}

pub fn attribute(value: Out<i32>, number: i32, device: i32) -> Result {
    let info = context::slot(device)?.info;
    value.set(properties::attribute(info, number).ok_or(Status::InvalidValue)?)
}

fn set_limit(limit: u32, value: usize) -> Result {
    *settings()?.limits.get_mut(limit as usize).ok_or(Status::UnsupportedLimit)? = value;
    Ok(())
}

fn get_limit(value: Out<usize>, limit: u32) -> Result {
    value.set(*settings()?.limits.get(limit as usize).ok_or(Status::UnsupportedLimit)?)
}

fn set_cache(config: i32) -> Result {
    require((0..4).contains(&config))?;
    settings().map(|mut settings| settings.cache = config)
}

/// Writes as much of a text as fits a C buffer.
///
/// # Safety
///
/// The buffer is null or has `len` bytes.
pub unsafe fn write_text(to: *mut u8, len: i32, text: &str) -> Result {
    require(!to.is_null() && len > 0)?;
    let kept = text.len().min(len as usize - 1);
    // SAFETY: the caller's contract.
    unsafe {
        to.copy_from(text.as_ptr(), kept);
        to.add(kept).write(0);
    }
    Ok(())
}

api! {
    fn cudaDriverGetVersion(version: Out<i32>) { version.set(VERSION) }
    fn cudaRuntimeGetVersion(version: Out<i32>) { version.set(VERSION) }

    fn cudaGetDeviceCount(count: Out<i32>) {
        count.set(0)?;
        count.set(context::slots()?.len() as i32)
    }
    fn cudaGetDevice(device: Out<i32>) {
        context::slots()?;
        device.set(context::current_ordinal())
    }
    fn cudaSetDevice(device: i32) { context::set_current(device) }
    fn cudaInitDevice(device: i32, _device_flags: u32, _flags: u32) {
        context::slot(device)?;
        context::open(device as usize).map(drop)
    }
    // The devices are all of one kind.
    fn cudaChooseDevice(device: Out<i32>, wanted: In<u8>) {
        context::slots()?;
        wanted.get().and_then(|_| device.set(0))
    }
    fn cudaSetValidDevices(devices: In<i32>, len: i32) {
        // SAFETY: CUDA's rules for the call.
        let devices = unsafe { devices.list(len.try_into().or(Err(Status::InvalidValue))?) }?;
        devices.iter().try_for_each(|&device| context::slot(device).map(drop))?;
        devices.first().map_or(Ok(()), |&first| context::set_current(first))
    }
    fn cudaGetDeviceProperties(out: Out<Properties>, device: i32) {
        out.set(Properties::of(context::slot(device)?))
    }
    fn cudaDeviceGetAttribute(value: Out<i32>, number: i32, device: i32) {
        attribute(value, number, device)
    }
    fn cudaDeviceGetPCIBusId(text: *mut u8, len: i32, device: i32) {
        let bus = properties::bus(context::slot(device)?.info);
        // SAFETY: CUDA's rules for the call.
        unsafe { write_text(text, len, &format!("0000:{bus:02X}:00.0")) }
    }
    fn cudaDeviceSynchronize() { synchronize() }
    fn cudaDeviceReset() { context::reset() }

    fn cudaSetDeviceFlags(flags: u32) {
        require(flags < 0x100 && (flags & 7).count_ones() <= 1)?;
        // Host memory can always be mapped.
        settings().map(|mut settings| settings.flags = flags | 8)
    }
    fn cudaGetDeviceFlags(flags: Out<u32>) { flags.set(settings()?.flags) }
    fn cudaDeviceSetLimit(limit: u32, value: usize) { set_limit(limit, value) }
    fn cudaDeviceGetLimit(value: Out<usize>, limit: u32) { get_limit(value, limit) }
    fn cudaDeviceSetCacheConfig(config: i32) { set_cache(config) }
    fn cudaDeviceGetCacheConfig(config: Out<i32>) { config.set(settings()?.cache) }
    fn cudaDeviceSetSharedMemConfig(config: i32) {
        require((0..3).contains(&config))?;
        settings().map(|mut settings| settings.banks = config.max(1))
    }
    fn cudaDeviceGetSharedMemConfig(config: Out<i32>) { config.set(settings()?.banks) }

    fn cudaCtxResetPersistingL2Cache() { context::current().map(drop) }

    fn cudaDeviceCanAccessPeer(can: Out<i32>, device: i32, peer: i32) {
        context::slot(device).and(context::slot(peer))?;
        can.set(0)
    }
    fn cudaDeviceGetP2PAttribute(value: Out<i32>, attribute: i32, device: i32, peer: i32) {
        context::slot(device).and(context::slot(peer))?;
        require((1..=4).contains(&attribute)).and_then(|()| value.set(0))
    }
    fn cudaDeviceEnablePeerAccess(peer: i32, _flags: u32) {
        context::slot(peer)?;
        let is_self = peer == context::current_ordinal();
        Err(if is_self { Status::InvalidDevice } else { Status::PeerAccessUnsupported })
    }
    fn cudaDeviceDisablePeerAccess(peer: i32) {
        context::slot(peer).and(Err(Status::PeerAccessNotEnabled))
    }

    fn cudaThreadSynchronize() { synchronize() }
    fn cudaThreadExit() { context::reset() }
    fn cudaThreadSetLimit(limit: u32, value: usize) { set_limit(limit, value) }
    fn cudaThreadGetLimit(value: Out<usize>, limit: u32) { get_limit(value, limit) }
    fn cudaThreadSetCacheConfig(config: i32) { set_cache(config) }
    fn cudaThreadGetCacheConfig(config: Out<i32>) { config.set(settings()?.cache) }

    // These signal to a profiler, if one is attached.
    fn cudaProfilerStart() { Ok(()) }
    fn cudaProfilerStop() { Ok(()) }
}
