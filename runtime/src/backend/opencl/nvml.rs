//! Asking NVIDIA's management library about a GPU, which takes no CUDA context.

use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::os;

type Start = unsafe extern "C" fn() -> c_int;
type Find = unsafe extern "C" fn(*const c_char, *mut *mut c_void) -> c_int;
/// It gives the total, free and used bytes.
type Query = unsafe extern "C" fn(*mut c_void, *mut [u64; 3]) -> c_int;

/// The library, and its handle for a GPU.
pub fn find(uuid: [u8; 16]) -> Option<(&'static Library, *mut c_void)> {
    // SAFETY: loading runs the library's initialisers, and that is the function's signature.
    static NVML: LazyLock<Option<Library>> = LazyLock::new(|| unsafe {
        let library = Library::new(os::NVML).ok()?;
        let status = library.get::<Start>("nvmlInit_v2").ok()?();
        (status == 0).then_some(library)
    });
    let mut name = format!("GPU-{:032x}", u128::from_be_bytes(uuid));
    [24, 20, 16, 12].into_iter().for_each(|at| name.insert(at, '-'));
    let (library, name) = (NVML.as_ref()?, CString::new(name).ok()?);
    let mut gpu = std::ptr::null_mut();
    // SAFETY: that is the function's signature.
    let status =
        unsafe { library.get::<Find>("nvmlDeviceGetHandleByUUID").ok()?(name.as_ptr(), &mut gpu) };
    (status == 0).then_some((library, gpu))
}

pub fn free_bytes(uuid: [u8; 16]) -> Option<u64> {
    let ((library, gpu), mut bytes) = (find(uuid)?, [0; 3]);
    // SAFETY: that is the function's signature, and the handle is the library's.
    let status = unsafe { library.get::<Query>("nvmlDeviceGetMemoryInfo").ok()?(gpu, &mut bytes) };
    (status == 0).then_some(bytes[1])
}
