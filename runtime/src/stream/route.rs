//! The ways between host memory and the device.
//!
//! Drivers copy pageable memory on one thread, at a sixth of the speed of the bus, and make the
//! caller wait for all earlier work. So small uploads are packed into a chunk and left to the
//! device, and large copies go through chunks on several threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::crossing::Crossing;
use super::lane::Turn;
use super::pipeline::Pipeline;
use super::staging::CHUNK_BYTES;
use crate::backend::{BoxShape, Transfer};
use crate::memory::HostMemory;
use crate::profile::{Activity, Work};
use crate::{DeviceKind, Result};

/// The most bytes of a small copy.
pub const SMALL_BYTES: usize = 1 << 20;
/// Up to here, packing page-locked memory takes less time than waiting for it does.
const TINY_BYTES: usize = 16 << 10;
/// The same for pageable memory. Beyond it the driver can be twice as quick, as its one buffer stays
/// in the core's cache, so an upload is packed only to spare the host a long wait.
const QUICK_BYTES: usize = 64 << 10;
/// For the same reason, an upload needs several threads to gain by being staged.
const MIN_STAGED_UPLOAD_BYTES: usize = 8 << 20;

static STAGES_ALL: AtomicBool = AtomicBool::new(false);

/// Sends the copies of every device the way that those of a GPU go, so that tests need none.
pub fn stage_on_every_device() {
    STAGES_ALL.store(true, Relaxed);
}

/// The chunk that a lane's small uploads are packed into, and how much of it they have taken.
pub type Ring = Option<(HostMemory, usize)>;

impl Turn<'_> {
    /// Copies between the host and the device. It is done with the host's side when it returns,
    /// unless that `lasts`.
    ///
    /// # Safety
    ///
    /// As for a back end's queue, where a side that `lasts` stays until the lane's work is done.
    pub(super) unsafe fn cross(
        &mut self,
        transfer: Transfer,
        shape: BoxShape,
        lasts: bool,
    ) -> Result<()> {
        let (lane, bytes) = (self.lane, shape.bytes());
        let shape = if shape.is_dense() { BoxShape::linear(bytes) } else { shape };
        let (crossing, device) = (Crossing { transfer, shape }, &lane.device);
        let is_upload = crossing.is_upload();
        let has_bus = !matches!(device.info().kind, DeviceKind::Cpu | DeviceKind::Reference)
            || STAGES_ALL.load(Relaxed);
        let is_locked = device.locked().contains(crossing.host().0, crossing.host_span());
        let work = if is_upload { Work::Upload } else { Work::Download };
        let activity = || Activity { is_pinned: is_locked, ..Activity::new(work, bytes) };
        let directly = |blocks| {
            // SAFETY: the caller's contract.
            lane.run(activity, |queue| unsafe { queue.copy_any(transfer, &shape, blocks) })
                .inspect_err(|_| lane.drain())
        };

        if lasts && (is_locked || !has_bus) {
            self.note_long_work();
            return directly(false).and_then(|()| lane.queue.flush());
        }
        let is_worth_packing = match is_upload {
            true if device.info().kind == DeviceKind::Reference => false,
            true => self.may_be_busy() || bytes <= if is_locked { TINY_BYTES } else { QUICK_BYTES },
            false => has_bus && !is_locked,
        };
        if bytes <= SMALL_BYTES
            && is_worth_packing
            && let Some(packed) = self.reserve(bytes)?
        {
            // SAFETY: the ring keeps these bytes for this copy until the lane's work is done.
            unsafe {
                if is_upload {
                    crossing.repack(packed, false);
                }
                lane.run(activity, |queue| crossing.queue_through(queue, packed))?;
                if !is_upload {
                    // Finishing would hand the chunk to others.
                    let ring = self.ring().take();
                    let finished = self.finish().inspect_err(|_| lane.drain());
                    crossing.repack(packed, false);
                    ring.into_iter().for_each(|(chunk, _)| device.staging().give(chunk, None));
                    return finished;
                }
            }
            return Ok(());
        }

        let least = if is_upload { MIN_STAGED_UPLOAD_BYTES } else { SMALL_BYTES + 1 };
        let is_worth_staging = has_bus && !is_locked && bytes >= least;
        let Some(mut pipeline) =
            is_worth_staging.then(|| Pipeline::new(device, crossing)).flatten()
        else {
            directly(true)?;
            if !is_upload {
                self.note_finished();
            }
            return Ok(());
        };
        // SAFETY: the caller's contract. After a failure, the chunks go back when the queue is empty.
        lane.run(activity, |queue| unsafe { pipeline.run(queue) }).inspect_err(|_| lane.drain())
    }

    /// Room for some bytes in the lane's ring, unless no chunk is free.
    fn reserve(&mut self, bytes: usize) -> Result<Option<*mut u8>> {
        let (lane, ring) = (self.lane, self.ring());
        let staging = lane.device.staging();
        if ring.as_ref().is_some_and(|(_, used)| used + bytes > CHUNK_BYTES) {
            let fence = lane.queue.record(false)?;
            ring.take()
                .into_iter()
                .zip([fence])
                .for_each(|((it, _), fence)| staging.give(it, Some(fence)));
        }
        if ring.is_none() {
            *ring = staging.take(&lane.device, true).map(|chunk| (chunk, 0));
        }
        Ok(ring.as_mut().map(|(chunk, used)| {
            let start = chunk.start().wrapping_add(*used);
            *used += bytes.next_multiple_of(64);
            start
        }))
    }
}
