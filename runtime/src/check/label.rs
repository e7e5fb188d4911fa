//! What a finding says of an allocation.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use super::{Allocation, Finding, Kind, Role, Site};
use crate::ledger::{Origin, Trace};

/// An allocation's size and history. It outlasts the allocation, to name a use after free.
pub struct Label {
    /// What it is, as in "an allocation".
    pub what: String,
    /// Its size.
    pub bytes: usize,
    made: Trace,
    freed: OnceLock<Trace>,
}

thread_local! {
    /// What the test that this thread runs has allocated.
    static MADE: RefCell<Option<Vec<Arc<Label>>>> = const { RefCell::new(None) };
}

impl Label {
    /// For memory that the running call allocates.
    pub fn new(what: &str, bytes: usize, origin: Origin) -> Arc<Self> {
        let (what, made) = (what.to_owned(), Trace::capture(origin));
        let label = Arc::new(Self { what, bytes, made, freed: OnceLock::new() });
        if let Origin::Line(_) = origin {
            let _ = MADE.try_with(|made| {
                if let Some(made) = &mut *made.borrow_mut() {
                    // Dropping the freed ones only when it is full keeps this quick.
                    if made.len() == made.capacity() {
                        made.retain(|label| !label.is_freed());
                        made.reserve(made.len());
                    }
                    made.push(label.clone());
                }
            });
        }
        label
    }

    /// Notes that the running call frees it, unless an earlier one has.
    pub fn free(&self, origin: Origin) {
        self.freed.get_or_init(|| Trace::capture(origin));
    }

    /// Whether it has been freed.
    pub fn is_freed(&self) -> bool {
        self.freed.get().is_some()
    }

    /// Says in a finding that it is about this memory, from an offset on.
    pub fn explain(&self, finding: &mut Finding, offset: Option<i64>, argument: Option<String>) {
        let (what, bytes) = (self.what.clone(), self.bytes as u64);
        finding.memory = Some(Allocation { what, bytes, offset, argument });
        finding.sites.extend(Site::on_host(Role::Allocation, "allocates it", &self.made));
        let freed = self.freed.get();
        finding.sites.extend(freed.and_then(|freed| Site::on_host(Role::Free, "frees it", freed)));
    }

    /// A warning for each place that has allocated some of these and not freed it.
    pub fn leaks(labels: impl IntoIterator<Item = Arc<Self>>) -> Vec<Finding> {
        let mut groups = std::collections::HashMap::<_, Vec<_>>::new();
        for label in labels.into_iter().filter(|label| !label.is_freed()) {
            groups.entry(label.made.clone()).or_default().push(label);
        }
        let mut places = std::collections::BTreeMap::<_, (Site, Vec<_>)>::new();
        for (made, labels) in groups {
            let Some(site) = Site::on_host(Role::Allocation, "", &made) else { continue };
            let key = (site.file.clone(), site.line, site.callers.clone());
            places.entry(key).or_insert((site, Vec::new())).1.extend(labels);
        }
        let finding = |(site, labels): (Site, Vec<Arc<Self>>)| {
            let bytes: usize = labels.iter().map(|label| label.bytes).sum();
            let count = crate::ledger::allocations(labels.len());
            let action = format!("allocates {bytes} bytes in {count} that nothing frees");
            Finding::new(Kind::Leak, None, vec![Site { action, ..site }])
        };
        places.into_values().map(finding).collect()
    }
}

/// Runs a test, and warns of what its thread allocated and did not free.
pub fn with_leaks<T>(test: impl FnOnce() -> T) -> T {
    let outer = MADE.replace(Some(Vec::new()));
    let outcome = test();
    Label::leaks(MADE.replace(outer).unwrap_or_default()).iter().for_each(super::report);
    outcome
}
