//! Compiled kernels on disk. Whatever goes wrong here only costs a compilation.
//!
//! A file is named by a hash of its key, and holds [`MAGIC`], a checksum, the whole key and the
//! binary. It appears by renaming, so other processes see all of it or none.

mod folder;

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant, SystemTime};

pub use folder::cache_folder;

use crate::backend::faults;
use crate::{Result, os, profile, settings};

/// The format and its version.
const MAGIC: &[u8] = b"cuport kernel 2\n";
const EXTENSION: &str = "kernel";
/// Beyond this size, the files that have gone unused for longest are removed.
const MAX_BYTES: u64 = 1 << 30;
/// A draft of this age was left by a process that died.
const DRAFT_LIFE: Duration = Duration::from_secs(3600);
/// How long to wait for another process's build, which may have been stopped.
const PATIENCE: Duration = Duration::from_secs(30);

/// The place of one kernel for one device.
pub struct Entry<'a> {
    kernel: &'a str,
    key: Vec<u8>,
    /// `None` if there is no cache.
    path: Option<PathBuf>,
}

impl<'a> Entry<'a> {
    /// `target` names the device, the driver and the compiler.
    pub fn new(kernel: &'a str, target: &[&str], source: &str, flags: &[String]) -> Self {
        let parts = target.iter().copied().chain(flags.iter().map(String::as_str));
        let folder = settings::get().ok().and_then(|settings| settings.kernel_cache.as_deref());
        Self::in_folder(folder, kernel, parts.chain([source]))
    }

    fn in_folder<'b>(
        folder: Option<&Path>,
        kernel: &'a str,
        parts: impl Iterator<Item = &'b str>,
    ) -> Self {
        let mut key: String = parts.map(|part| format!("{} {part}\n", part.len())).collect();
        key.push('\0');
        let name = format!("{:016x}.{EXTENSION}", hash(&[key.as_bytes()]));
        Self { kernel, key: key.into(), path: folder.map(|folder| folder.join(name)) }
    }

    /// Loads the kept binary. If there is none that the driver takes, it builds the kernel, and
    /// keeps the binary. `build` is told whether one is wanted, as some drivers work to give it.
    pub fn load_or_build<T>(
        &self,
        load: impl FnOnce(&[u8]) -> Result<T>,
        build: impl FnOnce(bool) -> Result<(T, Option<Vec<u8>>)>,
    ) -> Result<T> {
        let start = Instant::now();
        // Of the processes that miss at once, one builds and the others load. PoCL needs that too:
        // it gives a broken binary while another process builds the same source.
        let claim = self.path.as_ref().filter(|path| !path.is_file()).and_then(|it| Claim::of(it));
        if let Some(loaded) = self.read().and_then(|binary| load(&binary).ok()) {
            profile::note_build(self.kernel, start, true);
            return Ok(loaded);
        }
        let folder = self.path.as_deref().and_then(Path::parent);
        let is_wanted = folder.is_some_and(|folder| draft(folder).is_ok());
        let (built, binary) = build(is_wanted)?;
        if let Some(binary) = binary.filter(|_| is_wanted) {
            let _ = self.write(&binary);
        }
        drop(claim);
        profile::note_build(self.kernel, start, false);
        Ok(built)
    }

    fn read(&self) -> Option<Vec<u8>> {
        // Opening a pipe would block.
        let path = self.path.as_ref().filter(|path| path.is_file())?;
        let bytes = fs::read(path).ok()?;
        let (checksum, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
        let binary = rest.strip_prefix(&self.key[..])?;
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (u64::from_le_bytes(*checksum) == hash(&[&self.key, binary])).then(|| binary.to_vec())
    }

    fn write(&self, binary: &[u8]) -> io::Result<()> {
        let Some((path, folder)) = self.path.as_ref().and_then(|it| Some((it, it.parent()?)))
        else {
            return Ok(());
        };
        let head = [MAGIC, &hash(&[&self.key, binary]).to_le_bytes(), &self.key].concat();
        if !os::may_write((head.len() + binary.len()) as u64) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        static PRUNED: Once = Once::new();
        PRUNED.call_once(|| prune(folder, MAX_BYTES));
        let mut draft = draft(folder)?;
        draft.write_all(&head)?;
        if faults::strikes() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        draft.write_all(binary)?;
        Ok(draft.persist(path).map(drop)?)
    }
}

/// The right to build one kernel, which ends with its process at the latest.
struct Claim(PathBuf, #[allow(dead_code, reason = "closing it lifts the lock")] fs::File);

impl Claim {
    fn of(entry: &Path) -> Option<Self> {
        fs::create_dir_all(entry.parent()?).ok()?;
        let path = entry.with_file_name(format!("{}{}", os::DRAFT, entry.file_stem()?.display()));
        let file = fs::File::options().read(true).append(true).create(true).open(&path).ok()?;
        let start = Instant::now();
        while os::is_locked_by_another(&file) && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
        Some(Self(path, file))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

fn draft(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    fs::create_dir_all(folder).and_then(|()| os::draft_in(folder))
}

fn hash(parts: &[&[u8]]) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.iter().for_each(|part| hasher.write(part));
    hasher.finish()
}

/// Removes stale drafts, and all but the most recently used `most` bytes. Other files stay.
fn prune(folder: &Path, most: u64) {
    let mut kept = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, Ok(file)) = (entry.path(), entry.metadata()) else { continue };
        let age = file.modified().ok().and_then(|at| at.elapsed().ok()).unwrap_or_default();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            kept.push((age, file.len(), path));
        } else if age > DRAFT_LIFE && entry.file_name().to_string_lossy().starts_with(os::DRAFT) {
            let _ = fs::remove_file(path);
        }
    }
    kept.sort();
    let mut total = 0;
    for (_, bytes, path) in kept {
        total += bytes;
        if total > most {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(folder: &Path, parts: &[&str]) -> Entry<'static> {
        Entry::in_folder(Some(folder), "k", parts.iter().copied())
    }

    #[test]
    fn any_damage_and_any_other_key_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let own = entry(folder.path(), &["ab", "c"]);
        own.write(b"binary").unwrap();
        assert_eq!(own.read().unwrap(), b"binary");

        let path = own.path.as_ref().unwrap();
        let whole = fs::read(path).unwrap();
        for parts in [&["a", "bc"][..], &["ab"], &["ab", "c", ""]] {
            let other = entry(folder.path(), parts);
            fs::write(other.path.as_ref().unwrap(), &whole).unwrap();
            assert_eq!(other.read(), None);
        }
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(path, damaged).unwrap();
                assert_eq!(own.read(), None, "at byte {at}");
            }
        }
    }

    #[test]
    fn pruning_keeps_the_recent_and_the_foreign() {
        let folder = tempfile::tempdir().unwrap();
        let draft = format!("{}1", os::DRAFT);
        for (name, hours) in [("new.kernel", 1), ("old.kernel", 2), ("notes", 9), (&draft, 9)] {
            let mut file = fs::File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - hours * DRAFT_LIFE).unwrap();
        }
        prune(folder.path(), 150);
        let left = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
        let mut left: Vec<_> = left.collect();
        left.sort();
        assert_eq!(left, ["new.kernel", "notes"]);
    }
}
