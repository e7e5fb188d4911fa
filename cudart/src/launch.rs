//! From a launch's C arguments to the parameters of the translated kernel.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cuport::__raw::Parameter;
use cuport_compiler::{MAX_BLOCK_THREADS, MAX_GRID_BLOCKS};
use cuport_port::Binding;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::choice::{Choice, Target, passed_bytes};
use crate::context::Context;
use crate::kernel::Translated;
use crate::memory::mirror::{self, Visit};
use crate::memory::{Arenas, Block, Region, Storage};
use crate::recorded::record;
use crate::status::{Result, Status, require};
use crate::stream::{self, Stream};
use crate::texture::{Reference, View};
use crate::{diff, mex, process, registry};

/// The longest block along x, y and z in CUDA.
const MAX_BLOCK_SHAPE: [u64; 3] = [1024, 1024, 64];

/// What NVIDIA's OpenCL may add to a kernel's shared memory.
const DRIVER_SHARED_BYTES: u64 = 64;

/// A `dim3`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Dim3(pub [u32; 3]);

/// What stands between `<<<` and `>>>`, but for the stream.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Shape {
    pub grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: usize,
}

/// The address of each argument.
pub type Arguments = *const *const u8;

/// A [`Binding`] with its memory, and whether the kernel writes to that.
pub enum Source {
    Value(usize),
    Pointer {
        argument: usize,
        offset: usize,
        writes: bool,
    },
    /// The memory, and what it holds unless the kernel changes it.
    Spilled {
        argument: usize,
        block: Block,
        holds: Mutex<Vec<u8>>,
        writes: bool,
    },
    Variable {
        region: Arc<Region>,
        reference: Option<Arc<Reference>>,
        writes: bool,
    },
    /// A variable, and the size of the parameter that takes its bytes.
    Contents {
        region: Arc<Region>,
        reference: Option<Arc<Reference>>,
        bytes: usize,
    },
    DynamicShared,
    Arena {
        number: usize,
        writes: bool,
    },
    Constant([u8; 8]),
}

impl Translated {
    #[inline]
    pub fn sources(&self, context: &Context) -> Result<&[Source]> {
        let mut sizes = self.content_sizes();
        let source = |(binding, writes): (&Binding, Option<bool>)| {
            let writes = writes.unwrap_or(false);
            Ok(match *binding {
                Binding::Value { argument } => Source::Value(argument),
                Binding::Pointer { argument, offset } => {
                    Source::Pointer { argument, offset, writes }
                }
                Binding::Spilled { argument } => {
                    let block = Block::new(context, self.kernel.argument_sizes[argument])?;
                    Source::Spilled { argument, block, holds: Mutex::default(), writes }
                }
                Binding::Contents(ref symbol) => {
                    let (region, reference) = context.variables.get(context, symbol)?;
                    Source::Contents {
                        region,
                        reference,
                        bytes: sizes.next().unwrap_or(0) as usize,
                    }
                }
                Binding::Variable(ref symbol) => {
                    let (region, reference) = context.variables.get(context, symbol)?;
                    Source::Variable { region, reference, writes }
                }
                Binding::DynamicShared => Source::DynamicShared,
                Binding::Arena(number) => Source::Arena { number, writes },
                Binding::ArenaStart => {
                    Source::Constant(context.heap.arenas().start()?.to_le_bytes())
                }
            })
        };
        let all = self.sources.get_or_init(|| self.kernel.accesses().map(source).collect());
        all.as_deref().map_err(|&status| status)
    }

    /// The blocks and threads, unless CUDA or this device would refuse them.
    #[inline]
    pub fn check(&self, context: &Context, shape: &Shape) -> Result<[[u64; 3]; 2]> {
        let [blocks, threads] = [shape.grid, shape.block].map(|size| size.0.map(u64::from));
        let fits =
            |size: [u64; 3], most: [u64; 3]| (0..3).all(|i| (1..=most[i]).contains(&size[i]));
        if !fits(blocks, MAX_GRID_BLOCKS) || !fits(threads, MAX_BLOCK_SHAPE) {
            return Err(Status::InvalidConfiguration);
        }
        let (total, info) = (threads.iter().product::<u64>(), context.info());
        if total > MAX_BLOCK_THREADS {
            return Err(Status::InvalidConfiguration);
        }
        require(self.kernel.max_threads.is_none_or(|most| total <= most))?;
        require(shape.shared_bytes as u64 <= self.max_dynamic_bytes.load(Ordering::Relaxed))?;
        if total > info.max_block_threads || !fits(threads, info.max_block_shape) {
            let cause = format_args!(
                "`{}` has blocks of {threads:?} threads, but {info} allows {} in all, and {:?} \
                 along the axes",
                self.name(),
                info.max_block_threads,
                info.max_block_shape,
            );
            return Err(process::fail(Status::InvalidConfiguration, cause));
        }
        Ok([blocks, threads])
    }
}

