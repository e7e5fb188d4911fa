//! The host's part of the checked reference device: leaks, failed calls, and freed addresses.

mod fault;

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cuport::__raw::Trace;
use cuport::__raw::check::{self, Finding, Kind, Label, Role, Sink, Site};
use parking_lot::Mutex;

use crate::memory::{self, Region};
use crate::status::Status;
use crate::{abi, journal, process};

/// The addresses of so many freed allocations are not given out again, and can be named.
pub const MAX_GRAVES: usize = 1024;

static IS_ON: AtomicBool = AtomicBool::new(false);
static HAS_STUCK: AtomicBool = AtomicBool::new(false);
static GRAVES: Mutex<VecDeque<Grave>> = Mutex::new(VecDeque::new());

/// Of a freed allocation: its addresses with their gaps, its start and its label.
type Grave = (Range<usize>, usize, Arc<Label>);

thread_local! {
    /// The address that the running call fails for.
    static SUSPECT: Cell<usize> = const { Cell::new(0) };
}

/// Whether the program has opened the checked device.
#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

pub fn start() {
    if !IS_ON.swap(true, Ordering::Relaxed) {
        check::set_sink(Sink { report, label_at: |address| label_at(address as usize) });
        fault::watch();
    }
}

fn report(finding: &Finding) {
    process::write(&format!("cuport: {finding}"));
    journal::write("finding", finding);
    if finding.is_error() && !journal::is_open() {
        process::spoil_exit();
    }
}

/// A label for memory that the running call allocates.
pub fn label(what: &str, bytes: usize) -> Option<Arc<Label>> {
    is_on().then(|| Label::new(what, bytes, abi::origin()))
}

/// The allocation, live or freed, that an address is in or near, and the offset from its start.
fn label_at(address: usize) -> Option<(Arc<Label>, i64)> {
    let live = memory::map().near(address).and_then(|it| Some((it.label.clone()?, it.start)));
    let (label, start) = live.or_else(|| {
        let graves = GRAVES.lock();
        let (_, start, label) = graves.iter().rev().find(|(reach, ..)| reach.contains(&address))?;
        Some((label.clone(), *start))
    })?;
    Some((label, address.wrapping_sub(start) as i64))
}

/// Notes that the running call frees a region.
#[inline]
pub fn bury(region: &Region) {
    if let Some(label) = &region.label {
        label.free(abi::origin());
        let mut graves = GRAVES.lock();
        if graves.len() == MAX_GRAVES {
            graves.pop_front();
        }
        graves.push_back((region.reach(), region.start, label.clone()));
    }
}

/// Notes the address that an error is about, and passes the error on.
#[cold]
pub fn suspect(address: usize, status: Status) -> Status {
    SUSPECT.set(address);
    status
}

fn on_host(kind: Kind, action: &str, trace: &Trace, address: usize) -> Finding {
    let site = Site::on_host(Role::Fault, action, trace);
    let mut finding = Finding::new(kind, None, site.into_iter().collect());
    if let Some((label, offset)) = label_at(address) {
        label.explain(&mut finding, Some(offset), None);
    }
    finding
}

/// Warns of the running call. A sticky error has been told of, and comes from every call.
#[cold]
pub fn failed_call(status: Status) {
    let address = SUSPECT.take();
    HAS_STUCK.fetch_or(status.is_sticky(), Ordering::Relaxed);
    if is_on() && !status.is_sticky() && status != Status::NotReady {
        let (name, text) = status.describe().unwrap_or((c"an error", c"unknown"));
        let action = format!("gets {} ({})", name.to_string_lossy(), text.to_string_lossy());
        check::report(&on_host(Kind::FailedCall, &action, &Trace::capture(abi::origin()), address));
    }
}

/// Warns of a copy to the host, of which these addresses have not been written.
#[cold]
pub fn unwritten_copy(range: Range<usize>) {
    let action = format!("copies {} bytes that nothing has written", range.len());
    let trace = Trace::capture(abi::origin());
    check::report(&on_host(Kind::UnwrittenCopy, &action, &trace, range.start));
}

/// Warns of what the program has allocated on some devices and not freed.
pub fn report_leaks(is_ending: impl Fn(usize) -> bool) {
    use memory::Kind::{Array, Device, Managed, Pinned};
    // After an error that sticks, nothing can be freed.
    if is_on() && !HAS_STUCK.swap(false, Ordering::Relaxed) {
        let regions = memory::map().all();
        let own = regions.iter().filter(|it| matches!(it.kind, Device | Managed | Pinned | Array));
        let labels = own.filter(|it| is_ending(it.ordinal)).filter_map(|it| it.label.clone());
        Label::leaks(labels).iter().for_each(check::report);
    }
}
