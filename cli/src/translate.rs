//! `cuport translate`.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use cuport_compiler::{Capabilities, Dialect};

use crate::cc::{self, Build, Language, Mode, Options, Session};
use crate::{finding, os};

const USAGE: &str = "\
Write the kernels of a CUDA file as source

Usage: cuport translate FILE --to opencl|cuda [-o OUT] [FLAGS]

FLAGS are those of `cuport cc`, such as -D and -I. With several files, their device code is linked.
Without -o, the source goes to standard output.";

pub fn main(out: &mut impl Write, args: &[String]) -> Result<()> {
    let (mut target, mut flags, mut args) = (None, Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--to" => target = args.next().map(String::as_str),
            _ if arg.starts_with("--to=") => target = arg.strip_prefix("--to="),
            _ => flags.push(arg.clone()),
        }
    }
    let mut options = Options::parse(&flags)?;
    if options.mode == Mode::Help {
        return Ok(writeln!(out, "{USAGE}")?);
    }
    let dialect = match target
        .context("name the language, as in `cuport translate app.cu --to opencl`")?
    {
        "opencl" => Dialect::OpenCl(Capabilities::PORTABLE),
        "cuda" => Dialect::Cuda,
        name @ ("altera" | "rust") => {
            bail!("this version of cuport cannot translate to {name}; it writes opencl and cuda")
        }
        name => {
            bail!("`{name}` is not a language that cuport writes; use `--to opencl` or `--to cuda`")
        }
    };
    options.language = Some(Language::Cuda);
    let build = Build { session: &Session::new()?, options: &options };
    build.sources()?;
    match options.output.as_deref().filter(|output| output.as_os_str() != "-") {
        Some(output) => {
            let overwrites = options.files().any(|file| os::same_file(file, output));
            ensure!(!overwrites, "the output {} is also an input", output.display());
            cc::guarded(output, || {
                os::write_whole(output, translate(build, dialect)?.as_bytes(), os::READABLE)
            })
        }
        None => Ok(out.write_all(translate(build, dialect)?.as_bytes())?),
    }
}

fn translate(build: Build, dialect: Dialect) -> Result<String> {
    let (mut program, mut findings, mut kernels) = (cuport_port::Program::default(), Vec::new(), 0);
    for file in build.options.files() {
        ensure!(build.options.language_of(file)?.is_some(), "{} is not a source", file.display());
        let code = build.device_code(file, Language::Cuda)?;
        findings.extend(code.findings);
        if let Some(unit) = code.unit {
            kernels += unit.kernels().len();
            program.add(unit);
        }
    }
    findings.extend(program.check().into_iter().map(Into::into));
    finding::report(findings)?;
    if kernels == 0 {
        finding::warn(
            "there are no kernels; a template is one only where it is launched or instantiated",
        );
    }
    program.translate(dialect).or_else(|diagnostics| {
        finding::report(diagnostics)?;
        bail!("the kernels cannot be translated")
    })
}
