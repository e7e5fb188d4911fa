//! Compiling a CUDA source to an object that holds its host code and its unit.

use std::fs;
use std::io::{Read, Write};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Output};
use std::thread;

use anyhow::Result;
use cuport_port::Code;

use super::{Build, Language, check, conclude, relocatable};
use crate::finding::{self, Cause, Finding};
use crate::os;

/// What is left of the device pass once the host pass has the unit.
struct Delivered {
    included: Vec<PathBuf>,
    symbols: String,
}

impl Build<'_> {
    /// Returns the files that were read.
    ///
    /// The two passes run side by side. The host pass needs the unit only at its very end, so it
    /// takes that from its standard input.
    pub(super) fn compile_cuda(self, source: &Path, object: &Path) -> Result<Vec<PathBuf>> {
        let (draft, rule) = (self.session.temporary("o"), self.session.temporary("d"));
        let mut command = self.host_pass()?;
        command.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]);
        command.args(if self.options.relocatable { relocatable::HOST_FLAGS } else { &["-c"] });
        command.args(self.rule_flags(&rule)).arg("-o").arg(&draft).arg(source);
        let mut host = self.start(&mut command)?;

        let (Delivered { mut included, symbols }, output) = self.beside(&mut host, source)?;
        conclude(&command, &output)?;
        included.extend(self.read_rule(&rule)?);
        let draft = if self.options.relocatable {
            self.finish_relocatable(&draft, &symbols)?
        } else {
            draft
        };
        os::write_whole(object, &fs::read(draft)?, os::READABLE)?;
        Ok(included)
    }

    /// Runs the device pass while the host pass goes on, and waits for both.
    fn beside(self, host: &mut Child, source: &Path) -> Result<(Delivered, Output)> {
        let (input, messages) = (host.stdin.take(), host.stderr.take());
        thread::scope(|scope| {
            let messages = scope.spawn(|| {
                let mut text = Vec::new();
                messages.map(|mut pipe| pipe.read_to_end(&mut text));
                text
            });
            let delivered = self.deliver_unit(scope, source, input);
            if delivered.is_err() {
                let _ = host.kill();
            }
            let status = host.wait()?;
            let stderr = messages.join().unwrap_or_default();
            Ok((delivered?, Output { status, stdout: Vec::new(), stderr }))
        })
    }

    fn deliver_unit<'s>(
        self,
        scope: &'s thread::Scope<'s, '_>,
        source: &Path,
        host: Option<ChildStdin>,
    ) -> Result<Delivered> {
        let mut code = self.device_code(source, Language::Cuda)?;
        if let Some((unit, mut host)) = code.unit.as_ref().zip(host) {
            let bytes = unit.encode();
            // The host pass does not read it if the source has no kernels or variables.
            scope.spawn(move || host.write_all(&bytes));
        }
        let delivered =
            Delivered { included: take(&mut code.included), symbols: take(&mut code.symbols) };
        let (_, mut findings) = check(code);
        findings.retain(|finding| !(self.options.relocatable && waits_for_link(finding)));
        finding::report(findings)?;
        Ok(delivered)
    }
}

/// Whether another unit may settle it.
pub fn waits_for_link(finding: &Finding) -> bool {
    matches!(finding.cause, Cause::Port(Code::Undefined | Code::IndirectCall))
}
