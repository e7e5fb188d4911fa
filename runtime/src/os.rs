//! All that is specific to Linux.

use std::ffi::{CStr, c_char};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{fs, io};

use parking_lot::Mutex;

/// How to get the CUDA driver.
pub const INSTALL_CUDA_DRIVER: &str =
    "install NVIDIA's driver, which provides libcuda.so.1, on a machine with an NVIDIA GPU";
/// How to get NVRTC.
pub const INSTALL_NVRTC: &str = "install the CUDA toolkit or `pip install nvidia-cuda-nvrtc`, \
     and put the folder that holds libnvrtc.so in LD_LIBRARY_PATH";
/// How to get an OpenCL device.
pub const INSTALL_OPENCL: &str = "install the OpenCL loader and your device's driver; for the CPU, \
     `apt install ocl-icd-libopencl1 pocl-opencl-icd`";

/// How the name of a file starts that is still being written.
pub const DRAFT: &str = ".cuport-draft-";
/// NVIDIA's management library, which comes with the driver.
pub const NVML: &str = "libnvidia-ml.so.1";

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

/// Adds `NAME=value` to the environment, unless it has that name. `setenv` would free the list that
/// another thread may be reading, so this leaves it, and puts a longer one in its place.
pub fn default_variable(entry: &CStr) {
    unsafe extern "C" {
        static environ: AtomicPtr<*const c_char>;
    }
    let name = entry.to_bytes().split_inclusive(|&byte| byte == b'=').next().unwrap_or_default();
    let mut entries = Vec::new();
    // SAFETY: `environ` is null, or a list of C strings that ends with null. Whoever changes it has
    // to keep other threads from reading it.
    unsafe {
        let list = environ.load(Ordering::Acquire);
        while !list.is_null() && !(*list.add(entries.len())).is_null() {
            entries.push(*list.add(entries.len()));
        }
        if !entries.iter().any(|&known| CStr::from_ptr(known).to_bytes().starts_with(name)) {
            entries.extend([entry.to_owned().into_raw().cast_const(), std::ptr::null()]);
            environ.store(entries.leak().as_mut_ptr(), Ordering::Release);
        }
    }
}

/// Runs a call of a driver with another state for C's `rand`. NVIDIA's OpenCL seeds it as it builds,
/// which would give a program other numbers than it gets under CUDA.
pub fn keeping_random_state<T>(call: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn initstate(seed: u32, state: *mut c_char, bytes: usize) -> *mut c_char;
        fn setstate(state: *mut c_char) -> *mut c_char;
    }
    /// The calls that are running, the address of the program's state, and the other state.
    static SWAP: Mutex<(usize, usize, [u32; 32])> = Mutex::new((0, 0, [0; 32]));
    struct Restore;
    impl Drop for Restore {
        fn drop(&mut self) {
            let (calls, own, _) = &mut *SWAP.lock();
            *calls -= 1;
            if *calls == 0 {
                // SAFETY: this is the state that was in use before.
                unsafe { setstate(*own as *mut c_char) };
            }
        }
    }
    {
        let (calls, own, other) = &mut *SWAP.lock();
        if *calls == 0 {
            // SAFETY: the array has that size, and is static.
            *own = unsafe {
                initstate(std::process::id(), other.as_mut_ptr().cast(), size_of_val(other))
            } as usize;
        }
        *calls += 1;
    }
    let _restore = Restore;
    call()
}

/// Runs a call whose new threads get stacks of at least this size, unless they ask for another.
pub fn with_stacks_of<T>(bytes: usize, call: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn pthread_getattr_default_np(attributes: *mut libc::pthread_attr_t) -> i32;
        fn pthread_setattr_default_np(attributes: *const libc::pthread_attr_t) -> i32;
    }
    // SAFETY: the attributes are used only once they are filled in.
    unsafe {
        let (mut attributes, mut usual) = (std::mem::zeroed(), 0);
        // Under a limit on address space, large stacks could keep the threads from starting.
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        libc::getrlimit(libc::RLIMIT_AS, &mut limit);
        if limit.rlim_cur != libc::RLIM_INFINITY || pthread_getattr_default_np(&mut attributes) != 0
        {
            return call();
        }
        libc::pthread_attr_getstacksize(&attributes, &mut usual);
        let mut set = |bytes| {
            libc::pthread_attr_setstacksize(&mut attributes, bytes);
            pthread_setattr_default_np(&attributes);
        };
        set(bytes.max(usual));
        let result = call();
        set(usual);
        libc::pthread_attr_destroy(&mut attributes);
        result
    }
}

/// The file that holds some code, and the address at which that file is loaded.
fn module_of(code: usize) -> Option<(PathBuf, usize)> {
    // SAFETY: the structure is plain pointers, and `dladdr` fills it with C strings or fails.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(code as _, &mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        let name = CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned();
        Some((name.into(), info.dli_fbase as usize))
    }
}

/// The name and size of the library that holds some code.
pub fn library_identity(code: *const ()) -> String {
    let path = module_of(code as usize).and_then(|(path, _)| fs::canonicalize(path).ok());
    let path = path.unwrap_or_default();
    let bytes = fs::metadata(&path).map_or(0, |file| file.len());
    format!("{} {bytes}", path.file_name().unwrap_or_default().display())
}

/// A place in code that has no debug information, as `addr2line` takes it.
pub fn code_position(code: usize) -> String {
    let (path, start) = module_of(code).unwrap_or_default();
    format!("{}+{:#x}", path.file_name().unwrap_or_default().display(), code - start)
}

/// Whether a file may grow to this size. A process that writes past its limit is killed.
pub fn may_write(bytes: u64) -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: it only fills the structure.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    bytes <= limit.rlim_cur
}

/// Asks for large pages, so that the first writes to a new allocation fault far less often.
pub fn prefer_large_pages(start: *mut u8, bytes: usize) {
    const LARGE_PAGE: usize = 2 << 20;
    let head = start.align_offset(LARGE_PAGE);
    let whole = bytes.saturating_sub(head) / LARGE_PAGE * LARGE_PAGE;
    if whole >= 2 * LARGE_PAGE {
        // SAFETY: this advice changes no byte.
        unsafe { libc::madvise(start.wrapping_add(head).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

/// Has a function run when the program is loaded.
macro_rules! before_main {
    ($function:ident) => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static BEFORE_MAIN: extern "C" fn() = $function;
    };
}
pub(crate) use before_main;

/// Runs a function when the process exits, ahead of those that were registered earlier.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler lasts as long as the process.
    unsafe { libc::atexit(handler) };
}

/// A new file that can take the place of another in the same folder, with the usual permissions.
pub fn draft_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    tempfile::Builder::new().prefix(DRAFT).permissions(permissions).tempfile_in(folder)
}

/// Locks a file until it is closed, unless another has.
pub fn is_locked_by_another(file: &fs::File) -> bool {
    // SAFETY: the file is open.
    let status = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
    status != 0 && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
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
