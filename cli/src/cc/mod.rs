//! `cuport cc`, which takes nvcc's place.

mod clang;
mod cuda;
mod declarations;
mod device;
mod explain;
pub mod flags;
mod host;
mod link;
mod options;
mod profile;
mod relocatable;
mod repair;
mod rules;
mod syntax;
pub mod words;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
pub use cuda::{needs_nvidia, waits_for_link};
pub use device::check;
pub use options::{Input, Language, Mode, Options, is_toolkit_include, next_value, read_options};
use tempfile::TempDir;
pub use words::shell_words;

use crate::bundle::{self, Bundle};
use crate::finding::{Reported, show, warn};
use crate::{os, parallel};

/// The release of CUDA that the headers claim.
pub const CUDA_VERSION: (u32, u32) = (12, 0);
/// The least architecture that device code is compiled for, whichever is named, and the greatest.
const ARCHITECTURE: u16 = 70;
const MAX_ARCHITECTURE: u16 = 90;

/// What the steps of one command share.
pub struct Session {
    bundle: Bundle,
    scratch: TempDir,
    files: AtomicUsize,
    clang: OnceLock<Result<clang::Clang, String>>,
}

/// A command line, and the means to carry it out.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub session: &'a Session,
    pub options: &'a Options,
}

pub fn main(args: &[String]) -> Result<ExitCode> {
    let options = &Options::parse(args)?;
    let out = &mut io::stdout();
    match options.mode {
        Mode::Help => write_help(out)?,
        Mode::Version => profile::write_version(out)?,
        Mode::List(prefix) => writeln!(out, "{prefix}_{ARCHITECTURE}")?,
        _ => return Build { session: &Session::new()?, options }.run(),
    }
    Ok(ExitCode::SUCCESS)
}

impl Session {
    pub fn new() -> Result<Self> {
        let (bundle, scratch) = (Bundle::open()?, bundle::scratch()?);
        Ok(Self { bundle, scratch, files: AtomicUsize::new(0), clang: OnceLock::new() })
    }

    /// The path of a file that this program carries.
    pub fn carried(&self, name: &str) -> PathBuf {
        self.bundle.path(name)
    }

    /// Whether a file is one of those.
    pub fn carries(&self, file: &Path) -> bool {
        self.bundle.holds(file)
    }

    /// A path for a new temporary file.
    pub fn temporary(&self, extension: &str) -> PathBuf {
        let number = self.files.fetch_add(1, Ordering::Relaxed);
        self.scratch.path().join(format!("{number}.{extension}"))
    }
}

