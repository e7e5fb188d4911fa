//! Finding clang, and the flags of its two passes over a CUDA source.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use super::{ARCHITECTURE, Build, Session};
use crate::os;

/// The releases that cuport is made for. A later one is used only if there is none of these.
const VERSIONS: std::ops::RangeInclusive<u32> = 16..=19;

/// What nvcc and g++ accept and clang would not, or would warn of.
const LENIENCIES: &[&str] = &[
    "-fbracket-depth=2048",
    "-fconstexpr-steps=33554432",
    "-fno-strict-return",
    "-Wno-unknown-warning-option",
    "-Wno-c++11-narrowing",
    "-Wno-c++17-extensions",
    "-Wno-c++20-extensions",
    "-Wno-c99-designator",
    "-Wno-cuda-compat",
    "-Wno-dynamic-exception-spec",
    "-Wno-enum-constexpr-conversion",
    "-Wno-ignored-optimization-argument",
    "-Wno-implicit-const-int-float-conversion",
    "-Wno-inconsistent-missing-override",
    "-Wno-invalid-constexpr",
    "-Wno-invalid-source-encoding",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-pass-failed",
    "-Wno-register",
    "-Wno-deprecated-register",
    "-Wno-reserved-user-defined-literal",
    "-Wno-unknown-pragmas",
    "-Wno-vla-cxx-extension",
    "-Wno-writable-strings",
];

/// How the host compiler's flags start that change what the source means, and so must reach the
/// device pass too.
const SHARED_FLAGS: &[&str] = &[
    "-fsigned-char",
    "-funsigned-char",
    "-fshort-",
    "-fpack-struct",
    "-fwrapv",
    "-fexceptions",
    "-fno-exceptions",
    "-fno-rtti",
    "-fms-extensions",
    "-fno-operator-names",
    "-fchar8_t",
    "-fno-char8_t",
    "-fconstexpr-",
    "-ftemplate-depth",
    "-pthread",
    "-Wno-",
    "-Wp,",
    "--sysroot",
    "--gcc-",
    "-stdlib=",
];

/// The value of `_OPENMP` under gcc, whose library runs the OpenMP of host code.
const OPENMP: &str = "-D_OPENMP=201511";

pub struct Clang {
    pub path: PathBuf,
    /// The flags for the host compiler that clang lacks.
    unknown: OnceLock<Vec<String>>,
    /// gcc's `omp.h`.
    openmp_header: OnceLock<Option<String>>,
}

impl Clang {
    fn find() -> Result<Self, String> {
        let found = |path| Self { path, unknown: OnceLock::new(), openmp_header: OnceLock::new() };
        let (first, last) = (*VERSIONS.start(), *VERSIONS.end());
        let need = format!("cuport needs clang {first} or later to read CUDA");
        if let Some(name) = std::env::var("CUPORT_CLANG").ok().filter(|name| !name.is_empty()) {
            let path = os::find_program(&name);
            return match path.as_deref().and_then(version).zip(path) {
                Some((version, path)) if version >= first => Ok(found(path)),
                Some((version, _)) => {
                    Err(format!("CUPORT_CLANG names clang {version}, but {need}"))
                }
                None => Err(format!("CUPORT_CLANG names `{name}`, which is not a clang that runs")),
            };
        }
        let numbered = |version| os::find_program(&format!("clang++-{version}"));
        let plain = || os::find_program("clang++").filter(|path| version(path) >= Some(first));
        let later = || (last + 1..last + 20).find_map(numbered);
        let path = VERSIONS.rev().find_map(numbered).or_else(plain).or_else(later);
        path.map(found).ok_or(format!("{need}, and found none; {}", os::INSTALL_CLANG))
    }
}

/// The major version. It is asked of the preprocessor, since vendors word `--version` differently.
fn version(clang: &Path) -> Option<u32> {
    let output = Command::new(clang).args(["-x", "c", "-dM", "-E", "-"]).output().ok()?;
    let macros = String::from_utf8_lossy(&output.stdout);
    macros.lines().find_map(|line| line.strip_prefix("#define __clang_major__ ")?.parse().ok())
}

impl Session {
    /// Finds clang, or says what to install.
    pub fn clang(&self) -> Result<&Clang> {
        self.clang.get_or_init(Clang::find).as_ref().map_err(|why| anyhow!("{why}"))
    }
}

