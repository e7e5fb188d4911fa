//! What is known of a device without opening it.

use std::fmt;

/// The result of [`Device::list`](crate::Device::list).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceList {
    /// The devices that can be opened: CUDA's, then OpenCL's, then the reference device.
    pub devices: Vec<DeviceInfo>,
    /// The back ends and devices that cannot.
    pub unavailable: Vec<Unavailable>,
}

/// A device's name, limits and capabilities. It displays as `opencl:1 (name)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What selects it in [`Device::open`](crate::Device::open) and `CUPORT_DEVICE`.
    pub selector: String,
    /// Its name, as the driver gives it.
    pub name: String,
    /// The software that serves it, and who makes that.
    pub platform: String,
    /// The driver's version.
    pub driver: String,
    /// What sort of device it is.
    pub kind: DeviceKind,
    /// Its multiprocessors or cores.
    pub compute_units: u32,
    /// The size of its memory.
    pub memory_bytes: u64,
    /// The size of the largest single allocation.
    pub max_allocation_bytes: u64,
    /// The shared memory that one block may use.
    pub shared_memory_bytes: u64,
    /// The most threads in a block. A kernel that needs many registers may allow fewer.
    pub max_block_threads: u64,
    /// The most threads of a block along x, y and z.
    pub max_block_shape: [u64; 3],
    /// How it provides warps, which are 32 wide everywhere.
    pub warps: WarpSupport,
    /// Whether kernels can compute with `f64`.
    pub f64: bool,
    /// Whether it has 64-bit atomics.
    pub atomics_64: bool,
    /// Whether it rounds `f32` division and square roots correctly.
    pub correct_rounding: bool,
    /// Whether it keeps denormal `f32` values.
    pub denormals: bool,
    /// Whether it is an Altera or Intel FPGA, or the emulator of one.
    pub fpga: bool,
    /// Ten times its compute capability, if it takes NVIDIA's PTX.
    pub(crate) architecture: Option<u16>,
    /// What NVIDIA's management library knows it by, if it is one of NVIDIA's.
    pub(crate) uuid: Option<[u8; 16]>,
}

impl DeviceInfo {
    /// The size of its memory under a cap.
    pub(crate) fn memory_under(&self, cap: Option<u64>) -> u64 {
        self.memory_bytes.min(cap.unwrap_or(u64::MAX))
    }

    /// The device and its driver, without the selector, which may differ from run to run.
    pub(crate) fn identity(&self) -> String {
        format!("{}, {}, {}", self.name, self.platform, self.driver)
    }
}

/// The sorts of device, from the most preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's processor, under an OpenCL driver.
    Cpu,
    /// Other hardware, such as an FPGA.
    Accelerator,
    /// cuport's interpreter.
    Reference,
    /// An emulator or simulator, which is used only when named.
    Emulator,
}

/// How a device provides warp operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarpSupport {
    /// With instructions of its own.
    Native,
    /// With OpenCL sub-groups.
    SubGroups,
    /// With shared memory and barriers, which is slower.
    Emulated,
}

/// A back end or a device that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unavailable {
    /// The back end or device, such as `cuda` or `opencl:2`.
    pub selector: String,
    /// Why not.
    pub reason: String,
    /// What to install or do.
    pub remedy: String,
}

impl Unavailable {
    pub(crate) fn new(
        selector: impl Into<String>,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { selector: selector.into(), reason: reason.into(), remedy: remedy.into() }
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.selector, self.name))
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Accelerator => "accelerator",
            Self::Reference => "reference",
            Self::Emulator => "emulator",
        })
    }
}

impl fmt::Display for WarpSupport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Native => "native",
            Self::SubGroups => "sub-groups",
            Self::Emulated => "emulated",
        })
    }
}
