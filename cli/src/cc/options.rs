//! Reading nvcc's command line.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::flags::{self, Effect};
use super::words::{commas, macros, paths, shell_words, tool_words};
use crate::libraries::{self, RUNTIME_NAMES};

/// More than this many options files means that one names itself.
const MAX_OPTIONS_FILES: usize = 256;

/// What to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    #[default]
    Link,
    Compile,
    Archive,
    DeviceLink,
    Preprocess,
    Dependencies,
    Help,
    Version,
    /// The architectures, with this prefix.
    List(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

/// An input. The linker takes them in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A source, an object or a library.
    File(PathBuf),
    /// A word for the command that links.
    Linker(String),
}

impl Input {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Linker(_) => None,
        }
    }
}

/// How to write rules for make.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    pub wanted: bool,
    pub omit_system: bool,
    pub phony: bool,
    pub file: Option<PathBuf>,
    pub target: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub mode: Mode,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub output_folder: PathBuf,
    /// `-x`.
    pub language: Option<Language>,
    /// The greatest number in an `sm_80` that is named, or 0.
    pub architecture: u16,
    pub cpp_standard: Option<String>,
    pub c_standard: Option<String>,
    /// `-I`, `-D` and the like, each as one word, for every pass.
    pub preprocessor: Vec<String>,
    pub pre_includes: Vec<String>,
    /// For the host compiler, when it compiles and when it links.
    pub host: Vec<String>,
    /// `-ccbin`.
    pub host_compiler: Option<String>,
    pub relocatable: bool,
    pub fast_math: bool,
    pub no_fmad: bool,
    pub shared: bool,
    pub no_runtime: bool,
    pub rules: Rules,
    pub run: bool,
    pub run_arguments: Vec<String>,
    pub verbose: bool,
    /// The `-l` flags of NVIDIA's libraries, which are left out.
    pub dropped: Vec<String>,
}

impl Options {
    /// Reads a command line, with the flags that nvcc takes from the environment.
    pub fn parse(args: &[String]) -> Result<Self> {
        let variable = |name| shell_words(&std::env::var(name).unwrap_or_default()).context(name);
        let [before, after] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"].map(variable);
        let mut options = Self::from_words([&before?, args, &after?].concat().into())?;
        options.host_compiler = options.host_compiler.or(std::env::var("NVCC_CCBIN").ok());
        Ok(options)
    }

    fn from_words(mut words: VecDeque<String>) -> Result<Self> {
        let mut options = Self::default();
        let (mut files, mut forward, mut unknown) = (0, false, None);
        while let Some(word) = words.pop_front() {
            let (effect, value) = match flags::find(&word) {
                _ if word.is_empty() => continue,
                Some((flag, None)) if flag.takes_value => {
                    (flag.effect, next_value(&word, &mut words)?)
                }
                Some((flag, Some(_))) if !flag.takes_value => {
                    bail!("`{word}`: the flag `-{}` takes no value", flag.short)
                }
                Some((flag, value)) => (flag.effect, value.unwrap_or_default().to_owned()),
                None if word.starts_with('@') => (Effect::OptionsFile, word[1..].to_owned()),
                None if word == "-" => bail!("cuport does not read a source from standard input"),
                None if word.starts_with('-') => {
                    let of_gcc =
                        ["-W", "-f", "-m", "-g", "-pthread", "-pedantic", "-rdynamic", "-static"];
                    if !of_gcc.iter().any(|start| word.starts_with(start)) {
                        unknown.get_or_insert(word.clone());
                    }
                    options.add_host(vec![word]);
                    continue;
                }
                None => {
                    options.add_file(word.into());
                    continue;
                }
            };
            match effect {
                Effect::Forward => forward = true,
                Effect::OptionsFile => {
                    for file in paths(&value).iter().rev() {
                        files += 1;
                        ensure!(files <= MAX_OPTIONS_FILES, "the options file {file} names itself");
                        let read =
                            read_options(file).with_context(|| format!("cannot read {file}"));
                        read?.into_iter().rev().for_each(|word| words.push_front(word));
                    }
                }
                _ => options.apply(effect, &value).with_context(|| format!("`{word}`"))?,
            }
        }
        if let Some(word) = unknown.filter(|_| !forward) {
            bail!(
                "unknown flag `{word}`; if it is for the host compiler, write `-Xcompiler {word}`"
            );
        }
        Ok(options)
    }

