//! `cuport diff` from inside the program: it records each launch, or compares each with a recording.
//!
//! Either way launches run one at a time, and all memory that one reaches is read before and after.

mod format;
mod player;
mod reach;
mod recorder;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use cuport::Tolerance;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::context::Context;
use crate::kernel::Translated;
use crate::launch::Shape;
use crate::status::Result;
use crate::stream::Stream;
use crate::{journal, process};
use player::Player;
use recorder::Recorder;

const VARIABLE: &str = "CUPORT_DIFF";

/// What the command asks for.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Task {
    Record(PathBuf),
    /// The allowances are in ULP, relative and absolute.
    Against(PathBuf, Option<(u64, f64, f64)>),
}

enum Session {
    Recording(Recorder),
    Playing(Player),
}

static IS_ON: AtomicBool = AtomicBool::new(false);
static SESSION: Mutex<Option<Session>> = Mutex::new(None);
static UNITS: OnceLock<u32> = OnceLock::new();

/// A launch that is about to be queued.
pub struct Launch<'a> {
    pub context: &'a Context,
    pub stream: &'a Stream,
    pub translated: &'a Translated,
    pub shape: Shape,
    pub arguments: Vec<Vec<u8>>,
}

/// Queues a launch with a shape and arguments.
type Queue<'a> = &'a dyn Fn(&Shape, &[Vec<u8>]) -> Result;

#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// The multiprocessors of the recorded device. Programs size their grids and their buffers by those.
pub fn recorded_units() -> Option<u32> {
    UNITS.get().copied()
}

pub fn start() {
    let Ok(text) = std::env::var(VARIABLE) else { return };
    // SAFETY: the program's constructors are running, and so it has one thread. Its children are
    // not to write the same recording.
    unsafe { std::env::remove_var(VARIABLE) };
    let session = match serde_json::from_str(&text) {
        Ok(Task::Record(path)) => Session::Recording(Recorder::new(path)),
        Ok(Task::Against(path, allowances)) => {
            let stated = |(ulps, share, distance)| {
                Tolerance::EXACT.ulps(ulps).relative(share).absolute(distance)
            };
            let player = Player::new(path, allowances.map_or(Tolerance::ROUNDING, stated));
            UNITS.get_or_init(|| player.device.units);
            Session::Playing(player)
        }
        Err(_) => give_up("this program was built by another release of cuport; build it again"),
    };
    *SESSION.lock() = Some(session);
    IS_ON.store(true, Ordering::Relaxed);
}

pub fn watch(launch: Launch<'_>, queue: Queue<'_>) -> Result {
    match &mut *SESSION.lock() {
        Some(Session::Recording(recorder)) => recorder.launch(launch, queue),
        Some(Session::Playing(player)) => player.launch(launch, queue),
        None => queue(&launch.shape, &launch.arguments),
    }
}

/// A launch that is cut short by `exit` leaves the run without an end.
pub fn finish() {
    match SESSION.try_lock().and_then(|mut session| session.take()) {
        Some(Session::Recording(recorder)) => recorder.finish(),
        Some(Session::Playing(player)) => player.finish(),
        None => {}
    }
}

/// Ends a run that cannot be compared. The command tells the user.
fn give_up(cause: impl std::fmt::Display) -> ! {
    journal::write("failure", cause.to_string());
    if journal::is_open() { process::end(2) } else { process::stop(cause) }
}

/// The device that the program uses first.
fn own_device() -> format::Device {
    let info = crate::context::slot(0).map(|slot| slot.info);
    let info = info.unwrap_or_else(|_| give_up("the device cannot be opened"));
    format::Device { name: info.to_string(), units: info.compute_units }
}
