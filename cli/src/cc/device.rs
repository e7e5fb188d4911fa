//! The device pass: from a CUDA source to a unit, or to all that stops it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cuport_port::{CLANG_FLAGS, Program, Unit, UnitOptions};

use super::relocatable::Symbols;
use super::repair::Copies;
use super::{Build, Language, conclude, explain};
use crate::finding::Finding;

/// How often a source is read again after edits.
const MAX_ROUNDS: usize = 12;

/// What the device pass made of a source.
#[derive(Default)]
pub struct DeviceCode {
    /// If there are findings, this is of a source with their lines left out: only fit for [`check`].
    pub unit: Option<Unit>,
    /// What stopped clang.
    pub findings: Vec<Finding>,
    /// The files that were read.
    pub included: Vec<PathBuf>,
    /// Empty without `-rdc`.
    pub(super) symbols: Symbols,
}

impl Build<'_> {
    /// Runs the device pass. A source in another language is only read, and gives no unit.
    pub fn device_code(self, source: &Path, language: Language) -> Result<DeviceCode> {
        self.device_code_through(&mut Copies::new(self.session, source)?, source, language)
    }

    /// clang stops at a missing header and writes nothing after an error. So errors are repaired in
    /// the copies, or noted and cut from them, and it runs again: one command finds all that it can.
    pub(super) fn device_code_through(
        self,
        copies: &mut Copies,
        source: &Path,
        language: Language,
    ) -> Result<DeviceCode> {
        let mut code = DeviceCode::default();
        let (llvm, rule) = (self.session.temporary("ll"), self.session.temporary("d"));
        for round in 1..=MAX_ROUNDS {
            let mut command = match language {
                Language::Cuda => self.device_pass()?,
                _ => self.syntax_pass(language)?,
            };
            copies.add_to(&mut command);
            command.args(CLANG_FLAGS).args(self.rule_flags(&rule)).arg("-o").arg(&llvm).arg(source);
            let output = self.capture(&mut command)?;
            if output.status.success() {
                if language == Language::Cuda {
                    self.read_unit(&llvm, &mut code)?;
                    code.included = self.read_rule(&rule)?;
                }
                break;
            }
            let mut errors = explain::errors(&String::from_utf8_lossy(&output.stderr));
            if errors.is_empty() && code.findings.is_empty() {
                conclude(&command, &output)?;
            }
            let edits = copies.edits;
            if round < MAX_ROUNDS {
                copies.repair(&errors)?;
            }
            if copies.edits == edits {
                // After a cut, most of clang's own errors only follow from that.
                let is_uncut = code.findings.is_empty();
                errors.retain(|error| {
                    (is_uncut || !explain::may_follow(error)) && !code.findings.contains(error)
                });
                for error in errors.iter().rev() {
                    copies.edit(error.file.as_ref(), |text| explain::cut(text, error))?;
                }
                code.findings.extend(errors);
            }
            if copies.edits == edits {
                break;
            }
        }
        let known = code.unit.is_some() || !code.findings.is_empty() || language != Language::Cuda;
        ensure!(known, "clang gave no device code for {}", source.display());
        Ok(code)
    }

    fn read_unit(self, llvm: &Path, code: &mut DeviceCode) -> Result<()> {
        let text =
            String::from_utf8_lossy(&fs::read(llvm).context("clang wrote nothing")?).into_owned();
        fs::remove_file(llvm)?;
        if self.options.relocatable {
            code.symbols = Symbols::read(&text);
        }
        match Unit::new(
            text,
            UnitOptions { fast_math: self.options.fast_math, architecture: self.architecture() },
        ) {
            Ok(unit) => code.unit = Some(unit),
            Err(diagnostic) => code.findings.push(diagnostic.into()),
        }
        Ok(())
    }
}

/// The findings of clang and those of the unit, in order of place.
pub fn check(code: DeviceCode) -> Vec<Finding> {
    let (mut program, mut findings) = (Program::default(), code.findings);
    if let Some(unit) = code.unit {
        program.add(unit);
        findings.extend(program.check().into_iter().map(Finding::from));
        findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }
    findings
}