    /// Carries out one flag.
    pub fn apply(&mut self, effect: Effect, value: &str) -> Result<()> {
        match effect {
            Effect::Mode(mode) => self.set_mode(mode),
            Effect::CompileDevice(relocatable) => {
                self.set_mode(Mode::Compile);
                self.relocatable = relocatable;
            }
            Effect::Relocatable => self.relocatable = boolean(value)?,
            Effect::Output => self.output = Some(value.into()),
            Effect::OutputFolder => self.output_folder = value.into(),
            Effect::Language => {
                let languages = [Language::Cuda, Language::Cpp, Language::C];
                self.language = Some(languages[choice(value, &["cu", "c++", "c"])?]);
            }
            Effect::Standard => {
                let known = ["c", "gnu", "iso"].iter().any(|start| value.starts_with(start));
                ensure!(known, "`{value}` is not a standard, as `c++17` is");
                self.add_host(vec![format!("-std={value}")]);
            }
            Effect::Optimise => {
                let known = value.parse::<u8>().is_ok() || ["s", "g", "z", "fast"].contains(&value);
                ensure!(known, "`{value}` is not a level, as `3` is");
                self.host.push(format!("-O{value}"));
            }
            Effect::Architecture => {
                let number =
                    ["sm_", "compute_", "lto_"].iter().find_map(|start| value.strip_prefix(start));
                let known = number.is_some_and(|number| number.starts_with(char::is_numeric))
                    || ["native", "all", "all-major"].contains(&value);
                ensure!(known, "`{value}` is not an architecture, as `sm_70` is");
                self.add_architecture(number.unwrap_or_default());
            }
            Effect::GenerateCode => {
                self.add_architecture(value.split_once("compute_").unwrap_or_default().1)
            }
            Effect::Include => paths(value).iter().for_each(|path| self.add_folder("-I", path)),
            Effect::SystemInclude => {
                paths(value).iter().for_each(|path| self.add_folder("-isystem", path))
            }
            Effect::PreInclude => self.pre_includes.extend(paths(value)),
            Effect::Define => {
                self.preprocessor.extend(macros(value).iter().map(|text| format!("-D{text}")))
            }
            Effect::Undefine => {
                self.preprocessor.extend(commas(value).iter().map(|name| format!("-U{name}")))
            }
            Effect::Macro(name) => self.preprocessor.push(format!("-D{name}")),
            Effect::Library => commas(value).iter().for_each(|name| self.add_library(name)),
            Effect::LibraryPath => {
                self.inputs
                    .extend(paths(value).iter().map(|path| Input::Linker(format!("-L{path}"))));
            }
            Effect::Host(flag) => self.host.push(flag.into()),
            Effect::HostOptions => self.add_host(tool_words(value)?),
            Effect::HostCompiler => self.host_compiler = Some(value.into()),
            Effect::LinkerOptions => {
                let words = tool_words(value)?.into_iter();
                self.inputs
                    .extend(words.flat_map(|word| ["-Xlinker".into(), word]).map(Input::Linker));
            }
            Effect::Shared => self.shared = true,
            Effect::Runtime => {
                self.no_runtime = choice(value, &["none", "static", "shared", "hybrid"])? == 0
            }
            Effect::FastMath => self.fast_math = true,
            Effect::Fmad => self.no_fmad = !boolean(value)?,
            Effect::DefaultStream => {
                if choice(value, &["per-thread", "legacy", "null"])? == 0 {
                    self.preprocessor.push("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1".into());
                }
            }
            Effect::Machine => ensure!(value == "64", "cuport builds only 64-bit programs"),
            Effect::Dependencies { only, system } => {
                (self.rules.wanted, self.rules.omit_system) = (true, !system);
                self.set_mode(if only { Mode::Dependencies } else { self.mode });
            }
            Effect::DependencyFile => self.rules.file = Some(value.into()),
            Effect::DependencyTarget => self.rules.target = Some(value.into()),
            Effect::PhonyTargets => self.rules.phony = true,
            Effect::Run => self.run = true,
            Effect::RunArguments => self.run_arguments.extend(tool_words(value)?),
            Effect::Verbose => self.verbose = true,
            Effect::Refused(why) => bail!("this flag is not supported: {why}"),
            Effect::Ignored | Effect::Forward | Effect::OptionsFile => {}
        }
        Ok(())
    }

