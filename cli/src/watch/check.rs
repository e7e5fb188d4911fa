//! `cuport check`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use cuport::__raw::check::SELECTOR;
use serde_json::json;

use super::{FOUND, Flags, Journal, TROUBLE, counted};
use crate::run::Program;
use crate::{finding, os};

const USAGE: &str = "\
Run a CUDA program on the reference device, and find its races and bad accesses

Usage: cuport check FILES [FLAGS] [--json] [-- ARGS]
       cuport check PROGRAM [--json] [-- ARGS]

FILES and FLAGS are those of `cuport cc`, and PROGRAM is one that it has built. ARGS go to the program.

  --json  Write the findings as JSON, and send the program's own output to standard error

The status is 0 for no errors, 1 for errors, and 2 if the program fails or cannot be checked.";

pub fn main(out: &mut impl Write, flags: Vec<String>, arguments: &[OsString]) -> Result<ExitCode> {
    let mut flags = Flags(flags);
    let is_json = flags.switch("--json");
    let Some(program) = Program::find("check", &flags.0)? else {
        writeln!(out, "{USAGE}")?;
        return Ok(ExitCode::SUCCESS);
    };
    let mut command = program.command(arguments);
    if is_json {
        command.stdout(io::stderr());
    }
    let journal = Journal::of(command.env("CUPORT_DEVICE", SELECTOR))?;
    let findings: Vec<_> = journal.all("finding").collect();
    let errors = findings.iter().filter(|finding| finding["severity"] == "error").count() as u64;
    let (warnings, status) = (findings.len() as u64 - errors, os::shell_status(journal.status));

    let mut summary = format!(
        "cuport check: {}, {}",
        counted(errors, "error", "errors"),
        counted(warnings, "warning", "warnings")
    );
    if status != 0 {
        summary += &format!("; the program ended with status {status}");
    }
    finding::show((summary + "\n").as_bytes());
    if is_json {
        let all = json!({ "errors": errors, "warnings": warnings, "status": status, "findings": findings });
        writeln!(out, "{all:#}")?;
    }
    Ok(match (errors, status) {
        (0, 0) => ExitCode::SUCCESS,
        (0, _) => TROUBLE.into(),
        _ => FOUND.into(),
    })
}
