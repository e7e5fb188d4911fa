//! The device pass: from a CUDA source to a unit, or to all that stops it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cuport_port::{CLANG_FLAGS, Program, Unit, UnitOptions};

use super::{Build, Language, conclude, explain, relocatable};
use crate::finding::{Cause, Finding};

/// How often a source is read again without the lines that stopped clang.
const MAX_ROUNDS: usize = 8;

/// What the device pass made of a source.
#[derive(Default)]
pub struct DeviceCode {
    /// If there are findings, this is of a source with their lines left out: only fit for [`check`].
    pub unit: Option<Unit>,
    /// What stopped clang.
    pub findings: Vec<Finding>,
    /// The files that were read.
    pub included: Vec<PathBuf>,
    /// With `-rdc`, its [host symbols](relocatable::symbols).
    pub symbols: String,
}

impl Build<'_> {
    /// Runs the device pass. A source in another language is only read, and gives no unit.
    ///
    /// clang stops at a missing header and writes nothing after an error. So those that have a code
    /// are cut from a copy of the source and it is read again, to find all of them in one run.
    pub fn device_code(self, source: &Path, language: Language) -> Result<DeviceCode> {
        let mut code = DeviceCode::default();
        let mut copies = BTreeMap::<String, PathBuf>::new();
        let (llvm, rule) = (self.session.temporary("ll"), self.session.temporary("d"));
        for round in 0..MAX_ROUNDS {
            let mut command = match language {
                Language::Cuda => self.device_pass()?,
                _ => self.syntax_pass(language)?,
            };
            command.args(CLANG_FLAGS).args(self.rule_flags(&rule)).arg("-o").arg(&llvm).arg(source);
            for (file, copy) in &copies {
                command.args([
                    "-Xclang",
                    "-remap-file",
                    "-Xclang",
                    &format!("{file};{}", copy.display()),
                ]);
            }
            let output = self.capture(&mut command)?;
            if output.status.success() {
                if language == Language::Cuda {
                    let text: String =
                        String::from_utf8_lossy(&fs::read(&llvm).context("clang wrote nothing")?)
                            .into();
                    if self.options.relocatable {
                        code.symbols = relocatable::symbols(&text);
                    }
                    match Unit::new(text, UnitOptions { fast_math: self.options.fast_math }) {
                        Ok(unit) => code.unit = Some(unit),
                        Err(diagnostic) => code.findings.push(diagnostic.into()),
                    }
                    code.included = self.read_rule(&rule)?;
                }
                break;
            }
            let mut errors = explain::errors(&String::from_utf8_lossy(&output.stderr));
            if round == 0 && errors.is_empty() {
                conclude(&command, &output)?;
            }
            // After a header was cut, most errors only follow from that.
            errors.retain(|error| {
                (round == 0 || error.cause != Cause::Source) && !code.findings.contains(error)
            });
            let mut cut = false;
            for error in errors.iter().rev() {
                let Ok(mut text) =
                    fs::read(copies.get(&error.file).map_or(Path::new(&error.file), |copy| copy))
                else {
                    continue;
                };
                if explain::cut(&mut text, error).is_some() {
                    let copy = copies
                        .entry(error.file.clone())
                        .or_insert_with(|| self.session.temporary("cut"));
                    fs::write(copy, text)?;
                    cut = true;
                }
            }
            code.findings.extend(errors);
            if !cut {
                break;
            }
        }
        let _ = fs::remove_file(llvm);
        let known = code.unit.is_some() || !code.findings.is_empty() || language != Language::Cuda;
        ensure!(known, "clang gave no device code for {}", source.display());
        Ok(code)
    }
}

/// The findings of clang and then those of the unit, in order of place.
pub fn check(code: DeviceCode) -> (Program, Vec<Finding>) {
    let (mut program, mut findings) = (Program::default(), code.findings);
    if let Some(unit) = code.unit {
        program.add(unit);
        findings.extend(program.check().into_iter().map(Finding::from));
        findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }
    (program, findings)
}