    /// The earliest stage wins, whatever the order of the flags.
    fn set_mode(&mut self, mode: Mode) {
        let rank = |mode| match mode {
            Mode::Link => 0,
            Mode::Compile => 1,
            Mode::Archive | Mode::DeviceLink => 2,
            Mode::Preprocess => 3,
            Mode::Dependencies => 4,
            Mode::Help | Mode::Version | Mode::List(_) => 5,
        };
        self.mode = std::cmp::max_by_key(self.mode, mode, |&mode| rank(mode));
    }

    /// Sorts words for the host compiler by the passes that need them.
    fn add_host(&mut self, words: Vec<String>) {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let starts =
                ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-D", "-U", "-L", "-l"];
            let Some(flag) = starts.into_iter().find(|flag| word.starts_with(flag)) else {
                match word.as_str() {
                    "-shared" => self.shared = true,
                    "-MD" | "-MMD" => {
                        (self.rules.wanted, self.rules.omit_system) = (true, word == "-MMD")
                    }
                    "-MP" => self.rules.phony = true,
                    _ if word.starts_with("-Wl,") => self.inputs.push(Input::Linker(word)),
                    _ if word.starts_with("-std=") && word.contains("++") => {
                        self.cpp_standard = Some(word)
                    }
                    _ if word.starts_with("-std=") => self.c_standard = Some(word),
                    _ => self.host.push(word),
                }
                continue;
            };
            let joined = Some(word[flag.len()..].to_owned()).filter(|value| !value.is_empty());
            let Some(value) = joined.or_else(|| words.next()) else { continue };
            match flag {
                "-D" | "-U" => self.preprocessor.push(format!("{flag}{value}")),
                "-include" => self.pre_includes.push(value),
                "-L" => self.inputs.push(Input::Linker(format!("-L{value}"))),
                "-l" => self.add_library(&value),
                _ => self.add_folder(flag, &value),
            }
        }
    }

    /// Notes the number at the start of a text such as `90a`.
    pub fn add_architecture(&mut self, text: &str) {
        let digits = text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        self.architecture = self.architecture.max(digits.parse().unwrap_or(0));
    }

    /// Adds a folder of headers, unless it is a toolkit's, which would hide cuport's.
    pub fn add_folder(&mut self, flag: &str, folder: &str) {
        if !is_toolkit_include(Path::new(folder)) {
            self.preprocessor.push(format!("{flag}{folder}"));
        }
    }

    /// CMake names libraries by their paths. Those of a toolkit count as their `-l` flags do.
    fn add_file(&mut self, file: PathBuf) {
        let in_toolkit = || {
            file.ancestors().skip(2).take(2).any(|root| is_toolkit_include(&root.join("include")))
        };
        let name = file.file_name().and_then(|name| name.to_str()?.strip_prefix("lib"));
        let name = name.and_then(|name| name.strip_suffix(".a").or(name.strip_suffix(".so")));
        let is_known =
            |name: &&str| RUNTIME_NAMES.contains(name) || libraries::of_link(name).is_some();
        match name.filter(is_known).filter(|_| in_toolkit()) {
            Some(name) => self.add_library(name),
            None => self.inputs.push(Input::File(file)),
        }
    }

    fn add_library(&mut self, name: &str) {
        if libraries::of_link(name).is_some() {
            self.dropped.push(format!("-l{name}"));
        } else if RUNTIME_NAMES.contains(&name) {
            self.no_runtime = false;
        } else {
            self.inputs.push(Input::Linker(format!("-l{name}")));
        }
    }

    /// The files among the inputs.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().filter_map(Input::file)
    }

    /// The language of a source, or nothing for an object or a library.
    pub fn language_of(&self, file: &Path) -> Result<Option<Language>> {
        let shared = file.file_name().is_some_and(|name| name.to_string_lossy().contains(".so."));
        let by_name = match file.extension().and_then(|extension| extension.to_str()) {
            Some("o" | "obj" | "a" | "lib" | "so" | "lo" | "cu_o") => return Ok(None),
            Some("cu" | "CU") => Some(Language::Cuda),
            Some("cpp" | "cc" | "cxx" | "c++" | "C" | "ii") => Some(Language::Cpp),
            Some("c" | "i") => Some(Language::C),
            Some("ptx" | "cubin" | "fatbin") => {
                bail!("{} is NVIDIA's compiled code; cuport needs the source", file.display())
            }
            _ if shared => return Ok(None),
            _ => None,
        };
        let unknown =
            || format!("the kind of {} is unknown; name its language with `-x cu`", file.display());
        self.language.or(by_name).map(Some).with_context(unknown)
    }

    /// Whether the host compiler is given this flag.
    pub fn host_has(&self, flag: &str) -> bool {
        self.host.iter().any(|word| word == flag)
    }
}