impl Build<'_> {
    /// clang, set to read the device side of a source. It shows no warnings: the host pass does.
    pub(super) fn device_pass(self) -> Result<Command> {
        let mut command = self.pass("--cuda-device-only")?;
        command.arg("-U__CUDA_ARCH__").arg(format!("-D__CUDA_ARCH__={}0", self.architecture()));
        let host = self.clang_flags()?;
        command.args(
            host.iter().filter(|flag| SHARED_FLAGS.iter().any(|start| flag.starts_with(start))),
        );
        if self.options.no_fmad {
            command.arg("-ffp-contract=off");
        }
        if self.options.host_has("-fopenmp") {
            command.arg(OPENMP);
        }
        // This pass is never optimised, but its macros must be the host's.
        if host.iter().rfind(|flag| flag.starts_with("-O")).is_some_and(|level| *level != "-O0") {
            command.args(["-D__OPTIMIZE__", "-U__NO_INLINE__"]);
        }
        command.args(host.iter().filter(|flag| flag.starts_with("-m")));
        command.args(LENIENCIES).args(["-w", "-U_FORTIFY_SOURCE", "-ferror-limit=100"]);
        Ok(command)
    }

    /// clang, set to read the host side of a source.
    pub(super) fn host_pass(self) -> Result<Command> {
        let mut command = self.pass("--cuda-host-only")?;
        command.arg("-include").arg(self.session.bundle.path("share/cuport/host.h"));
        // For CUDA, clang would fuse the host's floats too.
        command.arg("-ffp-contract=off").args(self.clang_flags()?);
        if self.options.host_has("-fopenmp") {
            command.args(["-fopenmp=libomp", "-U_OPENMP", OPENMP]);
        }
        // Fortified headers turn `printf` into a macro for a function that device code cannot call.
        command.args(LENIENCIES).arg("-U_FORTIFY_SOURCE");
        Ok(command)
    }

    fn pass(self, side: &str) -> Result<Command> {
        let (bundle, clang) = (&self.session.bundle, self.session.clang()?);
        let mut command = Command::new(&clang.path);
        command.args(["-x", "cuda", side, "-nocudainc", "-nocudalib", "-Qunused-arguments"]);
        command.arg(format!("--cuda-gpu-arch=sm_{ARCHITECTURE}"));
        // Naming a folder without a toolkit keeps clang from finding NVIDIA's.
        let mut no_toolkit = OsString::from("--cuda-path=");
        no_toolkit.push(bundle.path("share"));
        // The version chooses how kernels are launched. It is the last that clang 16 knows.
        command.arg(no_toolkit).args(["-Xclang", "-target-sdk-version=11.8"]);
        command.arg(match self.options.cpp_standard.as_deref() {
            Some(old) if old.ends_with("++98") || old.ends_with("++03") => "-std=gnu++11",
            standard => standard.unwrap_or("-std=gnu++17"),
        });
        command.args(["-Xclang", "-fcuda-allow-variadic-functions", "-D__CUDACC__"]);
        command.args(self.options.relocatable.then_some("-D__CUDACC_RDC__"));
        if let Some(header) = clang.openmp_header.get_or_init(|| self.openmp_header()) {
            command.arg(format!("-D__CUPORT_OMP_H=\"{header}\""));
            command.arg("-isystem").arg(bundle.path("share/cuport/openmp"));
        }
        command.arg("-include").arg(bundle.path("include/cuda_runtime.h"));
        self.add_preprocessor(&mut command);
        Ok(command)
    }

    fn openmp_header(self) -> Option<String> {
        let output = Command::new(self.gcc(super::Language::C)?)
            .arg("-print-file-name=include/omp.h")
            .output();
        let path = String::from_utf8(output.ok()?.stdout).ok()?.trim().to_owned();
        Path::new(&path).is_absolute().then_some(path)
    }

    /// The host compiler's flags, without those that clang lacks.
    ///
    /// `-Werror` goes too: clang warns of other things than the compiler that the build was made for.
    pub(super) fn clang_flags(&self) -> Result<Vec<&str>> {
        let clang = self.session.clang()?;
        let unknown = clang.unknown.get_or_init(|| self.unknown_flags(clang));
        let is_kept = |flag: &&String| {
            !unknown.contains(flag)
                && !flag.starts_with("-Werror")
                && *flag != "-fopenmp"
                && !flag.starts_with("-flto")
        };
        Ok(self.options.host.iter().filter(is_kept).map(String::as_str).collect())
    }

    fn unknown_flags(self, clang: &Clang) -> Vec<String> {
        let common = ["-fopenmp", "-fPIC", "-fpic"];
        let doubtful = |flag: &&String| {
            (flag.starts_with("-f") || flag.starts_with("-m")) && !common.contains(&flag.as_str())
        };
        let mut flags: Vec<_> = self.options.host.iter().filter(doubtful).cloned().collect();
        if flags.is_empty() {
            return flags;
        }
        let probe =
            Command::new(&clang.path).args(["-###", "-x", "c++", "-c", "-"]).args(&flags).output();
        let text = probe.map(|output| String::from_utf8_lossy(&output.stderr).into_owned());
        let text = text.unwrap_or_default();
        let errors: Vec<_> =
            text.lines().filter(|line| line.contains("error: unknown argument")).collect();
        flags.retain(|flag| errors.iter().any(|line| line.split('\'').nth(1) == Some(flag)));
        for flag in &flags {
            self.warn(&format!("clang has no `{flag}`, so CUDA sources are compiled without it"));
        }
        flags
    }
}
