//! What the runtime does to the process: its messages, its exit status, and its work at exit.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};

use cuport::Error;
use parking_lot::Mutex;

use crate::abi::{self, shield};
use crate::status::Status;
use crate::{check, context, diff, journal, mex};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static __dso_handle: *mut c_void;
    fn __cxa_finalize(module: *mut c_void);
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

const POCL: &str = "Portable Computing Language";

/// What has been said, so that a failure in a loop is told once.
static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
const MAX_MESSAGES: usize = 100;

static EXITING: AtomicBool = AtomicBool::new(false);
static UNLOADED: AtomicBool = AtomicBool::new(false);

/// Writes what kernels printed, in order with what the host prints.
pub fn print(text: &str) {
    if !text.is_empty() {
        // SAFETY: the text has that many bytes, and C's `stdout` outlasts the exit handlers.
        unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
    }
}

/// Writes to standard error, after what the program has printed.
pub fn write(text: &str) {
    // SAFETY: as in `print`.
    unsafe { libc::fflush(stdout) };
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Ends the process without its exit handlers, which may use the device.
pub fn end(status: c_int) -> ! {
    // SAFETY: as in `print`.
    unsafe {
        libc::fflush(stdout);
        libc::_exit(status)
    }
}

/// The same with a message, for a run that `cuport diff` or `cuport check` cannot go on with.
pub fn stop(cause: impl Display) -> ! {
    write(&format!("cuport: error: {cause}\n"));
    end(2)
}

/// Writes a line to standard error, unless it is there already.
fn say(line: String) {
    let mut said = SAID.lock();
    if said.len() < MAX_MESSAGES && !said.contains(&line) {
        write(&format!("{line}\n"));
        said.insert(line);
    }
}

/// Lets every message be told again.
pub fn forget_messages() {
    SAID.lock().clear();
}

/// Tells of something that the program may be able to handle.
pub fn warn(message: impl Display) {
    say(format!("cuport: {message}"));
}

/// Keeps the process from exiting with 0.
pub fn spoil_exit() {
    extern "C" fn override_success(status: c_int, _: *mut c_void) {
        if status & 0xff == 0 {
            SAID.lock().clear();
            warn("the exit status is 1 because of the errors above");
            // SAFETY: glibc goes on with the remaining handlers, under the new status.
            unsafe { libc::exit(1) };
        }
    }
    static OVERRIDE: Once = Once::new();
    // SAFETY: the handler ignores its argument.
    OVERRIDE.call_once(|| _ = unsafe { on_exit(override_success, std::ptr::null_mut()) });
}

/// Tells of a failure that CUDA would not have had, and keeps the process from exiting with 0.
/// In an interpreter, it is an error of the running call instead.
#[cold]
pub fn fail(status: Status, cause: impl Display) -> Status {
    match mex::is_on() {
        true => mex::note_failure(&cause),
        false => spoil_exit(),
    }
    warn(format_args!("error: {cause}"));
    status
}

/// Fails for something that CUDA offers and cuport does not.
pub fn unsupported(what: impl Display) -> Status {
    fail(Status::NotSupported, format_args!("{what} is not supported"))
}

/// The exported functions check what CUDA checks, so an error from below is news to the program.
impl From<Error> for Status {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::CheckFailed { kernel, file, line, message, .. }
            | Error::IndexOutOfBounds { kernel, file, line, message, .. } => {
                // The text of an assertion names its function, as in CUDA.
                if message.contains("] Assertion `") {
                    say(format!("{file}:{line}: {message}"));
                    return Self::Assert;
                }
                let cause = format!("{file}:{line}: in `{kernel}`, {message}");
                if message != cuport_port::TRAPPED {
                    return fail(Self::LaunchFailure, cause);
                }
                warn(cause);
                return Self::LaunchFailure;
            }
            Error::Trap { kernel, message, .. } => {
                return fail(Self::IllegalAddress, format_args!("in `{kernel}`, {message}"));
            }
            Error::Driver { .. } => {
                let hint = "if a kernel reached outside its memory, `cuport check` says where";
                return fail(Self::LaunchFailure, format_args!("{error}; {hint}"));
            }
            Error::InvalidDeviceSpec { .. } | Error::DeviceUnavailable { .. } => Self::NoDevice,
            Error::Setting { .. } => Self::InitializationError,
            Error::OutOfMemory { .. } | Error::AllocationTooLarge { .. } => Self::MemoryAllocation,
            Error::Compile { .. } | Error::Build { .. } | Error::Bundle { .. } => {
                Self::NoKernelImageForDevice
            }
            Error::Unfit { .. } => Self::InvalidConfiguration,
            Error::BlockTooLarge { .. } | Error::SharedMemoryTooLarge { .. } => {
                Self::LaunchOutOfResources
            }
            _ => Self::Unknown,
        };
        fail(status, error)
    }
}

