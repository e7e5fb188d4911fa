//! OpenCL 1.2 devices.

mod api;
mod discover;
mod entry;
mod fpga;
mod image;
mod intel;
mod kernel;
mod memory;
mod native;
pub mod nvml;
mod pages;
mod program;
mod queue;
mod span;

use std::path::Path;
use std::ptr::{null, null_mut};

use cuport_compiler::{Capabilities, Dialect, Options, ir};

use api::{Api, Handle, create};
pub use discover::discover;

use super::image::{Image, ImageLayout};
use super::native::Interop;
use super::{Context, Kernel, LockedPages, Memory, Queue};
use crate::{DeviceKind, Result, os};

/// A context that holds one device.
#[derive(Clone, Copy)]
struct ClContext {
    api: Api,
    context: Handle,
    device: Handle,
    capabilities: Capabilities,
    shared_bytes: u64,
    traits: &'static Traits,
    /// A queue for making memory resident and for mapping it, which is never released.
    service: Handle,
}

/// What the back end itself needs to know of a device.
struct Traits {
    kind: DeviceKind,
    is_nvidia: bool,
    is_pocl: bool,
    is_intel_on_cpu: bool,
    fpga: Option<fpga::Fpga>,
    /// The device and its driver, for the kernel cache.
    identity: String,
}

impl ClContext {
    fn open(
        api: Api,
        device: Handle,
        capabilities: Capabilities,
        shared_bytes: u64,
        traits: &'static Traits,
    ) -> Result<Self> {
        // SAFETY: the list holds one device, which is then the context's.
        unsafe {
            let context = create!(api.clCreateContext(null(), 1, &device.0, None, null_mut()))?;
            let service = create!(api.clCreateCommandQueue(context.0, device.0, 0))
                .inspect_err(|_| _ = api.clReleaseContext(context.0))?;
            Ok(Self { api, context, device, capabilities, shared_bytes, traits, service })
        }
    }
}

impl Context for ClContext {
    fn dialect(&self) -> Option<Dialect> {
        Some(Dialect::OpenCl(self.capabilities))
    }

    // OpenCL leaves it undefined, but NVIDIA's buffers are plain memory of one GPU.
    fn shares_allocations(&self) -> bool {
        self.traits.is_nvidia
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }

    fn free_bytes(&self) -> Option<u64> {
        memory::free_bytes(self)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        memory::allocate(self, bytes, 0)
    }

    fn allocate_in_bank(&self, bytes: usize, bank: u32) -> Result<Option<Memory>> {
        let flags = self.traits.fpga.as_ref().map_or(Ok(0), |fpga| fpga.bank_flags(self, bank))?;
        memory::allocate(self, bytes, flags)
    }

    unsafe fn free(&self, memory: Memory) {
        memory::release(self, memory);
    }

    fn lock_pages(&self, bytes: usize) -> Option<Box<dyn LockedPages>> {
        // SAFETY: there is no memory to vouch for.
        unsafe { pages::lock(self, null_mut(), bytes) }
    }

    unsafe fn lock_range(&self, start: *mut u8, bytes: usize) -> Option<Box<dyn LockedPages>> {
        // Only NVIDIA's driver is known to lock the pages, and to leave their bytes alone.
        // SAFETY: the trait's contract.
        self.traits.is_nvidia.then(|| unsafe { pages::lock(self, start, bytes) })?
    }

    fn allocate_on_host(&self, bytes: usize) -> Option<(Memory, Box<dyn LockedPages>)> {
        pages::share(self, bytes)
    }

    fn queue(&self, measured: bool) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::ClQueue::new(*self, measured)?))
    }

    fn has_images(&self) -> bool {
        self.traits.fpga.is_none() && image::are_supported(self)
    }

    fn image(&self, layout: &ImageLayout) -> Option<Box<dyn Image>> {
        Some(Box::new(image::ClImage::new(self, layout)?))
    }

    fn build(&self, module: &ir::Module, options: Options) -> Result<Box<dyn Kernel>> {
        os::keeping_random_state(|| match &self.traits.fpga {
            Some(fpga) => Ok(fpga.build(self, &[(module.clone(), options)])?.remove(0)),
            None => Ok(Box::new(kernel::ClKernel::build(self, module, options)?) as _),
        })
    }

    fn connect(&self, kernels: &[(ir::Module, Options)]) -> Result<Option<Vec<Box<dyn Kernel>>>> {
        self.traits.fpga.as_ref().map(|fpga| fpga.build(self, kernels)).transpose()
    }

    fn load_bundle(&self, folder: &Path) -> Result<()> {
        self.traits.fpga.as_ref().map_or(Ok(()), |fpga| fpga.load(self, folder))
    }

    fn compile_ahead(&self, name: &str, source: &str) -> Result<Option<Vec<u8>>> {
        program::compile_ahead(self, name, source)
    }
}

impl Memory {
    fn cl_mem(self) -> opencl3::types::cl_mem {
        self.raw as _
    }
}
