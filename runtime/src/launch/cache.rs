//! The kernels that one device has built.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use cuport_compiler::report::Entry;
use cuport_compiler::{Options, ir};
use parking_lot::{Mutex, RwLock};

use super::KernelRef;
use crate::backend::Kernel;
use crate::{Device, Error, Result};

/// Like their device, kernels last until the process ends.
#[derive(Default)]
pub struct KernelCache {
    /// By the address of the kernel's function, and its options.
    slots: RwLock<BTreeMap<(usize, [bool; 2]), &'static Slot>>,
    /// By tag.
    tagged: RwLock<Vec<&'static dyn Kernel>>,
}

#[derive(Default)]
struct Slot {
    built: OnceLock<Built>,
    /// Held while building, so that other threads wait for this kernel and for no other.
    building: Mutex<()>,
}

/// A loaded kernel, and the number by which reports name it.
#[derive(Clone, Copy)]
pub struct Built {
    pub kernel: &'static dyn Kernel,
    pub tag: u32,
}

impl KernelCache {
    /// Finds a kernel, or builds it. A failure is not kept, as its cause may pass.
    #[inline]
    pub fn get(&self, device: &Device, kernel: KernelRef, options: Options) -> Result<Built> {
        let Options { checked, aliased } = options;
        let key = (kernel.0 as usize, [checked, aliased]);
        if let Some(&built) = self.slots.read().get(&key).and_then(|slot| slot.built.get()) {
            return Ok(built);
        }
        let slot = *self.slots.write().entry(key).or_insert_with(|| Box::leak(Box::default()));
        self.build(slot, device, kernel, options)
    }

    /// The kernel's name and the site that a report's entry stands for.
    pub fn site(&self, entry: &Entry) -> Option<(&'static str, &'static ir::Site)> {
        let facts = self.tagged.read().get(entry.tag as usize).copied()?.facts();
        Some((&facts.name, facts.sites.get(entry.site)?))
    }

    #[cold]
    fn build(
        &self,
        slot: &Slot,
        device: &Device,
        kernel: KernelRef,
        options: Options,
    ) -> Result<Built> {
        let _building = slot.building.lock();
        if let Some(&built) = slot.built.get() {
            return Ok(built);
        }
        let module = kernel.0()?;
        let (bytes, limit) = (module.static_shared_bytes(), device.info().shared_memory_bytes);
        if bytes > limit {
            return Err(Error::SharedMemoryTooLarge {
                kernel: module.kernel().name.clone(),
                bytes,
                limit,
            });
        }
        let loaded = device.context().build(&module, options)?;
        crate::testing::cross_check(kernel, options)?;
        let kernel = &*Box::leak(loaded);
        let mut tagged = self.tagged.write();
        let tag = tagged.len() as u32;
        tagged.push(kernel);
        Ok(*slot.built.get_or_init(|| Built { kernel, tag }))
    }
}
