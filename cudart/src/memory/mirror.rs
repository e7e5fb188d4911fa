//! Host memory that kernels read and write: pinned, registered and managed memory.
//!
//! Each gets a copy on the device when a launch first reaches it. A launch *pushes* what the host
//! has changed, and a synchronising call *pulls* what kernels have changed.
//!
//! A kernel that uses arenas can follow any address that it finds. So it reaches all memory that is
//! *exposed*: managed memory, and whatever has had its address among the bytes sent to a device.
//! That leaves out the pinned buffers that a program only copies through.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cuport::__raw::check::Label;
use cuport::__raw::{self as raw, Position};
use parking_lot::{Mutex, MutexGuard};

use super::host::HostMemory;
use super::{Block, Kind, MAP, Region, Storage, insert, merge};
use crate::context::{self, Context};
use crate::status::{Result, Status};
use crate::{abi, check, registry, replay};

/// A pull reads this much at a time.
const STAGE_BYTES: usize = 64 << 20;
/// Up to this size, the copy of pinned memory that kernels write lies in the host's memory too.
/// Reading a small result back would take longer than many a kernel does.
const MAX_RESULT_BYTES: usize = 64 << 10;

struct Mirror {
    host: usize,
    bytes: usize,
    /// The memory, unless it is the program's own. It is dropped before the block.
    memory: Option<HostMemory>,
    /// Locks the pages of the program's own memory.
    lock: Option<raw::HostMemory>,
    /// For each stream, the end of its copies that may still use the host's bytes.
    copies: Vec<Position>,
    /// In a program that uses arenas it is there from the start, as it gives the address.
    block: Option<Block>,
    /// What both sides last agreed on. It is empty until the first push.
    twin: Vec<u8>,
    label: Option<Arc<Label>>,
    is_pinned: bool,
    is_exposed: bool,
    /// Whether a kernel may have written to the block since the last pull.
    is_dirty: bool,
}

/// By the host's address.
struct Mirrors(BTreeMap<usize, Mirror>);

static MIRRORS: Mutex<Mirrors> = Mutex::new(Mirrors(BTreeMap::new()));
/// These summarise the mirrors, so that a program without any takes no lock.
static ANY: AtomicBool = AtomicBool::new(false);
static ANY_DIRTY: AtomicBool = AtomicBool::new(false);
static ANY_HIDDEN: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn any() -> bool {
    ANY.load(Ordering::Acquire)
}

/// Allocates pinned or managed memory.
pub fn allocate(context: &Context, bytes: usize, kind: Kind) -> Result<usize> {
    if bytes == 0 {
        return Ok(0);
    }
    let (memory, block) = HostMemory::new(context, bytes, kind)?;
    let (host, reach) = (memory.start, memory.reach.clone());
    let mirror = Mirror { memory: Some(memory), ..Mirror::new(host, bytes, kind, block) };
    let label = mirror.label.clone();
    MIRRORS.lock().add(mirror);
    let ticket = raw::charge_host(&context.device, bytes, abi::origin());
    let region = Region::new([host, bytes], kind, context.ordinal, Storage::Host(host), reach);
    Ok(insert(Region { ticket, label, ..region }).start)
}

/// Mirrors the program's own memory. In an arena, that gives it a second address.
///
/// # Safety
///
/// The bytes exist until the mirror is removed.
pub unsafe fn register(context: &Context, host: usize, bytes: usize, kind: Kind) -> Result {
    let reach = host..host.checked_add(bytes).ok_or(Status::InvalidValue)?;
    let mut mirrors = MIRRORS.lock();
    if MAP.read().overlaps(&reach) {
        return Err(Status::HostMemoryAlreadyRegistered);
    }
    let block = registry::uses_arenas().then(|| Block::new(context, bytes)).transpose()?;
    let alias = block.as_ref().map(|it| (it.address, it.reach()));
    // SAFETY: the caller's contract.
    let lock = || unsafe { raw::HostMemory::register(&context.device, host as _, bytes) };
    let lock = (kind == Kind::Registered).then(lock);
    mirrors.add(Mirror { lock, ..Mirror::new(host, bytes, kind, block) });
    for (start, reach) in alias.into_iter().chain([(host, reach)]) {
        insert(Region::new([start, bytes], kind, context.ordinal, Storage::Host(host), reach));
    }
    Ok(())
}

