//! `cuport toolkit`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::bundle::{self, FILES, ID, STAMP};
use crate::cc::CUDA_VERSION;
use crate::libraries::RUNTIME_NAMES;
use crate::os;

/// The libraries that CMake's modules look for. Those that cuport lacks are there too: a
/// project that only lists them then links, and NVIDIA's are not found in their place.
const SOUGHT: &str = "cublas cublasLt cufft cufftw cupti curand cusolver cusparse nppc nppial nppicc \
    nppidei nppif nppig nppim nppist nppisu nppitc npps nvJitLink nvidia-ml nvjpeg nvrtc";
/// The variables by which CMake could find another toolkit, and which ours does not need.
const OVERRIDES: &str =
    "CUDAToolkit_ROOT CUDATOOLKIT_ROOT CUDA_ROOT CUDA_TOOLKIT_ROOT CUDA_NVCC_EXECUTABLE";

pub fn main(out: &mut impl Write, root: &Path) -> Result<()> {
    let root = &std::path::absolute(root).context("name the folder for the toolkit")?;
    let mut files: Vec<_> = FILES.iter().map(|&(name, bytes)| (name.to_owned(), bytes)).collect();
    let texts = [libraries(), descriptions()].concat();
    files.extend(texts.iter().map(|(name, text)| (name.clone(), text.as_bytes())));
    let program = env::current_exe().and_then(fs::read).context("cannot read this program")?;
    files.push(("bin/nvcc".into(), &program));

    let taken = files.iter().map(|(name, _)| root.join(name)).find(|path| path.exists());
    if let Some(path) = taken.filter(|_| !root.join(STAMP).exists()) {
        bail!("{} exists and is not cuport's; name a new folder", path.display());
    }
    bundle::write(root, STAMP, b"", os::READABLE)?;
    for (name, bytes) in &files {
        // A file that is the same keeps its date, so that make rebuilds nothing.
        if !fs::read(root.join(name)).is_ok_and(|old| old == *bytes) {
            let mode = if name == "bin/nvcc" { os::EXECUTABLE } else { os::READABLE };
            bundle::write(root, name, bytes, mode)?;
        }
    }
    let target = format!("targets/{}-{}", env::consts::ARCH, env::consts::OS);
    link(&root.join("lib"), "lib64")?;
    link(&root.join(&target).join("lib"), "../../lib64")?;
    link(&root.join(&target).join("include"), "../../include")?;
    bundle::write(root, STAMP, format!("{ID}\n").as_bytes(), os::READABLE)?;

    let root = root.to_string_lossy();
    let root = shlex::try_quote(root.trim_end_matches('/'))?;
    writeln!(out, "# The toolkit is ready. Name it as your build's CUDA root, or set these:")?;
    writeln!(out, "export CUDA_HOME={root} CUDA_PATH={root}")?;
    writeln!(out, "export PATH={root}/bin:\"$PATH\"")?;
    writeln!(out, "export CUDACXX={root}/bin/nvcc")?;
    writeln!(
        out,
        "export CMAKE_PREFIX_PATH={root}\"${{CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}}\""
    )?;
    writeln!(out, "export LIBRARY_PATH={root}/lib64\"${{LIBRARY_PATH:+:$LIBRARY_PATH}}\"")?;
    writeln!(out, "unset {OVERRIDES}")?;
    Ok(())
}

/// The linker reads a library that is text as a script, and each of these leads to the runtime.
///
/// `libcuda.so` stays in `stubs`, where the loader cannot take it for NVIDIA's driver. The others are
/// there too, as CMake leaves out the `-L` of a folder that was in `LIBRARY_PATH` when it configured.
fn libraries() -> Vec<(String, String)> {
    let mut files = Vec::new();
    let sought = SOUGHT.split(' ').flat_map(|name| [name.to_owned(), format!("{name}_static")]);
    let names: BTreeSet<_> = sought.chain(RUNTIME_NAMES.iter().map(|&name| name.into())).collect();
    for (folder, up, shared) in [("lib64", "", "cudart"), ("lib64/stubs", "../", "cuda")] {
        let script = format!("GROUP({up}libcuport.a AS_NEEDED({}))\n", os::SYSTEM_LIBRARIES);
        files.extend(names.iter().map(|name| (format!("{folder}/lib{name}.a"), script.clone())));
        files.push((format!("{folder}/lib{shared}.so"), script));
    }
    files
}

/// The files that tell build tools what this is.
fn descriptions() -> Vec<(String, String)> {
    let (major, minor) = CUDA_VERSION;
    let mut files = vec![
        ("version.txt".into(), format!("CUDA Version {major}.{minor}.0\n")),
        ("nvvm/libdevice/README".into(), "CMake knows a toolkit by this folder.\n".into()),
        ("share/cuport/toolchain.cmake".into(), include_str!("../cmake/toolchain.cmake").into()),
    ];
    for package in ["cccl", "cub", "thrust"] {
        let path = |end| format!("lib64/cmake/{package}/{package}-{end}.cmake");
        files.push((path("config"), include_str!("../cmake/cccl-config.cmake").into()));
        let version = include_str!("../cmake/cccl-config-version.cmake");
        files.push((path("config-version"), version.into()));
    }
    files
}

fn link(path: &Path, target: &str) -> Result<()> {
    if fs::symlink_metadata(path).is_ok() {
        return Ok(());
    }
    let made = fs::create_dir_all(path.with_file_name("")).and_then(|()| os::symlink(target, path));
    made.with_context(|| format!("cannot make {}", path.display()))
}
