//! Files and processes: all that is specific to Linux.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
pub use cuport::__raw::cache_folder;

/// How to get clang.
pub const INSTALL_CLANG: &str = "install it with `apt install clang-16` (or clang-17, -18 or -19), \
    `dnf install clang` or `pacman -S clang`, or name one in CUPORT_CLANG";
/// Where the system's headers are.
pub const SYSTEM_HEADERS: &str = "/usr/include";
/// The libraries that the runtime library and C++ host code need.
pub const SYSTEM_LIBRARIES: &str = "-lstdc++ -lm -lgcc_s -lpthread -ldl -lrt";
/// A file of data, before the user's mask.
pub const READABLE: u32 = 0o666;
/// A program, before the user's mask.
pub const EXECUTABLE: u32 = 0o777;

/// The first program of this name on `PATH`, or the program at this path.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    };
    if name.contains('/') {
        return Some(name.into()).filter(runs);
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(runs)
}

/// Whether two paths name one file.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}

/// Makes a file appear whole or not at all. A device or a pipe is only written to.
pub fn write_whole(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> io::Result<()> {
        if fs::symlink_metadata(path).is_ok_and(|file| !file.is_file()) {
            return fs::write(path, bytes);
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::metadata(folder.join("."))?;
        let mut builder = tempfile::Builder::new();
        let mut draft = builder.permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
        draft.write_all(bytes)?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Removes the output of a step that failed, so that nothing takes an older one for new.
pub fn remove_output(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|file| file.is_file()) {
        let _ = fs::remove_file(path);
    }
}

/// Becomes the program, under the given name. Returns only if that fails.
pub fn become_program(command: &mut Command, name: &OsStr) -> io::Error {
    command.arg0(name).exec()
}

/// Runs the program under the given name, and returns its status as a shell reports it.
pub fn run_program(command: &mut Command, name: &OsStr) -> io::Result<ExitCode> {
    let status = command.arg0(name).status()?;
    Ok(ExitCode::from(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8))
}