/// Forgets a mirror whose region is gone. The program's own memory gets the kernels' last writes.
pub(super) fn remove(host: usize) -> Result {
    let mut mirrors = MIRRORS.lock();
    let Some(mut mirror) = mirrors.0.remove(&host) else { return Ok(()) };
    mirror.await_copies();
    drop(mirror.lock.take());
    // The other summaries may stay set, as this runs once for each of very many allocations.
    ANY.store(!mirrors.0.is_empty(), Ordering::Release);
    if mirror.is_hidden() {
        mirrors.summarise();
    }
    if let Some(block) = mirror.block.as_ref().filter(|block| block.is_in_arena()) {
        MAP.write().0.remove(&block.reach().start);
    }
    if mirror.memory.is_none() { mirror.pull() } else { Ok(()) }
}

/// Whether copies may use pinned or registered memory while the host goes on. They may unless a
/// kernel has reached it, since every launch would then have to wait for them.
pub fn may_lend(host: usize) -> bool {
    MIRRORS.lock().0.get(&host).is_some_and(|mirror| mirror.twin.is_empty())
}

/// Whether no work that is queued can change such memory.
pub fn is_settled(host: usize) -> bool {
    let is_idle = |it: &Mirror| it.twin.is_empty() && it.copies.iter().all(Position::is_passed);
    MIRRORS.lock().0.get(&host).is_some_and(is_idle)
}

/// Notes that the work queued so far in a stream may use a mirror's host bytes.
pub fn note_copy(host: usize, queue: &cuport::Stream) {
    let position = Position::of(queue);
    if let Some(Mirror { copies, .. }) = MIRRORS.lock().0.get_mut(&host) {
        copies.retain(|copy| !copy.is_on(queue) && !copy.is_passed());
        copies.push(position);
    }
}

/// The address by which stored pointers can name a byte of a mirrored region.
pub fn device_address(region: &Region, address: usize) -> usize {
    let Storage::Host(host) = region.storage else { return address };
    let mirrors = MIRRORS.lock();
    let block = mirrors.0.get(&host).and_then(|mirror| mirror.block.as_ref());
    let block = block.filter(|block| block.is_in_arena());
    block.map_or(address, |block| block.address + (address - region.start))
}

/// Gives the host what kernels have written, after waiting for them.
#[inline]
pub fn pull_all() -> Result {
    pull(0..usize::MAX)
}

/// The same for the mirrors that hold any of these addresses.
#[inline]
pub fn pull(range: Range<usize>) -> Result {
    if !ANY_DIRTY.load(Ordering::Acquire) {
        return Ok(());
    }
    let mut mirrors = MIRRORS.lock();
    let before_end = mirrors.0.range_mut(..range.end).map(|(_, mirror)| mirror);
    let outcome =
        before_end.filter(|it| it.host + it.bytes > range.start).try_for_each(Mirror::pull);
    mirrors.summarise();
    outcome
}

/// Exposes the memory whose address is among some bytes, which go to a device at `destination`.
#[inline]
pub fn expose(bytes: &[u8], destination: usize) {
    if ANY_HIDDEN.load(Ordering::Acquire) {
        let mut mirrors = MIRRORS.lock();
        let found = addresses_in(&mirrors.hidden(), bytes, destination);
        mirrors.expose(&found);
    }
}

/// Of some ordered ranges, each with a name, those that an aligned word points into.
fn addresses_in(ranges: &[(Range<usize>, usize)], bytes: &[u8], destination: usize) -> Vec<usize> {
    let (Some((first, _)), Some((last, _))) = (ranges.first(), ranges.last()) else {
        return Vec::new();
    };
    let (start, span) = (first.start, last.end - first.start);
    let words = bytes.get(destination.wrapping_neg() % 8..).unwrap_or_default().as_chunks().0;
    let words = words.iter().map(|word| usize::from_le_bytes(*word));
    let owner = |address| {
        let (range, name) = &ranges[ranges.partition_point(|it| it.0.start <= address) - 1];
        range.contains(&address).then_some(*name)
    };
    let mut found: Vec<_> =
        words.filter(|word| word.wrapping_sub(start) < span).filter_map(owner).collect();
    found.dedup();
    found
}

