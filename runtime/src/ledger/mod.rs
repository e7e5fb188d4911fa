//! The live allocations, and who made each.
//!
//! Walking the stack costs more than a warm allocation does. So unless `CUPORT_LEAKS` asks for all
//! of them, callers are traced only while memory is growing, which a leak is sure to bring about.

mod callers;

use std::collections::HashMap;
use std::fmt::Write;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

pub use callers::Trace;

use crate::settings;

/// The most allocations that are traced after one sign of growth.
const MAX_TRACED: usize = 256;

/// Who allocates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// This line of a Rust program.
    Line(&'static Location<'static>),
    /// The C code that called the function whose frame holds this address.
    Above(usize),
    /// cuport, for a purpose of its own. That is never a leak.
    Runtime,
}

#[derive(Default)]
pub struct Ledger {
    /// These two change under the lock of `entries`.
    live: AtomicU64,
    peak: AtomicU64,
    /// How many of the next allocations are traced.
    to_trace: AtomicUsize,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    slots: Vec<Option<Entry>>,
    vacant: Vec<usize>,
}

struct Entry {
    bytes: u64,
    origin: Origin,
    stack: Vec<usize>,
}

/// Some bytes count as live until this is dropped.
pub struct Ticket {
    ledger: &'static Ledger,
    slot: usize,
}

impl Ledger {
    pub fn live(&self) -> u64 {
        self.live.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    /// Enters bytes that are about to be allocated, unless more than `limit` would then be live.
    #[inline]
    pub fn reserve(&'static self, bytes: u64, origin: Origin, limit: u64) -> Option<Ticket> {
        let Entries { slots, vacant } = &mut *self.entries.lock();
        self.live.store(self.live().checked_add(bytes).filter(|&live| live <= limit)?, Relaxed);
        let slot = vacant.pop().unwrap_or_else(|| {
            slots.push(None);
            slots.len() - 1
        });
        slots[slot] = Some(Entry { bytes, origin, stack: Vec::new() });
        Some(Ticket { ledger: self, slot })
    }

    /// Notes a sign that memory is growing. A loop's next round is about as long as what is live.
    #[cold]
    pub fn note_growth(&self) {
        let Entries { slots, vacant } = &*self.entries.lock();
        self.to_trace.store(MAX_TRACED.min(2 * (slots.len() - vacant.len()) + 4), Relaxed);
    }

    /// The count and the bytes of the program's live allocations.
    pub fn leaks(&self) -> (usize, u64) {
        let entries = self.entries.lock();
        let own = entries.slots.iter().flatten().filter(|entry| entry.origin != Origin::Runtime);
        own.fold((0, 0), |(count, bytes), entry| (count + 1, bytes + entry.bytes))
    }

    /// The `most` places that hold most, each on lines of its own that start with a line break.
    pub fn holders(&self, most: usize, with_runtime: bool) -> String {
        let add =
            |sums: &mut (u64, usize), (bytes, count)| *sums = (sums.0 + bytes, sums.1 + count);
        let mut by_stack = HashMap::<_, (u64, usize)>::new();
        for Entry { bytes, origin, stack } in self.entries.lock().slots.iter().flatten() {
            if with_runtime || *origin != Origin::Runtime {
                add(by_stack.entry((*origin, stack.clone())).or_default(), (*bytes, 1));
            }
        }
        // One call can have several addresses, as in a loop that is unrolled.
        let mut by_place = HashMap::<_, (u64, usize)>::new();
        for ((origin, stack), sums) in by_stack {
            add(by_place.entry(callers::describe(origin, &stack)).or_default(), sums);
        }
        let mut places: Vec<_> = by_place.into_iter().collect();
        places.sort_by(|(a, first), (b, second)| second.cmp(first).then_with(|| a.cmp(b)));

        let mut text = String::new();
        for (place, (bytes, count)) in places.iter().take(most) {
            let _ = write!(text, "\n  {bytes} bytes in {} {place}", allocations(*count));
        }
        if let Some(rest) = places.get(most..).filter(|rest| !rest.is_empty()) {
            let bytes: u64 = rest.iter().map(|(_, (bytes, _))| bytes).sum();
            let _ = write!(text, "\n  {bytes} bytes at {} more places", rest.len());
        }
        text
    }
}

/// A count with its noun.
pub fn allocations(count: usize) -> String {
    format!("{count} allocation{}", if count == 1 { "" } else { "s" })
}

impl Ticket {
    /// Notes that the allocation has been made.
    #[inline]
    pub fn confirm(&self, origin: Origin) {
        let ledger = self.ledger;
        if ledger.live() > ledger.peak() {
            ledger.peak.fetch_max(ledger.live(), Relaxed);
            ledger.note_growth();
        }
        let is_due = || ledger.to_trace.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1));
        if origin != Origin::Runtime
            && (is_due().is_ok() || settings::get().is_ok_and(|it| it.leaks))
        {
            let stack = callers::capture(origin);
            self.change(|entry| entry.stack = stack);
        }
    }

    /// Takes it off the list of leaks, as the program has freed it.
    pub fn absolve(&self) {
        self.change(|entry| (entry.origin, entry.stack) = (Origin::Runtime, Vec::new()));
    }

    fn change(&self, change: impl FnOnce(&mut Entry)) {
        self.ledger.entries.lock().slots[self.slot].as_mut().map(change);
    }
}

impl Drop for Ticket {
    #[inline]
    fn drop(&mut self) {
        let Entries { slots, vacant } = &mut *self.ledger.entries.lock();
        let bytes = slots[self.slot].take().map_or(0, |entry| entry.bytes);
        self.ledger.live.store(self.ledger.live() - bytes, Relaxed);
        vacant.push(self.slot);
    }
}