/// Launches a kernel, or records the launch if the stream is being captured.
///
/// # Safety
///
/// The arguments are those of the kernel.
#[inline]
pub unsafe fn launch(stub: usize, shape: &Shape, arguments: Arguments, stream: usize) -> Result {
    let (context, stream) = stream::find(stream)?;
    let function = registry::function(stub)?;
    // SAFETY: the caller's contract.
    unsafe {
        match stream.capture() {
            Some(capture) => capture.add(record(context, function, shape, arguments)?),
            None => run(context, &stream, function.on(context)?, shape, arguments, true),
        }
    }
}

#[inline]
pub fn pointer_in(argument: &[u8], offset: usize) -> usize {
    usize::from_le_bytes(argument[offset..].first_chunk().copied().unwrap_or_default())
}

/// A launch that `is_once` may count on what constants and textures are now.
///
/// # Safety
///
/// The arguments are those of the kernel.
#[inline]
pub unsafe fn run(
    context: &Context,
    stream: &Stream,
    translated: &Translated,
    shape: &Shape,
    arguments: Arguments,
    is_once: bool,
) -> Result {
    let queue = |shape: &Shape, arguments| {
        // SAFETY: the caller's contract. Other arguments than the caller's have the same sizes.
        unsafe { queue(context, stream, translated, shape, arguments, is_once) }
    };
    if !diff::is_on() {
        return queue(shape, arguments);
    }
    translated.check(context, shape)?;
    // SAFETY: the caller's contract.
    let arguments = unsafe { copied(translated, arguments) }?;
    let launch = diff::Launch { context, stream, translated, shape: *shape, arguments };
    diff::watch(launch, &|shape, arguments| {
        queue(shape, Vec::from_iter(arguments.iter().map(|it| it.as_ptr())).as_ptr())
    })
}

/// The bytes of each argument.
///
/// # Safety
///
/// The arguments are those of the kernel.
pub unsafe fn copied(translated: &Translated, arguments: Arguments) -> Result<Vec<Vec<u8>>> {
    let sizes = &translated.kernel.argument_sizes;
    require(sizes.is_empty() || !arguments.is_null())?;
    // SAFETY: the caller's contract.
    let copy = |at| unsafe { std::slice::from_raw_parts(*arguments.add(at), sizes[at]) }.to_vec();
    Ok((0..sizes.len()).map(copy).collect())
}