impl Mirrors {
    fn add(&mut self, mirror: Mirror) {
        // A graph whose kernels use arenas is recorded only while there is no mirror.
        if !ANY.swap(true, Ordering::AcqRel) && registry::uses_arenas() {
            replay::outdate_plans();
        }
        ANY_HIDDEN.fetch_or(mirror.is_hidden(), Ordering::AcqRel);
        self.0.insert(mirror.host, mirror);
    }

    fn summarise(&self) {
        ANY.store(!self.0.is_empty(), Ordering::Release);
        ANY_DIRTY.store(self.0.values().any(|mirror| mirror.is_dirty), Ordering::Release);
        ANY_HIDDEN.store(self.0.values().any(Mirror::is_hidden), Ordering::Release);
    }

    /// The device addresses of the memory that is not exposed, in order, each with the host's.
    fn hidden(&self) -> Vec<(Range<usize>, usize)> {
        let hidden = self.0.values().filter(|mirror| mirror.is_hidden());
        let mut ranges: Vec<_> =
            hidden.filter_map(|it| Some((it.block.as_ref()?.reach(), it.host))).collect();
        ranges.sort_by_key(|(range, _)| range.start);
        ranges
    }

    fn expose(&mut self, hosts: &[usize]) {
        for host in hosts {
            self.0.entry(*host).and_modify(|mirror| mirror.is_exposed = true);
        }
        if !hosts.is_empty() {
            self.summarise();
        }
    }
}

impl Mirror {
    fn new(host: usize, bytes: usize, kind: Kind, mut block: Option<Block>) -> Self {
        let is_pinned = matches!(kind, Kind::Pinned | Kind::Registered);
        let what = if is_pinned { "pinned memory" } else { "managed memory" };
        let label = check::label(what, bytes);
        block.iter_mut().for_each(|block| block.relabel(label.clone()));
        Self {
            label,
            host,
            bytes,
            memory: None,
            lock: None,
            copies: Vec::new(),
            block,
            twin: Vec::new(),
            is_pinned,
            is_exposed: matches!(kind, Kind::Managed | Kind::Variable),
            is_dirty: false,
        }
    }

    fn is_hidden(&self) -> bool {
        !self.is_exposed && self.block.as_ref().is_some_and(Block::is_in_arena)
    }

    fn await_copies(&mut self) {
        self.copies.drain(..).for_each(|copy| copy.wait());
    }

    fn pull(&mut self) -> Result {
        let Some(block) = self.block.as_ref().filter(|_| self.is_dirty) else { return Ok(()) };
        self.is_dirty = false;
        let Some(context) = context::opened().find(|it| it.ordinal == block.ordinal) else {
            return Ok(());
        };
        let mut stage = Vec::new();
        for (offset, twin) in (0..).step_by(STAGE_BYTES).zip(self.twin.chunks_mut(STAGE_BYTES)) {
            let stage = if let Some(start) = block.open() {
                // SAFETY: the block has as many bytes as the twin, and a launch needs the mirrors.
                unsafe { std::slice::from_raw_parts(start.add(offset), twin.len()) }
            } else {
                stage.resize(twin.len(), 0);
                let read = context.serve(|queue| block.read(queue, offset, &mut stage));
                context.note(read.map_err(Status::from))?;
                &stage
            };
            // SAFETY: the host's bytes exist for as long as their mirror.
            if unsafe { merge::give_changes(self.host + offset, twin, stage) } {
                let cause = "the host and a kernel wrote the same bytes of managed or pinned memory, and the host's \
                             write is lost; synchronise between the two";
                crate::process::fail(Status::NotSupported, cause);
            }
        }
        Ok(())
    }

