//! What a recorded command of nvcc, clang or gcc says of how to read its source.
//!
//! The command is someone else's text. So only flags that are known to be harmless are kept, and no
//! value can pass for a flag or for a file of flags.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cc::flags::{self, Effect};
use crate::cc::{self, Language, Options, words};

const MAX_OPTIONS_FILES: usize = 64;
const MAX_OPTIONS_BYTES: u64 = 4 << 20;

/// The flags of gcc and clang whose value may be the next word. Each comes before those it starts with.
const VALUED: &str = "-I -D -U -x -isystem -iquote -idirafter -include-pch -include -o -MF -MT -MQ \
    -Xclang -Xpreprocessor -Xlinker -Xassembler -Xcuda-ptxas -Xcuda-fatbinary -mllvm";
/// Those that change what a source means.
const MEANINGFUL: &str = "-fopenmp -pthread -fsigned-char -funsigned-char -fshort-enums -fshort-wchar \
    -fwrapv -fexceptions -fno-exceptions -fno-rtti -fms-extensions -fno-operator-names -fchar8_t \
    -fno-char8_t -O -O0 -O1 -O2 -O3 -Os -Og -Ofast";
/// The same, for those that end with a name or a number.
const MEANINGFUL_STARTS: &str = "-march= -msse -mssse -mavx -mfma -mf16c -mbmi -mpopcnt \
    -ftemplate-depth= -fconstexpr-depth= -fconstexpr-steps=";

struct Reader<'a> {
    /// Where the command ran.
    folder: &'a Path,
    options: Options,
    /// How many options files have been read.
    files: usize,
}

pub fn options(words: Vec<String>, folder: &Path) -> Result<Options> {
    // A launcher such as ccache may come first.
    let mut programs = words.iter().take_while(|word| !word.starts_with('-'));
    let is_nvcc =
        programs.any(|word| ["nvcc", "cuport"].iter().any(|it| Path::new(word).ends_with(it)));
    let mut reader = Reader { folder, options: Options::default(), files: 0 };
    if is_nvcc { reader.nvcc(words.into()) } else { reader.gcc(words.into()) }?;
    Ok(reader.options)
}

