//! Translating and building kernels: ahead of time where that is cheap, else at their first launch.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use cuport::__raw::{self as raw, with_large_stack};
use cuport::{DeviceKind, Error};
use cuport_compiler::Options;
use cuport_compiler::ir::Space;
use cuport_port::{Binding, Diagnostic};
use parking_lot::Mutex;

use crate::abi::shield;
use crate::context::{self, Context};
use crate::launch::Source;
use crate::status::{Result, Status};
use crate::{process, registry};

/// The shared memory that a block may use without asking for more, in CUDA.
pub const DEFAULT_SHARED_BYTES: u64 = 48 << 10;

/// A `__global__` function.
pub struct Function {
    pub unit: usize,
    name: String,
    /// By device.
    translated: OnceLock<Vec<OnceLock<std::result::Result<Translated, Refusal>>>>,
}

/// Why a kernel cannot run. It is told only if the program tries.
enum Refusal {
    Missing,
    Diagnostics(Vec<Diagnostic>),
    NoArenas,
}

/// A kernel for one device.
pub struct Translated {
    pub kernel: cuport_port::Kernel,
    /// The shared memory that the source declares, as CUDA counts it.
    pub shared_bytes: u64,
    /// `cudaFuncAttributeMaxDynamicSharedMemorySize`.
    pub max_dynamic_bytes: AtomicU64,
    /// Where each parameter comes from. It is made at the first launch, as it allocates variables.
    pub sources: OnceLock<Result<Vec<Source>>>,
    /// Whether two pointers could overlap where one is written, which only the aliased variant allows.
    pub may_alias: bool,
    /// Without and with aliasing.
    variants: [OnceLock<cuport::Result<raw::Kernel>>; 2],
    /// Those that declare their dynamic shared memory, by its size.
    roomy: Mutex<HashMap<u64, cuport::Result<raw::Kernel>>>,
}

impl Function {
    pub fn new(unit: usize, name: String) -> Self {
        Self { unit, name, translated: OnceLock::new() }
    }

    /// Its form for a device.
    #[inline]
    pub fn on(&self, context: &Context) -> Result<&Translated> {
        self.try_on(context).as_ref().map_err(|refusal| self.refuse(refusal))
    }

    #[inline]
    fn try_on(&self, context: &Context) -> &std::result::Result<Translated, Refusal> {
        let cells = || context::slots().into_iter().flatten().map(|_| OnceLock::new()).collect();
        self.translated.get_or_init(cells)[context.ordinal].get_or_init(|| self.translate(context))
    }

    #[cold]
    fn translate(&self, context: &Context) -> std::result::Result<Translated, Refusal> {
        let program = registry::program();
        let symbol = program.resolve(self.unit, &self.name).ok_or(Refusal::Missing)?;
        let kernel = program.kernel(&symbol, context.flavor).map_err(Refusal::Diagnostics)?;
        if kernel.uses_arenas && !registry::uses_arenas() {
            return Err(Refusal::NoArenas);
        }
        let shared = kernel.module.globals.iter().filter(|global| global.space == Space::Shared);
        let shared_bytes = shared.map(|global| global.ty.size()).sum();
        let global = accesses(&kernel).filter(|(binding, _)| **binding != Binding::DynamicShared);
        let writes: Vec<bool> = global.filter_map(|(_, writes)| writes).collect();
        let may_alias = writes.len() > 1 && writes.contains(&true);
        Ok(Translated {
            shared_bytes,
            max_dynamic_bytes: DEFAULT_SHARED_BYTES.saturating_sub(shared_bytes).into(),
            sources: OnceLock::new(),
            may_alias,
            variants: Default::default(),
            roomy: Mutex::default(),
            kernel,
        })
    }

    #[cold]
    fn refuse(&self, refusal: &Refusal) -> Status {
        let name = &self.name;
        let cause = match refusal {
            Refusal::Missing => format!("the device code has no kernel `{name}`"),
            Refusal::Diagnostics(all) => {
                all.iter().fold(format!("`{name}` cannot be translated:"), |text, diagnostic| {
                    format!("{text}\n{diagnostic}")
                })
            }
            Refusal::NoArenas => format!(
                "`{name}` follows pointers that are stored in device memory, but its library was \
                 loaded after the device's first use; link the library, or load it earlier"
            ),
        };
        process::fail(Status::NoKernelImageForDevice, cause)
    }
}

/// Each binding, and if its parameter is a pointer, whether the kernel writes through it.
pub fn accesses(kernel: &cuport_port::Kernel) -> impl Iterator<Item = (&Binding, Option<bool>)> {
    let function = kernel.module.kernel();
    let types = function.params.iter().map(|param| &function.locals[param.0].ty);
    kernel.bindings.iter().zip(types.map(|ty| ty.as_pointer().map(|pointer| pointer.writable)))
}

impl Translated {
    /// The user's name for it.
    pub fn name(&self) -> &str {
        &self.kernel.module.kernel().name
    }

    /// The kernel to launch, given whether its arguments may share memory.
    #[inline]
    pub fn variant(&self, context: &Context, aliased: bool) -> Result<raw::Kernel> {
        match self.try_variant(context, aliased) {
            Ok(kernel) => Ok(*kernel),
            Err(error) => Err(Error::clone(error).into()),
        }
    }

    /// A kernel that declares this much shared memory, and leaves its argument for that unused.
    ///
    /// NVIDIA's OpenCL takes under 48 KiB in arguments, but all that the GPU has in declarations.
    #[cold]
    pub fn roomy_variant(&self, context: &Context, bytes: u64) -> Result<raw::Kernel> {
        let bytes = bytes.next_multiple_of(256);
        let build = || {
            let (module, options) =
                (self.kernel.with_declared_shared(bytes), Options { checked: true, aliased: true });
            with_large_stack(|| raw::Kernel::build(&context.device, &module, options))
        };
        Ok(self.roomy.lock().entry(bytes).or_insert_with(build).clone()?)
    }

    #[inline]
    fn try_variant(&self, context: &Context, aliased: bool) -> &cuport::Result<raw::Kernel> {
        let aliased = self.kernel.uses_arenas || (aliased && self.may_alias);
        let options = Options { checked: true, aliased };
        self.variants[usize::from(aliased)].get_or_init(|| {
            with_large_stack(|| raw::Kernel::build(&context.device, &self.kernel.module, options))
        })
    }
}

/// Builds the program's kernels side by side, so that their launches can be timed as under CUDA.
///
/// A program may launch few of them, so no build starts after a while, and failures are kept quiet.
pub fn build_ahead(context: &Context) {
    let seconds = match context.info().kind {
        DeviceKind::Reference => return,
        DeviceKind::Gpu => [20, 3],
        _ => [2, 0],
    };
    let (functions, start, next) = (registry::functions(), Instant::now(), AtomicUsize::new(0));
    // The variants for aliased arguments are needed less often, so they come last and get less.
    let jobs: Vec<_> =
        [false, true].iter().flat_map(|&last| functions.iter().map(move |it| (it, last))).collect();
    let work = || {
        while let Some(&(function, aliased)) = jobs.get(next.fetch_add(1, Ordering::Relaxed))
            && start.elapsed() < Duration::from_secs(seconds[usize::from(aliased)])
        {
            shield(|| {
                if let Ok(translated) = function.try_on(context)
                    && translated.try_variant(context, aliased).is_ok()
                {
                    let _ = translated.sources(context);
                }
                Ok(())
            });
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..cores.min(jobs.len()) {
            // With fewer threads it only takes longer.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