/// Whether a folder holds the headers of a CUDA toolkit. Since CUDA 13, CUB and Thrust have their own.
pub fn is_toolkit_include(folder: &Path) -> bool {
    let folder = folder.parent().filter(|_| folder.ends_with("cccl")).unwrap_or(folder);
    ["cuda_runtime.h", "cuda_runtime_api.h"].iter().all(|name| folder.join(name).exists())
}

/// Takes the value of a flag from the words that follow it.
pub fn next_value(flag: &str, words: &mut VecDeque<String>) -> Result<String> {
    let next = words.front().map_or("", String::as_str);
    // nvcc's forms take a value, and gcc's do not.
    match flag {
        "-O" if next.parse::<u8>().is_err() => Ok("1".into()),
        "-Werror" if next.starts_with('-') || next.contains('.') || next.is_empty() => {
            Ok(String::new())
        }
        _ => words.pop_front().with_context(|| format!("the flag `{flag}` needs a value")),
    }
}

/// The words of a file.
pub fn read_options(file: &str) -> Result<Vec<String>> {
    shell_words(&std::fs::read_to_string(file)?.replace(['\r', '\u{feff}'], ""))
}

fn boolean(value: &str) -> Result<bool> {
    Ok(choice(value, &["true", "false", "1", "0"])? % 2 == 0)
}

fn choice(value: &str, choices: &[&str]) -> Result<usize> {
    let position = choices.iter().position(|&choice| choice == value);
    position.with_context(|| format!("`{value}` is not one of {}", choices.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_command_lines_are_taken_or_refused() {
        let values = [
            "1,2",
            "sm_90",
            "arch=compute_70,code=[sm_70,sm_80]",
            "A=\\\"b\\,c\\\"",
            "c++17",
            "true",
        ];
        let lines = flags::FLAGS.iter().flat_map(|flag| {
            values.map(|value| format!("a.cu -{} {value} --{}={value}", flag.short, flag.long))
        });
        let mut outcomes = [0; 2];
        for line in lines {
            for line in cuport_fuzz::mutations(&line, |_| true, 4) {
                let words = line.split(' ').map(String::from).collect();
                let outcome = std::panic::catch_unwind(|| Options::from_words(words).is_ok());
                outcomes[usize::from(outcome.expect(&line))] += 1;
            }
        }
        assert!(!outcomes.contains(&0), "{outcomes:?}");
    }
}
