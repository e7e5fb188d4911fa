//! Launches, and what can be asked of a kernel.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use crate::abi::{In, Out, api};
use crate::context::{self, Context};
use crate::kernel::{Function, Translated};
use crate::launch::{Arguments, Dim3, Shape, launch};
use crate::properties::{self, BLOCKS_PER_UNIT, MAX_SHARED_BYTES, THREADS_PER_UNIT};
use crate::status::{Result, Status, require};
use crate::{process, registry};

/// The threads that fit a compute unit of NVIDIA's when each has the most registers, 255.
const SURE_THREADS: i32 = 256;

/// A launch whose arguments are being evaluated, which may take further launches.
struct Pending {
    shape: Shape,
    stream: usize,
    /// Only `cudaSetupArgument` puts them here.
    arguments: Vec<Vec<u8>>,
}

thread_local! {
    static PENDING: ManuallyDrop<RefCell<SmallVec<[Pending; 2]>>> =
        const { ManuallyDrop::new(RefCell::new(SmallVec::new_const())) };
}

#[inline]
fn push(shape: Shape, stream: usize) -> Result {
    PENDING.with(|all| all.borrow_mut().push(Pending { shape, stream, arguments: Vec::new() }));
    Ok(())
}

#[inline]
fn pop() -> Result<Pending> {
    PENDING.with(|all| all.borrow_mut().pop()).ok_or(Status::MissingConfiguration)
}

/// A `cudaLaunchConfig_t`.
#[derive(Clone, Copy)]
#[repr(C)]
struct LaunchConfig {
    shape: Shape,
    stream: usize,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

/// A `cudaLaunchAttribute`.
#[derive(Clone, Copy)]
#[repr(C)]
struct LaunchAttribute {
    id: [i32; 2],
    value: [u32; 16],
}

/// A `cudaFuncAttributes`.
#[repr(C)]
struct FunctionAttributes {
    shared_bytes: usize,
    constant_and_local_bytes: [usize; 2],
    max_threads: i32,
    registers: i32,
    versions: [i32; 2],
    cache_mode: i32,
    max_dynamic_bytes: i32,
    carveout: i32,
}

fn find(stub: usize) -> Result<(&'static Context, Arc<Function>)> {
    Ok((context::current()?, registry::function(stub)?))
}

fn max_threads(context: &Context, kernel: &Translated) -> i32 {
    let most = context.info().max_block_threads;
    kernel.kernel.max_threads.map_or(most, |bound| bound.min(most)) as i32
}

/// How many blocks fit one compute unit, were its limits those that the properties give.
fn occupancy(blocks: Out<i32>, stub: usize, threads: i32, dynamic_bytes: usize) -> Result {
    let (context, function) = find(stub)?;
    let kernel = function.on(context)?;
    require(threads > 0)?;
    let dynamic_bytes = dynamic_bytes as u64;
    if threads > max_threads(context, kernel)
        || dynamic_bytes > kernel.max_dynamic_bytes.load(Ordering::Relaxed)
    {
        return blocks.set(0);
    }
    // Blocks that wait for one another have to fit, however many registers the driver gives them.
    let room = if kernel.kernel.synchronises_grid() { SURE_THREADS } else { THREADS_PER_UNIT };
    let by_threads = (room / (threads as u32).next_multiple_of(32) as i32).max(1);
    let shared = (kernel.shared_bytes + dynamic_bytes).max(1);
    let by_memory = (properties::shared_bytes(context.info()) / shared) as i32;
    blocks.set(BLOCKS_PER_UNIT.min(by_threads).min(by_memory))
}

/// Refuses a grid that synchronises, if the device could never run all its blocks at once.
fn check_cooperation(stub: usize, shape: &Shape) -> Result {
    let (context, function) = find(stub)?;
    let kernel = function.on(context)?;
    let [blocks, threads] = kernel.check(context, shape)?.map(|it| it.iter().product::<u64>());
    let each = (THREADS_PER_UNIT as u64 / threads.next_multiple_of(32)).min(BLOCKS_PER_UNIT as u64);
    match kernel.kernel.synchronises_grid()
        && blocks > each * u64::from(context.info().compute_units)
    {
        true => Err(Status::CooperativeLaunchTooLarge),
        false => Ok(()),
    }
}

api! {
    fn __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared_bytes: usize, stream: usize) {
        push(Shape { grid, block, shared_bytes }, stream)
    }
    fn __cudaPopCallConfiguration(
        grid: Out<Dim3>, block: Out<Dim3>, shared_bytes: Out<usize>, stream: Out<usize>,
    ) {
        // The launch follows whatever this returns, so without a configuration it gets an empty one.
        let pending = pop();
        let (shape, handle) = pending.as_ref().map_or(Default::default(), |it| (it.shape, it.stream));
        grid.offer(shape.grid);
        block.offer(shape.block);
        shared_bytes.offer(shape.shared_bytes);
        stream.offer(handle);
        pending.map(drop)
    }
    fn cudaLaunchKernel(
        stub: usize, grid: Dim3, block: Dim3, arguments: Arguments, shared_bytes: usize,
        stream: usize,
    ) {
        // SAFETY: CUDA's rules for the call.
        unsafe { launch(stub, &Shape { grid, block, shared_bytes }, arguments, stream) }
    }
    fn cudaLaunchCooperativeKernel(
        stub: usize, grid: Dim3, block: Dim3, arguments: Arguments, shared_bytes: usize,
        stream: usize,
    ) {
        let shape = Shape { grid, block, shared_bytes };
        check_cooperation(stub, &shape)?;
        // SAFETY: CUDA's rules for the call.
        unsafe { launch(stub, &shape, arguments, stream) }
    }
    fn cudaLaunchKernelExC(config: In<LaunchConfig>, stub: usize, arguments: Arguments) {
        const CLUSTER_SIZE: i32 = 4;
        let LaunchConfig { shape, stream, attributes, attribute_count } = config.get()?;
        require(attribute_count == 0 || !attributes.is_null())?;
        for at in 0..attribute_count as usize {
            // SAFETY: CUDA's rules for the call.
            let LaunchAttribute { id, value } = unsafe { *attributes.add(at) };
            // The other attributes tune or relax a launch.
            if id[0] == CLUSTER_SIZE && value[..3].iter().any(|&blocks| blocks > 1) {
                return Err(process::unsupported("a launch in clusters"));
            }
        }
        // SAFETY: CUDA's rules for the call.
        unsafe { launch(stub, &shape, arguments, stream) }
    }

