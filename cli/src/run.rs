//! `cuport run`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::cc::{Build, Input, Mode, Options, Session};
use crate::{bundle, os};

const USAGE: &str = "\
Build a CUDA program, unless it is in the cache, and run it

Usage: cuport run FILES [FLAGS] [-- ARGS]

FILES and FLAGS are those of `cuport cc`. ARGS go to the program.";

/// The variables that change what a build makes.
const VARIABLES: &[&str] =
    &["PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "CUPORT_CLANG"];

pub fn main(flags: &[String], arguments: &[OsString]) -> Result<ExitCode> {
    let Some(program) = Program::build("run", flags)? else {
        writeln!(io::stdout(), "{USAGE}")?;
        return Ok(ExitCode::SUCCESS);
    };
    let mut command = program.command(arguments);
    let status = match program.session {
        Some(_) => command.status().map(os::shell_status),
        None => Err(os::become_program(&mut command)),
    };
    status.map(ExitCode::from).context("cannot run the program")
}

/// A CUDA program that is ready to run.
pub struct Program {
    path: PathBuf,
    name: OsString,
    /// Holds its file, if the cache does not.
    session: Option<Session>,
}

impl Program {
    /// Builds it for one of cuport's commands, unless the flags ask for help.
    pub fn build(command: &str, flags: &[String]) -> Result<Option<Self>> {
        let mut options = Options::parse(flags)?;
        if options.mode == Mode::Help {
            return Ok(None);
        }
        let makes_program =
            options.mode == Mode::Link && !options.shared && options.output.is_none();
        ensure!(
            makes_program,
            "`cuport {command}` keeps no output; use `cuport cc` to make a file"
        );
        ensure!(options.run_arguments.is_empty(), "the program's arguments go after `--`");
        options.rules = Default::default();
        let name = options.files().next().and_then(Path::file_stem);
        let name = name
            .with_context(|| format!("name a file to run, as in `cuport {command} app.cu`"))?
            .to_owned();
        if let Some(file) = options.files().find(|file| !file.exists()) {
            bail!(
                "cannot read {}: there is no such file; the program's arguments go after `--`",
                file.display()
            );
        }

        let entry = os::cache_folder().map(|cache| Entry::new(&cache, &options));
        if let Some(path) = entry.as_ref().and_then(Entry::find) {
            return Ok(Some(Self { path, name, session: None }));
        }
        let session = Session::new()?;
        let (built, started) = (session.temporary("out"), now(&session));
        let mut files = Build { session: &session, options: &options }.build(&built)?;
        files.extend(options.files().map(Path::to_owned).chain(libraries(&options)));
        Ok(Some(match entry.and_then(|entry| entry.keep(&built, files, started?)) {
            Some(path) => Self { path, name, session: None },
            None => Self { path: built, name, session: Some(session) },
        }))
    }

    /// The same, but the flags may be just the path of a program that `cuport cc` has built.
    pub fn find(command: &str, flags: &[String]) -> Result<Option<Self>> {
        let is_program = |path: &PathBuf| {
            let mut magic = [0; 4];
            let is_read =
                fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
            is_read && magic == object::elf::ELFMAG
        };
        let found = match flags {
            [only] => {
                os::find_program(&Path::new(".").join(only).to_string_lossy()).filter(is_program)
            }
            _ => None,
        };
        match found {
            Some(path) => Ok(Some(Self { path, name: flags[0].clone().into(), session: None })),
            None => Self::build(command, flags),
        }
    }

    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = os::named_command(&self.path, &self.name);
        command.args(arguments);
        command
    }
}

/// The cache's folder for one command line. It holds the list of the files that the last build
/// read, and the program, which is named by a hash of their contents.
struct Entry(PathBuf);

impl Entry {
    fn new(cache: &Path, options: &Options) -> Self {
        let this = env::current_exe().and_then(fs::metadata).and_then(|file| file.modified()).ok();
        let variables: Vec<_> = VARIABLES.iter().map(env::var_os).collect();
        let mut hasher = DefaultHasher::new();
        (bundle::ID, this, options, env::current_dir().ok(), variables).hash(&mut hasher);
        Self(cache.join(format!("run/{:016x}", hasher.finish())))
    }

    fn find(&self) -> Option<PathBuf> {
        let files: Vec<PathBuf> =
            serde_json::from_slice(&fs::read(self.0.join("files")).ok()?).ok()?;
        Some(self.0.join(program_name(&files))).filter(|program| program.is_file())
    }

    /// Stores a program, unless the cache is read-only or a file has changed since `started`.
    fn keep(&self, built: &Path, files: Vec<PathBuf>, started: SystemTime) -> Option<PathBuf> {
        let files = Vec::from_iter(BTreeSet::from_iter(files));
        let name = program_name(&files);
        let changed =
            |file| fs::metadata(file).and_then(|file| file.modified()).is_ok_and(|at| at > started);
        if files.iter().any(changed) {
            return None;
        }
        for old in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let stale = |other: &str| other.starts_with("program-") && other != name;
            if old.file_name().to_str().is_some_and(stale) {
                let _ = fs::remove_file(old.path());
            }
        }
        bundle::write(&self.0, &name, &fs::read(built).ok()?, os::EXECUTABLE).ok()?;
        bundle::write(&self.0, "files", &serde_json::to_vec(&files).ok()?, os::READABLE).ok()?;
        Some(self.0.join(name))
    }
}

fn program_name(files: &[PathBuf]) -> String {
    let mut hasher = DefaultHasher::new();
    files.iter().for_each(|file| (file, fs::read(file).ok()).hash(&mut hasher));
    format!("program-{:016x}", hasher.finish())
}

/// The time by the clock that dates files.
fn now(session: &Session) -> Option<SystemTime> {
    fs::File::create(session.temporary("now")).ok()?.metadata().ok()?.modified().ok()
}

/// The files that `-l` may name in the folders of `-L`.
fn libraries(options: &Options) -> Vec<PathBuf> {
    let values = |flag| {
        options.inputs.iter().filter_map(move |input| match input {
            Input::Linker(word) => word.strip_prefix(flag),
            Input::File(_) => None,
        })
    };
    let names =
        || values("-l").flat_map(|name| ["a", "so"].map(|kind| format!("lib{name}.{kind}")));
    values("-L").flat_map(|folder| names().map(move |name| Path::new(folder).join(name))).collect()
}
