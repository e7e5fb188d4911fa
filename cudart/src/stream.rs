//! CUDA's streams, with the order that the default stream imposes, and host functions.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::time::Duration;

use cuport::__raw::{self as raw, Role};
use cuport::Device;
use parking_lot::{Condvar, Mutex, RwLock};

use crate::abi::{Handles, shield};
use crate::context::{self, Context};
use crate::graph::{Capture, Operation};
use crate::memory::mirror;
use crate::status::{Result, Status};
use crate::{process, registry};

/// `cudaStreamLegacy`.
pub const LEGACY: usize = 1;
/// `cudaStreamPerThread`.
const PER_THREAD: usize = 2;
/// `cudaStreamNonBlocking`.
pub const NON_BLOCKING: u32 = 1;

static HANDLES: Handles<Arc<Stream>> = Handles::new();

/// The streams of one device.
pub struct Streams {
    legacy: Arc<Stream>,
    /// All others, oldest first.
    others: RwLock<Vec<Arc<Stream>>>,
    /// By thread. The system reuses the names of threads, so these do not pile up.
    own: Mutex<BTreeMap<libc::pthread_t, Arc<Stream>>>,
}

pub struct Stream {
    pub ordinal: usize,
    pub flags: u32,
    is_legacy: bool,
    queue: cuport::Stream,
    /// How many operations it has been given.
    queued: AtomicU64,
    /// How many of them are done and reported.
    settled: AtomicU64,
    /// While it equals `queued`, all that is not settled is small uploads that count as done.
    uploaded: AtomicU64,
    /// How many of them the legacy stream has waited for.
    followed: AtomicU64,
    /// How many of the legacy stream's operations it has waited for.
    following: AtomicU64,
    /// The mark of the last query, and the count of operations before it.
    probe: Mutex<Option<(u64, cuport::Event)>>,
    /// How many host functions are waiting or running. It changes under `calling`.
    calls: AtomicI32,
    calling: (Mutex<()>, Condvar),
    /// Whether `capture` holds one.
    is_capturing: AtomicBool,
    capture: Mutex<Option<Arc<Capture>>>,
}

impl Streams {
    pub fn new(ordinal: usize, device: &Device) -> Result<Self> {
        let legacy = Stream::new(ordinal, device, 0, Role::Ordered)?;
        raw::warm_up(&legacy.queue)?;
        Ok(Self { legacy, others: RwLock::default(), own: Mutex::default() })
    }

    fn add(&self, context: &Context, flags: u32) -> Result<Arc<Stream>> {
        let stream = Stream::new(context.ordinal, &context.device, flags, Role::Loose)?;
        self.others.write().push(stream.clone());
        Ok(stream)
    }

    fn of_this_thread(&self, context: &Context) -> Result<Arc<Stream>> {
        // SAFETY: it has no arguments.
        let (mut own, thread) = (self.own.lock(), unsafe { libc::pthread_self() });
        if let Some(stream) = own.get(&thread) {
            return Ok(stream.clone());
        }
        Ok(own.entry(thread).or_insert(self.add(context, 0)?).clone())
    }

    /// The streams other than the legacy one that pass a test. No lock is held while they are used.
    #[inline]
    fn select(&self, test: impl Fn(&Stream) -> bool) -> Vec<Arc<Stream>> {
        self.others.read().iter().filter(|stream| test(stream)).cloned().collect()
    }

    /// Waits for the legacy stream and for those that pass a test.
    pub fn settle(&self, context: &Context, test: impl Fn(&Stream) -> bool) -> Result {
        let first = self.legacy.settle(context);
        let others = self.select(|stream| !stream.is_idle() && test(stream));
        others.iter().map(|stream| stream.settle(context)).fold(first, Result::and)
    }

    /// Forgets all but the legacy stream. They are idle.
    pub fn clear(&self) {
        HANDLES.retain(|stream| stream.ordinal != self.legacy.ordinal);
        self.own.lock().clear();
        self.others.write().clear();
    }
}

pub fn create(flags: u32) -> Result<usize> {
    let context = context::current()?;
    Ok(HANDLES.add(context.streams.add(context, flags)?))
}

pub fn destroy(handle: usize) -> Result {
    let context = context::open(HANDLES.get(handle)?.ordinal)?;
    let stream = HANDLES.remove(handle)?;
    let outcome = stream.settle(context);
    context.streams.others.write().retain(|other| !Arc::ptr_eq(other, &stream));
    outcome
}