#[inline]
unsafe fn queue(
    context: &Context,
    stream: &Stream,
    translated: &Translated,
    shape: &Shape,
    arguments: Arguments,
    is_once: bool,
) -> Result {
    let sizes = translated.check(context, shape)?;
    let lengths = &translated.kernel.argument_sizes;
    require(lengths.is_empty() || !arguments.is_null())?;
    // SAFETY: the caller's contract.
    let bytes = |at: usize| unsafe { std::slice::from_raw_parts(*arguments.add(at), lengths[at]) };

    let direct = translated.direct_forms().filter(|_| is_once).find_map(|direct| {
        let threads = sizes.into_iter().flatten().fold(1, u64::saturating_mul);
        Choice::direct(context, direct, threads, &bytes)
    });
    let Choice { translated, mut kernel, targets, supplies } = match direct {
        Some(direct) => direct,
        None => Choice::general(context, translated, &bytes)?,
    };
    if mex::is_on() {
        mex::check_launch(translated, &targets)?;
    }
    let sources = translated.sources(context)?;
    let (mut dynamic, limit) = (shape.shared_bytes as u64, context.info().shared_memory_bytes);
    let shared = kernel.static_shared_bytes() + dynamic;
    if context.is_nvidia_opencl && dynamic > 0 && shared + DRIVER_SHARED_BYTES > limit {
        kernel = translated.roomy_variant(context, std::mem::take(&mut dynamic))?;
    } else if shared > limit && !context.is_nvidia_opencl {
        return Err(too_much_shared(context, translated, shared));
    }

    let is_mirrored = |target: &Target| target.region.as_ref().is_some_and(|it| it.is_host());
    let reaches_all = translated.kernel.uses_arenas && mirror::any();
    let visits = reaches_all || targets.iter().any(is_mirrored);
    let outcome = stream.submit(context, |queue| {
        let mut visit = visits.then(Visit::begin);
        if let Some(visit) = &mut visit {
            for Target { region, writes, .. } in &targets {
                region.iter().for_each(|region| visit.reach(region, *writes));
            }
            if reaches_all {
                let writes = |it: &Source| matches!(it, Source::Arena { writes: true, .. });
                let arguments = (0..lengths.len()).map(bytes);
                visit.reach_all(arguments, sources.iter().any(writes));
            }
            visit.push(context, queue)?;
        }

        let (arenas, passed) = (context.heap.arenas().view(), || passed_bytes(&targets));
        let mut spills = SmallVec::<[_; 2]>::new();
        let mut parameters = SmallVec::<[Parameter<'_>; 32]>::new();
        let (mut targets, mut contents) = (targets.iter(), supplies.contents.iter());
        let mut next_pointer = || {
            let target = targets.next().expect("each has a target");
            pointer(context, &arenas, translated, target, visit.as_ref())
        };
        for source in sources {
            if let Source::Variable { reference: Some(reference), .. }
            | Source::Contents { reference: Some(reference), .. } = source
            {
                reference.refresh(queue)?;
            }
            parameters.push(match *source {
                Source::Value(argument) => Parameter::Value(bytes(argument)),
                Source::Constant(ref word) => Parameter::Value(word),
                Source::DynamicShared => Parameter::Shared(dynamic),
                Source::Arena { number, writes } => match arenas.get(number) {
                    Some(memory) => Parameter::Pointer { memory, offset: 0, writes },
                    None => Parameter::Nowhere(0),
                },
                Source::Spilled { argument, ref block, ref holds, writes } => {
                    let mut holds = holds.lock();
                    if writes || *holds != bytes(argument) {
                        block.write(queue, 0, bytes(argument))?;
                        *holds = bytes(argument).to_vec();
                    }
                    spills.push(holds);
                    block.parameter(0, writes)
                }
                Source::Contents { bytes, .. } => {
                    Parameter::Value(&contents.next().expect("each is supplied")[..bytes])
                }
                Source::Pointer { .. } | Source::Variable { .. } => next_pointer()?,
            });
        }
        for view in &supplies.views {
            parameters.extend(match view {
                View::Linear { length, .. } => [next_pointer()?, Parameter::Value(length)],
                View::Image(_, parameters) => *parameters,
            });
        }
        // SAFETY: the parameters follow the kernel's bindings, and the grid is checked. Where the
        // kernel's pointers lead is the program's affair, as in CUDA.
        Ok(unsafe { kernel.launch(queue, sizes, &parameters, passed) }?)
    });
    match outcome {
        // The host cannot work on such memory beside the kernel, so it comes after all of it.
        Ok(()) if visits && translated.kernel.meets_host => mirror::pull_all(),
        // The reference device runs a kernel at once. Its faults still belong to the next call.
        Err(Status::IllegalAddress) => Ok(()),
        outcome => outcome.map_err(|status| needs_room(translated, status)),
    }
}

#[inline]
fn pointer<'a>(
    context: &Context,
    arenas: &'a Arenas<'_>,
    translated: &Translated,
    &Target { ref region, address, writes }: &'a Target,
    visit: Option<&'a Visit>,
) -> Result<Parameter<'a>> {
    let Some(region) = region else {
        return Ok(match arenas.at(address) {
            Some((memory, offset)) => Parameter::Pointer { memory, offset, writes },
            None => Parameter::Nowhere(address),
        });
    };
    let block = match &region.storage {
        Storage::Device(block) => Some(block),
        Storage::Host(host) => visit.and_then(|visit| visit.block(*host)),
    };
    match block.filter(|block| block.ordinal == context.ordinal) {
        Some(block) => Ok(block.parameter(address.wrapping_sub(region.start), writes)),
        None => {
            let (name, owner) = (translated.name(), region.ordinal);
            let cause = format_args!(
                "`{name}` runs on device {}, and cannot reach the memory of device {owner}",
                context.ordinal
            );
            Err(process::fail(Status::IllegalAddress, cause))
        }
    }
}

#[cold]
fn too_much_shared(context: &Context, translated: &Translated, bytes: u64) -> Status {
    let (name, info) = (translated.name(), context.info());
    let limit = info.shared_memory_bytes;
    let cause = format!("`{name}` needs {bytes} bytes of shared memory, but {info} allows {limit}");
    process::fail(Status::LaunchOutOfResources, cause)
}

/// Under CUDA a launch allocates nothing, so it does not fail for lack of memory.
#[cold]
pub fn needs_room(translated: &Translated, status: Status) -> Status {
    if status != Status::MemoryAllocation {
        return status;
    }
    let name = translated.name();
    process::fail(
        status,
        format!("the variables and host memory of `{name}` do not fit the device"),
    )
}