impl Reader<'_> {
    fn nvcc(&mut self, mut rest: VecDeque<String>) -> Result<()> {
        let mut for_host = Vec::new();
        while let Some(word) = rest.pop_front() {
            let (effect, value) = match flags::find(&word) {
                Some((flag, None)) if flag.takes_value => {
                    (flag.effect, cc::next_value(&word, &mut rest)?)
                }
                Some((flag, value)) => (flag.effect, value.unwrap_or_default().to_owned()),
                None if word.starts_with('@') => (Effect::OptionsFile, word[1..].to_owned()),
                None => {
                    for_host.push(word);
                    continue;
                }
            };
            let paths = || match self.folder.join(&value).exists() {
                true => vec![value.clone()],
                false => words::commas(&value),
            };
            let (flag, values) = match effect {
                Effect::Include => ("-I", paths()),
                Effect::SystemInclude => ("-isystem", paths()),
                Effect::PreInclude => ("-include", paths()),
                Effect::Define => ("-D", words::macros(&value)),
                Effect::Undefine => ("-U", words::commas(&value)),
                Effect::Language => ("-x", vec![value]),
                Effect::Standard => ("-std=", vec![value]),
                Effect::Optimise => ("-O", vec![value]),
                Effect::OptionsFile => {
                    paths().iter().rev().try_for_each(|file| self.insert(file, &mut rest))?;
                    continue;
                }
                Effect::HostOptions => {
                    for_host.extend(words::tool_words(&value)?);
                    continue;
                }
                Effect::CompileDevice(_)
                | Effect::Relocatable
                | Effect::Architecture
                | Effect::GenerateCode
                | Effect::Macro(_)
                | Effect::FastMath
                | Effect::Fmad
                | Effect::DefaultStream => {
                    self.options.apply(effect, &value).with_context(|| format!("`{word}`"))?;
                    continue;
                }
                _ => continue,
            };
            values.iter().for_each(|value| self.keep(flag, value));
        }
        self.gcc(for_host.into())
    }

    fn gcc(&mut self, mut rest: VecDeque<String>) -> Result<()> {
        // What is passed on to an inner stage is read last, as a command of its own.
        let mut inner = Vec::new();
        while let Some(word) = rest.pop_front() {
            if let Some(file) = word.strip_prefix('@') {
                self.insert(file, &mut rest)?;
            } else if let Some(list) = word.strip_prefix("-Wp,") {
                inner.extend(list.split(',').map(String::from));
            } else if let Some(flag) = VALUED.split(' ').find(|&flag| word.starts_with(flag)) {
                let joined = Some(word[flag.len()..].to_owned()).filter(|value| !value.is_empty());
                let value = joined.or_else(|| rest.pop_front()).unwrap_or_default();
                match flag {
                    "-Xclang" | "-Xpreprocessor" if value.starts_with("-X") => {}
                    "-Xclang" | "-Xpreprocessor" => inner.push(value),
                    _ => self.keep(flag, &value),
                }
            } else if let Some(standard) =
                word.strip_prefix("-std=").or(word.strip_prefix("--std="))
            {
                self.keep("-std=", standard);
            } else {
                self.keep(&word, "");
            }
            if rest.is_empty() {
                rest.extend(inner.drain(..));
            }
        }
        Ok(())
    }

    /// Puts the words of an options file before the rest.
    fn insert(&mut self, name: &str, rest: &mut VecDeque<String>) -> Result<()> {
        let file = self.folder.join(name);
        self.files += 1;
        ensure!(
            self.files <= MAX_OPTIONS_FILES,
            "it reads over {MAX_OPTIONS_FILES} options files; does {name} name itself?"
        );
        let words = super::read_text(&file, MAX_OPTIONS_BYTES).and_then(|text| {
            shlex::split(&text.replace('\r', "")).context("a quote is not closed")
        });
        let words = words.with_context(|| format!("cannot read {}", file.display()))?;
        words.into_iter().rev().for_each(|word| rest.push_front(word));
        Ok(())
    }

    /// Notes a flag in gcc's spelling, or drops it.
    fn keep(&mut self, flag: &str, value: &str) {
        let Self { folder, options, .. } = self;
        let is_plain = |text: &str| {
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.:=_".contains(&byte))
        };
        let is_name = value.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let path = || folder.join(value).to_string_lossy().into_owned();
        let word = format!("{flag}{value}");
        match flag {
            "-I" | "-isystem" | "-iquote" | "-idirafter" => options.add_folder(flag, &path()),
            // A header that is not in the command's folder is looked for as `#include` would.
            "-include" if is_name && !folder.join(value).exists() => {
                options.pre_includes.push(value.into())
            }
            "-include" if folder.join(value).is_file() || !folder.join(value).exists() => {
                options.pre_includes.push(path())
            }
            "-D" | "-U" if is_name => options.preprocessor.push(word),
            "-x" => {
                options.language = match value {
                    "cu" | "cuda" => Some(Language::Cuda),
                    "c++" => Some(Language::Cpp),
                    "c" => Some(Language::C),
                    _ => None,
                }
            }
            _ if !is_plain(&word) => {}
            "-std=" if value.contains("++") => options.cpp_standard = Some(word),
            "-std=" => options.c_standard = Some(word),
            "-fgpu-rdc" | "-fcuda-rdc" => options.relocatable = true,
            _ if word.starts_with("--cuda-gpu-arch=") || word.starts_with("--offload-arch=") => {
                options.add_architecture(word.split_once("sm_").unwrap_or_default().1)
            }
            _ if MEANINGFUL.split(' ').any(|known| word == known)
                || MEANINGFUL_STARTS.split(' ').any(|start| word.starts_with(start)) =>
            {
                options.host.push(word)
            }
            _ => {}
        }
    }
}

