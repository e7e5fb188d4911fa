//! Devices: finding them, choosing one, and what each keeps while it is open.

mod info;
mod select;

use std::fmt;
use std::path::Path;
use std::sync::Once;

use parking_lot::Mutex;

pub use info::{DeviceInfo, DeviceKind, DeviceList, Unavailable, WarpSupport};
pub(crate) use select::{find_all, named_in_environment};

use crate::backend::{Context, Found};
use crate::launch::KernelCache;
use crate::memory::{Heap, LockedRanges};
use crate::stream::{Lane, Role, Staging};
use crate::{Error, Result, Stream, exit, profile, settings};

/// The largest allocation on any device. Emitted source relies on it.
pub(crate) const MAX_ALLOCATION_BYTES: u64 = (1 << 48) - 1;
/// The most threads of a block along x, y and z on any device, as in CUDA.
pub(crate) const MAX_BLOCK_SHAPE: [u64; 3] = [1024, 1024, 64];

/// A GPU, a CPU under OpenCL, or the reference interpreter.
///
/// A device stays open until the process ends. Opening it again gives the same device, which shares
/// its memory and its compiled kernels.
///
/// ```
/// let device = cuport::Device::open("reference")?;
/// assert_eq!(device.info().selector, "reference");
/// # cuport::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Device(&'static Shared);

struct Shared {
    info: &'static DeviceInfo,
    context: Box<dyn Context>,
    heap: Heap,
    kernels: KernelCache,
    locked: LockedRanges,
    staging: Staging,
}

static OPEN: Mutex<Vec<Device>> = Mutex::new(Vec::new());

impl Device {
    /// Opens the device that `CUPORT_DEVICE` names. Without that variable, it takes a CUDA GPU,
    /// else an OpenCL GPU, else an OpenCL CPU, else the reference device.
    pub fn open_default() -> Result<Self> {
        if let Some(spec) = named_in_environment() {
            return Self::open(&spec);
        }
        if let Some(found) = select::best_hardware() {
            return Self::open_found(found);
        }
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            eprintln!(
                "cuport: no CUDA or OpenCL device was found, so kernels run on the reference \
                 device, which is slow. `cuport devices` says what to install."
            );
        });
        Self::open("reference")
    }

    /// Opens `cuda`, `cuda:N`, `opencl`, `opencl:N`, `opencl:PART-OF-A-NAME`, `reference` or
    /// `reference:checked`. The last fails each launch that has a race or a bad access.
    ///
    /// A name is looked for among platforms first and then among devices, in any letter case. Of
    /// several matches, a GPU is preferred and an emulator comes last. Plain `opencl` never gives
    /// an emulator.
    pub fn open(spec: &str) -> Result<Self> {
        Self::open_found(select::find(spec)?)
    }

    /// Every device of this machine, and the reason for each back end or device that is missing.
    pub fn list() -> DeviceList {
        select::list()
    }

    /// The device's name, limits and capabilities.
    pub fn info(&self) -> &DeviceInfo {
        self.0.info
    }

    /// Makes a stream whose work may overlap that of the device's other streams.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream { lane: Lane::new(self, Role::Ordered)? })
    }

    /// Makes an FPGA take all its kernels from a bundle of `cuport fpga`, as `CUPORT_BUNDLE` does.
    /// It must come before any work on the device. Other devices build from source, and ignore it.
    pub fn load_bundle(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.context().load_bundle(folder.as_ref())
    }

    fn open_found(found: &'static Found) -> Result<Self> {
        let mut open = OPEN.lock();
        if let Some(device) = open.iter().find(|open| open.info().selector == found.info.selector) {
            return Ok(device.clone());
        }
        profile::start()?;
        let (info, context) = (&found.info, (found.open)()?);
        let heap = Heap::new(info, settings::get()?.memory_cap);
        let (kernels, locked, staging) = Default::default();
        let device =
            Self(Box::leak(Box::new(Shared { info, context, heap, kernels, locked, staging })));
        profile::add_device(&device);
        exit::watch_driver();
        open.push(device.clone());
        Ok(device)
    }

    pub(crate) fn opened() -> Vec<Self> {
        OPEN.lock().clone()
    }

    pub(crate) fn locked(&self) -> &'static LockedRanges {
        &self.0.locked
    }

    pub(crate) fn staging(&self) -> &'static Staging {
        &self.0.staging
    }

    pub(crate) fn context(&self) -> &'static dyn Context {
        &*self.0.context
    }

    pub(crate) fn heap(&self) -> &'static Heap {
        &self.0.heap
    }

    pub(crate) fn kernels(&self) -> &'static KernelCache {
        &self.0.kernels
    }

    /// Refuses what belongs to another device.
    #[inline]
    pub(crate) fn check_owns(&self, owner: &Self) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        Err(Error::MixedDevices { expected: self.to_string(), found: owner.to_string() })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
