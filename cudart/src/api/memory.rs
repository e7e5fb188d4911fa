//! Allocating and freeing, and what a pointer points to.

use cuport::__raw::Extent;

use crate::abi::{Out, api};
use crate::memory::{self, Kind, Storage, mirror};
use crate::properties::PITCH_ALIGN;
use crate::status::{Result, Status, require};
use crate::{context, process, stream};

/// A `cudaPitchedPtr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pitched {
    pub address: usize,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

/// A `cudaExtent` or a `cudaPos`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Triple(pub Extent);

/// A `cudaPointerAttributes`.
#[repr(C)]
struct PointerAttributes {
    kind: i32,
    device: i32,
    on_device: usize,
    on_host: usize,
}

/// Gives C an address, or null if there is none.
fn give(out: &Out<usize>, allocate: impl FnOnce(&context::Context) -> Result<usize>) -> Result {
    out.set(0)?;
    out.set(allocate(context::current()?)?)
}

pub fn allocate(out: &Out<usize>, bytes: usize) -> Result {
    give(out, |context| memory::allocate(context, bytes, Kind::Device))
}

fn allocate_pinned(out: &Out<usize>, bytes: usize) -> Result {
    give(out, |context| mirror::allocate(context, bytes, Kind::Pinned))
}

/// The pitch and the size of a box.
fn pad([width, height, depth]: Extent) -> Result<(usize, usize)> {
    let pitch = width.checked_next_multiple_of(PITCH_ALIGN).ok_or(Status::MemoryAllocation)?;
    Ok((pitch, pitch.saturating_mul(height).saturating_mul(depth)))
}

/// Frees memory once the device is idle, as CUDA does. At the end of exit there is no need.
pub fn free(address: usize, kinds: &[Kind]) -> Result {
    if process::is_unloaded() {
        return memory::absolve(address);
    }
    let context = context::current()?;
    if address == 0 {
        return Ok(());
    }
    context.synchronize()?;
    memory::free_idle(address, kinds)
}

pub fn available(free: Out<usize>, total: Out<usize>) -> Result {
    let context = context::current()?;
    let usage = context.device.memory();
    let room = usage.available() + context.heap.arenas().unused();
    free.offer(room.min(usage.total.saturating_sub(usage.live)) as usize);
    total.offer(usage.total as usize);
    Ok(())
}

/// Fails unless some bytes are managed memory.
fn check_managed(address: usize, bytes: usize) -> Result {
    context::current()?;
    let map = memory::map();
    let region = map.holder(address).filter(|region| region.offset_of(address, bytes).is_some());
    require(
        region.is_some_and(|it| it.is_host() && matches!(it.kind, Kind::Managed | Kind::Variable)),
    )
}

api! {
    fn cudaMalloc(out: Out<usize>, bytes: usize) { allocate(&out, bytes) }
    fn cudaMallocPitch(out: Out<usize>, pitch: Out<usize>, width: usize, height: usize) {
        let (row, bytes) = pad([width, height, 1])?;
        pitch.set(row).and_then(|()| allocate(&out, bytes))
    }
    fn cudaMalloc3D(out: Out<Pitched>, extent: Triple) {
        let ((pitch, bytes), [width, height, _]) = (pad(extent.0)?, extent.0);
        out.set(Pitched { address: 0, pitch, width, height })?;
        let address = memory::allocate(context::current()?, bytes, Kind::Device)?;
        out.set(Pitched { address, pitch, width, height })
    }
    fn cudaFree(address: usize) { free(address, &[Kind::Device, Kind::Managed]) }
    fn cudaMemGetInfo(free: Out<usize>, total: Out<usize>) { available(free, total) }

    fn cudaMallocHost(out: Out<usize>, bytes: usize) { allocate_pinned(&out, bytes) }
    fn cudaHostAlloc(out: Out<usize>, bytes: usize, flags: u32) {
        require(flags < 8).and_then(|()| allocate_pinned(&out, bytes))
    }
    fn cudaFreeHost(address: usize) { free(address, &[Kind::Pinned]) }
    fn cudaHostRegister(address: usize, bytes: usize, flags: u32) {
        require(address != 0 && bytes != 0 && flags < 16)?;
        // SAFETY: CUDA's rules for the call.
        unsafe { mirror::register(context::current()?, address, bytes, Kind::Registered) }
    }
    fn cudaHostUnregister(address: usize) {
        require(address != 0)?;
        free(address, &[Kind::Registered]).map_err(|status| match status {
            Status::InvalidValue => Status::HostMemoryNotRegistered,
            other => other,
        })
    }
    fn cudaHostGetDevicePointer(out: Out<usize>, address: usize, flags: u32) {
        context::current()?;
        let region = memory::map().holder(address).filter(|it| it.is_host() && flags == 0).cloned();
        out.set(mirror::device_address(&*region.ok_or(Status::InvalidValue)?, address))
    }
    // All pinned memory is portable and mapped.
    fn cudaHostGetFlags(flags: Out<u32>, address: usize) {
        require(memory::map().holder(address).is_some_and(|region| region.is_host()))?;
        flags.set(3)
    }

    fn cudaMallocManaged(out: Out<usize>, bytes: usize, flags: u32) {
        require(matches!(flags, 1 | 2))?;
        give(&out, |context| mirror::allocate(context, bytes, Kind::Managed))
    }
    fn cudaMemPrefetchAsync(address: usize, bytes: usize, device: i32, stream: usize) {
        check_managed(address, bytes)?;
        let (context, stream) = stream::find(stream)?;
        let region = memory::map().holder(address).cloned().ok_or(Status::InvalidValue)?;
        if device != -1 {
            context::slot(device)?;
        }
        // It is only a hint, so any other case can wait for a launch or a synchronising call.
        if device != context.ordinal as i32 || stream.capture().is_some() {
            return Ok(());
        }
        stream.submit(context, |queue| {
            let mut visit = mirror::Visit::begin();
            visit.reach(&region, false);
            visit.push(context, queue)
        })
    }
    fn cudaMemAdvise(address: usize, bytes: usize, advice: i32, _device: i32) {
        require((1..=6).contains(&advice)).and_then(|()| check_managed(address, bytes))
    }
    fn cudaStreamAttachMemAsync(stream: usize, address: usize, bytes: usize, _flags: u32) {
        stream::find(stream).and_then(|_| check_managed(address, bytes))
    }

    fn cudaPointerGetAttributes(out: Out<PointerAttributes>, address: usize) {
        context::current()?;
        let Some(region) = memory::map().holder(address).cloned() else {
            return out.set(PointerAttributes { kind: 0, device: -2, on_device: 0, on_host: address });
        };
        let (kind, on_host) = match (&region.storage, region.kind) {
            (Storage::Device(_), _) => (2, 0),
            (Storage::Host(_), Kind::Managed | Kind::Variable) => (3, address),
            (Storage::Host(host), _) => (1, host + (address - region.start)),
        };
        let (device, on_device) = (region.ordinal as i32, mirror::device_address(&region, address));
        out.set(PointerAttributes { kind, device, on_device, on_host })
    }
}
