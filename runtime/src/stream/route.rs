//! The ways between host memory and the device.
//!
//! Drivers copy pageable memory on one thread, at a sixth of the speed of the bus, and make the
//! caller wait for all earlier work. So small uploads are packed into a chunk and left to the
//! device, and large copies go through chunks on several threads.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::Lane;
use super::lane::Turn;
use super::staging::CHUNK_BYTES;
use crate::backend::{BoxShape, Fence, Queue, Transfer, copy_streaming};
use crate::memory::HostMemory;
use crate::profile::{Activity, Work};
use crate::{DeviceKind, Result};

/// The most bytes of a small copy.
pub const SMALL_BYTES: usize = 1 << 20;
/// Up to here, packing page-locked memory takes less time than waiting for it does.
const TINY_BYTES: usize = 16 << 10;
/// More threads than this fill no bus.
const MAX_THREADS: usize = 8;
/// A copy may make one pair of chunks for each of these, so that it does not lose by making them.
const BYTES_PER_NEW_PAIR: usize = 64 << 20;

static STAGES_ALL: AtomicBool = AtomicBool::new(false);

/// Sends the copies of every device the way that those of a GPU go, so that tests need none.
pub fn stage_on_every_device() {
    STAGES_ALL.store(true, Relaxed);
}

/// The chunk that a lane's small uploads are packed into, and how much of it they have taken.
pub type Ring = Option<(HostMemory, usize)>;

/// A box between the host and the device.
#[derive(Clone, Copy)]
struct Crossing {
    transfer: Transfer,
    shape: BoxShape,
}

// SAFETY: threads copy parts of it that are apart, while the caller's borrow lasts.
unsafe impl Sync for Crossing {}

impl Crossing {
    fn is_upload(&self) -> bool {
        matches!(self.transfer, Transfer::Upload { .. })
    }

    /// The start and the pitches of the host's side.
    fn host(&self) -> (*mut u8, [usize; 2]) {
        match self.transfer {
            Transfer::Upload { from, .. } => (from.cast_mut(), self.shape.from_pitch),
            Transfer::Download { to, .. } => (to, self.shape.to_pitch),
            Transfer::OnDevice { .. } => unreachable!("one side is the host's"),
        }
    }

    fn host_span(&self) -> usize {
        let ([width, rows, layers], (_, [row, layer])) = (self.shape.extent, self.host());
        (layers - 1) * layer + (rows - 1) * row + width
    }

    /// Queues the copy with packed bytes in the place of the host's side.
    unsafe fn queue_through(&self, queue: &dyn Queue, packed: *mut u8) -> Result<()> {
        let (mut shape, [width, rows, _]) = (self.shape, self.shape.extent);
        let transfer = match self.transfer {
            Transfer::Download { from, .. } => {
                shape.to_pitch = [width, width * rows];
                Transfer::Download { to: packed, from }
            }
            Transfer::Upload { to, .. } | Transfer::OnDevice { to, .. } => {
                shape.from_pitch = [width, width * rows];
                Transfer::Upload { to, from: packed }
            }
        };
        // SAFETY: the caller has that many packed bytes, and keeps them until the copy is done.
        unsafe { queue.copy_any(transfer, &shape, false) }
    }

    /// Copies between the host's side and packed bytes, in the direction of the crossing.
    unsafe fn repack(&self, mut packed: *mut u8, is_large: bool) {
        let ([width, rows, layers], (start, [row, layer])) = (self.shape.extent, self.host());
        for (z, y) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
            // SAFETY: the row lies in the host's box, and the caller has that many packed bytes.
            unsafe {
                let host = start.add(z * layer + y * row);
                if self.is_upload() {
                    packed.copy_from_nonoverlapping(host, width);
                } else if is_large && width >= 4096 {
                    copy_streaming(host, packed, width);
                } else {
                    host.copy_from_nonoverlapping(packed, width);
                }
                packed = packed.add(width);
            }
        }
    }

    /// One of the parts of at most `most` bytes that it falls into, unless it has fewer.
    fn piece(&self, number: usize, most: usize) -> Option<Self> {
        let BoxShape { extent: [width, rows, layers], to_pitch, from_pitch } = self.shape;
        let (wide, high) = (width.min(most), (most / width).clamp(1, rows));
        let deep = (most / (width * rows)).clamp(1, layers);
        let (across, down) = (width.div_ceil(wide), rows.div_ceil(high));
        let (x, y) = (number % across * wide, number / across % down * high);
        let z = Some(number / across / down * deep).filter(|&z| z < layers)?;
        let start = |[row, layer]: [usize; 2]| z * layer + y * row + x;
        let extent = [wide.min(width - x), high.min(rows - y), deep.min(layers - z)];
        let transfer = self.transfer.plus(start(to_pitch), start(from_pitch));
        Some(Self { transfer, shape: BoxShape { extent, ..self.shape } })
    }
}

