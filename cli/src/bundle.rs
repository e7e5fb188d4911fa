//! The headers and the runtime library that this program carries.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::os;

/// A hash of [`FILES`].
pub const ID: &str = env!("CUPORT_CARRIED");
/// Each file's path in a toolkit folder, and its content.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
/// The file that marks a toolkit folder as ours. It holds [`ID`].
pub const STAMP: &str = "share/cuport/id";

/// A folder that holds [`FILES`].
pub struct Bundle {
    root: PathBuf,
    _temporary: Option<TempDir>,
}

impl Bundle {
    /// Finds the files in the toolkit that this program runs from, or else unpacks them.
    pub fn open() -> Result<Self> {
        let cached = || {
            let root = os::cache_folder()?.join(format!("toolkit-{ID}"));
            unpack(&root).ok().map(|()| root)
        };
        if let Some(root) = own_toolkit().or_else(cached) {
            return Ok(Self { root, _temporary: None });
        }
        let temporary = scratch()?;
        unpack(temporary.path())?;
        Ok(Self { root: temporary.path().into(), _temporary: Some(temporary) })
    }

    /// The path of one of its files or folders.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Whether a file is one of its own.
    pub fn holds(&self, file: &Path) -> bool {
        ["include", "share/cuport"].iter().any(|folder| file.starts_with(self.path(folder)))
    }
}

/// A folder that is deleted when it is dropped.
pub fn scratch() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("cuport-").tempdir();
    folder.context("cannot make a temporary folder; set TMPDIR to one that is writable")
}

/// Writes one file below `root`, whole or not at all.
pub fn write(root: &Path, name: &str, bytes: &[u8], mode: u32) -> Result<()> {
    let path = root.join(name);
    let folder = path.parent().unwrap_or(root);
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    os::write_whole(&path, bytes, mode)
}

fn own_toolkit() -> Option<PathBuf> {
    let root = std::env::current_exe().ok()?.parent()?.parent()?.to_owned();
    let ours = fs::read_to_string(root.join(STAMP)).ok()?.trim() == ID;
    (ours && missing(&root).next().is_none()).then_some(root)
}

/// Writes what is missing. Processes that do so at the same time write the same bytes.
fn unpack(root: &Path) -> Result<()> {
    missing(root).try_for_each(|(name, bytes)| write(root, name, bytes, os::READABLE))
}

fn missing(root: &Path) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let size = |name: &str| fs::metadata(root.join(name)).ok().map(|file| file.len());
    FILES.iter().copied().filter(move |(name, bytes)| size(name) != Some(bytes.len() as u64))
}
