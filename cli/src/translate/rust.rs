//! `cuport translate --to rust`.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use cuport_compiler::ir::{Space, walk_exprs};
use cuport_lift::{Lockstep, Omission};
use cuport_port::{Flavor, Program, Symbol};

use crate::bundle;
use crate::cc::Build;
use crate::finding::{self, Cause, Finding};

pub fn translate(build: Build, is_partial: bool) -> Result<String> {
    let [source] = build.options.files().collect::<Vec<_>>()[..] else {
        bail!("`--to rust` takes one file; to join several, include them in one");
    };
    let (syntax, mut program) = (build.syntax(source)?, Program::default());
    let unit = program.add(syntax.unit);
    let translation = cuport_lift::translate(
        &syntax.dump,
        &source.to_string_lossy(),
        |name| syntax.texts.get(name).cloned().unwrap_or_default(),
        |name| lockstep(&program, &Symbol { unit, name: name.into() }),
    );

    let (mut findings, mut lost) = (Vec::new(), 0);
    for Omission { name, is_kernel, causes } in translation.omissions {
        lost += usize::from(is_kernel);
        for cuport_lift::Cause { file, line, column, message } in causes {
            if is_partial || !is_kernel {
                finding::warn(&format!("{file}:{line}: `{name}` is left out: {message}"));
                continue;
            }
            let found =
                Finding { cause: Cause::NotRust, file, line, column, message, verbatim: None };
            if !findings.contains(&found) {
                findings.push(found);
            }
        }
    }
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    finding::report(findings)?;
    match (translation.kernels, lost) {
        (0, 0) => finding::warn(super::NO_KERNELS),
        (0, _) => bail!("no kernel can be translated"),
        _ => {}
    }
    let folder = build.options.output.as_deref().and_then(Path::parent).filter(|it| it.is_dir());
    Ok(formatted(&translation.source, folder.unwrap_or(".".as_ref())).unwrap_or_else(|why| {
        finding::warn(&format!("long lines are left as they are, as rustfmt did not run: {why}"));
        translation.source
    }))
}

/// What the port finds out about a kernel, from its addresses.
fn lockstep(program: &Program, symbol: &Symbol) -> Result<Lockstep, String> {
    let kernel = program.kernel(symbol, Flavor::Portable).map_err(|diagnostics| {
        let causes = diagnostics.iter().map(|it| format!("{}: {}", it.span, it.message));
        causes.collect::<Vec<_>>().join("; ")
    })?;
    let mut is_volatile = false;
    for function in &kernel.module.functions {
        walk_exprs(&function.body, &mut |expr| {
            is_volatile |=
                expr.ty.as_pointer().is_some_and(|it| it.volatile && it.space == Space::Global);
        });
    }
    if is_volatile {
        return Err("this kernel has `volatile` global memory; use atomic functions on it".into());
    }
    Ok(Lockstep { arrays: kernel.waits.arrays, gathers: kernel.waits.gathers })
}

/// Formats a module as the `rustfmt.toml` of a folder asks.
fn formatted(source: &str, folder: &Path) -> Result<String> {
    let scratch = bundle::scratch()?;
    let (path, mut text) = (scratch.path().join("module.rs"), source.to_owned());
    // rustfmt may change its own output, where it has broken a long line.
    for _ in 0..3 {
        fs::write(&path, &text)?;
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--edition", "2024"]).current_dir(folder).stderr(Stdio::null());
        let output = rustfmt.stdin(File::open(&path)?).output()?;
        if !output.status.success() || output.stdout.is_empty() {
            bail!("{}", output.status);
        }
        if output.stdout == text.as_bytes() {
            break;
        }
        text = String::from_utf8(output.stdout)?;
    }
    Ok(text)
}
