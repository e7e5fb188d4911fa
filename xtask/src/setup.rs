//! Installing the test devices, and exposing them to other programs.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{cargo, run, succeeds};
use crate::{Result, linux as system};

/// Environment variables and their values.
pub type Variables = Vec<(&'static str, OsString)>;

/// A library that its maker publishes as Python wheels.
struct Wheels {
    what: &'static str,
    why: &'static str,
    /// Its folder in the cache. The name holds the version, so that a new one is fetched anew.
    folder: &'static str,
    packages: &'static [&'static str],
    library: &'static str,
    architectures: &'static [&'static str],
}

const INTEL: Wheels = Wheels {
    what: "Intel's OpenCL runtime for CPUs, and its FPGA emulator (proprietary, 980 MB)",
    why: "one has sub-groups, and the other stands in for a board",
    folder: "intel-opencl-and-emulator-2025.0.5",
    packages: &[
        "intel-opencl-rt==2025.0.5",
        "intel-opencl-fpga-emu-rt==2025.0.5",
        "intel-cmplr-lib-rt==2025.0.5",
        "tbb==2022.3.1",
    ],
    library: system::INTEL_LIBRARY,
    architectures: &["x86_64"],
};

const NVRTC: Wheels = Wheels {
    what: "NVIDIA's NVRTC (proprietary, 220 MB)",
    why: "it compiles the CUDA that cuport writes, with or without a GPU",
    folder: "nvrtc-13.0.88",
    packages: &["nvidia-cuda-nvrtc==13.0.88"],
    library: system::NVRTC_LIBRARY,
    architectures: &["x86_64", "aarch64"],
};

impl Wheels {
    /// The library's path, if it is installed.
    fn installed(&self) -> Option<PathBuf> {
        find(&system::cache_folder().ok()?.join(self.folder), self.library)
    }

    fn install(&self) -> Result {
        if self.installed().is_some() || !self.architectures.contains(&std::env::consts::ARCH) {
            return Ok(());
        }
        if !succeeds(pip().arg("--version")) {
            eprintln!("Installing pip: {} comes as Python wheels.", self.what);
            system::install_packages(system::PIP_PACKAGES)?;
        }
        let folder = system::cache_folder()?.join(self.folder);
        eprintln!("Installing {} in {}: {}.", self.what, folder.display(), self.why);
        publish(&folder, |draft| {
            let flags = ["--quiet", "--no-deps", "--no-compile", "--ignore-installed", "--prefix"];
            run(pip().arg("install").args(flags).arg(draft).args(self.packages))
        })?;
        let damaged =
            || format!("{} lacks {}; delete it and retry", folder.display(), self.library);
        self.installed().map(drop).ok_or_else(|| damaged().into())
    }
}

/// Installs all that the tests need.
pub fn install_for_tests() -> Result {
    install_pocl()?;
    install_compilers()?;
    install_oclgrind()?;
    install_tools(system::OCTAVE_TOOLS, "MEX files are built for Octave, and run in it")?;
    install_tools(system::CMAKE_TOOLS, "CMake projects are built with cuport's toolkit")?;
    INTEL.install()?;
    NVRTC.install()?;
    crate::mpi::install()?;
    crate::python::install()?;
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !succeeds(&mut cargo(&[command, "--version"])) {
            eprintln!("Installing {component}: the source is checked with it.");
            run(Command::new("rustup").args(["component", "add", component]))?;
        }
    }
    Ok(())
}

/// Installs what gives the demo more devices. It can do without them, so failures are warnings.
pub fn install_for_demo() -> Variables {
    let warn = |error| eprintln!("warning: {error}; going on with the devices that are present");
    install_pocl().unwrap_or_else(warn);
    if system::has_nvidia_driver() {
        NVRTC.install().unwrap_or_else(warn);
    }
    variables().map_err(warn).unwrap_or_default()
}

/// The variables that expose what is installed, and make the tests insist on it.
pub fn variables() -> Result<Variables> {
    let mut variables = Variables::new();
    let mut required = vec!["reference"];
    if system::has_pocl() {
        required.push("opencl:pocl");
    }
    if let Some(library) = INTEL.installed() {
        required.extend(["opencl:intel", "opencl:fpga"]);
        // Otherwise the emulator's channels hold more than they state, which hides deadlocks.
        variables.push(("CL_CONFIG_CHANNEL_DEPTH_EMULATION_MODE", "strict".into()));
        variables.push((system::DRIVER_FOLDER, driver_folder(&library)?.into()));
    }
    if let Some(folder) = NVRTC.installed().as_deref().and_then(Path::parent) {
        required.push("nvrtc");
        let current = std::env::var_os(system::LIBRARY_PATH).unwrap_or_default();
        // Last, so that an NVRTC that the user chose to suit their driver still comes first.
        let mut folders: Vec<_> = std::env::split_paths(&current).collect();
        folders.retain(|other| other != folder && !other.as_os_str().is_empty());
        folders.push(folder.to_owned());
        variables.push((system::LIBRARY_PATH, std::env::join_paths(folders)?));
    }
    // It is no driver for other programs: its LLVM and PoCL's do not go into one process.
    if Path::new(system::OCLGRIND_DRIVER).exists() {
        variables.push(("CUPORT_TEST_OCLGRIND", system::OCLGRIND_DRIVER.into()));
    }
    let chosen = std::env::var_os("CUPORT_TEST_DEVICES");
    variables.push(("CUPORT_TEST_DEVICES", chosen.unwrap_or_else(|| required.join(",").into())));
    Ok(variables)
}

