//! Finding the CUDA sources in a folder, and the folders of their headers.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cc::{Language, Options};
use crate::finding::warn;
use crate::{bundle, libraries, os};

const BUILD_FILES: &[&str] = &["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt"];

/// A file to compile.
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
    /// What it needs `-I` for.
    pub folders: Vec<PathBuf>,
    /// The nearest folder with a Makefile, or else the root.
    pub project: PathBuf,
}

/// The files below a folder.
pub struct Tree {
    root: PathBuf,
    /// The one file to scan, if the user named a file.
    only: Option<PathBuf>,
    by_name: HashMap<OsString, Vec<PathBuf>>,
}

/// An `#include` line.
struct Include {
    name: String,
    quoted: bool,
}

impl Tree {
    pub fn read(named: &Path) -> Result<Self> {
        let path =
            named.canonicalize().with_context(|| format!("cannot read {}", named.display()))?;
        let only = Some(path.clone()).filter(|path| !path.is_dir());
        let root = only.as_deref().and_then(Path::parent).unwrap_or(&path).to_owned();
        let mut by_name = HashMap::<_, Vec<_>>::new();
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(&folder);
            let entries = entries
                .inspect_err(|error| warn(&format!("cannot read {}: {error}", folder.display())));
            for entry in entries.into_iter().flatten().flatten() {
                let (name, path) = (entry.file_name(), entry.path());
                // Links to folders are not followed, as they may form a loop.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let skipped = name.to_string_lossy().starts_with('.')
                        || path.join(bundle::STAMP).exists();
                    folders.extend((!skipped).then_some(path));
                } else if path.is_file() {
                    by_name.entry(name).or_default().push(path);
                }
            }
        }
        by_name.values_mut().for_each(|paths| paths.sort());
        Ok(Self { root, only, by_name })
    }

    /// A path as the user sees it: from the root.
    pub fn name(&self, path: &Path) -> String {
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let name = path.strip_prefix(&self.root).unwrap_or(&path).to_string_lossy();
        if name.is_empty() { ".".into() } else { name.into() }
    }

    /// The sources that use CUDA, in order, but for those that another one includes.
    pub fn sources(&self) -> Vec<Source> {
        let files: BTreeSet<_> = match &self.only {
            Some(file) => [file].into(),
            None => self.by_name.values().flatten().collect(),
        };
        let mut included = HashSet::new();
        let mut sources: Vec<_> =
            files.into_iter().filter_map(|file| self.source(file, &mut included)).collect();
        sources.retain(|source| !included.contains(&source.path));
        sources
    }

    fn source(&self, path: &Path, included: &mut HashSet<PathBuf>) -> Option<Source> {
        let by_name = Options::default().language_of(path).ok().flatten();
        let mut language = by_name.or(self.only.as_ref().map(|_| Language::Cuda))?;
        let has_build_file =
            |folder: &&Path| BUILD_FILES.iter().any(|name| folder.join(name).exists());
        let mut above =
            path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let project = above.find(has_build_file).unwrap_or(&self.root).to_owned();

        let (hints, mut folders) = (makefile_folders(&project), Vec::new());
        let (mut seen, mut queue) = (HashSet::from([path.to_owned()]), vec![path.to_owned()]);
        let mut uses_cuda = language == Language::Cuda;
        while let Some(file) = queue.pop() {
            let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
            let is_kernel = |line: &str| line.trim_start().starts_with("__global__ ");
            if file == path && language == Language::Cpp && text.lines().any(is_kernel) {
                (language, uses_cuda) = (Language::Cuda, true);
            }
            for include in text.lines().filter_map(Include::parse) {
                uses_cuda |= include.is_cuda() && include.name.contains("cu")
                    || libraries::of_header(&include.name).is_some();
                let found = self.resolve(&include, &file, &hints, &mut folders);
                queue.extend(found.filter(|found| seen.insert(found.clone())));
            }
        }
        seen.remove(path);
        included.extend(seen.into_iter().filter(|_| uses_cuda));
        uses_cuda.then(|| Source { path: path.into(), language, folders, project })
    }

    /// Finds a header in the tree, and adds to `folders` what the compiler needs to find it too.
    fn resolve(
        &self,
        include: &Include,
        from: &Path,
        hints: &[PathBuf],
        folders: &mut Vec<PathBuf>,
    ) -> Option<PathBuf> {
        let name = Path::new(&include.name);
        let file_in =
            |folder: &Path| folder.join(name).canonicalize().ok().filter(|file| file.is_file());
        let own = from.parent().filter(|_| include.quoted);
        if let Some(file) =
            own.into_iter().chain(folders.iter().map(PathBuf::as_path)).find_map(file_in)
        {
            return Some(file);
        }
        let nearest = || {
            let is_system =
                name.extension().is_none() || Path::new(os::SYSTEM_HEADERS).join(name).exists();
            if include.is_cuda() || is_system && !include.quoted {
                return None;
            }
            let shared = |file: &&PathBuf| {
                file.components().zip(from.components()).take_while(|(a, b)| a == b).count()
            };
            let files = self
                .by_name
                .get(name.file_name()?)?
                .iter()
                .rev()
                .filter(|file| file.ends_with(name));
            Some(files.max_by_key(shared)?.ancestors().nth(name.components().count())?.to_owned())
        };
        let folder =
            hints.iter().find(|folder| file_in(folder).is_some()).cloned().or_else(nearest)?;
        let file = file_in(&folder);
        folders.push(folder);
        file
    }
}

impl Include {
    fn parse(line: &str) -> Option<Self> {
        let rest = line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix('#')?;
        let rest = rest.trim_start().strip_prefix("include")?.trim_start();
        let (name, _) = rest.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        Some(Self { name: name.into(), quoted: rest.starts_with('"') })
    }

    /// Whether cuport provides it.
    fn is_cuda(&self) -> bool {
        bundle::FILES.iter().any(|(name, _)| name.strip_prefix("include/") == Some(&self.name))
    }
}

/// The folders that a Makefile names with `-I`, where it uses no variable.
fn makefile_folders(project: &Path) -> Vec<PathBuf> {
    let text =
        BUILD_FILES.iter().find_map(|name| fs::read(project.join(name)).ok()).unwrap_or_default();
    let text = String::from_utf8_lossy(&text).replace("-I ", "-I");
    let named = text.split_whitespace().filter_map(|word| word.strip_prefix("-I"));
    named
        .filter_map(|folder| project.join(folder).canonicalize().ok())
        .filter(|folder| !crate::cc::is_toolkit_include(folder))
        .collect()
}
