//! Altera and Intel FPGAs. A board has no compiler, so its kernels come from a bundle. The emulator
//! takes a bundle too, and without one it builds the same source as that would hold.

mod kernel;
mod transfer;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use cuport_compiler::fpga::{Design, Interface, MAX_SHARED_BYTES, Purpose};
use cuport_compiler::{ChannelNames, Options, ir};
use opencl3::error_codes::CL_INVALID_KERNEL_NAME;
use parking_lot::Mutex;

pub use transfer::Line;

use super::api::Owned;
use super::entry::Entry;
use super::queue::ClQueue;
use super::{ClContext, program};
use crate::backend::Kernel;
use crate::bundle::{Bundle, fill};
use crate::{Error, Result, settings};
use kernel::FpgaKernel;

/// What a block may use. A board states 16 KiB, and its compiler gives what the chip has room for.
pub const SHARED_BYTES: u64 = 4 << 20;
/// The flags of `clCreateBuffer` number the banks from 1 to 7, from this bit on.
const BANK_SHIFT: u32 = 16;

pub struct Fpga {
    /// Whether it builds from source.
    compiles: bool,
    /// Settled by the first work on the device. A failure is not kept, as its cause may pass.
    origin: Mutex<Option<&'static Origin>>,
}

/// Where kernels come from.
struct Origin {
    bundle: Option<(Bundle, Owned)>,
    fill: Entry,
    /// Those of the bundle's kernels with channels, by name. Each has one, so that its runs pass
    /// through the channels in the same order as those of the others.
    queues: Mutex<HashMap<String, Arc<ClQueue>>>,
}

impl Fpga {
    pub fn new(compiles: bool) -> Self {
        Self { compiles, origin: Mutex::default() }
    }

    pub(super) fn load(&self, context: &ClContext, folder: &Path) -> Result<()> {
        let origin = &mut *self.origin.lock();
        match origin.map(|origin| &origin.bundle) {
            None => *origin = Some(self.open(context, Some(folder))?),
            Some(Some((bundle, _))) if bundle.is_in(folder) => {}
            Some(_) => {
                return Err(Error::bundle(
                    folder,
                    "comes too late, as the device has kernels already",
                ));
            }
        }
        Ok(())
    }

    fn origin(&self, context: &ClContext) -> Result<&'static Origin> {
        match &mut *self.origin.lock() {
            Some(origin) => Ok(origin),
            none => Ok(none.insert(self.open(context, settings::get()?.bundle.as_deref())?)),
        }
    }

    #[cold]
    fn open(&self, context: &ClContext, folder: Option<&Path>) -> Result<&'static Origin> {
        let fill = |program: &Owned, design: &str| {
            Entry::new(context.api, program, &fill::name(design), fill::ARGUMENTS.to_vec())
        };
        let (fill, bundle) = match folder {
            Some(folder) => {
                let bundle = Bundle::open(folder)?;
                let is_board = context.traits.kind != crate::DeviceKind::Emulator;
                let (path, binary) = bundle.binary(is_board)?;
                let program =
                    program::load(context, "the bundle", &binary, &[]).map_err(|error| {
                        Error::bundle(&path, format!("is refused by the driver: {error}"))
                    })?;
                match fill(&program, &bundle.manifest.design) {
                    Err(Error::Driver { code: CL_INVALID_KERNEL_NAME, .. }) => {
                        let has = |name: &str| {
                            Entry::new(context.api, &program, name, Vec::new()).is_ok()
                        };
                        return Err(bundle.stale_binary(is_board, has));
                    }
                    fill => (fill?, Some((bundle, program))),
                }
            }
            None if self.compiles => (
                fill(&program::build(context, "(fill)", &fill::source("bytes"), &[])?, "bytes")?,
                None,
            ),
            None => {
                let message = "an FPGA board cannot build from source; make a bundle with `cuport fpga \
                               --board NAME`, and name its folder in CUPORT_BUNDLE";
                return Err(Error::Bundle { message: message.to_owned() });
            }
        };
        Ok(Box::leak(Box::new(Origin { bundle, fill, queues: Mutex::default() })))
    }

    pub(super) fn build(
        &self,
        context: &ClContext,
        kernels: &[(ir::Module, Options)],
    ) -> Result<Vec<Box<dyn Kernel>>> {
        let origin = self.origin(context)?;
        let built;
        let (program, interfaces) = match &origin.bundle {
            Some((bundle, program)) => (program, bundle.find(kernels)?),
            None => {
                built = compile(context, kernels)?;
                (&built.0, built.1.clone())
            }
        };
        let load = |((module, _), interface): (&(ir::Module, _), Interface)| {
            let new = || ClQueue::new(*context, false).map(Arc::new);
            let queue = match &origin.bundle {
                _ if module.channels.is_empty() => None,
                None => Some(new()?),
                Some(_) => Some(
                    origin.queues.lock().entry(interface.entry.clone()).or_insert(new()?).clone(),
                ),
            };
            Ok(Box::new(FpgaKernel::new(context, program, module, interface, queue)?) as _)
        };
        kernels.iter().zip(interfaces).map(load).collect()
    }

    /// The flags that put a buffer in a bank, which the emulator does not have.
    pub(super) fn bank_flags(&self, context: &ClContext, bank: u32) -> Result<u64> {
        match &self.origin(context)?.bundle {
            Some((bundle, _)) => bundle.require_banks()?,
            None => return Ok(0),
        }
        let is_board = context.traits.kind != crate::DeviceKind::Emulator;
        Ok(if is_board { u64::from(bank + 1) << BANK_SHIFT } else { 0 })
    }
}

/// Builds on the emulator, where hardware costs nothing: what a kernel does not state is ample.
fn compile(
    context: &ClContext,
    kernels: &[(ir::Module, Options)],
) -> Result<(Owned, Vec<Interface>)> {
    let mut kernels = kernels.to_vec();
    for (module, options) in &mut kernels {
        options.checked |= !module.channels.is_empty();
        let hardware = &mut module.hardware;
        hardware.shared_bytes.get_or_insert(MAX_SHARED_BYTES);
        let is_plain =
            hardware.form == ir::Form::Grid && hardware.simd.or(hardware.compute_units).is_none();
        if is_plain && settings::get()?.serial {
            hardware.form = ir::Form::Serial;
        }
    }
    let (source, interfaces) =
        Design::new(&kernels, ChannelNames::Intel, Purpose::Run).into_parts()?;
    let names: Vec<&str> = kernels.iter().map(|(module, _)| &*module.kernel().name).collect();
    Ok((program::build(context, &names.join(", "), &source, &[])?, interfaces))
}
