//! All that is specific to Linux. On other systems, each item finds nothing.

use std::ffi::{CStr, c_char};
use std::fs;
use std::path::PathBuf;

/// How to get the CUDA driver.
pub const INSTALL_CUDA_DRIVER: &str =
    "install NVIDIA's driver, which provides libcuda.so.1, on a machine with an NVIDIA GPU";
/// How to get NVRTC.
pub const INSTALL_NVRTC: &str = "install the CUDA toolkit or `pip install nvidia-cuda-nvrtc`, \
     and put the folder that holds libnvrtc.so in LD_LIBRARY_PATH";
/// How to get an OpenCL device.
pub const INSTALL_OPENCL: &str = "install the OpenCL loader and your device's driver; for the CPU, \
     `apt install ocl-icd-libopencl1 pocl-opencl-icd`";

/// Runs what starts the OpenCL loader. Khronos's loader splits `OCL_ICD_FILENAMES` in place, which
/// would hide all drivers but the first from child processes, so this puts the colons back.
pub fn keeping_driver_list<T>(start_loader: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *mut c_char;
    }
    // SAFETY: the name is a C string.
    let list = unsafe { getenv(c"OCL_ICD_FILENAMES".as_ptr()) };
    // SAFETY: `getenv` gives null or a C string.
    let before = (!list.is_null()).then(|| unsafe { CStr::from_ptr(list) }.to_owned());
    let result = start_loader();
    for (at, &byte) in before.iter().flat_map(|before| before.as_bytes()).enumerate() {
        // SAFETY: the string stays where it is, and only a byte that the loader wrote is written.
        unsafe {
            if byte == b':' && *list.add(at) == 0 {
                *list.add(at) = byte as c_char;
            }
        }
    }
    result
}

/// The size of the host's memory.
pub fn host_memory_bytes() -> Option<u64> {
    let info = fs::read_to_string("/proc/meminfo").ok()?;
    let total = info.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    Some(total.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// The libraries of NVRTC in the first CUDA toolkit that has them, in the order to load them.
pub fn toolkit_nvrtc() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os);
    let roots = named.map(PathBuf::from).chain(["/usr/local/cuda".into(), "/opt/cuda".into()]);
    let libraries = |root: PathBuf| {
        let find = |prefix| {
            let mut files = fs::read_dir(root.join("lib64")).ok()?.flatten();
            Some(files.find(|file| file.file_name().to_string_lossy().starts_with(prefix))?.path())
        };
        Some(vec![find("libnvrtc-builtins.so")?, find("libnvrtc.so")?])
    };
    roots.into_iter().find_map(libraries).unwrap_or_default()
}
