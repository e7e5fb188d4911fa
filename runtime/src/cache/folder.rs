//! Where cuport keeps what it can make again. `xtask` includes this file too.

use std::path::PathBuf;

/// The user's cache for cuport. It may not exist, and may be read-only.
pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let home = || Some(std::env::home_dir()?.join(".cache"));
    Some(named.filter(|folder| folder.is_absolute()).or_else(home)?.join("cuport"))
}
