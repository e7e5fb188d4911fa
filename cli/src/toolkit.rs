//! `cuport toolkit`.

use std::io::Write;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::bundle::{self, FILES, ID, STAMP};
use crate::cc::CUDA_VERSION;
use crate::libraries::RUNTIME_NAMES;
use crate::os;

pub fn main(out: &mut impl Write, root: &Path) -> Result<()> {
    let root = &std::path::absolute(root).context("name the folder for the toolkit")?;
    let mut files: Vec<_> = FILES.iter().map(|&(name, bytes)| (name.to_owned(), bytes)).collect();

    // The linker reads a library that is text as a script. `libcuda.so` stays in `stubs`, where the
    // loader cannot take it for NVIDIA's driver.
    let script = |path| format!("GROUP({path} AS_NEEDED({}))\n", os::SYSTEM_LIBRARIES);
    let (beside, below) = (script("libcuport.a"), script("../libcuport.a"));
    files
        .extend(RUNTIME_NAMES.iter().map(|name| (format!("lib64/lib{name}.a"), beside.as_bytes())));
    files.push(("lib64/libcudart.so".into(), beside.as_bytes()));
    files.push(("lib64/stubs/libcuda.so".into(), below.as_bytes()));
    let version = format!("CUDA Version {}.{}.0\n", CUDA_VERSION.0, CUDA_VERSION.1);
    files.push(("version.txt".into(), version.as_bytes()));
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
    writeln!(out, "export LIBRARY_PATH={root}/lib64\"${{LIBRARY_PATH:+:$LIBRARY_PATH}}\"")?;
    Ok(())
}

fn link(path: &Path, target: &str) -> Result<()> {
    if fs::symlink_metadata(path).is_ok() {
        return Ok(());
    }
    let made = fs::create_dir_all(path.with_file_name("")).and_then(|()| os::symlink(target, path));
    made.with_context(|| format!("cannot make {}", path.display()))
}
