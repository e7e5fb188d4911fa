//! Finding the CUDA sources in a folder, and the folders of their headers.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::command;
use super::database::{self, Entry};
use crate::cc::{Language, Options};
use crate::finding::{show, warn};
use crate::{bundle, libraries, os};

const BUILD_FILES: &[&str] = &["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt"];

/// A file to compile.
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
    /// Its flags in `compile_commands.json`.
    pub recorded: Options,
    /// What else it needs `-I` for.
    pub folders: Vec<PathBuf>,
    /// The nearest folder with a Makefile, or else the root. The build's `-rdc` files share an empty one.
    pub project: PathBuf,
}

/// The files below a folder.
pub struct Tree {
    root: PathBuf,
    /// The one file to scan, if the user named a file.
    only: Option<PathBuf>,
    by_name: HashMap<OsString, Vec<PathBuf>>,
    /// What `compile_commands.json` says.
    entries: Vec<Entry>,
}

/// What one pass over the sources has learnt.
#[derive(Default)]
struct Survey {
    includes: HashMap<PathBuf, Vec<Include>>,
    /// The files that a source with CUDA includes.
    included: HashSet<PathBuf>,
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
        if !path.is_dir() && path.extension().is_some_and(|end| end == "json") {
            return Ok(Self::of_entries(database::read(named)?));
        }
        let only = Some(path.clone()).filter(|path| !path.is_dir());
        let mut entries = Vec::new();
        if let Some(file) = database::find(named).filter(|_| only.is_none()) {
            entries = database::read(&file)?;
            show(format!("note: the build's flags come from {}\n", file.display()).as_bytes());
            // A build folder stands for the sources that it builds.
            let is_inside = |entry: &Entry| entry.path.starts_with(&path);
            let is_project = path.join("CMakeLists.txt").exists();
            let is_build = path.join("CMakeCache.txt").exists() && !is_project
                || file.parent() == Some(named) && !entries.iter().any(is_inside);
            if is_build && !entries.is_empty() {
                return Ok(Self::of_entries(entries));
            }
            entries.retain(is_inside);
        }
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
                        || name == "CMakeFiles"
                        || path.join(bundle::STAMP).exists();
                    folders.extend((!skipped).then_some(path));
                } else if path.is_file() {
                    by_name.entry(name).or_default().push(path);
                }
            }
        }
        by_name.values_mut().for_each(|paths| paths.sort());
        Ok(Self { root, only, by_name, entries })
    }

    /// A build's sources alone. The root is the folder that holds them all.
    fn of_entries(entries: Vec<Entry>) -> Self {
        let holds_all = |folder: &&Path| entries.iter().all(|entry| entry.path.starts_with(folder));
        let root = entries.first().and_then(|first| first.path.ancestors().skip(1).find(holds_all));
        Self {
            root: root.unwrap_or(Path::new("/")).into(),
            only: None,
            by_name: HashMap::new(),
            entries,
        }
    }

    /// The name of what is scanned.
    pub fn title(&self) -> String {
        let path = self.only.as_ref().unwrap_or(&self.root);
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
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
        let (mut survey, mut sources) = (Survey::default(), Vec::new());
        let recorded: HashSet<_> = self.entries.iter().map(|entry| &entry.path).collect();
        for Entry { path, language, options } in &self.entries {
            let project = if options.relocatable { PathBuf::new() } else { self.project(path) };
            let (path, recorded) = (path.clone(), options.clone());
            let source =
                Source { path, language: *language, recorded, folders: Vec::new(), project };
            let named = options.preprocessor.iter().filter_map(|word| command::folder_of(word));
            let mut folders = named.map(|(_, folder)| folder.to_owned()).collect();
            if self.uses_cuda(&source, None, &mut folders, &mut survey) {
                sources.push(source);
            }
        }
        let others = files.into_iter().filter(|file| !recorded.contains(file));
        sources.extend(others.filter_map(|file| self.source(file, &mut survey)));
        sources.retain(|it| recorded.contains(&it.path) || !survey.included.contains(&it.path));
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        sources
    }

    fn project(&self, path: &Path) -> PathBuf {
        // A list without `project` is a part of the one above it.
        let is_part = |file: &Path| {
            file.ends_with("CMakeLists.txt")
                && !read(file).to_lowercase().replace(' ', "").contains("project(")
        };
        let has_build_file = |folder: &&Path| {
            BUILD_FILES.iter().map(|name| folder.join(name)).any(|it| it.exists() && !is_part(&it))
        };
        let mut above =
            path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        above.find(has_build_file).unwrap_or(&self.root).to_owned()
    }

    /// A file whose flags have to be guessed.
    fn source(&self, path: &Path, survey: &mut Survey) -> Option<Source> {
        let by_name = Options::default().language_of(path).ok().flatten();
        let mut language = by_name.or(self.only.as_ref().map(|_| Language::Cuda))?;
        let is_kernel = |line: &str| line.trim_start().starts_with("__global__ ");
        if language == Language::Cpp && read(path).lines().any(is_kernel) {
            language = Language::Cuda;
        }
        let (project, recorded, mut folders) = (self.project(path), Options::default(), Vec::new());
        let source = Source { path: path.into(), language, recorded, folders: Vec::new(), project };
        let hints = makefile_folders(&source.project);
        let uses_cuda = self.uses_cuda(&source, Some(&hints), &mut folders, survey);
        uses_cuda.then_some(Source { folders, ..source })
    }

    /// Follows a source's includes. Without `hints`, it looks only in `folders`.
    fn uses_cuda(
        &self,
        source: &Source,
        hints: Option<&[PathBuf]>,
        folders: &mut Vec<PathBuf>,
        survey: &mut Survey,
    ) -> bool {
        let mut queue = vec![source.path.clone()];
        queue.extend(source.recorded.pre_includes.iter().map(PathBuf::from));
        let mut seen: HashSet<_> = queue.iter().cloned().collect();
        let mut uses_cuda = source.language == Language::Cuda;
        while let Some(file) = queue.pop() {
            let parse = || read(&file).lines().filter_map(Include::parse).collect();
            for include in survey.includes.entry(file.clone()).or_insert_with(parse).iter() {
                uses_cuda |= include.is_cuda() && include.name.contains("cu")
                    || libraries::owns_name(&include.name)
                    || libraries::of_header(&include.name).is_some();
                let found = self.resolve(include, &file, hints, folders);
                queue.extend(found.filter(|found| seen.insert(found.clone())));
            }
        }
        seen.remove(&source.path);
        survey.included.extend(seen.into_iter().filter(|_| uses_cuda));
        uses_cuda
    }

    /// Finds a header in the tree, and adds to `folders` what the compiler needs to find it too.
    fn resolve(
        &self,
        include: &Include,
        from: &Path,
        hints: Option<&[PathBuf]>,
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
            hints?.iter().find(|folder| file_in(folder).is_some()).cloned().or_else(nearest)?;
        let file = file_in(&folder);
        folders.push(folder);
        file
    }
}

fn read(file: &Path) -> String {
    super::read_text(file, u64::MAX).unwrap_or_default()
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
