//! Every kernel of a program as one source file, for people to read and keep.

use std::collections::HashMap;

use cuport_compiler::ir::Span;
use cuport_compiler::{Dialect, Options, Warps};

use crate::{ARENA_BITS, ARENAS, Binding, Diagnostic, Flavor, Kernel, Program, Symbol};

pub fn source(program: &Program, dialect: Dialect) -> Result<String, Vec<Diagnostic>> {
    let modules = Vec::from_iter(kernels(program, dialect)?.into_iter().map(|(_, it)| it.module));
    // Whoever keeps the source may pass one buffer twice, as CUDA allows.
    let options = Options { checked: false, aliased: true };
    cuport_compiler::compile_all(&modules, dialect, options).map_err(|error| vec![error.into()])
}

pub fn kernels(
    program: &Program,
    dialect: Dialect,
) -> Result<Vec<(Symbol, Kernel)>, Vec<Diagnostic>> {
    let flavor = if dialect.warps() == Warps::InlinePtx {
        Flavor::Nvidia { architecture: 70 }
    } else {
        Flavor::Portable
    };
    let (mut kernels, mut diagnostics, mut files) = (Vec::new(), Vec::new(), HashMap::new());
    for symbol in program.kernels() {
        match program.kernel(&symbol, flavor) {
            Ok(mut kernel) => {
                document(&mut kernel, dialect, &mut files);
                kernels.push((symbol, kernel));
            }
            Err(errors) => diagnostics.extend(errors),
        }
    }
    if diagnostics.is_empty() { Ok(kernels) } else { Err(diagnostics) }
}

fn document(
    Kernel { module, bindings, .. }: &mut Kernel,
    dialect: Dialect,
    files: &mut HashMap<String, String>,
) {
    for function in module.functions.iter_mut().filter(|function| function.docs.is_empty()) {
        function.docs = leading_comment(&function.span, files);
    }
    let Some(kernel) = module.functions.last_mut() else { return };
    let name = |at: usize| &kernel.locals[kernel.params[at].0].name;
    let is_cuda = dialect == Dialect::Cuda;
    let mut lines = Vec::new();
    for (at, binding) in bindings.iter().enumerate() {
        let pointer = kernel.locals[kernel.params[at].0].ty.as_pointer();
        let mut meaning = match binding {
            Binding::Value { argument } => format!("argument {}, by value", argument + 1),
            Binding::Pointer { argument, .. } if is_whole(bindings, *argument) => {
                format!("argument {}", argument + 1)
            }
            Binding::Pointer { argument, offset } => {
                format!("the pointer at byte {offset} of argument {}", argument + 1)
            }
            Binding::Spilled { argument } => {
                format!("a copy of argument {} in global memory", argument + 1)
            }
            Binding::Variable(_) | Binding::Contents(_) => {
                "a device variable, which the host fills".to_owned()
            }
            Binding::DynamicShared if is_cuda => {
                "where dynamic shared memory starts; pass 0".to_owned()
            }
            Binding::DynamicShared => {
                "local memory of the size that was third in <<< >>>".to_owned()
            }
            Binding::Arena(0) => {
                format!("the first of {ARENAS} buffers that hold all memory, or null")
            }
            Binding::Arena(_) => continue,
            Binding::ArenaStart => {
                format!("byte b of arena n has the address {} + (n << {ARENA_BITS}) + b", name(at))
            }
        };
        if let Some(pointer) = pointer.filter(|_| *binding != Binding::DynamicShared) {
            meaning += if is_cuda { "" } else { ", as a buffer and a byte offset" };
            meaning += if pointer.writable { "" } else { "; only read" };
        }
        lines.push(format!("  {}: {meaning}", name(at)));
    }
    if !lines.is_empty() {
        kernel.docs.extend((!kernel.docs.is_empty()).then(String::new));
        kernel.docs.push("Arguments:".to_owned());
        kernel.docs.extend(lines);
    }
}

fn is_whole(bindings: &[Binding], argument: usize) -> bool {
    !bindings.contains(&Binding::Value { argument })
}

/// The comment just above a definition, and above any template head or qualifiers of its own.
fn leading_comment(span: &Span, files: &mut HashMap<String, String>) -> Vec<String> {
    let read =
        || String::from_utf8_lossy(&std::fs::read(&*span.file).unwrap_or_default()).into_owned();
    let text =
        files.entry(span.file.to_string()).or_insert_with(read).trim_start_matches('\u{feff}');
    let mut above: Vec<&str> =
        text.lines().take((span.line as usize).saturating_sub(1)).map(str::trim).collect();
    let is_head = |line: &mut &str| {
        line.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !line.ends_with([';', '}', '{', ':', '/'])
    };
    while above.pop_if(is_head).is_some() {}
    let count = match above.last() {
        Some(last) if last.ends_with("*/") => {
            let first = above
                .iter()
                .rposition(|line| line.contains("/*"))
                .filter(|&at| above[at].starts_with("/*"));
            first.map_or(0, |first| above.len() - first)
        }
        _ => above.iter().rev().take_while(|line| line.starts_with("//")).count(),
    };
    let bare = |line: &&str| {
        let line = line
            .strip_suffix("*/")
            .unwrap_or(line)
            .trim_start_matches(['/', '*'])
            .trim_end_matches(['*', ' ']);
        line.strip_prefix(' ').unwrap_or(line).to_owned()
    };
    let mut lines: Vec<String> =
        above[above.len() - count..].iter().map(bare).skip_while(String::is_empty).collect();
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines
}