impl<'a> Build<'a> {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.options;
        if options.verbose {
            self.show_profile();
        }
        let sources = self.sources()?;
        if let Some(output) = &options.output {
            let overwrites = options.files().any(|file| os::same_file(file, output));
            ensure!(!overwrites, "the output {} is also an input", output.display());
        }
        let output =
            |default| options.output_folder.join(options.output.clone().unwrap_or(default));
        match options.mode {
            Mode::Compile => {
                ensure!(!sources.is_empty(), "there is no source to compile");
                let one = options.output.is_none() || sources.len() == 1;
                ensure!(one, "`-o` names one file, but `-c` makes {}", sources.len());
                all(parallel::map(&sources, |&(source, language)| {
                    let object = output(object_name(source));
                    guarded(&object, || {
                        let included = self.compile(source, language, &object)?;
                        self.write_rule(&object, &included)
                    })
                }))?;
            }
            Mode::Preprocess | Mode::Dependencies => {
                ensure!(!sources.is_empty(), "there is no source to read");
                let text =
                    all(parallel::map(&sources, |&(source, language)| match options.mode {
                        Mode::Preprocess => self.preprocess(source, language),
                        _ => self.rule_alone(source, language),
                    }))?;
                let file =
                    options.rules.file.as_ref().filter(|_| options.mode == Mode::Dependencies);
                match file.or(options.output.as_ref()) {
                    Some(file) => os::write_whole(file, &text.concat(), os::READABLE)?,
                    None => io::stdout().write_all(&text.concat())?,
                }
            }
            mode => {
                let output = output(PathBuf::from(match mode {
                    Mode::Archive => "a.a",
                    Mode::DeviceLink => "a_dlink.o",
                    _ => "a.out",
                }));
                guarded(&output, || self.write_rule(&output, &self.build(&output)?))?;
                if options.run && mode == Mode::Link {
                    let mut program =
                        os::named_command(&Path::new(".").join(&output), output.as_os_str());
                    let status =
                        program.args(&options.run_arguments).status().map(os::shell_status);
                    return status
                        .map(ExitCode::from)
                        .with_context(|| format!("cannot run {}", output.display()));
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The inputs that need compiling. Fails if any input is missing.
    pub fn sources(self) -> Result<Vec<(&'a Path, Language)>> {
        ensure!(self.options.files().next().is_some(), "there are no input files");
        let mut sources = Vec::new();
        for file in self.options.files() {
            let facts =
                fs::metadata(file).with_context(|| format!("cannot read {}", file.display()))?;
            ensure!(!facts.is_dir(), "{} is a folder; name the files in it", file.display());
            sources.extend(self.options.language_of(file)?.map(|language| (file, language)));
        }
        Ok(sources)
    }

    /// Compiles the sources, and links or archives all inputs. Returns the files that were read.
    pub fn build(self, output: &Path) -> Result<Vec<PathBuf>> {
        let sources = self.sources()?;
        let compiled = all(parallel::map(&sources, |&(source, language)| {
            // An archive's members keep their names.
            let folder = self.session.temporary("objects");
            fs::create_dir(&folder)?;
            let object = folder.join(object_name(source));
            Ok((self.compile(source, language, &object)?, object))
        }))?;
        let (included, objects): (Vec<_>, Vec<_>) = compiled.into_iter().unzip();
        let mut objects = sources.iter().map(|&(source, _)| source).zip(objects).peekable();
        let inputs = self.options.inputs.iter().map(|input| {
            let object =
                objects.next_if(|(source, _)| matches!(input, Input::File(file) if file == source));
            object.map_or_else(|| input.clone(), |(_, object)| Input::File(object))
        });
        let inputs: Vec<_> = inputs.collect();
        match self.options.mode {
            Mode::Archive => self.archive(&inputs, output)?,
            Mode::DeviceLink => self.device_link(&inputs, output)?,
            _ => self.link(&inputs, output)?,
        }
        Ok(included.concat())
    }

    /// Returns the files that were read.
    fn compile(self, source: &Path, language: Language, object: &Path) -> Result<Vec<PathBuf>> {
        match language {
            Language::Cuda => self.compile_cuda(source, object),
            _ => self.compile_host(source, language, object),
        }
    }

    /// The command that reads a source. As with nvcc, that of a CUDA source is the device's.
    fn reader(self, language: Language) -> Result<Command> {
        match language {
            Language::Cuda => self.device_pass(),
            _ => self.host_compiler(language),
        }
    }

    fn preprocess(self, source: &Path, language: Language) -> Result<Vec<u8>> {
        Ok(self.execute(self.reader(language)?.arg("-E").arg(source))?.stdout)
    }

    /// What `__CUDA_ARCH__` stands for.
    fn architecture(self) -> u16 {
        self.options.architecture.clamp(ARCHITECTURE, MAX_ARCHITECTURE)
    }

    /// The flags that every compiler takes for every source.
    fn add_preprocessor(self, command: &mut Command) {
        let (major, minor) = CUDA_VERSION;
        command.args(["-D__NVCC__", "-D__CUPORT__", "-D__CUDACC_VER_BUILD__=0"]);
        command.arg(format!("-D__CUDACC_VER_MAJOR__={major}"));
        command.arg(format!("-D__CUDACC_VER_MINOR__={minor}"));
        command.arg(format!("-D__CUDA_ARCH_LIST__={}0", self.architecture()));
        command.arg("-isystem").arg(self.session.bundle.path("include"));
        command.args(&self.options.preprocessor);
        command.args(self.options.pre_includes.iter().flat_map(|file| ["-include", file]));
        if let Some(folders) = env::var_os("CPATH") {
            let kept =
                env::split_paths(&folders).filter(|folder| !options::is_toolkit_include(folder));
            command.env("CPATH", env::join_paths(kept).unwrap_or_default());
        }
    }

    /// Starts a tool, with all its streams piped.
    fn start(self, command: &mut Command) -> Result<std::process::Child> {
        if self.options.verbose {
            let words = [command.get_program()].into_iter().chain(command.get_args());
            let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
            show(format!("#$ {}\n", shlex::try_join(words.iter().map(|word| &**word))?).as_bytes());
        }
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        child.with_context(|| format!("cannot start {}", command.get_program().display()))
    }

    /// Runs a tool to its end.
    fn capture(self, command: &mut Command) -> Result<Output> {
        Ok(self.start(command)?.wait_with_output()?)
    }

    /// Runs a tool, shows its messages, and fails if it does.
    fn execute(self, command: &mut Command) -> Result<Output> {
        let output = self.capture(command)?;
        conclude(command, &output)?;
        Ok(output)
    }

    fn warn(self, text: &str) {
        if !self.options.host_has("-w") {
            warn(text);
        }
    }
}

/// Shows a tool's messages, and fails if it did.
fn conclude(command: &Command, output: &Output) -> Result<()> {
    show(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(()),
        Some(_) if !output.stderr.is_empty() => Err(Reported.into()),
        _ => bail!("{} failed ({})", command.get_program().display(), output.status),
    }
}

/// Every result, or else a failure after each distinct error has been shown.
fn all<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    let errors = results.iter().filter_map(|result| result.as_ref().err());
    let unshown = errors.filter(|error| !error.is::<Reported>());
    let mut lines: Vec<_> = unshown.map(|error| format!("error: {error:#}\n")).collect();
    lines.dedup();
    show(lines.concat().as_bytes());
    results.into_iter().map(|result| result.map_err(|_| Reported.into())).collect()
}

/// Runs a step that makes `output`, and leaves no such file if it fails.
pub fn guarded<T>(output: &Path, step: impl FnOnce() -> Result<T>) -> Result<T> {
    step().inspect_err(|_| os::remove_output(output))
}

fn object_name(source: &Path) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension("o")
}

fn write_help(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Compile and link CUDA programs, in nvcc's place\n")?;
    writeln!(out, "Usage: cuport cc [FLAGS] FILES\n")?;
    writeln!(out, "FILES are .cu, .cpp and .c sources, objects and libraries. FLAGS are nvcc's.")?;
    for (heading, list) in flags::by_treatment() {
        writeln!(out, "\n{heading}:")?;
        for flag in list {
            let name = format!("-{}{}", flag.short, if flag.takes_value { " VALUE" } else { "" });
            match flag.long == flag.short {
                true => writeln!(out, "  {name}")?,
                false => writeln!(out, "  {name:<20} --{}", flag.long)?,
            }
        }
    }
    Ok(())
}