/// The stream that a `cudaStream_t` names, and its device.
#[inline]
pub fn find(handle: usize) -> Result<(&'static Context, Arc<Stream>)> {
    if handle > PER_THREAD {
        let stream = HANDLES.get(handle)?;
        return Ok((context::healthy(stream.ordinal)?, stream));
    }
    let context = context::current()?;
    if handle == PER_THREAD || (handle != LEGACY && registry::has_per_thread_stream()) {
        return Ok((context, context.streams.of_this_thread(context)?));
    }
    Ok((context, context.streams.legacy.clone()))
}

/// Adds an operation to a stream, or to the graph that the stream is being captured into.
pub fn enqueue(handle: usize, operation: &Operation) -> Result {
    let (context, stream) = find(handle)?;
    match stream.capture() {
        Some(capture) => capture.add(operation.clone()),
        None => operation.run(context, &stream),
    }
}

impl Stream {
    fn new(ordinal: usize, device: &Device, flags: u32, role: Role) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            ordinal,
            flags,
            is_legacy: role == Role::Ordered,
            queue: raw::stream(device, role)?,
            queued: AtomicU64::new(0),
            settled: AtomicU64::new(0),
            uploaded: AtomicU64::new(0),
            followed: AtomicU64::new(0),
            following: AtomicU64::new(0),
            probe: Mutex::default(),
            calls: AtomicI32::new(0),
            calling: Default::default(),
            is_capturing: AtomicBool::new(false),
            capture: Mutex::default(),
        }))
    }

    /// A stream that runs nothing, and keeps its work for [`Self::take_graph`].
    pub fn recorder(context: &Context) -> Result<Arc<Self>> {
        Self::new(context.ordinal, &context.device, NON_BLOCKING, Role::Recorder)
    }

    pub fn take_graph(&self) -> cuport::Graph {
        raw::graph(&self.queue)
    }

    /// The stream that it is built on. Work goes through [`Self::submit`].
    pub fn queue(&self) -> &cuport::Stream {
        &self.queue
    }

    pub fn is_legacy(&self) -> bool {
        self.is_legacy
    }

    /// Whether it and the legacy stream wait for each other.
    #[inline]
    fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }

    #[inline]
    fn is_idle(&self) -> bool {
        self.settled.load(Acquire) >= self.count()
    }

    /// How many operations it has been given.
    #[inline]
    pub fn count(&self) -> u64 {
        self.queued.load(Acquire)
    }

    /// Queues work after all that CUDA puts before it, and makes the device start on it.
    #[inline]
    pub fn submit<T>(
        &self,
        context: &Context,
        work: impl FnOnce(&cuport::Stream) -> Result<T>,
    ) -> Result<T> {
        context.note(self.order(context).and_then(|()| {
            let result = work(&self.queue);
            self.queued.fetch_add(1, Release);
            if process::is_exiting() {
                self.settle(context)?;
            } else if !context.is_nvidia_opencl {
                // NVIDIA's driver starts work by itself, and takes a microsecond to be told to.
                raw::flush(&self.queue)?;
            }
            result
        }))
    }

    #[inline]
    fn order(&self, context: &Context) -> Result {
        self.await_call();
        let Streams { legacy, .. } = &context.streams;
        if !self.is_legacy {
            return if self.is_blocking() { self.follow(legacy, &self.following) } else { Ok(()) };
        }
        let matters = |it: &Stream| {
            it.is_blocking() && (it.is_capturing.load(Relaxed) || it.is_ahead_of(&it.followed))
        };
        for other in context.streams.select(matters) {
            if let Some(capture) = other.capture() {
                return Err(capture.invalidate(Status::StreamCaptureImplicit));
            }
            self.follow(&other, &other.followed)?;
        }
        Ok(())
    }

    #[inline]
    fn is_ahead_of(&self, seen: &AtomicU64) -> bool {
        self.count() > seen.load(Acquire).max(self.settled.load(Acquire))
    }

    /// Makes later work wait for that of another stream, of which it has `seen` so many operations.
    #[inline]
    fn follow(&self, other: &Self, seen: &AtomicU64) -> Result {
        if other.is_ahead_of(seen) {
            let count = other.count();
            other.await_call();
            self.queue.wait(&raw::mark(&other.queue)?)?;
            seen.fetch_max(count, Release);
        }
        Ok(())
    }

    /// Waits for its own work, and prints what that printed.
    pub fn settle(&self, context: &Context) -> Result {
        let count = self.count();
        if self.settled.load(Acquire) >= count {
            return Ok(());
        }
        self.await_call();
        let mut text = String::new();
        let outcome = self.queue.synchronize_into(&mut text);
        process::print(&text);
        let outcome = context.note(outcome.map_err(Status::from));
        self.settled.fetch_max(count, Release);
        outcome
    }

    /// `cudaStreamSynchronize`.
    pub fn synchronize(&self, context: &Context) -> Result {
        self.refuse_capture()?;
        if self.is_legacy {
            context.streams.settle(context, Self::is_blocking)?;
        } else {
            // What the legacy stream printed before this one's work comes first.
            let legacy = &context.streams.legacy;
            if self.following.load(Acquire) >= legacy.count() {
                legacy.settle(context)?;
            }
            self.settle(context)?;
        }
        context.health()?;
        mirror::pull_all()
    }

    /// A small `cudaMemcpy` to the device on the legacy stream. As in CUDA, it waits for the work
    /// before it, and returns once its bytes are staged.
    pub fn upload_after_all(&self, context: &Context, upload: impl FnOnce() -> Result) -> Result {
        let before = self.count();
        let has_others = !context.streams.select(|it| it.is_blocking() && !it.is_idle()).is_empty();
        if has_others || self.uploaded.load(Acquire) != before {
            self.synchronize(context)?;
        }
        upload()?;
        self.uploaded.store(before + 1, Release);
        Ok(())
    }

    /// `cudaStreamQuery`.
    pub fn query(&self, context: &Context) -> Result {
        self.refuse_capture()?;
        let others = context.streams.select(|other| self.is_legacy && other.is_blocking());
        for stream in others.iter().map(|other| &**other).chain([self]) {
            if !context.note(stream.is_done())? {
                return Err(Status::NotReady);
            }
        }
        self.synchronize(context)
    }

    fn is_done(&self) -> Result<bool> {
        let count = self.count();
        if self.is_idle() || self.uploaded.load(Acquire) == count {
            return Ok(true);
        }
        if self.has_call() {
            return Ok(false);
        }
        match &mut *self.probe.lock() {
            Some((before, mark)) if *before == count => Ok(mark.is_done()?),
            probe => Ok(probe.insert((count, raw::mark(&self.queue)?)).1.is_done()?),
        }
    }

    /// Calls a host function on another thread, once the work before it is done.
    pub fn call(
        self: &Arc<Self>,
        context: &'static Context,
        function: impl FnOnce(Status) + Send + 'static,
    ) -> Result {
        self.submit(context, |_| {
            let stream = self.clone();
            let run = move || {
                let mut text = String::new();
                let status = shield(|| {
                    let outcome = stream.queue.synchronize_into(&mut text);
                    process::print(&text);
                    context.note(outcome.map_err(Status::from).and_then(|()| mirror::pull_all()))
                });
                CALLER.set(true);
                function(status);
                stream.count_call(-1);
            };
            self.count_call(1);
            let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(run);
            thread.map(drop).map_err(|error| {
                self.count_call(-1);
                process::fail(Status::OperatingSystem, format_args!("no thread starts: {error}"))
            })
        })
    }

    #[inline]
    fn has_call(&self) -> bool {
        self.calls.load(Acquire) > 0
    }

    fn count_call(&self, change: i32) {
        let _guard = self.calling.0.lock();
        self.calls.fetch_add(change, Release);
        self.calling.1.notify_all();
    }

    /// Waits for the host function, if there is one. No driver can be told to wait for it.
    #[inline]
    fn await_call(&self) {
        /// Says why, if that takes long.
        #[cold]
        fn wait(stream: &Stream) {
            let (mut guard, done) = (stream.calling.0.lock(), &stream.calling.1);
            // A host function that calls `exit` must not wait for itself.
            while stream.has_call() && !CALLER.get() {
                if done.wait_for(&mut guard, Duration::from_secs(30)).timed_out() {
                    process::warn(
                        "still waiting for a host function: a call that adds work after one \
                         returns only when the function has",
                    );
                }
            }
        }
        if self.has_call() {
            wait(self);
        }
    }

    /// The capture that takes its work, if any.
    #[inline]
    pub fn capture(&self) -> Option<Arc<Capture>> {
        self.is_capturing.load(Acquire).then(|| self.capture.lock().clone()).flatten()
    }

    pub fn set_capture(&self, capture: Option<Arc<Capture>>) -> Result {
        if self.is_legacy {
            return Err(Status::StreamCaptureUnsupported);
        }
        let mut slot = self.capture.lock();
        self.is_capturing.store(capture.is_some(), Release);
        *slot = capture;
        Ok(())
    }

    /// Fails, and spoils the capture, if there is one.
    pub fn refuse_capture(&self) -> Result {
        self.capture().map_or(Ok(()), |it| Err(it.invalidate(Status::StreamCaptureUnsupported)))
    }
}

thread_local! {
    /// Whether this thread runs a host function.
    static CALLER: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}
