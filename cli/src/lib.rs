//! The `cuport` command.
//!
//! This library is an inner part of `cuport`, and its interface may change in any release.

mod bundle;
mod cc;
mod devices;
pub mod embed;
mod finding;
mod fpga;
mod libraries;
mod mex;
mod os;
mod parallel;
mod run;
mod scan;
#[cfg(test)]
mod support;
mod toolkit;
mod translate;
mod watch;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;

/// Run kernels and CUDA programs on OpenCL and CUDA devices
#[derive(Parser)]
#[command(name = "cuport", version)]
enum Command {
    /// List every device and its capabilities, and say what to install for a missing back end
    Devices {
        /// Write JSON
        #[arg(long)]
        json: bool,
    },
    /// Compile and link CUDA programs, in nvcc's place
    #[command(disable_help_flag = true)]
    Cc,
    /// Build a MEX file for Octave or MATLAB, in mexcuda's place
    #[command(disable_help_flag = true)]
    Mex,
    /// Lay out bin/nvcc, include and lib64, for builds that expect a CUDA toolkit
    Toolkit {
        /// The folder to make or to bring up to date
        dir: PathBuf,
    },
    /// Build a CUDA program, unless it is in the cache, and run it
    #[command(disable_help_flag = true)]
    Run,
    /// Run a CUDA program on the reference device, and find its races and bad accesses
    #[command(disable_help_flag = true)]
    Check,
    /// Find the first launch at which two devices disagree
    #[command(disable_help_flag = true)]
    Diff,
    /// Write the kernels of a CUDA file as source
    #[command(disable_help_flag = true)]
    Translate,
    /// Check a program's kernels against an FPGA's rules, bundle them, and compile the bundle
    Fpga(Box<fpga::Arguments>),
    /// List what ports in a folder of CUDA code, what does not, and why
    Scan(scan::Arguments),
}

/// Carries out the command line.
pub fn main() -> ExitCode {
    match parallel::on_large_stack(|| dispatch(std::env::args_os().collect())) {
        Ok(status) => status,
        Err(error) => {
            let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
            if kind == Some(io::ErrorKind::BrokenPipe) {
                return ExitCode::SUCCESS;
            }
            finding::show_error(&error);
            ExitCode::FAILURE
        }
    }
}

fn dispatch(args: Vec<OsString>) -> Result<ExitCode> {
    let name = args.first().and_then(|path| Path::new(path).file_name());
    if name.is_some_and(|name| name == "nvcc") {
        return cc::main(&text(&args[1..])?);
    }
    // These take nvcc's flags, which follow other rules than clap's.
    let is_named = |name: &&str| args.get(1).is_some_and(|own| own == name);
    let own_flags = ["cc", "mex", "run", "check", "diff", "translate"].iter().any(is_named);
    let (args, rest) = args.split_at(if own_flags { 2 } else { args.len() });
    let (out, mut parts) = (&mut io::stdout(), rest.splitn(2, |arg| arg == "--"));
    let [flags, arguments] = [(); 2].map(|()| parts.next().unwrap_or_default());
    match Command::parse_from(args) {
        Command::Devices { json: false } => devices::write_text(out, &cuport::Device::list())?,
        Command::Devices { json: true } => devices::write_json(out, &cuport::Device::list())?,
        Command::Cc => return cc::main(&text(rest)?),
        Command::Mex => return mex::main(out, &text(rest)?),
        Command::Toolkit { dir } => toolkit::main(out, &dir)?,
        Command::Run => return run::main(&text(flags)?, arguments),
        Command::Check => {
            return Ok(watch::status(
                text(flags).and_then(|it| watch::check::main(out, it, arguments)),
            ));
        }
        Command::Diff => {
            return Ok(watch::status(
                text(flags).and_then(|it| watch::diff::main(out, it, arguments)),
            ));
        }
        Command::Translate => translate::main(out, &text(rest)?)?,
        Command::Fpga(arguments) => fpga::main(out, &arguments)?,
        Command::Scan(arguments) => scan::main(out, &arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn text(args: &[OsString]) -> Result<Vec<String>> {
    let refuse = |arg| anyhow!("the argument {arg:?} is not UTF-8; rename the file");
    args.iter().map(|arg| arg.clone().into_string().map_err(refuse)).collect()
}
