//! Calling OpenCL through the table of functions that opencl3 loads.
//!
//! opencl3's own wrappers make an event for every command and panic when dropped after an error,
//! so they serve only to describe devices.

use std::ffi::c_void;

use opencl3::error_codes::{CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE, error_text};

use crate::backend::faults;
use crate::{Error, Result};

/// The loader's functions.
pub type Api = &'static cl3::OpenCl;

/// An object of the driver.
#[derive(Clone, Copy)]
pub struct Handle(pub *mut c_void);

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: every call is thread-safe but for setting a kernel's arguments, which is locked.
unsafe impl Sync for Handle {}

/// An object that is released when dropped.
pub struct Owned {
    api: Api,
    handle: Handle,
    release: fn(&cl3::OpenCl, *mut c_void) -> Option<i32>,
}

impl Owned {
    /// Takes over one reference.
    pub fn new(
        api: Api,
        handle: Handle,
        release: fn(&cl3::OpenCl, *mut c_void) -> Option<i32>,
    ) -> Self {
        faults::count_objects(1);
        Self { api, handle, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        faults::count_objects(-1);
        (self.release)(self.api, self.raw());
    }
}

/// Calls a function that returns a status.
macro_rules! call {
    ($api:ident.$name:ident($($arg:expr),* $(,)?)) => {
        $crate::backend::opencl::api::check(
            stringify!($name),
            match $crate::backend::faults::strikes() {
                false => $api.$name($($arg),*),
                true => Some(opencl3::error_codes::CL_OUT_OF_RESOURCES),
            },
        )
    };
}

/// Calls a function that returns an object, and whose last parameter receives the status.
macro_rules! create {
    ($api:ident.$name:ident($($arg:expr),* $(,)?)) => {{
        let mut status = opencl3::error_codes::CL_OUT_OF_RESOURCES;
        let object = match $crate::backend::faults::strikes() {
            false => $api.$name($($arg,)* &mut status),
            true => Some(std::ptr::null_mut()),
        };
        $crate::backend::opencl::api::check(stringify!($name), object.map(|_| status))
            .map(|()| $crate::backend::opencl::api::Handle(object.unwrap_or_default()))
    }};
}

/// Calls a `clGet...Info` function for a value of a fixed size.
macro_rules! query {
    ($ty:ty, $api:ident.$name:ident($($arg:expr),*)) => {{
        let mut value = <$ty>::default();
        let place = (&raw mut value).cast();
        $crate::backend::opencl::api::call!(
            $api.$name($($arg,)* size_of::<$ty>(), place, std::ptr::null_mut())
        )
        .map(|()| value)
    }};
}
pub(super) use {call, create, query};

/// Turns a status into a result. `None` means that the loader lacks the function.
///
/// # Safety
///
/// The call that gave the status met OpenCL's rules. cl3 declares its table safe, which it is not,
/// so this puts each call in an `unsafe` block.
#[inline]
pub unsafe fn check(call: &'static str, status: Option<i32>) -> Result<()> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        code => Err(Error::Driver { call, code, name: error_text(code).into() }),
    }
}
