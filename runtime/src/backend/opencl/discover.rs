//! Finding OpenCL devices, and what each offers.

use cuport_compiler::{Capabilities, ChannelNames, MAX_BLOCK_THREADS, Warps};
use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, Device,
};
use opencl3::error_codes::ClError;
use opencl3::platform::{Platform, get_platforms};

use super::api::{Api, Handle};
use super::{ClContext, Traits, fpga};
use crate::backend::{Context, Discovery, Found};
use crate::device::{MAX_ALLOCATION_BYTES, MAX_BLOCK_SHAPE};
use crate::{DeviceInfo, DeviceKind, Result, Unavailable, WarpSupport, os};

/// The query of `cl_intel_required_subgroup_size`.
const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
/// PoCL starts its threads as it lists its devices, and keeps the variables of a whole block on the
/// stack of one.
const WORKER_STACK_BYTES: usize = 256 << 20;
/// Parts of the names of platforms and devices that only imitate hardware.
const IMITATIONS: [&str; 3] = ["emulat", "simulat", "oclgrind"];
/// How the names of the platforms start that have Altera's and Intel's FPGAs, or their emulator.
const FPGA_PLATFORMS: [&str; 2] = ["Intel(R) FPGA", "Altera SDK"];

/// The devices of every platform, numbered in the loader's order.
pub fn discover() -> Discovery {
    super::intel::name_processor();
    os::keeping_random_state(|| os::with_stacks_of(WORKER_STACK_BYTES, list))
}

fn list() -> Discovery {
    let mut discovery = Discovery::default();
    let missing = |reason: &str| Err(Unavailable::new("opencl", reason, os::INSTALL_OPENCL));
    let Ok(api) = cl3::load_library() else {
        discovery.add(missing("the OpenCL loader was not found"));
        return discovery;
    };

    let platforms = os::keeping_driver_list(get_platforms).unwrap_or_default();
    let devices = platforms.iter().flat_map(|platform| {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        ids.into_iter().map(move |id| (platform, Device::new(id)))
    });
    for (number, (platform, device)) in devices.enumerate() {
        let selector = format!("opencl:{number}");
        let found = match shortcoming(platform, &device) {
            Ok(None) => describe(api, selector.clone(), platform, &device).map_err(unanswered),
            Ok(Some(lack)) => Err(format!("{} {lack}", device.name().unwrap_or_default())),
            Err(error) => Err(unanswered(error)),
        };
        let remedy = "update its driver, or use another device";
        discovery.add(found.map_err(|reason| Unavailable::new(selector, reason, remedy)));
    }
    if discovery.devices.is_empty() && discovery.unavailable.is_empty() {
        discovery.add(missing("no OpenCL driver shows a device"));
    }
    discovery
}

fn unanswered(error: ClError) -> String {
    format!("the driver cannot describe it ({error})")
}

fn is_fpga(platform: &Platform) -> Result<bool, ClError> {
    let name = platform.name()?;
    Ok(FPGA_PLATFORMS.iter().any(|start| name.starts_with(start)))
}

/// What keeps a device from sharing data layouts with the host, or from running at all.
fn shortcoming(platform: &Platform, device: &Device) -> Result<Option<&'static str>, ClError> {
    let needs = [
        (device.available()?, "is switched off or in use"),
        (device.address_bits()? == 64, "does not have 64-bit addresses"),
        (device.endian_little()?, "is not little-endian"),
        (device.mem_base_addr_align()? >= 32 * 8, "does not align buffers to 32 bytes"),
        (device.compiler_available()? || is_fpga(platform)?, "has no compiler"),
    ];
    Ok(needs.into_iter().find_map(|(met, lack)| (!met).then_some(lack)))
}

