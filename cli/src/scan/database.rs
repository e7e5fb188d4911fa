//! Reading `compile_commands.json`, in which a build lists how it compiles each file.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::command;
use crate::cc::{Language, Options};
use crate::finding::warn;

const NAME: &str = "compile_commands.json";
const MAX_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(expecting = "an object with `directory`, `file`, and `command` or `arguments`")]
struct Record {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// One way in which the build compiles a source.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub path: PathBuf,
    pub language: Language,
    pub options: Options,
}

/// The database of a folder: its own, or that of a build folder in it.
pub fn find(root: &Path) -> Option<PathBuf> {
    let is_for_build = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().contains("build"))
    };
    let folders = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut others: Vec<_> = folders.filter(is_for_build).collect();
    others.sort();
    let folders = [root.to_owned(), root.join("build")].into_iter().chain(others);
    folders.map(|folder| folder.join(NAME)).find(|file| file.is_file())
}

/// The distinct entries of C, C++ and CUDA sources.
pub fn read(file: &Path) -> Result<Vec<Entry>> {
    entries(file).with_context(|| format!("cannot read {}", file.display()))
}

fn entries(file: &Path) -> Result<Vec<Entry>> {
    let records: Vec<Record> = serde_json::from_str(&super::read_text(file, MAX_BYTES)?)?;
    let home = file.canonicalize()?.with_file_name("");
    let (mut entries, mut seen, mut missing) = (Vec::new(), HashSet::new(), Vec::new());
    for (number, record) in (1..).zip(records) {
        let path = home.join(&record.directory).join(&record.file);
        let place = || format!("entry {number}, for {}", path.display());
        let words = record.words().with_context(place)?;
        let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) else {
            missing.push(path);
            continue;
        };
        let options = command::options(words, &home.join(&record.directory)).with_context(place)?;
        if let Ok(Some(language)) = options.language_of(&path) {
            let entry = Entry { path, language, options };
            entries.extend(seen.insert(entry.clone()).then_some(entry));
        }
    }
    if let Some(first) = missing.first() {
        let (file, count, first) = (file.display(), missing.len(), first.display());
        warn(&format!("{file} names sources that are missing: {count}, such as {first}"));
    }
    Ok(entries)
}

impl Record {
    fn words(&self) -> Result<Vec<String>> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (_, Some(command)) => shlex::split(command).context("a quote is not closed")?,
            _ => bail!("it has neither `command` nor `arguments`"),
        };
        ensure!(!words.is_empty(), "its command is empty");
        Ok(words)
    }
}