    /// Brings the device's copy up to date, and returns the ranges that it sent.
    fn push(
        &mut self,
        context: &Context,
        queue: &cuport::Stream,
        writes: bool,
    ) -> Result<Vec<Range<usize>>> {
        self.await_copies();
        if self.block.as_ref().is_some_and(|it| it.ordinal != context.ordinal) {
            // Its address ties it to an arena, and the launch says so.
            if registry::uses_arenas() {
                return Ok(Vec::new());
            }
            self.pull()?;
            (self.block, self.twin) = (None, Vec::new());
        }
        // Whole pieces are sent, so they must hold what kernels have written to them.
        // SAFETY: the host's bytes exist for as long as their mirror.
        if self.is_dirty && !unsafe { merge::has_changed(self.host, &mut self.twin) } {
            return Ok(Vec::new());
        }
        self.pull()?;
        let is_result = writes && self.is_pinned && self.bytes <= MAX_RESULT_BYTES;
        let block = match &mut self.block {
            Some(block) => block,
            none if is_result => none.insert(Block::on_host(context, self.bytes)?),
            none => none.insert(Block::uncleared(context, self.bytes)?),
        };
        let is_first = self.twin.is_empty();
        if is_first {
            self.twin = vec![0; self.bytes];
            block.relabel(self.label.clone());
        }
        // SAFETY: as above.
        let mut ranges = unsafe { merge::take_changes(self.host, &mut self.twin) };
        if is_first {
            ranges = std::iter::once(0..self.bytes).collect();
        }
        for range in &ranges {
            let from = &self.twin[range.clone()];
            match block.open() {
                // SAFETY: the block has as many bytes as the twin.
                Some(start) => unsafe {
                    start.add(range.start).copy_from(from.as_ptr(), from.len())
                },
                None => block.write(queue, range.start, from)?,
            }
        }
        Ok(ranges)
    }
}

/// One launch's hold on the mirrors, from before its push until it is queued.
pub struct Visit {
    mirrors: MutexGuard<'static, Mirrors>,
    /// The host's addresses of what it reaches, and whether it writes there.
    reached: BTreeMap<usize, bool>,
    /// Whether it writes, if it reaches all that is exposed.
    roams: Option<bool>,
}

impl Visit {
    pub fn begin() -> Self {
        Self { mirrors: MIRRORS.lock(), reached: BTreeMap::new(), roams: None }
    }

    /// Notes a pointer argument.
    pub fn reach(&mut self, region: &Region, writes: bool) {
        if let Storage::Host(host) = region.storage {
            *self.reached.entry(host).or_default() |= writes;
        }
    }

    /// Notes that the kernel follows stored addresses, which its arguments may hold too.
    pub fn reach_all<'a>(&mut self, arguments: impl Iterator<Item = &'a [u8]>, writes: bool) {
        let hidden = self.mirrors.hidden();
        let mut found: Vec<_> = arguments.flat_map(|it| addresses_in(&hidden, it, 0)).collect();
        found.extend(self.reached.keys());
        self.mirrors.expose(&found);
        self.roams = Some(writes);
    }

    /// Sends what the host has changed, and marks what the kernel may change.
    pub fn push(&mut self, context: &Context, queue: &cuport::Stream) -> Result {
        let Self { mirrors, reached, roams } = self;
        let mut pushed = std::collections::BTreeSet::new();
        loop {
            if let Some(writes) = *roams {
                for mirror in mirrors.0.values().filter(|mirror| mirror.is_exposed) {
                    *reached.entry(mirror.host).or_default() |= writes;
                }
            }
            let (hidden, mut found) = (mirrors.hidden(), Vec::new());
            for (host, writes) in reached.iter().filter(|(host, _)| pushed.insert(**host)) {
                let Some(mirror) = mirrors.0.get_mut(host) else { continue };
                for range in mirror.push(context, queue, *writes)? {
                    let destination = host + range.start;
                    found.extend(addresses_in(&hidden, &mirror.twin[range], destination));
                }
            }
            mirrors.expose(&found);
            if found.is_empty() {
                break;
            }
        }
        for (host, _) in reached.iter().filter(|(_, writes)| **writes) {
            mirrors.0.entry(*host).and_modify(|mirror| mirror.is_dirty = true);
            ANY_DIRTY.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// Pushes one more region, for work that finds its memory as it goes.
    pub fn add(
        &mut self,
        context: &Context,
        queue: &cuport::Stream,
        region: &Region,
        writes: bool,
    ) -> Result {
        self.reached.clear();
        self.reach(region, writes);
        self.push(context, queue)
    }

    pub fn block(&self, host: usize) -> Option<&Block> {
        self.mirrors.0.get(&host)?.block.as_ref()
    }
}
