//! Compiling CUDA C++ to machine code. This needs no GPU and no driver.

use std::ffi::{CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use cuport_compiler::Program;

use crate::{Error, Result, os};

/// Every function that this module calls. cudarc panics on one that is missing.
const FUNCTIONS: &[&str] = &[
    "nvrtcCompileProgram",
    "nvrtcCreateProgram",
    "nvrtcDestroyProgram",
    "nvrtcGetCUBIN",
    "nvrtcGetCUBINSize",
    "nvrtcGetNumSupportedArchs",
    "nvrtcGetProgramLog",
    "nvrtcGetProgramLogSize",
    "nvrtcGetSupportedArchs",
    "nvrtcVersion",
];

/// The NVRTC that is installed.
pub struct Nvrtc {
    /// Its major version.
    pub major: i32,
    /// What tells it from another release.
    pub identity: String,
    /// What it compiles for, as the numbers in `sm_90`.
    pub architectures: Vec<i32>,
}

/// Loads NVRTC, or says why not.
pub fn load() -> Result<&'static Nvrtc, String> {
    static NVRTC: LazyLock<Result<Nvrtc, String>> = LazyLock::new(|| {
        // SAFETY: loading runs NVRTC's initialisers, and looking a name up calls nothing.
        unsafe {
            if !sys::is_culib_present() {
                // Once a library is loaded by its path, cudarc finds it by its name.
                for path in os::toolkit_nvrtc() {
                    std::mem::forget(libloading::Library::new(&path));
                }
                if !sys::is_culib_present() {
                    return Err("NVRTC, NVIDIA's run-time compiler, was not found".into());
                }
            }
            if let Some(name) =
                FUNCTIONS.iter().find(|name| sys::culib().get::<*const ()>(**name).is_err())
            {
                return Err(format!("this NVRTC has no {name}"));
            }
        }
        describe().map_err(|error| error.to_string())
    });
    NVRTC.as_ref().map_err(String::clone)
}

/// [`load`], for those who ask for NVRTC by name.
pub fn require() -> Result<&'static Nvrtc> {
    load().map_err(|why| Error::DeviceUnavailable {
        spec: "nvrtc".into(),
        reason: format!("{why}; {}", os::INSTALL_NVRTC),
    })
}

fn describe() -> Result<Nvrtc> {
    let (mut major, mut minor, mut count) = (0, 0, 0);
    // SAFETY: the list has the length that NVRTC asks for.
    unsafe {
        check("nvrtcVersion", sys::nvrtcVersion(&mut major, &mut minor))?;
        check("nvrtcGetNumSupportedArchs", sys::nvrtcGetNumSupportedArchs(&mut count))?;
        let mut architectures = vec![0; count as usize];
        check("nvrtcGetSupportedArchs", sys::nvrtcGetSupportedArchs(architectures.as_mut_ptr()))?;
        // Updates share a version number, but not a file.
        let code = sys::culib().get::<*const ()>("nvrtcVersion").map_or(null(), |code| *code);
        let identity = format!("NVRTC {major}.{minor} {}", os::library_identity(code));
        Ok(Nvrtc { major, identity, architectures })
    }
}

impl Nvrtc {
    /// Compiles the kernel called `kernel` to a cubin.
    pub fn compile(&self, kernel: &str, program: &Program, architecture: i32) -> Result<Vec<u8>> {
        let refusal = |log| Error::Build { kernel: kernel.into(), compiler: "NVRTC".into(), log };
        let text = |text: &str| CString::new(text).map_err(|error| refusal(error.to_string()));
        let (source, file) = (text(&program.source)?, text(&format!("{}.cu", program.entry))?);
        let target = format!("--gpu-architecture=sm_{architecture}");
        let flags = program.flags.iter().chain([&target]).map(|flag| text(flag));
        let flags = flags.collect::<Result<Vec<_>>>()?;
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();

        let mut unit = Unit(null_mut());
        // SAFETY: the strings outlive the calls, and each getter comes with its own size.
        unsafe {
            let (source, file) = (source.as_ptr(), file.as_ptr());
            let status = sys::nvrtcCreateProgram(&mut unit.0, source, file, 0, null(), null());
            check("nvrtcCreateProgram", status)?;
            let status = sys::nvrtcCompileProgram(unit.0, flags.len() as i32, flags.as_ptr());
            if status != nvrtcResult::NVRTC_SUCCESS {
                let log = unit.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
                let log = String::from_utf8_lossy(&log);
                return Err(refusal(format!("{}{status:?}", log.trim_end_matches('\0'))));
            }
            unit.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)
        }
    }
}

/// One compilation.
struct Unit(nvrtcProgram);

impl Unit {
    /// # Safety
    ///
    /// `get` writes no more bytes than `size` reports.
    unsafe fn output(
        &self,
        size: unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        get: unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the caller's contract.
        unsafe {
            check("sizing NVRTC's output", size(self.0, &mut len))?;
            let mut bytes = vec![0; len];
            check("reading NVRTC's output", get(self.0, bytes.as_mut_ptr().cast()))?;
            Ok(bytes)
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: the program is ours, or null, which NVRTC refuses.
        unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

fn check(call: &'static str, status: nvrtcResult) -> Result<()> {
    if status == nvrtcResult::NVRTC_SUCCESS {
        return Ok(());
    }
    Err(Error::Driver { call, code: status as i32, name: format!("{status:?}") })
}
