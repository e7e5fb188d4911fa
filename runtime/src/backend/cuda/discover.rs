//! Finding the GPUs that both the driver and NVRTC can serve.

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use cuport_compiler::MAX_BLOCK_THREADS;

use super::driver::{self, Handle, call};
use super::{Gpu, nvrtc};
use crate::backend::{Context, Discovery, Found};
use crate::device::{MAX_ALLOCATION_BYTES, MAX_BLOCK_SHAPE};
use crate::{DeviceInfo, DeviceKind, Result, Unavailable, WarpSupport, os};

/// Emitted source needs the warp functions of Volta.
const OLDEST_ARCHITECTURE: i32 = 70;

/// The GPUs of this machine.
pub fn discover() -> Discovery {
    let mut discovery = Discovery::default();
    match list() {
        Ok(gpus) => gpus.into_iter().for_each(|gpu| discovery.add(gpu)),
        Err(unavailable) => discovery.add(Err(unavailable)),
    }
    discovery
}

fn list() -> Result<Vec<Result<Found, Unavailable>>, Unavailable> {
    let no_driver = |reason| Unavailable::new("cuda", reason, os::INSTALL_CUDA_DRIVER);
    driver::load().map_err(no_driver)?;
    let (mut count, mut version) = (0, 0);
    // SAFETY: the driver is started.
    unsafe { call!(cuDeviceGetCount(&mut count)).and(call!(cuDriverGetVersion(&mut version))) }
        .map_err(|error| no_driver(error.to_string()))?;
    if count == 0 {
        return Err(no_driver("the CUDA driver shows no GPU".into()));
    }

    let compiler = nvrtc::load().map_err(|why| Unavailable::new("cuda", why, os::INSTALL_NVRTC))?;
    let (major, minor) = (version / 1000, version % 1000 / 10);
    if compiler.major > major {
        let reason = format!("NVRTC {} is too new for a CUDA {major} driver", compiler.major);
        let remedy = format!("update the driver, or use the NVRTC of CUDA {major}");
        return Err(Unavailable::new("cuda", reason, remedy));
    }

    let usable = |ordinal| {
        let refuse = |reason, remedy| Unavailable::new(format!("cuda:{ordinal}"), reason, remedy);
        let (found, architecture) = describe(ordinal, format!("CUDA {major}.{minor}"))
            .map_err(|error| refuse(error.to_string(), os::INSTALL_CUDA_DRIVER))?;
        let name = &found.info.name;
        if architecture < OLDEST_ARCHITECTURE {
            let reason =
                format!("{name} is sm_{architecture}, older than sm_{OLDEST_ARCHITECTURE}");
            return Err(refuse(reason, "use it through OpenCL"));
        }
        if !compiler.architectures.contains(&architecture) {
            let reason = format!("this NVRTC does not compile for {name} (sm_{architecture})");
            return Err(refuse(reason, "install an NVRTC that does, or use it through OpenCL"));
        }
        Ok(found)
    };
    Ok((0..count).map(usable).collect())
}

/// A GPU and its architecture.
fn describe(ordinal: i32, driver: String) -> Result<(Found, i32)> {
    let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
    let mut uuid = [0u8; 16];
    // SAFETY: the driver is started, and the name's length leaves its last byte zero.
    unsafe {
        call!(cuDeviceGet(&mut device, ordinal))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        call!(cuDeviceGetUuid_v2((&raw mut uuid).cast(), device))?;
    }
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: the device exists.
        unsafe { call!(cuDeviceGetAttribute(&mut value, which, device)) }.map(|()| value)
    };
    let architecture = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let shared_bytes = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;

    let info = DeviceInfo {
        selector: format!("cuda:{ordinal}"),
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        platform: "NVIDIA CUDA".into(),
        driver,
        kind: DeviceKind::Gpu,
        compute_units: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
        memory_bytes: memory_bytes as u64,
        max_allocation_bytes: MAX_ALLOCATION_BYTES.min(memory_bytes as u64),
        shared_memory_bytes: shared_bytes as u64,
        max_block_threads: MAX_BLOCK_THREADS,
        max_block_shape: MAX_BLOCK_SHAPE,
        warps: WarpSupport::Native,
        f64: true,
        atomics_64: true,
        correct_rounding: true,
        denormals: true,
        fpga: false,
        architecture: architecture.try_into().ok(),
        uuid: Some(uuid),
    };
    let identity = &*info.identity().leak();
    let open = move || -> Result<Box<dyn Context>> {
        let mut context = std::ptr::null_mut();
        // SAFETY: the device exists.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, device)) }?;
        Ok(Box::new(Gpu {
            context: Handle(context),
            ordinal,
            architecture,
            shared_bytes,
            identity,
        }))
    };
    Ok((Found { info, open: Box::new(open) }, architecture))
}
