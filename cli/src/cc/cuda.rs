//! Compiling a CUDA source to an object that holds its host code and its unit.

use std::io::{Read, Write};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::{fs, thread};

use anyhow::Result;
use cuport_port::Code;

use super::relocatable::Symbols;
use super::repair::Copies;
use super::{ARCHITECTURE, Build, Language, Options, check, conclude, relocatable};
use crate::finding::{self, Cause, Finding};
use crate::os;

/// A host pass that is running. It is stopped when this is dropped.
struct HostPass {
    command: Command,
    child: Child,
    output: PathBuf,
    rule: PathBuf,
}

/// A source that has been read for one architecture.
struct Attempt {
    host: HostPass,
    included: Vec<PathBuf>,
    symbols: Symbols,
    /// What stops it, and what ties it to NVIDIA's GPUs.
    findings: Vec<Finding>,
    native: Vec<Finding>,
}

impl Build<'_> {
    /// Returns the files that were read.
    pub(super) fn compile_cuda(self, source: &Path, object: &Path) -> Result<Vec<PathBuf>> {
        let mut asked = self.attempt(source)?;
        let first = asked.findings.first().or(asked.native.first());
        let Some(first) = first.filter(|_| self.architecture() > ARCHITECTURE) else {
            return self.finish(asked, object);
        };
        let note = format!(
            "{} is compiled for sm_{ARCHITECTURE}, because {}:{} does not port for sm_{}",
            source.display(),
            first.file,
            first.line,
            self.architecture()
        );
        if !asked.findings.is_empty() {
            asked.host.stop();
        }

        // Code for later GPUs often has a plainer path for earlier ones.
        let options = &Options { architecture: ARCHITECTURE, ..self.options.clone() };
        let plainer = Build { options, ..self };
        let mut plain = plainer.attempt(source)?;
        if asked.findings.is_empty() && !(plain.findings.is_empty() && plain.native.is_empty()) {
            drop(plain);
            return self.finish(asked, object);
        }
        asked.host.stop();
        if !plain.findings.is_empty() {
            plain.findings.retain(|finding| !asked.findings.contains(finding));
            let reported = finding::report(asked.findings);
            if plain.findings.is_empty() {
                reported?;
            }
            let note =
                format!("note: for sm_{ARCHITECTURE}, which was tried next, these stop it:\n\n");
            finding::show(note.as_bytes());
        }
        plainer.finish(plain, object).inspect(|_| finding::warn(&note))
    }

    /// The two passes run side by side. The host pass needs the unit only at its very end, so it
    /// takes that from its standard input.
    fn attempt(self, source: &Path) -> Result<Attempt> {
        let mut copies = Copies::new(self.session, source)?;
        let (mut host, edits) = (self.start_host_pass(source, &copies)?, copies.edits);
        let mut code = self.device_code_through(&mut copies, source, Language::Cuda)?;
        if let Some(unit) = code.unit.as_ref().filter(|_| code.findings.is_empty()) {
            if copies.edits != edits {
                host = self.start_host_pass(source, &copies)?;
            }
            host.send(unit.encode())?;
        }
        let (included, mut symbols) = (take(&mut code.included), take(&mut code.symbols));
        let mut findings = check(code);
        symbols.keep_wanted(&findings);
        findings.retain(|finding| !(self.options.relocatable && waits_for_link(finding)));
        let native = Vec::from_iter(findings.extract_if(.., |finding| needs_nvidia(finding)));
        Ok(Attempt { host, included, symbols, findings, native })
    }

    fn finish(self, attempt: Attempt, object: &Path) -> Result<Vec<PathBuf>> {
        let Attempt { mut host, mut included, symbols, findings, native } = attempt;
        finding::report(findings)?;
        for Finding { file, line, message, .. } in native {
            let code = Code::NvidiaOnly;
            self.warn(&format!(
                "{file}:{line}: {message}, so the kernel runs only on NVIDIA's GPUs ({code})"
            ));
        }

        host.finish()?;
        included.extend(self.read_rule(&host.rule)?);
        if self.options.relocatable {
            host.output = self.finish_relocatable(&host.output, &symbols)?;
        }
        os::write_whole(object, &fs::read(&host.output)?, os::READABLE)?;
        Ok(included)
    }

    /// The host's code as optimised LLVM IR, unless it does not compile.
    pub fn host_llvm(self, source: &Path) -> Result<Option<String>> {
        let mut copies = Copies::new(self.session, source)?;
        for is_repaired in [false, true] {
            if is_repaired {
                self.device_code_through(&mut copies, source, Language::Cuda)?;
            }
            let mut command = self.host_pass()?;
            copies.add_to(&mut command);
            let output = self
                .capture(command.args(["-O1", "-g0", "-S", "-emit-llvm", "-o", "-"]).arg(source))?;
            if output.status.success() {
                return Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()));
            }
        }
        Ok(None)
    }

    fn start_host_pass(self, source: &Path, copies: &Copies) -> Result<HostPass> {
        let (output, rule) = (self.session.temporary("o"), self.session.temporary("d"));
        let mut command = self.host_pass()?;
        command.args(self.line_tables());
        copies.add_to(&mut command);
        command.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]);
        command.args(if self.options.relocatable { relocatable::HOST_FLAGS } else { &["-c"] });
        command.args(self.rule_flags(&rule)).arg("-o").arg(&output).arg(source);
        Ok(HostPass { child: self.start(&mut command)?, command, output, rule })
    }
}

impl HostPass {
    /// Does not wait: clang reads the unit late, or never if there are no kernels or variables.
    fn send(&mut self, unit: Vec<u8>) -> Result<()> {
        let input = self.child.stdin.take();
        thread::Builder::new().spawn(move || input.map(|mut input| input.write_all(&unit)))?;
        Ok(())
    }

    fn stop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }

    fn finish(&mut self) -> Result<()> {
        let mut stderr = Vec::new();
        self.child.stderr.take().map(|mut pipe| pipe.read_to_end(&mut stderr)).transpose()?;
        conclude(&self.command, &Output { status: self.child.wait()?, stdout: Vec::new(), stderr })
    }
}

impl Drop for HostPass {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Whether another unit may settle it.
pub fn waits_for_link(finding: &Finding) -> bool {
    matches!(finding.cause, Cause::Port(Code::Undefined | Code::IndirectCall))
}

/// Whether it stops a kernel only on other devices than NVIDIA's, where a launch then says so.
pub fn needs_nvidia(finding: &Finding) -> bool {
    finding.cause == Cause::Port(Code::NvidiaOnly)
}
