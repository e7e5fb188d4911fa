//! The host compiler, which takes `.c` and `.cpp` sources and links.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Build, Language, conclude};
use crate::finding::{self, Cause};
use crate::os;

/// What gcc accepts in C, and clang only when asked.
const OLD_C: &[&str] = &[
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-type",
];

impl Build<'_> {
    /// Returns the files that were read.
    pub(super) fn compile_host(
        self,
        source: &Path,
        language: Language,
        object: &Path,
    ) -> Result<Vec<PathBuf>> {
        let rule = self.session.temporary("d");
        let mut command = self.host_compiler(language)?;
        command.args(self.line_tables());
        command.args(self.rule_flags(&rule)).arg("-c").arg(source).arg("-o").arg(object);
        let output = self.capture(&mut command)?;
        let outcome = conclude(&command, &output);
        if outcome.is_err() {
            // clang tells which of the errors come from a limit of cuport.
            let findings = self.device_code(source, language).map(|code| code.findings);
            let mut findings = findings.unwrap_or_default();
            findings
                .retain(|finding| matches!(finding.cause, Cause::Library(_) | Cause::Lacking(_)));
            finding::report(findings)?;
        }
        outcome?;
        self.read_rule(&rule)
    }

    /// The flag by which the runtime can name the lines that allocate, unless the user has chosen one.
    pub(super) fn line_tables(self) -> Option<&'static str> {
        (!self.options.host.iter().any(|flag| flag.starts_with("-g"))).then_some("-g1")
    }

    /// The host compiler, set to read a source.
    pub(super) fn host_compiler(self, language: Language) -> Result<Command> {
        let mut command = self.driver(language)?;
        self.add_language(&mut command, language);
        Ok(command)
    }

    /// clang, set to check a source that is not CUDA.
    pub(super) fn syntax_pass(self, language: Language) -> Result<Command> {
        let mut command = Command::new(&self.session.clang()?.path);
        command.args(["-fsyntax-only", "-w", "-Qunused-arguments"]).args(OLD_C);
        self.add_language(&mut command, language);
        Ok(command)
    }

    fn add_language(self, command: &mut Command, language: Language) {
        let (name, standard) = match language {
            Language::C => ("c", self.options.c_standard.as_deref()),
            _ => ("c++", self.options.cpp_standard.as_deref().or(Some("-std=gnu++17"))),
        };
        command.args(["-x", name]).args(standard);
        self.add_preprocessor(command);
    }

    /// The one that `-ccbin` names, or else gcc, or else clang, with the user's flags.
    pub(super) fn driver(self, language: Language) -> Result<Command> {
        let mut command;
        if let Some(gcc) = self.gcc(language) {
            command = Command::new(gcc);
            command.args(&self.options.host);
        } else if let Some(name) = &self.options.host_compiler {
            anyhow::bail!(
                "`-ccbin` names {name}, which is not a compiler or a folder with g++ in it"
            );
        } else {
            command = Command::new(&self.session.clang().context("there is no g++")?.path);
            command
                .args(["-Qunused-arguments", "-ffp-contract=off"])
                .args(OLD_C)
                .args(self.clang_flags()?);
            command.args(self.options.host_has("-fopenmp").then_some("-fopenmp"));
        }
        Ok(command)
    }

    pub(super) fn gcc(self, language: Language) -> Option<PathBuf> {
        let name = if language == Language::C { "gcc" } else { "g++" };
        match &self.options.host_compiler {
            Some(folder) if fs::metadata(folder).is_ok_and(|facts| facts.is_dir()) => {
                os::find_program(&format!("{folder}/{name}"))
            }
            Some(named) => os::find_program(named),
            None => os::find_program(name),
        }
    }
}