/// Whether exit has begun. Drivers may go at any time from then on, so no work is left queued.
#[inline]
pub fn is_exiting() -> bool {
    EXITING.load(Ordering::Relaxed)
}

/// Whether exit has reached the handlers that are older than the drivers.
#[inline]
pub fn is_unloaded() -> bool {
    UNLOADED.load(Ordering::Relaxed)
}

fn finish_all_work() {
    EXITING.store(true, Ordering::Relaxed);
    // A signal's handler that exits may have cut short a call that holds a stream.
    for context in context::opened().filter(|_| !abi::is_in_call()) {
        shield(|| context.drain());
    }
}

/// Runs the program's exit handlers and static destructors now, in their order, ahead of those of
/// the drivers. PoCL compiles at a launch, and crashes if one of them launches after its own.
fn run_own_exit_handlers() {
    // SAFETY: exit has begun, and skips the handlers that have run. Null would mean everyone's.
    unsafe {
        if !__dso_handle.is_null() {
            __cxa_finalize(__dso_handle);
        }
    }
}

/// Has the main thread finish all work as soon as it exits.
///
/// A driver's compiler adds exit handlers whenever it runs, and those destroy what its queued work
/// needs. Only the destructors of thread-locals are sure to come before them.
pub fn watch_main_thread() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            finish_all_work();
            if context::opened().any(|context| context.info().platform.contains(POCL)) {
                run_own_exit_handlers();
            }
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    // SAFETY: neither call has arguments.
    if unsafe { libc::syscall(libc::SYS_gettid) == libc::c_long::from(libc::getpid()) } {
        let _ = WATCH.try_with(|_| ());
    }
}

/// Arranges for all reports at exit. This early, they come after the destructors of statics.
pub fn begin() {
    static OWNER: OnceLock<u32> = OnceLock::new();
    extern "C" fn report() {
        // A forked child has the handler too.
        if OWNER.get() == Some(&std::process::id()) {
            shield(|| {
                check::report_leaks(|_| true);
                diff::finish();
                Ok(())
            });
        }
    }
    cuport::__raw::report_at_exit();
    OWNER.get_or_init(|| {
        stay_loaded();
        journal::write("started", true);
        diff::start();
        // SAFETY: the handler lasts as long as the process.
        unsafe { libc::atexit(report) };
        std::process::id()
    });
}

/// Keeps `dlclose` from unloading a library that holds this runtime, with its threads and exit
/// handlers. One that the host compiler linked is not marked so.
fn stay_loaded() {
    // SAFETY: all zeros are a `Dl_info`, and `dladdr` gives a C string. Nothing new is loaded.
    unsafe {
        let mut file: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr((&raw const EXITING).cast(), &mut file) != 0 {
            libc::dlopen(file.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
            // A program's own file is not found by its name, which is no error of the program's.
            libc::dlerror();
        }
    }
}

/// Stops the use of the drivers, which have just been loaded, before exit destroys them.
pub fn watch_drivers() {
    extern "C" fn unload() {
        finish_all_work();
        UNLOADED.store(true, Ordering::Relaxed);
    }
    /// A child has none of the drivers' threads, so it would wait for ever.
    extern "C" fn forked() {
        UNLOADED.store(true, Ordering::Relaxed);
    }
    watch_main_thread();
    // SAFETY: both handlers last as long as the process.
    unsafe {
        libc::atexit(unload);
        libc::pthread_atfork(None, None, Some(forked));
    }
}
