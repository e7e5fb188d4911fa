//! Timing all that the devices do, for `CUPORT_PROFILE` and `CUPORT_TRACE`.

mod ceiling;
mod summary;
mod trace;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use crate::backend::Span;
use crate::launch::Built;
use crate::{Device, Result, exit, settings};
use summary::Summary;
use trace::Trace;

/// With this many spans waiting, a lane looks for those that are done.
const BATCH: usize = 64;

static IS_ON: AtomicBool = AtomicBool::new(false);
static RECORDER: Mutex<Recorder> =
    Mutex::new(Recorder { summary: None, trace: None, tracks: Vec::new() });

struct Recorder {
    summary: Option<Summary>,
    trace: Option<Trace>,
    tracks: Vec<Weak<Track>>,
}

/// What a device spends time on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Kernel(&'static str),
    Upload,
    Download,
    Copy,
    Fill,
}

/// One launch, copy or fill.
#[derive(Clone, Copy)]
pub struct Activity {
    pub work: Work,
    /// What it moves, or for a kernel the memory that it is passed.
    pub bytes: u64,
    /// Whether the host's side is page-locked.
    pub is_pinned: bool,
    /// A kernel's blocks and threads.
    pub sizes: [[u64; 3]; 2],
}

impl Activity {
    pub fn new(work: Work, bytes: usize) -> Self {
        Self { work, bytes: bytes as u64, is_pinned: false, sizes: [[0; 3]; 2] }
    }

    pub fn kernel(built: Built, sizes: [[u64; 3]; 2], bytes: u64) -> Self {
        Self { work: Work::Kernel(&built.kernel.facts().name), bytes, is_pinned: false, sizes }
    }

    fn name(&self) -> &'static str {
        match (self.work, self.is_pinned) {
            (Work::Kernel(name), _) => name,
            (Work::Upload, false) => "(upload)",
            (Work::Upload, true) => "(upload, pinned)",
            (Work::Download, false) => "(download)",
            (Work::Download, true) => "(download, pinned)",
            (Work::Copy, _) => "(copy on the device)",
            (Work::Fill, _) => "(fill)",
        }
    }
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// Starts recording if a variable asks for that. It fails if the trace cannot be written.
pub fn start() -> Result<()> {
    let (settings, mut recorder) = (settings::get()?, RECORDER.lock());
    if !is_on() {
        recorder.trace = settings.trace.as_deref().map(Trace::new).transpose()?;
        recorder.summary = settings.profile.then(Summary::default);
        IS_ON.store(recorder.trace.is_some() || settings.profile, Ordering::Relaxed);
    }
    Ok(())
}

/// Takes note of a device that has just been opened.
pub fn add_device(device: &Device) {
    let Recorder { summary, trace, .. } = &mut *RECORDER.lock();
    summary.iter_mut().for_each(|summary| summary.add_device(device));
    trace.iter_mut().for_each(|trace| trace.add_device(device));
}

/// Takes note of a kernel that has been compiled since `start`, or loaded from the cache.
pub fn note_build(kernel: &str, start: Instant, was_cached: bool) {
    if is_on() {
        let (time, Recorder { summary, trace, .. }) = (start.elapsed(), &mut *RECORDER.lock());
        summary.iter_mut().for_each(|summary| summary.add_build(time, was_cached));
        trace.iter_mut().for_each(|trace| trace.add_build(kernel, start, time, was_cached));
    }
}

/// Takes note of a change in a device's memory.
#[inline]
pub fn note_memory(device: &Device) {
    if is_on() {
        RECORDER.lock().trace.iter_mut().for_each(|trace| trace.add_memory(device));
    }
}

/// Reads the spans of every lane that are done.
pub fn collect_all() {
    let tracks: Vec<_> = RECORDER.lock().tracks.iter().filter_map(Weak::upgrade).collect();
    tracks.iter().for_each(|track| track.collect());
}

/// Prints the summary and writes the trace.
pub fn finish() {
    let Recorder { summary, trace, .. } = &mut *RECORDER.lock();
    if let Some(summary) = summary.take() {
        exit::say(&summary.to_string());
    }
    if let Some(Err(error)) = trace.take().map(Trace::finish) {
        exit::say(&format!("cuport: {error}\n"));
    }
}

/// The spans of one lane.
pub struct Track {
    device: Device,
    lane: u64,
    state: Mutex<Spans>,
}

#[derive(Default)]
struct Spans {
    pending: VecDeque<(Activity, Box<dyn Span>)>,
    /// When the last one that has been read ended.
    end: Option<Instant>,
}

impl Track {
    /// A track, if recording is on.
    pub fn new(device: &Device, lane: u64) -> Option<Arc<Self>> {
        let track =
            is_on().then(|| Self { device: device.clone(), lane, state: Mutex::default() })?;
        let (track, tracks) = (Arc::new(track), &mut RECORDER.lock().tracks);
        tracks.retain(|track| track.strong_count() > 0);
        tracks.push(Arc::downgrade(&track));
        Some(track)
    }

    pub fn add(&self, activity: Activity, span: Box<dyn Span>) {
        let mut state = self.state.lock();
        state.pending.push_back((activity, span));
        if state.pending.len().is_multiple_of(BATCH) {
            drop(state);
            self.collect();
        }
    }

    /// Reads the spans that are done. One that cannot be read is left out.
    pub fn collect(&self) {
        let Spans { pending, end } = &mut *self.state.lock();
        while let Some(times) = pending.front().and_then(|(_, span)| span.read().transpose()) {
            let (Some((activity, _)), Ok((start, time))) = (pending.pop_front(), times) else {
                continue;
            };
            // The two clocks agree only roughly, and work in one lane never overlaps.
            let start = end.map_or(start, |end| end.max(start));
            let Recorder { summary, trace, .. } = &mut *RECORDER.lock();
            summary.iter_mut().for_each(|summary| summary.add(&self.device, &activity, time));
            if let Some(trace) = trace {
                if end.is_none() {
                    trace.add_lane(&self.device, self.lane);
                }
                trace.add(&self.device, self.lane, &activity, start, time);
            }
            *end = Some(start + time);
        }
    }
}
