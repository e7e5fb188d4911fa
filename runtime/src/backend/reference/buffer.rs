//! The reference device's memory, and what the checker keeps beside it.

use std::alloc::{Layout, alloc_zeroed};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cuport_compiler::interpret::check::Shadow;
use parking_lot::Mutex;

use crate::backend::Memory;
use crate::check::Label;

/// What the driver would allocate. The interpreter borrows it whole, so even readers take turns.
#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    pub tracker: Tracker,
    is_checked: bool,
}

/// The allocations within a buffer of the checked device.
#[derive(Default)]
pub struct Tracker {
    pub shadow: Shadow,
    /// By their starts. One that is freed stays until another takes its place.
    labels: BTreeMap<usize, Arc<Label>>,
}

impl Buffer {
    pub fn allocate(bytes: usize, is_checked: bool) -> Option<Memory> {
        let layout = Layout::array::<u8>(bytes.max(1)).ok()?;
        // SAFETY: the layout is not empty. `vec!` would abort where this returns null.
        let start = unsafe { alloc_zeroed(layout) };
        (!start.is_null()).then(|| {
            let shadow = Shadow::new(if is_checked { bytes } else { 0 });
            let tracker = Tracker { shadow, labels: BTreeMap::new() };
            // SAFETY: the global allocator made and initialised that many bytes.
            let bytes = unsafe { Vec::from_raw_parts(start, bytes, layout.size()) };
            Memory::new(
                Box::into_raw(Box::new(Mutex::new(Self { bytes, tracker, is_checked }))) as u64
            )
        })
    }

    /// # Safety
    ///
    /// It came from [`Self::allocate`], and nothing uses it any more.
    pub unsafe fn free(memory: Memory) {
        // SAFETY: the handle was made from a box.
        drop(unsafe { Box::from_raw(memory.raw as *mut Mutex<Self>) });
    }

    /// Bytes that the caller gives values.
    pub fn write(&mut self, range: Range<usize>) -> &mut [u8] {
        if self.is_checked {
            self.tracker.shadow.write(range.clone());
        }
        &mut self.bytes[range]
    }

    /// The parts of a range that the checker knows to be unwritten.
    pub fn unwritten(&self, range: Range<usize>) -> Vec<Range<usize>> {
        if self.is_checked { self.tracker.shadow.unwritten(range).collect() } else { Vec::new() }
    }

    pub fn spoil(&mut self, range: Range<usize>) {
        self.tracker.shadow.spoil(range);
    }
}

impl Tracker {
    /// Makes an allocation of unwritten bytes.
    pub fn allocate(&mut self, start: usize, label: Arc<Label>) {
        let end = start + label.bytes;
        let before_end = self.labels.range(..end).rev();
        let overlapping = before_end.take_while(|(at, it)| **at + it.bytes > start);
        for at in overlapping.map(|(at, _)| *at).collect::<Vec<_>>() {
            self.labels.remove(&at);
        }
        self.shadow.allocate(start..end);
        self.relabel(start, label);
    }

    pub fn relabel(&mut self, start: usize, label: Arc<Label>) {
        self.labels.insert(start, label);
    }

    /// Ends an allocation.
    pub fn free(&mut self, start: usize) -> Option<Arc<Label>> {
        self.shadow.free(start);
        self.labels.get(&start).cloned()
    }

    /// The allocation that is nearest to an offset, and the offset from its start.
    pub fn near(&self, offset: i64) -> Option<(Arc<Label>, i64)> {
        let at = offset.max(0) as usize;
        let sides = [self.labels.range(..=at).next_back(), self.labels.range(at..).next()];
        let distance = |(start, label): &(&usize, &Arc<Label>)| {
            start.saturating_sub(at) + at.saturating_sub(**start + label.bytes)
        };
        let (start, label) = sides.into_iter().flatten().min_by_key(distance)?;
        Some((label.clone(), offset - *start as i64))
    }
}

/// # Safety
///
/// The memory is the reference device's, and stays allocated for `'a`.
pub unsafe fn buffer_of<'a>(memory: Memory) -> &'a Mutex<Buffer> {
    // SAFETY: `allocate` made the handle from a box.
    unsafe { &*(memory.raw as *const Mutex<Buffer>) }
}

/// Locks several buffers, each once and in an order that rules out deadlock.
///
/// # Safety
///
/// As for [`buffer_of`].
pub unsafe fn with_locked<R>(
    mut memories: Vec<Memory>,
    work: impl FnOnce(&mut [&mut Buffer], &dyn Fn(Memory) -> usize) -> R,
) -> R {
    memories.sort_by_key(|memory| memory.serial);
    memories.dedup();
    let none = Mutex::default();
    let lock = |&memory| match memory == Memory::NONE {
        true => none.lock(),
        // SAFETY: the caller's contract.
        false => unsafe { buffer_of(memory) }.lock(),
    };
    let mut guards: Vec<_> = memories.iter().map(lock).collect();
    let position = |memory: Memory| memories.partition_point(|other| other.serial < memory.serial);
    work(&mut guards.iter_mut().map(|guard| &mut **guard).collect::<Vec<_>>(), &position)
}