fn install_pocl() -> Result {
    if system::has_pocl() {
        return Ok(());
    }
    eprintln!("Installing PoCL and the OpenCL loader: they run OpenCL kernels on the CPU.");
    system::install_packages(system::POCL_PACKAGES)
}

pub fn install_oclgrind() -> Result {
    if Path::new(system::OCLGRIND_DRIVER).exists() {
        return Ok(());
    }
    eprintln!(
        "Installing Oclgrind: it checks the OpenCL that cuport writes, and is the checker's peer."
    );
    system::install_packages(system::OCLGRIND_PACKAGES)
}

pub fn install_clblast() -> Result {
    if Path::new("/usr/include/clblast_c.h").exists() {
        return Ok(());
    }
    eprintln!(
        "Installing CLBlast and PoCL: the kernel library's products are timed against one, on the other."
    );
    system::install_packages(&["libclblast-dev", "pocl-opencl-icd"])
}

/// Installs those packages whose program is missing.
fn install_tools(tools: &[(&str, &str)], why: &str) -> Result {
    let is_missing =
        |(_, program): &&(&str, &str)| !succeeds(Command::new(program).arg("--version"));
    let missing: Vec<_> = tools.iter().filter(is_missing).map(|&(package, _)| package).collect();
    if !missing.is_empty() {
        eprintln!("Installing {}: {why}.", missing.join(" and "));
        system::install_packages(&missing)?;
    }
    Ok(())
}

/// Installs what `cuport cc` runs.
pub fn install_compilers() -> Result {
    install_tools(system::HOST_TOOLS, "CUDA programs are built with them")?;
    if !has_clang() {
        eprintln!("Installing clang: cuport reads CUDA with it.");
        system::install_clang()?;
    }
    let too_old = || {
        format!(
            "this system's clang is older than {}; see apt.llvm.org",
            system::CLANG_VERSIONS.start()
        )
    };
    has_clang().then_some(()).ok_or_else(|| too_old().into())
}

fn has_clang() -> bool {
    let first = *system::CLANG_VERSIONS.start();
    let is_recent = |name: String| {
        let text = Command::new(name).arg("-dumpversion").output().map(|output| output.stdout);
        let text = String::from_utf8(text.unwrap_or_default()).unwrap_or_default();
        text.split('.').next().and_then(|major| major.parse().ok()) >= Some(first)
    };
    let numbered = (first..first + 20).map(|version| format!("clang++-{version}"));
    std::env::var("CUPORT_CLANG")
        .into_iter()
        .chain(numbered)
        .chain(["clang++".into()])
        .any(is_recent)
}

/// A folder that lists the system's OpenCL drivers and Intel's. The system's own is left alone.
fn driver_folder(intel: &Path) -> Result<PathBuf> {
    let own = [intel.to_owned(), intel.with_file_name(system::EMULATOR_LIBRARY)];
    let mut drivers = Vec::from(own.map(|library| library.to_string_lossy().into_owned()));
    for file in system::system_drivers() {
        drivers.push(fs::read_to_string(file)?.trim().to_owned());
    }
    drivers.sort();
    let mut hasher = DefaultHasher::new();
    drivers.hash(&mut hasher);
    let name = format!("opencl-drivers-{:016x}", hasher.finish());
    let folder = system::cache_folder()?.join(name);
    if !folder.exists() {
        publish(&folder, |draft| {
            for (number, library) in drivers.iter().enumerate() {
                fs::write(draft.join(format!("{number}.icd")), format!("{library}\n"))?;
            }
            Ok(())
        })?;
    }
    Ok(folder)
}

/// Makes a folder appear whole or not at all, even if another process is making it too.
pub fn publish(folder: &Path, fill: impl FnOnce(&Path) -> Result) -> Result {
    let draft = folder.with_file_name(format!("draft-{}", std::process::id()));
    fs::create_dir_all(&draft)
        .map_err(|error| format!("cannot create {}: {error}", draft.display()))?;
    let outcome = fill(&draft).and_then(|()| match fs::rename(&draft, folder) {
        Err(error) if !folder.exists() => Err(error.into()),
        _ => Ok(()),
    });
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    outcome
}

fn pip() -> Command {
    let mut command = Command::new(system::PYTHON);
    command.args(["-m", "pip", "--disable-pip-version-check"]);
    command.env("PIP_ROOT_USER_ACTION", "ignore");
    command
}

/// Searches below a folder, as the layout under pip's prefix differs between systems.
fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        if entry.file_name() == name { Some(entry.path()) } else { find(&entry.path(), name) }
    })
}