fn describe(
    api: Api,
    selector: String,
    platform: &Platform,
    device: &Device,
) -> Result<Found, ClError> {
    let extensions = device.extensions()?;
    let has = |name| extensions.split_whitespace().any(|extension| extension == name);
    let floats = device.single_fp_config()?;
    let has_32_lanes = || {
        let sizes = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
        sizes.chunks(size_of::<usize>()).any(|size| size == 32usize.to_ne_bytes())
    };
    let is_nvidia = has("cl_nv_device_attribute_query") && platform.vendor()?.contains("NVIDIA");
    let compute_capability = || {
        let minor = device.compute_capability_minor_nv().ok()?;
        u16::try_from(10 * device.compute_capability_major_nv().ok()? + minor).ok()
    };
    let architecture = is_nvidia.then(compute_capability).flatten().filter(|&it| it >= 70);
    let (warps, warp_support) = if architecture.is_some() {
        (Warps::InlinePtx, WarpSupport::Native)
    } else if has("cl_intel_subgroups") && has("cl_intel_required_subgroup_size") && has_32_lanes()
    {
        (Warps::SubGroups, WarpSupport::SubGroups)
    } else {
        (Warps::LocalMemory, WarpSupport::Emulated)
    };
    let is_pocl = platform.name()? == "Portable Computing Language";
    let mut capabilities = Capabilities {
        warps,
        fp64: has("cl_khr_fp64"),
        int64_atomics: has("cl_khr_int64_base_atomics"),
        correct_rounding: floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        conditional_barriers: !is_pocl,
        follows_addresses: !platform.vendor()?.contains("Intel"),
        atomic_volatile: platform.name()? != "Oclgrind",
        fpga: None,
    };
    let is_fpga = is_fpga(platform)?;
    if is_fpga {
        capabilities = Capabilities::fpga(ChannelNames::Intel);
    }

    // NVIDIA's driver states a quarter of the memory, and allocates all of it.
    let largest =
        if is_nvidia { device.global_mem_size()? } else { device.max_mem_alloc_size()? };

    let name = device.name()?.trim().to_owned();
    let platform = format!("{} ({})", platform.name()?, platform.vendor()?);
    let both_names = format!("{platform} {name}").to_lowercase();
    let kind = match device.dev_type()? {
        _ if IMITATIONS.iter().any(|word| both_names.contains(word)) => DeviceKind::Emulator,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    let shape = device.max_work_item_sizes()?;
    let longest = |axis: usize| MAX_BLOCK_SHAPE[axis].min(shape.get(axis).map_or(1, |&n| n as u64));
    let shared_bytes = if is_fpga { fpga::SHARED_BYTES } else { device.local_mem_size()? };
    let info = DeviceInfo {
        selector,
        name,
        platform,
        driver: device.driver_version()?,
        kind,
        compute_units: device.max_compute_units()?,
        memory_bytes: device.global_mem_size()?,
        max_allocation_bytes: MAX_ALLOCATION_BYTES.min(largest),
        shared_memory_bytes: shared_bytes,
        max_block_threads: MAX_BLOCK_THREADS.min(device.max_work_group_size()? as u64),
        max_block_shape: std::array::from_fn(longest),
        warps: warp_support,
        f64: capabilities.fp64,
        atomics_64: capabilities.int64_atomics,
        correct_rounding: capabilities.correct_rounding,
        denormals: floats & CL_FP_DENORM != 0,
        fpga: is_fpga,
        architecture,
        uuid: is_nvidia.then(|| device.uuid_khr().ok()).flatten(),
    };
    let identity = format!("{}, {}", info.identity(), device.version()?);
    let is_intel_on_cpu =
        !capabilities.follows_addresses && matches!(kind, DeviceKind::Cpu | DeviceKind::Emulator);
    let compiles = kind == DeviceKind::Emulator && device.compiler_available()?;
    let fpga = is_fpga.then(|| fpga::Fpga::new(compiles));
    if is_intel_on_cpu {
        super::intel::restrain_vectoriser(&device.driver_version()?);
    }
    let traits =
        &*Box::leak(Box::new(Traits { kind, is_nvidia, is_pocl, is_intel_on_cpu, fpga, identity }));
    let device = Handle(device.id());
    let open = move || -> Result<Box<dyn Context>> {
        let open = || ClContext::open(api, device, capabilities, shared_bytes, traits);
        Ok(Box::new(os::keeping_random_state(open)?))
    };
    Ok(Found { info, open: Box::new(open) })
}
