//! `cuport translate`.

mod rust;

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use cuport_compiler::fpga::Purpose;
use cuport_compiler::{Capabilities, Dialect};
use cuport_port::Program;

use crate::cc::{self, Build, Language, Mode, Options, Session};
use crate::fpga::{self, KernelFlags};
use crate::{finding, os};

const USAGE: &str = "\
Write the kernels of a CUDA file as source

Usage: cuport translate FILE --to opencl|altera|cuda|rust [-o OUT] [FLAGS]

FLAGS are those of `cuport cc`, such as -D and -I. With several files, their device code is linked.
Without -o, the source goes to standard output. For altera, the flags that `cuport fpga` has for
kernels apply too, and the report goes to standard error. For rust, which takes one file, --partial
leaves out the kernels that cannot be translated, and writes the others.";

const NO_KERNELS: &str =
    "there are no kernels; a template is one only where it is launched or instantiated";

enum Target {
    Plain(Dialect),
    Altera(Box<KernelFlags>),
    Rust { is_partial: bool },
}

pub fn main(out: &mut impl Write, args: &[String]) -> Result<()> {
    let (mut target, mut flags, mut args) = (None, Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--to" => target = args.next().map(String::as_str),
            _ if arg.starts_with("--to=") => target = arg.strip_prefix("--to="),
            _ => flags.push(arg.clone()),
        }
    }
    let shaping = if target == Some("altera") {
        KernelFlags::take(&mut flags)?
    } else {
        KernelFlags::default()
    };
    let is_partial =
        target == Some("rust") && flags.extract_if(.., |it| it == "--partial").count() > 0;
    let mut options = Options::parse(&flags)?;
    if options.mode == Mode::Help {
        return Ok(writeln!(out, "{USAGE}")?);
    }
    let target = &match target
        .context("name the language, as in `cuport translate app.cu --to opencl`")?
    {
        "opencl" => Target::Plain(Dialect::OpenCl(Capabilities::PORTABLE)),
        "cuda" => Target::Plain(Dialect::Cuda),
        "altera" => Target::Altera(Box::new(shaping)),
        "rust" => Target::Rust { is_partial },
        name => {
            bail!(
                "`{name}` is not a language that cuport writes; use `--to opencl`, `--to altera`, `--to cuda` or `--to rust`"
            )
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
                os::write_whole(output, translate(build, target)?.as_bytes(), os::READABLE)
            })
        }
        None => Ok(out.write_all(translate(build, target)?.as_bytes())?),
    }
}

fn translate(build: Build, target: &Target) -> Result<String> {
    match target {
        Target::Rust { is_partial } => rust::translate(build, *is_partial),
        Target::Plain(dialect) => program(build)?.translate(*dialect).or_else(|diagnostics| {
            finding::report(diagnostics)?;
            bail!("the kernels cannot be translated")
        }),
        Target::Altera(flags) => {
            let program = program(build)?;
            let (launches, request) =
                (fpga::cuda::launches(build)?, flags.request(String::new(), false));
            let draft = fpga::cuda::draft(&program, &launches, &request, Purpose::Keep)?;
            finding::show(draft.report.as_bytes());
            fpga::require_no_violations(&draft).map(|()| draft.source)
        }
    }
}

/// The linked device code of the CUDA sources on a command line.
pub fn program(build: Build) -> Result<Program> {
    let (mut program, mut findings, mut kernels) = (Program::default(), Vec::new(), 0);
    build.sources()?;
    for file in build.options.files() {
        let language = build.options.language_of(file)?;
        ensure!(language.is_some(), "{} is not a source", file.display());
        if language != Some(Language::Cuda) {
            continue;
        }
        let code = build.device_code(file, Language::Cuda)?;
        findings.extend(code.findings);
        if let Some(unit) = code.unit {
            kernels += unit.kernels().len();
            program.add(unit);
        }
    }
    findings.extend(program.check().into_iter().map(Into::into));
    // Whether such code stops it depends on the target.
    if findings.iter().all(crate::cc::needs_nvidia) {
        findings.clear();
    }
    finding::report(findings)?;
    if kernels == 0 {
        finding::warn(NO_KERNELS);
    }
    Ok(program)
}