impl Turn<'_> {
    /// Copies between the host and the device. It is done with the host's side when it returns,
    /// unless that `lasts`.
    ///
    /// # Safety
    ///
    /// As for [`Queue`], where a side that `lasts` stays until the lane's work is done.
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
            return directly(false).and_then(|()| lane.queue.flush());
        }
        let is_worth_packing = match is_upload {
            true => {
                device.info().kind != DeviceKind::Reference && (!is_locked || bytes <= TINY_BYTES)
            }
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

        let mut pairs = match has_bus && !is_locked && bytes > SMALL_BYTES {
            true => take_pairs(lane, bytes),
            false => Vec::new(),
        };
        if pairs.is_empty() {
            directly(true)?;
            if !is_upload {
                self.note_finished();
            }
            return Ok(());
        }
        // SAFETY: the caller's contract.
        let outcome = lane.run(activity, |queue| unsafe { in_pieces(queue, crossing, &mut pairs) });
        if outcome.is_err() {
            lane.drain();
        }
        pairs.into_iter().flatten().for_each(|it| device.staging().give(it.chunk, it.fence));
        outcome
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

/// A chunk, and the fence after the last copy that uses it.
struct Slot {
    chunk: HostMemory,
    fence: Option<Box<dyn Fence>>,
}

/// The size of a large copy's pieces: small enough for it to have several.
fn piece_bytes(bytes: usize) -> usize {
    (bytes / 16).next_power_of_two().clamp(CHUNK_BYTES / 8, CHUNK_BYTES)
}

/// Two chunks for each thread that is worth starting, so that it fills one while the other is sent.
fn take_pairs(lane: &Lane, bytes: usize) -> Vec<[Slot; 2]> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let (device, threads) = (&lane.device, (bytes / (2 << 20)).clamp(1, MAX_THREADS.min(*CORES)));
    let (mut pairs, mut may_make) = (Vec::new(), 2 * bytes.div_ceil(BYTES_PER_NEW_PAIR));
    let mut take = || {
        let chunk = device.staging().take(device, false).or_else(|| {
            may_make = may_make.checked_sub(1)?;
            device.staging().take(device, true)
        });
        chunk.map(|chunk| Slot { chunk, fence: None })
    };
    while pairs.len() < threads
        && let Some(first) = take()
    {
        let Some(second) = take() else {
            device.staging().give(first.chunk, None);
            break;
        };
        pairs.push([first, second]);
    }
    pairs
}

/// Copies piece by piece, on a thread for each pair.
///
/// # Safety
///
/// As for [`Queue`]. No copy uses a chunk after its slot's fence, unless this fails.
unsafe fn in_pieces(queue: &dyn Queue, whole: Crossing, pairs: &mut [[Slot; 2]]) -> Result<()> {
    let (whole, next, has_failed) = (&whole, AtomicUsize::new(0), AtomicBool::new(false));
    let (most, is_large) =
        (piece_bytes(whole.shape.bytes()), whole.shape.bytes() > 8 * CHUNK_BYTES);
    let work = |pair: &mut [Slot; 2]| -> Result<()> {
        let mut arriving = [None::<Crossing>; 2];
        for side in [0, 1].into_iter().cycle() {
            let Slot { chunk, fence } = &mut pair[side];
            let piece = whole.piece(next.fetch_add(1, Relaxed), most);
            let piece = piece.filter(|_| !has_failed.load(Relaxed));
            if piece.is_none() && arriving.iter().all(Option::is_none) {
                break;
            }
            fence.take().map(|fence| fence.finish()).transpose()?;
            // SAFETY: each piece goes to one thread and fits a chunk, which no copy uses now.
            unsafe {
                if let Some(arrived) = arriving[side].take() {
                    arrived.repack(chunk.start(), is_large);
                }
                let Some(piece) = piece else { continue };
                match piece.is_upload() {
                    true => piece.repack(chunk.start(), is_large),
                    false => arriving[side] = Some(piece),
                }
                piece.queue_through(queue, chunk.start())?;
            }
            *fence = Some(queue.record(false)?);
        }
        Ok(())
    };
    let work = |pair| work(pair).inspect_err(|_| has_failed.store(true, Relaxed));
    if !whole.is_upload() {
        // One thread is enough to wait for the kernels before it.
        queue.finish()?;
    }
    let Some((own, others)) = pairs.split_first_mut() else { return Ok(()) };
    std::thread::scope(|scope| {
        // With fewer threads it only takes longer.
        let start = |pair| std::thread::Builder::new().spawn_scoped(scope, move || work(pair)).ok();
        let threads: Vec<_> = others.iter_mut().filter_map(start).collect();
        let outcome = work(own);
        let join = |thread: std::thread::ScopedJoinHandle<'_, _>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(join).fold(outcome, Result::and)
    })
}
