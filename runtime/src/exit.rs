//! What is reported when the process exits: leaks, the profile and the trace.

use std::io::Write;
use std::panic::catch_unwind;
use std::sync::OnceLock;

use crate::{Device, os, profile, settings};

/// The process that asked for the reports. A forked child has the handlers too, and must be quiet.
static OWNER: OnceLock<u32> = OnceLock::new();

/// Arranges for the reports. The earlier this is first called, the more exit handlers precede them.
pub fn report_at_exit() {
    extern "C" fn report() {
        guarded(|| {
            profile::finish();
            Device::opened().iter().for_each(|device| device.report_leaks("never freed"));
        });
    }
    if settings::get().is_ok_and(|it| it.leaks || it.profile || it.trace.is_some()) {
        OWNER.get_or_init(|| {
            os::at_exit(report);
            std::process::id()
        });
    }
}

/// Reads the last times before the handlers of a driver that has just been loaded stop it.
pub fn watch_driver() {
    extern "C" fn collect() {
        guarded(profile::collect_all);
    }
    report_at_exit();
    if profile::is_on() {
        os::at_exit(collect);
    }
}

fn guarded(work: fn()) {
    if OWNER.get() == Some(&std::process::id()) {
        let _ = catch_unwind(work);
    }
}

/// Writes to standard error in one piece. Unlike `eprint!`, it does not panic if that is closed.
pub fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
