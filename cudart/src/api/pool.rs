//! Allocating in the order of a stream. A device has one pool, which every handle names.

use std::sync::Arc;

use cuport::__raw as raw;

use crate::abi::{In, Out, api};
use crate::context::{self, Context, Slot};
use crate::graph::Operation;
use crate::memory::{self, Kind, Scratch};
use crate::status::{Result, Status, require};
use crate::{process, stream};

const RELEASE_THRESHOLD: i32 = 4;
const RESERVED: i32 = 5;
const RESERVED_HIGH: i32 = 6;
const USED: i32 = 7;
const USED_HIGH: i32 = 8;

fn give_pool(pool: Out<usize>, device: i32) -> Result {
    pool.set(std::ptr::from_ref(context::slot(device)?) as usize)
}

fn find(pool: usize) -> Result<(&'static Context, &'static Slot)> {
    let mut slots = context::slots()?.iter().enumerate();
    let found = slots.find(|(_, slot)| std::ptr::from_ref(*slot) as usize == pool);
    let (ordinal, slot) = found.ok_or(Status::InvalidValue)?;
    Ok((context::healthy(ordinal)?, slot))
}

/// The bytes that the pool holds, and those of them that are in use.
fn figures(context: &Context) -> [u64; 2] {
    let used = context.heap.in_streams();
    [used + raw::cached_bytes(&context.device) + context.heap.arenas().unused(), used]
}

fn allocate(out: Out<usize>, bytes: usize, stream: usize) -> Result {
    out.set(0)?;
    let (context, stream) = stream::find(stream)?;
    // A graph may run in any stream.
    let address = match stream.capture() {
        Some(_) => memory::allocate(context, bytes, Kind::Device)?,
        None => memory::allocate_in(context, bytes, Kind::Device, Some(stream.queue()))?,
    };
    let highs = &mut context::slot(context.ordinal as i32)?.settings.lock().pool_highs;
    let now = figures(context);
    *highs = [highs[0].max(now[0]), highs[1].max(now[1])];
    out.set(address)
}

api! {
    fn cudaMallocAsync(out: Out<usize>, bytes: usize, stream: usize) { allocate(out, bytes, stream) }
    fn cudaMallocFromPoolAsync(out: Out<usize>, bytes: usize, pool: usize, stream: usize) {
        find(pool).and_then(|_| allocate(out, bytes, stream))
    }
    // Work that is queued keeps its memory, and so does a graph, which may run again.
    fn cudaFreeAsync(address: usize, stream: usize) {
        if process::is_unloaded() {
            return memory::absolve(address);
        }
        match stream::find(stream)?.1.capture() {
            _ if address == 0 => Ok(()),
            Some(capture) => capture.add(Operation::Keep(Arc::new(Scratch::new(address)?))),
            None => memory::free(address, &[Kind::Device]),
        }
    }

    fn cudaDeviceGetDefaultMemPool(pool: Out<usize>, device: i32) { give_pool(pool, device) }
    fn cudaDeviceGetMemPool(pool: Out<usize>, device: i32) { give_pool(pool, device) }
    fn cudaMemPoolCreate(pool: Out<usize>, properties: In<[i32; 4]>) {
        let [_, _, _, device] = properties.get()?;
        give_pool(pool, device)
    }
    fn cudaMemPoolDestroy(pool: usize) {
        if process::is_unloaded() { Ok(()) } else { find(pool).map(|(context, _)| context.trim(0)) }
    }
    fn cudaDeviceSetMemPool(device: i32, pool: usize) {
        context::slot(device).and_then(|_| require(find(pool)?.0.ordinal == device as usize))
    }
    fn cudaMemPoolTrimTo(pool: usize, kept: usize) {
        let (context, _) = find(pool)?;
        context.trim((kept as u64).saturating_sub(context.heap.in_streams()));
        Ok(())
    }

    // The first three attributes are an `int`, and allow kinds of reuse. They change nothing.
    fn cudaMemPoolSetAttribute(pool: usize, attribute: i32, value: usize) {
        let (context, slot) = find(pool)?;
        require(value != 0)?;
        let (settings, value) = (&mut *slot.settings.lock(), value as *const u64);
        // SAFETY: CUDA's rules for the call.
        unsafe {
            match attribute {
                1..=3 => settings.pool_reuse[attribute as usize - 1] = value.cast::<i32>().read_unaligned(),
                RELEASE_THRESHOLD => {
                    settings.pool_threshold = value.read_unaligned();
                    raw::set_cache_limit(&context.device, Some(settings.pool_threshold));
                }
                RESERVED_HIGH | USED_HIGH if value.read_unaligned() == 0 => {
                    settings.pool_highs[usize::from(attribute == USED_HIGH)] = 0;
                }
                _ => return Err(Status::InvalidValue),
            }
        }
        Ok(())
    }
    fn cudaMemPoolGetAttribute(pool: usize, attribute: i32, value: Out<u64>) {
        let (context, slot) = find(pool)?;
        let ([reserved, used], settings) = (figures(context), slot.settings.lock());
        value.set(match attribute {
            1..=3 => return value.cast().set(settings.pool_reuse[attribute as usize - 1]),
            RELEASE_THRESHOLD => settings.pool_threshold,
            RESERVED => reserved,
            RESERVED_HIGH => settings.pool_highs[0].max(reserved),
            USED => used,
            USED_HIGH => settings.pool_highs[1].max(used),
            _ => return Err(Status::InvalidValue),
        })
    }
}
