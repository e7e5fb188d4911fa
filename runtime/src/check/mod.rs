//! The checked reference device: who allocated what, and where its findings go.
//!
//! The interpreter finds the faults of a launch. This names their memory, and puts them into words.

mod finding;
mod label;
mod text;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub use finding::{Allocation, Finding, Kind, Role, Site};
pub use label::Label;
pub(crate) use label::with_leaks;

use crate::{Device, Error, Result, exit};

/// The spec of the device.
pub const SELECTOR: &str = "reference:checked";

/// What takes the findings of a CUDA program, whose launches then succeed.
#[derive(Clone, Copy)]
pub struct Sink {
    /// It gets each finding once.
    pub report: fn(&Finding),
    /// The allocation that one of the program's addresses is in or near.
    pub label_at: fn(u64) -> Option<(Arc<Label>, i64)>,
}

static SINK: OnceLock<Sink> = OnceLock::new();

/// Sends all findings to a sink from now on.
pub fn set_sink(sink: Sink) {
    SINK.get_or_init(|| sink);
}

impl Device {
    #[inline]
    pub(crate) fn is_checked(&self) -> bool {
        self.info().kind == crate::DeviceKind::Reference && self.info().selector == SELECTOR
    }
}

/// Passes a finding on, unless there has been one of its kind on its lines.
pub fn report(finding: &Finding) {
    type Key = (Kind, BTreeSet<(String, u32)>);
    static TOLD: Mutex<BTreeSet<Key>> = Mutex::new(BTreeSet::new());
    if TOLD.lock().insert((finding.kind, finding.lines())) {
        match SINK.get() {
            Some(sink) => (sink.report)(finding),
            None => exit::say(&format!("cuport: {finding}")),
        }
    }
}

/// Reports the findings of a launch. Without a sink, its errors fail it each time.
pub(crate) fn conclude(kernel: &str, findings: Vec<Finding>) -> Result<()> {
    let fails = |finding: &Finding| finding.is_error() && SINK.get().is_none();
    let (errors, rest): (Vec<_>, Vec<_>) = findings.into_iter().partition(fails);
    rest.iter().for_each(report);
    if errors.is_empty() {
        return Ok(());
    }
    let findings: String = errors.iter().map(Finding::to_string).collect();
    Err(Error::Faulty { kernel: kernel.to_owned(), findings: findings.trim_end().to_owned() })
}
