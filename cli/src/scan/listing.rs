//! Each kernel as the user wrote it, and as OpenCL C.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use cuport_compiler::ir::Span;
use cuport_compiler::{Capabilities, Dialect, Options};
use cuport_port::{Flavor, KernelInfo, Program};

use crate::cc::Session;

/// How many instances of one template are shown.
const MAX_INSTANCES: usize = 3;
/// The most lines of one function.
const MAX_LINES: usize = 1000;
const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// One kernel.
pub struct Listing {
    pub name: String,
    /// The kernel, after the functions that it calls.
    pub cuda: Vec<Span>,
    /// Or else why there is none.
    pub opencl: Result<String, String>,
}

/// The user's kernels of one unit. `linked` has its program and position, if clang read all of it.
pub fn listings(
    session: &Session,
    kernels: &[KernelInfo],
    linked: Option<(&Program, usize)>,
) -> Vec<Listing> {
    let is_users = |span: &Span| span.line > 0 && !session.carries(Path::new(&*span.file));
    let mut instances = HashMap::<_, usize>::new();
    let mut listings = Vec::new();
    for kernel in kernels.iter().filter(|kernel| is_users(&kernel.span)) {
        let count = instances.entry((&kernel.span.file, kernel.span.line)).or_default();
        *count += 1;
        if *count > MAX_INSTANCES {
            continue;
        }
        let mut cuda = Vec::new();
        let opencl = match linked {
            Some((program, unit)) => translate(program, unit, kernel, &mut cuda),
            None => Err("This is translated once the blockers of its file are gone.".into()),
        };
        let mut seen = BTreeSet::from([(kernel.span.file.clone(), kernel.span.line)]);
        let is_system = |span: &Span| span.file.contains("/include/c++/");
        cuda.retain(|it| is_users(it) && !is_system(it) && seen.insert((it.file.clone(), it.line)));
        cuda.push(kernel.span.clone());
        listings.push(Listing { name: kernel.name.clone(), cuda, opencl });
    }
    listings
}

fn translate(
    program: &Program,
    unit: usize,
    kernel: &KernelInfo,
    functions: &mut Vec<Span>,
) -> Result<String, String> {
    let symbol = program.resolve(unit, &kernel.symbol).ok_or("It has no definition.")?;
    let module = match program.kernel(&symbol, Flavor::Portable) {
        Ok(kernel) => kernel.module,
        Err(errors) => {
            let causes: BTreeSet<_> = errors.into_iter().map(|error| error.message).collect();
            return Err(format!("Blocked: {}.", Vec::from_iter(causes).join("; ")));
        }
    };
    functions.extend(module.functions.iter().map(|function| function.span.clone()));
    let dialect = Dialect::OpenCl(Capabilities::PORTABLE);
    let source =
        cuport_compiler::compile_all(&[module], dialect, Options { checked: false, aliased: true });
    let source = source.map_err(|error| format!("Plain OpenCL C 1.2 cannot say this: {error}."))?;
    // The first paragraph says how it was made, which the page does once.
    Ok(source.split_once("\n\n").map_or(source.clone(), |(_, rest)| rest.into()))
}

/// Sources, each read once.
#[derive(Default)]
pub struct Texts(HashMap<String, Vec<String>>);

impl Texts {
    /// A file that cannot be read has no lines.
    pub fn lines(&mut self, file: &str) -> &[String] {
        self.0.entry(file.into()).or_insert_with(|| {
            let text = super::read_text(Path::new(file), MAX_SOURCE_BYTES).unwrap_or_default();
            text.lines().map(|line| line.trim_end().into()).collect()
        })
    }
}

/// The lines, from 0, of the function whose name is on a line: with its head and its comment.
pub fn definition(lines: &[String], line: usize) -> Range<usize> {
    let line = line.min(lines.len());
    let is_head = |text: &&String| {
        let text = text.trim();
        let is_comment = text.starts_with(['/', '*']);
        is_comment || !text.is_empty() && !text.starts_with('#') && !text.contains([';', '{', '}'])
    };
    let start = line - lines[..line].iter().rev().take(40).take_while(is_head).count();

    let (mut depth, mut in_comment) = (0usize, false);
    for (at, text) in lines.iter().enumerate().skip(line).take(MAX_LINES) {
        let (mut bytes, mut quote) = (text.bytes().peekable(), None);
        while let Some(byte) = bytes.next() {
            match byte {
                _ if in_comment => in_comment = byte != b'*' || bytes.next_if_eq(&b'/').is_none(),
                b'\\' => _ = bytes.next(),
                _ if quote.is_some() => quote = quote.filter(|&quote| quote != byte),
                b'"' | b'\'' => quote = Some(byte),
                b'/' if bytes.peek() == Some(&b'/') => break,
                b'/' => in_comment = bytes.next_if_eq(&b'*').is_some(),
                b'{' => depth += 1,
                b'}' if depth > 1 => depth -= 1,
                b'}' => return start..at + 1,
                b';' if depth == 0 => return start..at + 1,
                _ => {}
            }
        }
        // A macro that defines a kernel has no braces here.
        if depth == 0
            && !in_comment
            && text.is_empty()
            && lines[line..at].iter().any(|it| it.ends_with(')'))
        {
            return start..at;
        }
    }
    start..lines.len().min(line + MAX_LINES)
}

#[cfg(test)]
mod tests {
    use super::definition;

    #[test]
    fn a_definition_runs_from_its_comment_to_its_own_brace() {
        let text = "int before;\n// Adds; quickly.\ntemplate <class T>\n__global__ void\nadd(T *p) {\n\
            if (*p == '}') { printf(\"\\\"}\"); } // }\n/* }\n*/\n}\n\nKERNEL(other)\n\nint after() {}";
        let lines: Vec<_> = text.lines().map(String::from).collect();
        assert_eq!([4, 10, 99].map(|line| definition(&lines, line)), [1..9, 10..11, 13..13]);
    }
}
