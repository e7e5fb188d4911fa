//! Measuring how fast a device moves bytes at best.

use std::time::Instant;

use crate::backend::{Memory, Queue, Transfer};
use crate::memory::HostMemory;
use crate::{Device, DeviceKind};

/// Larger than a GPU's caches.
const GPU_BYTES: usize = 256 << 20;
const HOST_BYTES: usize = 32 << 20;

/// Rates in bytes a second.
#[derive(Clone, Copy)]
pub struct Ceiling {
    /// The bytes that a copy within the device reads and writes.
    pub memory: f64,
    pub upload: f64,
    pub download: f64,
}

/// The rates, unless the device has no room to measure them in.
pub fn measure(device: &Device) -> Option<Ceiling> {
    let bytes = if device.info().kind == DeviceKind::Gpu { GPU_BYTES } else { HOST_BYTES };
    let (context, host) = (device.context(), HostMemory::new(device, HOST_BYTES)?);
    let queue = context.queue(false).ok()?;
    let memory = context.allocate(2 * bytes).ok()??;
    // SAFETY: both have that many bytes, and the memory is freed once the queue is empty.
    unsafe {
        let ceiling = rates(&*queue, memory, bytes, host.start());
        let _ = queue.finish();
        context.free(memory);
        ceiling
    }
}

/// # Safety
///
/// The memory has twice `bytes`, which [`HOST_BYTES`] divides, and the host has [`HOST_BYTES`], until the queue is empty.
unsafe fn rates(queue: &dyn Queue, memory: Memory, bytes: usize, host: *mut u8) -> Option<Ceiling> {
    let rate = |transfer, bytes: usize| {
        let mut best = 0f64;
        for _ in 0..3 {
            let start = Instant::now();
            // SAFETY: the caller's contract.
            (0..3).try_for_each(|_| unsafe { queue.copy(transfer, bytes, false) }).ok()?;
            queue.finish().ok()?;
            best = best.max(3.0 * bytes as f64 / start.elapsed().as_secs_f64());
        }
        Some(best)
    };
    // Pages that were never written would all be read from one. A fill would be a kernel on an FPGA.
    for offset in (0..bytes).step_by(HOST_BYTES) {
        let transfer = Transfer::Upload { to: memory.at(offset), from: host };
        // SAFETY: the caller's contract.
        unsafe { queue.copy(transfer, HOST_BYTES, true) }.ok()?;
    }
    let (first, second) = (memory.at(0), memory.at(bytes));
    Some(Ceiling {
        memory: 2.0 * rate(Transfer::OnDevice { to: second, from: first }, bytes)?,
        download: rate(Transfer::Download { to: host, from: first }, HOST_BYTES)?,
        upload: rate(Transfer::Upload { to: first, from: host }, HOST_BYTES)?,
    })
}
