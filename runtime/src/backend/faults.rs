//! Making a driver call fail, and counting the driver's objects, for tests of the error paths.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

/// The calls up to and including the one that is to fail, or 0.
static COUNTDOWN: AtomicU64 = AtomicU64::new(0);
static OBJECTS: AtomicI64 = AtomicI64::new(0);

/// Makes the `nth` driver call from now fail, or none if that is 0. Returns whether the call that
/// was to fail before has yet to come.
pub fn fail_call(nth: u64) -> bool {
    COUNTDOWN.swap(nth, Relaxed) != 0
}

/// The allocations, queues, events, kernels and graphs that drivers hold for this process.
pub fn driver_objects() -> i64 {
    OBJECTS.load(Relaxed)
}

/// Whether the call that is about to be made is to fail instead.
#[inline]
pub(crate) fn strikes() -> bool {
    COUNTDOWN.load(Relaxed) != 0
        && COUNTDOWN.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1)
}

#[inline]
pub(super) fn count_objects(change: i64) {
    OBJECTS.fetch_add(change, Relaxed);
}