/// The options as flags of `cuport cc`, with each path as `name` gives it.
pub fn flags(options: &Options, name: impl Fn(&Path) -> String) -> Vec<String> {
    let mut flags = Vec::new();
    for word in &options.preprocessor {
        flags.push(match folder_of(word) {
            Some((flag @ ("-I" | "-isystem"), folder)) => format!("{flag}{}", name(folder)),
            Some((flag, folder)) => format!("-Xcompiler={flag}{}", name(folder)),
            None => word.clone(),
        });
    }
    flags.extend(options.pre_includes.iter().map(|it| format!("-include={}", name(it.as_ref()))));
    flags.extend(options.cpp_standard.iter().chain(&options.c_standard).cloned());
    flags.extend(options.host.iter().cloned());
    flags.extend((options.architecture > 0).then(|| format!("-arch=sm_{}", options.architecture)));
    let switches = [
        (options.relocatable, "-rdc=true"),
        (options.fast_math, "-use_fast_math"),
        (options.no_fmad, "-fmad=false"),
    ];
    flags.extend(switches.into_iter().filter(|&(on, _)| on).map(|(_, flag)| flag.into()));
    flags
}

/// The flag and the folder, if a word of [`Options::preprocessor`] names one.
pub fn folder_of(word: &str) -> Option<(&'static str, &Path)> {
    let mut flags = ["-I", "-isystem", "-iquote", "-idirafter"].into_iter();
    flags.find_map(|flag| Some((flag, Path::new(word.strip_prefix(flag)?))))
}

/// The build's options, and then the user's.
pub fn joined(build: &Options, user: &Options) -> Options {
    let (build, user) = (build.clone(), user.clone());
    Options {
        preprocessor: [build.preprocessor, user.preprocessor].concat(),
        pre_includes: [build.pre_includes, user.pre_includes].concat(),
        host: [build.host, user.host].concat(),
        cpp_standard: user.cpp_standard.or(build.cpp_standard),
        c_standard: user.c_standard.or(build.c_standard),
        architecture: if user.architecture > 0 { user.architecture } else { build.architecture },
        relocatable: build.relocatable || user.relocatable,
        fast_math: build.fast_math || user.fast_math,
        no_fmad: build.no_fmad || user.no_fmad,
        ..user
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(line: &str) -> String {
        let options = options(shlex::split(line).unwrap(), Path::new("/build")).unwrap();
        flags(&options, |path| path.display().to_string()).join(" ")
    }

    #[test]
    fn each_compiler_has_its_own_spelling() {
        assert_eq!(
            kept(
                "ccache /opt/bin/nvcc -Ia,b -isystem=/s -DA=1,B --std c++20 -dc -O3 -o -Dno.o \
                 --generate-code=arch=compute_80,code=[sm_80] -Xcompiler=-fopenmp,-DC -mavx2 a.cu"
            ),
            "-I/build/a -I/build/b -isystem/s -DA=1 -DB -DC -std=c++20 -O3 -fopenmp -mavx2 \
             -arch=sm_80 -rdc=true"
        );
        assert_eq!(
            kept(
                "clang++ -I a,b -D A=1,B -iquote q -Wp,-DC,-UD --cuda-gpu-arch=sm_75 -fgpu-rdc \
                 -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang /p.h -MT -Dno a.cu"
            ),
            "-I/build/a,b -DA=1,B -Xcompiler=-iquote/build/q -DC -UD -include=/p.h -arch=sm_75 \
             -rdc=true"
        );
    }

    #[test]
    fn nothing_that_names_a_program_or_writes_a_file_is_kept() {
        let flags = "-fplugin=p.so -fpass-plugin=p.so -Xclang -load -Xclang p.so -B. -specs=s \
            -wrapper w --config=c -mllvm -load=p.so -Wp,-MD,file -Wp,-load,p.so -fuse-ld=l \
            -ftime-trace -march=@f -std=@f -D@f -U@f -MF f -save-temps --gcc-toolchain=.";
        assert_eq!(kept(&format!("g++ {flags}")), "");
        assert_eq!(kept(&format!("nvcc -ccbin evil {flags} -Xcompiler '{flags}'")), "");
        assert_eq!(kept("g++ -include @f -I @f"), "-I/build/@f -include=/build/@f");
    }
}
