//! NVML's queries, about the program's own devices. A handle is an ordinal plus one.
//!
//! NVIDIA's library answers for its GPUs, where it is there.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU32, Ordering};

use cuport::__raw as raw;

use crate::abi::Out;
use crate::api::device::write_text;
use crate::context::{self, Slot};
use crate::{process, properties};
use Fault::*;

/// An `nvmlReturn_t` other than success.
#[derive(Clone, Copy)]
enum Fault {
    Uninitialized = 1,
    InvalidArgument = 2,
    NotSupported = 3,
    NoPermission = 4,
    NotFound = 6,
    InsufficientSize = 7,
    DriverNotLoaded = 9,
    GpuIsLost = 15,
    Internal = 999,
}

const FAULTS: [(Fault, &CStr); 8] = [
    (Uninitialized, c"NVML has not been started"),
    (InvalidArgument, c"invalid argument"),
    (NotSupported, c"not supported on this device"),
    (NoPermission, c"no permission"),
    (NotFound, c"not found"),
    (InsufficientSize, c"the buffer is too small"),
    (DriverNotLoaded, c"there is no device"),
    (GpuIsLost, c"the device cannot be reached"),
];

/// The fault with a number, and its text.
fn describe(number: i32) -> (Fault, &'static CStr) {
    FAULTS.into_iter().find(|it| it.0 as i32 == number).unwrap_or((Internal, c"unknown error"))
}

type Result<T = ()> = std::result::Result<T, Fault>;

/// How many starts have not been ended.
static STARTS: AtomicU32 = AtomicU32::new(0);

fn slots() -> Result<&'static [Slot]> {
    context::slots().ok().filter(|_| STARTS.load(Ordering::Relaxed) > 0).ok_or(Uninitialized)
}

fn slot(handle: usize) -> Result<&'static Slot> {
    slots()?.get(handle.wrapping_sub(1)).ok_or(InvalidArgument)
}

fn give<T>(out: &Out<T>, value: T) -> Result {
    out.set(value).or(Err(InvalidArgument))
}

/// # Safety
///
/// The buffer is null or has `len` bytes.
unsafe fn give_text(to: *mut u8, len: u32, text: &str) -> Result {
    if text.len() >= len as usize && !to.is_null() {
        return Err(InsufficientSize);
    }
    // SAFETY: the caller's contract.
    unsafe { write_text(to, text.len() as i32 + 1, text) }.or(Err(InvalidArgument))
}

/// The device's clock as the CUDA runtime states it, in MHz.
fn nominal_clock(slot: &Slot, clock: u32, out: &Out<u32>) -> Result {
    let attribute = *[13, 13, 36].get(clock as usize).ok_or(NotSupported)?;
    process::warn(format_args!("the clocks that NVML gives for {} are nominal", slot.info));
    give(out, properties::attribute(slot.info, attribute).unwrap_or(0) as u32 / 1000)
}

/// The total, free and used bytes. It knows only of this program's memory.
fn memory(handle: usize, out: &Out<[u64; 3]>) -> Result {
    let usage = context::open(handle - 1).or(Err(Internal))?.device.memory();
    let used = usage.live.min(usage.total);
    give(out, [usage.total, usage.total - used, used])
}

/// Exports questions about a device. The body answers if NVIDIA's library cannot.
macro_rules! queries {
    ($(fn $name:ident($handle:ident, $($arg:ident: $ty:ty),*) $body:block)*) => {exports! {$(
        fn $name($handle: usize, $($arg: $ty),*) {
            type Query = unsafe extern "C" fn(*mut c_void, $($ty),*) -> i32;
            let Some((library, gpu)) = raw::nvml(slot($handle)?.info) else { return $body };
            // SAFETY: the function has the same signature there, and the handle is that library's.
            match unsafe { library.get::<Query>(stringify!($name)).or(Err(NotSupported))?(gpu, $($arg),*) } {
                0 => Ok(()),
                error => Err(describe(error).0),
            }
        }
    )*}};
}

queries! {
    fn nvmlDeviceGetName(device, name: *mut u8, len: u32) {
        // SAFETY: NVML's rules for the call.
        unsafe { give_text(name, len, &slot(device)?.info.name) }
    }
    fn nvmlDeviceGetMemoryInfo(device, bytes: Out<[u64; 3]>) { memory(device, &bytes) }
    fn nvmlDeviceGetClockInfo(device, clock: u32, rate: Out<u32>) {
        nominal_clock(slot(device)?, clock, &rate)
    }
    fn nvmlDeviceGetMaxClockInfo(device, clock: u32, rate: Out<u32>) {
        nominal_clock(slot(device)?, clock, &rate)
    }
    fn nvmlDeviceGetUUID(device, text: *mut u8, len: u32) { Err(NotSupported) }
    fn nvmlDeviceGetPowerUsage(device, milliwatts: usize) { Err(NotSupported) }
    fn nvmlDeviceGetPowerManagementLimit(device, milliwatts: usize) { Err(NotSupported) }
    fn nvmlDeviceGetTotalEnergyConsumption(device, millijoules: usize) { Err(NotSupported) }
    fn nvmlDeviceGetTemperature(device, sensor: u32, degrees: usize) { Err(NotSupported) }
    fn nvmlDeviceGetUtilizationRates(device, rates: usize) { Err(NotSupported) }
    fn nvmlDeviceGetFanSpeed(device, percent: usize) { Err(NotSupported) }
    fn nvmlDeviceGetPerformanceState(device, state: usize) { Err(NotSupported) }
}

exports! {
    fn nvmlInit_v2() {
        context::slots().or(Err(DriverNotLoaded))?;
        STARTS.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
    fn nvmlShutdown() {
        let ended = STARTS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1));
        ended.map(drop).or(Err(Uninitialized))
    }
    fn nvmlSystemGetDriverVersion(version: *mut u8, len: u32) {
        // SAFETY: NVML's rules for the call.
        unsafe { give_text(version, len, &slot(1)?.info.driver) }
    }
    fn nvmlDeviceGetCount_v2(count: Out<u32>) { give(&count, slots()?.len() as u32) }
    fn nvmlDeviceGetHandleByIndex_v2(index: u32, device: Out<usize>) {
        slot(index as usize + 1).and_then(|_| give(&device, index as usize + 1))
    }
    // It takes the nominal places that the CUDA runtime gives: `[domain:]bus:device[.function]`.
    fn nvmlDeviceGetHandleByPciBusId_v2(place: *const c_char, device: Out<usize>) {
        let count = slots()?.len();
        // SAFETY: NVML's rules for the call.
        let place = unsafe { CStr::from_ptr(place.as_ref().map(|_| place).ok_or(InvalidArgument)?) };
        let place = place.to_string_lossy();
        let parts = place.split('.').next().unwrap_or_default().split(':');
        let parts: Option<Vec<_>> = parts.map(|part| usize::from_str_radix(part, 16).ok()).collect();
        match parts.ok_or(InvalidArgument)?[..] {
            [0, bus, 0] | [bus, 0] if bus < count => give(&device, bus + 1),
            _ => Err(NotFound),
        }
    }
    fn nvmlDeviceGetIndex(device: usize, index: Out<u32>) {
        slot(device).and_then(|_| give(&index, device as u32 - 1))
    }
}

#[unsafe(no_mangle)]
extern "C" fn nvmlErrorString(result: i32) -> *const c_char {
    if result == 0 { c"success" } else { describe(result).1 }.as_ptr()
}