    fn cudaConfigureCall(grid: Dim3, block: Dim3, shared_bytes: usize, stream: usize) {
        push(Shape { grid, block, shared_bytes }, stream)
    }
    fn cudaSetupArgument(argument: In<u8>, bytes: usize, _offset: usize) {
        // SAFETY: CUDA's rules for the call.
        let argument = unsafe { argument.list(bytes) }?;
        let added = PENDING.with(|all| all.borrow_mut().last_mut().map(|it| it.arguments.push(argument)));
        added.ok_or(Status::MissingConfiguration)
    }
    fn cudaLaunch(stub: usize) {
        let Pending { shape, stream, arguments } = pop()?;
        let (context, function) = find(stub)?;
        let sizes = function.on(context)?.kernel.argument_sizes.iter().copied();
        require(arguments.iter().map(Vec::len).eq(sizes))?;
        let addresses: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        // SAFETY: each argument has its size.
        unsafe { launch(stub, &shape, addresses.as_ptr(), stream) }
    }

    fn cudaFuncGetAttributes(out: Out<FunctionAttributes>, stub: usize) {
        let (context, function) = find(stub)?;
        let kernel = function.on(context)?;
        let room = properties::shared_bytes(context.info()).saturating_sub(kernel.shared_bytes);
        out.set(FunctionAttributes {
            shared_bytes: kernel.shared_bytes as usize,
            constant_and_local_bytes: [0; 2],
            max_threads: max_threads(context, kernel),
            registers: 32,
            versions: [properties::architecture(); 2],
            cache_mode: 0,
            max_dynamic_bytes: kernel.max_dynamic_bytes.load(Ordering::Relaxed).min(room) as i32,
            carveout: -1,
        })
    }
    fn cudaFuncSetAttribute(stub: usize, attribute: i32, value: i32) {
        const MAX_DYNAMIC_SHARED: i32 = 8;
        const CARVEOUT: i32 = 9;
        let (context, function) = find(stub)?;
        let kernel = function.on(context)?;
        match attribute {
            // If this device has less, a launch that needs more says so.
            MAX_DYNAMIC_SHARED => {
                require(value >= 0 && kernel.shared_bytes + value as u64 <= MAX_SHARED_BYTES)?;
                kernel.max_dynamic_bytes.store(value as u64, Ordering::Relaxed);
                Ok(())
            }
            CARVEOUT => require((-1..=100).contains(&value)),
            10..=15 => Err(process::unsupported("a launch in clusters")),
            _ => Err(Status::InvalidValue),
        }
    }
    fn cudaFuncSetCacheConfig(stub: usize, config: i32) {
        registry::function(stub).and_then(|_| require((0..4).contains(&config)))
    }
    fn cudaFuncSetSharedMemConfig(stub: usize, config: i32) {
        registry::function(stub).and_then(|_| require((0..3).contains(&config)))
    }

    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: Out<i32>, stub: usize, threads: i32, dynamic_bytes: usize,
    ) {
        occupancy(blocks, stub, threads, dynamic_bytes)
    }
    fn cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<i32>, stub: usize, threads: i32, dynamic_bytes: usize, _flags: u32,
    ) {
        occupancy(blocks, stub, threads, dynamic_bytes)
    }
    fn cudaOccupancyAvailableDynamicSMemPerBlock(
        bytes: Out<usize>, stub: usize, blocks: i32, threads: i32,
    ) {
        let (context, function) = find(stub)?;
        let kernel = function.on(context)?;
        require(blocks > 0 && threads > 0)?;
        let share = properties::shared_bytes(context.info()) / blocks as u64;
        let most = kernel.max_dynamic_bytes.load(Ordering::Relaxed);
        bytes.set(share.saturating_sub(kernel.shared_bytes).min(most) as usize)
    }
}
