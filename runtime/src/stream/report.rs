//! Bringing failed checks and printed text from kernels to the host.

use std::sync::{Arc, OnceLock, Weak};

use cuport_compiler::ir::SiteKind;
use cuport_compiler::report::{self, Entry, HEADER_BYTES, Header};
use parking_lot::Mutex;

use super::Lane;
use crate::backend::{Memory, Transfer};
use crate::{Device, Error, Result};

/// How the kernels ended that one lane ran between two readings of its report.
pub struct Outcome {
    lane: Weak<Lane>,
    /// Empty until the report is read.
    result: OnceLock<Result<()>>,
    /// The lanes that have returned the failure. Each does so once.
    told: Mutex<Vec<u64>>,
}

impl Outcome {
    pub fn is_from(&self, lane: &Arc<Lane>) -> bool {
        self.lane.as_ptr() == Arc::as_ptr(lane)
    }

    /// The failure, unless `listener` has had it. The caller holds no lane's lock.
    pub fn tell(&self, listener: &Lane) -> Result<()> {
        if let (None, Some(lane)) = (self.result.get(), self.lane.upgrade()) {
            lane.lock().finish()?;
        }
        let Some(Err(failure)) = self.result.get() else { return Ok(()) };
        let mut told = self.told.lock();
        if told.contains(&listener.number) {
            return Ok(());
        }
        told.push(listener.number);
        Err(failure.clone())
    }

    /// The failure, unless any lane has had it.
    pub fn untold(&self) -> Result<()> {
        self.result.get().filter(|_| self.told.lock().is_empty()).cloned().unwrap_or(Ok(()))
    }

    fn may_have_failed(&self) -> bool {
        self.result.get().is_none_or(Result::is_err)
    }
}

/// One lane's report buffer, and what has come of it.
#[derive(Default)]
pub struct Reports {
    buffer: Option<Memory>,
    /// Present if a kernel may have written to the buffer since it was last read.
    unread: Option<Arc<Outcome>>,
    /// The outcomes that the lane's work depends on, its own among them.
    watched: Vec<Arc<Outcome>>,
    printed: String,
}

impl Reports {
    /// The buffer, for a kernel that is about to be launched.
    #[inline]
    pub fn open(&mut self, lane: &Arc<Lane>) -> Result<Memory> {
        let buffer = match self.buffer {
            Some(buffer) => buffer,
            None => *self.buffer.insert(new_buffer(lane)?),
        };
        if self.unread.is_none() {
            let lane = Arc::downgrade(lane);
            let outcome =
                Arc::new(Outcome { lane, result: OnceLock::new(), told: Mutex::default() });
            self.watch(std::slice::from_ref(&outcome));
            self.unread = Some(outcome);
        }
        Ok(buffer)
    }

    pub fn watched(&self) -> &[Arc<Outcome>] {
        &self.watched
    }

    /// Makes the lane's next synchronising call return these failures too.
    pub fn watch(&mut self, outcomes: &[Arc<Outcome>]) {
        for outcome in outcomes {
            if !self.watched.iter().any(|watched| Arc::ptr_eq(watched, outcome)) {
                self.watched.push(outcome.clone());
            }
        }
        self.watched.retain(|outcome| outcome.may_have_failed());
    }

    /// Waits for the lane's work unless it `is_idle`, and reads and clears the buffer if it is unread.
    pub fn finish(&mut self, lane: &Lane, is_idle: bool) -> Result<()> {
        let (Some(buffer), Some(outcome)) = (self.buffer, &self.unread) else {
            return if is_idle { Ok(()) } else { lane.queue.finish() };
        };
        let mut bytes = [0; HEADER_BYTES];
        // Reading comes after all other work, so it is the wait too.
        read(lane, buffer, 0, &mut bytes)?;
        let header = Header::parse(&bytes);
        let mut log = vec![0; header.log_bytes];
        read(lane, buffer, HEADER_BYTES, &mut log)?;
        let mut cleared = Ok(());
        if bytes != [0; HEADER_BYTES] {
            clear(lane, buffer)?;
            // What has been read is gone from the buffer now, and is told even if this fails.
            cleared = lane.queue.finish();
        }

        let kernels = lane.device.kernels();
        for entry in report::parse_log(&log) {
            if let Some((_, site)) = kernels.site(&entry) {
                self.printed += &site.render(&entry.values);
            }
        }
        if header.log_overflowed {
            eprintln!(
                "cuport: kernels printed more than their {} KiB of log hold, and the rest is lost. \
                 Print less, or synchronise more often.",
                (8 * report::LOG_WORDS) >> 10
            );
        }
        let result = header.failure.map_or(Ok(()), |entry| Err(failure(&lane.device, &entry)));
        outcome.result.get_or_init(|| result);
        self.unread = None;
        cleared
    }

    /// Hands over the printed text and the watched outcomes.
    pub fn take(&mut self, printed: &mut String) -> Vec<Arc<Outcome>> {
        printed.push_str(&std::mem::take(&mut self.printed));
        std::mem::take(&mut self.watched)
    }

    /// Frees the buffer.
    ///
    /// # Safety
    ///
    /// The lane's queue is empty.
    pub unsafe fn release(&mut self, device: &Device) {
        if let Some(buffer) = self.buffer.take() {
            // SAFETY: only this lane's kernels use the buffer.
            unsafe { device.context().free(buffer) };
        }
    }
}

/// It is no part of the figures or the cap, so that a launch has room whenever the device has.
fn new_buffer(lane: &Lane) -> Result<Memory> {
    let (device, bytes) = (&lane.device, report::BYTES);
    let block = device.obtain_new(bytes)?.ok_or_else(|| device.out_of_memory(bytes))?;
    match clear(lane, block.memory) {
        Ok(()) => Ok(block.memory),
        Err(error) => {
            block.release(device);
            Err(error)
        }
    }
}

fn clear(lane: &Lane, buffer: Memory) -> Result<()> {
    // SAFETY: a report buffer starts with a header, and is freed only when the queue is empty.
    unsafe { lane.queue.fill(buffer.at(0), HEADER_BYTES, &[0; 4]) }
}

fn read(lane: &Lane, buffer: Memory, offset: usize, to: &mut [u8]) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    assert!(offset + to.len() <= report::BYTES);
    let transfer = Transfer::Download { to: to.as_mut_ptr(), from: buffer.at(offset) };
    // SAFETY: both sides have that many bytes.
    unsafe { lane.queue.copy(transfer, to.len(), true) }
}

fn failure(device: &Device, entry: &Entry) -> Error {
    let Some((kernel, site)) = device.kernels().site(entry) else {
        let message = "its stream's report was overwritten".into();
        return Error::Trap { kernel: "?".into(), message };
    };
    let (kernel, file, line) = (kernel.to_owned(), site.span.file.to_string(), site.span.line);
    let message = site.render(&entry.values);
    match (site.kind, &entry.values[..]) {
        (SiteKind::Index, &[index, len, ..]) => {
            Error::IndexOutOfBounds { kernel, file, line, message, index, len }
        }
        _ => Error::CheckFailed { kernel, file, line, message },
    }
}
