//! All that is specific to Linux: the package manager, folders and file names.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{run, succeeds};
use crate::{Result, folder};

/// The variable that lists folders of shared libraries.
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
/// The variable that names the OpenCL loader's folder of drivers.
pub const DRIVER_FOLDER: &str = "OCL_ICD_VENDORS";
/// The Python that pip runs under.
pub const PYTHON: &str = "python3";
/// The system package that provides pip.
pub const PIP_PACKAGES: &[&str] = &["python3-pip"];
/// The system packages that provide PoCL and the OpenCL loader.
pub const POCL_PACKAGES: &[&str] = &["pocl-opencl-icd", "ocl-icd-libopencl1"];
/// The system package that provides Oclgrind, and the driver in it.
pub const OCLGRIND_PACKAGES: &[&str] = &["oclgrind"];
pub const OCLGRIND_DRIVER: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
/// The system packages that provide Octave and its headers, each with a program of its own.
pub const OCTAVE_TOOLS: &[(&str, &str)] = &[("octave", "octave-cli"), ("octave-dev", "mkoctfile")];
/// The system packages that build CMake projects, each with a program of its own.
pub const CMAKE_TOOLS: &[(&str, &str)] = &[("cmake", "cmake"), ("ninja-build", "ninja")];
/// The system packages that build the host code of CUDA programs, each with a program of its own.
pub const HOST_TOOLS: &[(&str, &str)] =
    &[("g++", "g++"), ("make", "make"), ("binutils", "objcopy")];
/// The releases of clang that `cuport cc` is made for. Debian and Ubuntu package each as `clang-N`.
pub const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 16..=19;
/// The driver in Intel's wheels, below pip's `--prefix`.
pub const INTEL_LIBRARY: &str = "libintelocl.so";
/// The FPGA emulator, which is beside it.
pub const EMULATOR_LIBRARY: &str = "libintelocl_emu.so";
/// The library in NVIDIA's wheel, below pip's `--prefix`.
pub const NVRTC_LIBRARY: &str = "libnvrtc.so.13";

const SYSTEM_DRIVERS: &str = "/etc/OpenCL/vendors";

/// Where downloads are kept.
pub fn cache_folder() -> Result<PathBuf> {
    Ok(folder::cache_folder()
        .ok_or("there is no home folder to keep downloads in; set XDG_CACHE_HOME")?)
}

/// The `.icd` files of the system's OpenCL drivers.
pub fn system_drivers() -> Vec<PathBuf> {
    let files = fs::read_dir(SYSTEM_DRIVERS).into_iter().flatten().flatten();
    let mut files: Vec<_> = files.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "icd"));
    files
}

/// Whether PoCL is installed.
pub fn has_pocl() -> bool {
    let names_pocl = |file| fs::read_to_string(file).is_ok_and(|text| text.contains("pocl"));
    system_drivers().iter().any(names_pocl)
}

/// Whether NVIDIA's kernel driver is loaded.
pub fn has_nvidia_driver() -> bool {
    Path::new("/dev/nvidiactl").exists()
}

/// Installs system packages, through sudo unless this is root.
pub fn install_packages(packages: &[&str]) -> Result {
    update_packages(&packages.join(" and "))?;
    install(packages)
}

/// Installs the latest of [`CLANG_VERSIONS`] that the system offers, or else its own clang.
pub fn install_clang() -> Result {
    update_packages(&format!("clang {} or later", CLANG_VERSIONS.start()))?;
    let offered =
        |name: &String| succeeds(Command::new("apt-get").args(["install", "--simulate", name]));
    let name = CLANG_VERSIONS.rev().map(|version| format!("clang-{version}")).find(offered);
    install(&[name.as_deref().unwrap_or("clang")])
}

fn update_packages(wanted: &str) -> Result {
    if !succeeds(Command::new("apt-get").arg("--version")) {
        return Err(format!("there is no apt-get; install this system's {wanted}").into());
    }
    // One unreachable source fails the update, yet need not hold these packages.
    if let Err(error) = run(apt_get().arg("update")) {
        eprintln!("warning: {error}");
    }
    Ok(())
}

fn install(packages: &[&str]) -> Result {
    run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(packages))
}

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    command
}
