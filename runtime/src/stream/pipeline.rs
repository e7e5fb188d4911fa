//! A large copy of pageable memory, piece by piece through chunks.
//!
//! Other threads only pack and unpack. Once several have called NVIDIA's OpenCL at the same time,
//! each later command costs a microsecond or two more.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, Sender};

use parking_lot::Mutex;

use super::crossing::Crossing;
use super::staging::CHUNK_BYTES;
use crate::backend::{Fence, Queue};
use crate::memory::HostMemory;
use crate::{Device, Result};

/// More threads than this fill no bus.
const MAX_THREADS: usize = 12;
/// Starting a thread takes about as long as packing a tenth of this.
const BYTES_PER_THREAD: usize = 2 << 20;
const MAX_SLOTS: usize = 20;
/// An upload keeps this many pieces queued, and has the other chunks filled.
const QUEUED: usize = 3;
/// A copy may make one chunk for each of these, so that it does not lose by making them.
const BYTES_PER_NEW_CHUNK: usize = 32 << 20;

/// Its chunks go back when it is dropped.
pub struct Pipeline<'a> {
    device: &'a Device,
    whole: Crossing,
    threads: usize,
    slots: Vec<Slot>,
}

/// A chunk, and the fence after the last copy that uses it.
struct Slot {
    chunk: HostMemory,
    fence: Option<Box<dyn Fence>>,
}

/// A piece, and the number of the slot that it passes through.
type Job = (Crossing, usize);

/// The threads that pack or unpack pieces.
struct Crew<'a> {
    /// `None` if there are none, so that the caller does the work.
    jobs: Option<Sender<Job>>,
    work: &'a dyn Fn(Job),
    done: Receiver<Job>,
    /// The jobs that have not been taken back.
    busy: usize,
}

impl Crew<'_> {
    fn give(&mut self, job: Job) {
        self.busy += 1;
        if self.jobs.as_ref().is_none_or(|jobs| jobs.send(job).is_err()) {
            (self.work)(job);
        }
    }

    /// A job that is done. If it `waits`, there is one unless none is left.
    fn take(&mut self, waits: bool) -> Option<Job> {
        let job =
            if waits && self.busy > 0 { self.done.recv().ok() } else { self.done.try_recv().ok() };
        job.inspect(|_| self.busy -= 1)
    }
}

impl<'a> Pipeline<'a> {
    /// `None` means that there are too few chunks to be had.
    pub fn new(device: &'a Device, whole: Crossing) -> Option<Self> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let (bytes, staging) = (whole.shape.bytes(), device.staging());
        let threads = (bytes / BYTES_PER_THREAD).min(MAX_THREADS).min(*CORES);
        let mut may_make = bytes.div_ceil(BYTES_PER_NEW_CHUNK).max(2);
        let chunks = std::iter::from_fn(|| {
            staging.take(device, false).or_else(|| {
                may_make = may_make.checked_sub(1)?;
                staging.take(device, true)
            })
        });
        let chunks = chunks.take((2 * threads).clamp(2, MAX_SLOTS));
        let slots: Vec<_> = chunks.map(|chunk| Slot { chunk, fence: None }).collect();
        let threads = if threads > 1 { threads.min(slots.len()) } else { 0 };
        Some(Self { device, whole, threads, slots }).filter(|it| it.slots.len() >= 2)
    }

    /// Returns when the host's side is done with.
    ///
    /// # Safety
    ///
    /// As for [`Queue`]. If it fails, the queue is emptied before this is dropped.
    pub unsafe fn run(&mut self, queue: &dyn Queue) -> Result<()> {
        let (whole, bytes) = (self.whole, self.whole.shape.bytes());
        // Packing is quickest into a piece that fits the core's cache.
        let most = if whole.is_upload() { CHUNK_BYTES / 2 } else { CHUNK_BYTES };
        let size = (bytes / 16).next_power_of_two().clamp(CHUNK_BYTES / 8, most);
        let pieces = (0..).map_while(|number| whole.piece(number, size));

        let starts: Vec<_> = self.slots.iter().map(|slot| slot.chunk.start() as usize).collect();
        let ((jobs, inbox), (outbox, done)) = (mpsc::channel(), mpsc::channel());
        let inbox = Mutex::new(inbox);
        let work = |(piece, slot): Job| {
            // SAFETY: each piece goes to one thread and fits a chunk, which no copy uses now.
            unsafe { piece.repack(starts[slot] as _, bytes > 8 * CHUNK_BYTES) };
            let _ = outbox.send((piece, slot));
        };
        let serve = || std::iter::from_fn(|| inbox.lock().recv().ok()).for_each(work);
        std::thread::scope(|scope| {
            // With fewer threads it only takes longer.
            let start = |_: &_| std::thread::Builder::new().spawn_scoped(scope, serve).is_ok();
            let has_threads = (0..self.threads).filter(start).count() > 0;
            let crew = Crew { jobs: has_threads.then_some(jobs), work: &work, done, busy: 0 };
            // SAFETY: the caller's contract.
            unsafe {
                match whole.is_upload() {
                    true => self.upload(queue, pieces, crew),
                    false => self.download(queue, pieces, crew),
                }
            }
        })
    }

    unsafe fn upload(
        &mut self,
        queue: &dyn Queue,
        mut pieces: impl Iterator<Item = Crossing>,
        mut crew: Crew<'_>,
    ) -> Result<()> {
        (0..self.slots.len()).zip(&mut pieces).for_each(|(slot, piece)| crew.give((piece, slot)));
        let (mut queued, most) = (VecDeque::new(), QUEUED.min(self.slots.len() / 4));
        while let Some(job) = crew.take(true) {
            // SAFETY: the contract of `run`.
            queued.push_back(unsafe { self.queue(queue, job) }?.1);
            if queued.len() > most
                && let Some((piece, slot)) = pieces.next().zip(queued.pop_front())
            {
                self.wait(slot)?;
                crew.give((piece, slot));
            }
        }
        Ok(())
    }

    unsafe fn download(
        &mut self,
        queue: &dyn Queue,
        mut pieces: impl Iterator<Item = Crossing>,
        mut crew: Crew<'_>,
    ) -> Result<()> {
        let (mut free, mut queued) = (Vec::from_iter(0..self.slots.len()), VecDeque::new());
        loop {
            for (slot, piece) in free.drain(..).zip(&mut pieces) {
                // SAFETY: the contract of `run`.
                queued.push_back(unsafe { self.queue(queue, (piece, slot)) }?);
            }
            match queued.pop_front() {
                Some(job) => self.wait(job.1).map(|()| crew.give(job))?,
                None if crew.busy == 0 => return Ok(()),
                None => free.extend(crew.take(true).map(|(_, slot)| slot)),
            }
            free.extend(std::iter::from_fn(|| crew.take(false)).map(|(_, slot)| slot));
        }
    }

    unsafe fn queue(&mut self, queue: &dyn Queue, job @ (piece, slot): Job) -> Result<Job> {
        let Slot { chunk, fence } = &mut self.slots[slot];
        // SAFETY: the piece fits the chunk, which is kept until the fence.
        unsafe { piece.queue_through(queue, chunk.start()) }?;
        *fence = Some(queue.record(false)?);
        Ok(job)
    }

    fn wait(&mut self, slot: usize) -> Result<()> {
        self.slots[slot].fence.take().map_or(Ok(()), |fence| fence.finish())
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        self.slots.drain(..).for_each(|slot| self.device.staging().give(slot.chunk, slot.fence));
    }
}
