//! The boundary with C: how a function is exported, its pointer arguments, and opaque handles.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use cuport::__raw::Origin;
use parking_lot::RwLock;

use crate::status::{Result, Status};
use crate::{check, process};

thread_local! {
    /// What `cudaGetLastError` returns. Like each of our thread-locals it has no destructor, so
    /// that it is still there during exit.
    pub static LAST_ERROR: Cell<Status> = const { Cell::new(Status::Success) };
    /// An address in the frame of the exported function that the thread is in, or 0.
    static FRAME: Cell<usize> = const { Cell::new(0) };
}

/// Exports functions that return a `cudaError_t`, and whose bodies give a [`Result`].
///
/// Their callers keep CUDA's rules for them, which is what the `SAFETY` comments inside rely on.
macro_rules! api {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $ty),*) -> $crate::status::Status {
            $crate::abi::enter(|| $body)
        }
    )*};
}
pub(crate) use api;

/// Runs the body of an exported function, and keeps its error as the thread's last.
#[inline(always)]
pub fn enter(body: impl FnOnce() -> Result) -> Status {
    let status = shield(|| body().inspect_err(|&status| check::failed_call(status)));
    if !matches!(status, Status::Success | Status::NotReady) {
        LAST_ERROR.set(status);
    }
    status
}

/// Keeps a panic from reaching C. It is part of its caller's frame, which it marks for [`origin`].
#[inline(always)]
pub fn shield(body: impl FnOnce() -> Result) -> Status {
    let marker = 0u8;
    let outer = FRAME.replace(&raw const marker as usize);
    let outcome = catch_unwind(AssertUnwindSafe(body));
    FRAME.set(outer);
    match outcome {
        Ok(result) => result.err().unwrap_or(Status::Success),
        Err(_) => process::fail(Status::Unknown, "the runtime has a fault; please report it"),
    }
}

/// Whether this thread is within one of the exported functions.
pub fn is_in_call() -> bool {
    FRAME.get() != 0
}

/// The program's call that this thread is serving, for the ledger of allocations.
pub fn origin() -> Origin {
    Origin::Above(FRAME.get())
}

/// Where C wants a result. Only C makes one, so it is null or valid.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(&self, value: T) -> Result {
        crate::status::require(!self.is_null())?;
        // SAFETY: the type's invariant.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    /// The same place, where C has a value of another type.
    pub fn cast<U>(&self) -> Out<U> {
        Out(self.0.cast())
    }

    /// Writes a result that the caller may do without.
    pub fn offer(&self, value: T) {
        let _ = self.set(value);
    }
}

/// An argument that C passes by address. Only C makes one, so it is null or valid.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn get(&self) -> Result<T> {
        crate::status::require(!self.0.is_null())?;
        // SAFETY: the type's invariant.
        Ok(unsafe { self.0.read_unaligned() })
    }

    /// # Safety
    ///
    /// It is null or points to this many values.
    pub unsafe fn list(&self, len: usize) -> Result<Vec<T>> {
        crate::status::require(len == 0 || !self.0.is_null())?;
        // SAFETY: the caller's contract.
        Ok((0..len).map(|at| unsafe { self.0.add(at).read_unaligned() }).collect())
    }
}

/// Objects that C knows by numbers. No number is given twice, so a stale one is an error.
pub struct Handles<T>(RwLock<BTreeMap<usize, T>>);

impl<T: Clone> Handles<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    pub fn add(&self, object: T) -> usize {
        let handle = new_handle();
        self.0.write().insert(handle, object);
        handle
    }

    #[inline]
    pub fn get(&self, handle: usize) -> Result<T> {
        self.0.read().get(&handle).cloned().ok_or(Status::InvalidResourceHandle)
    }

    pub fn remove(&self, handle: usize) -> Result<T> {
        self.0.write().remove(&handle).ok_or(Status::InvalidResourceHandle)
    }

    pub fn retain(&self, keep: impl Fn(&T) -> bool) {
        self.0.write().retain(|_, object| keep(object));
    }
}

/// A number that looks like an aligned pointer, and that no other object has.
pub fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}
