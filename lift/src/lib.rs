//! Rewrites the kernels of a CUDA file as Rust for cuport.
//!
//! The output is for people to keep, so it is made from clang's syntax tree and the source's text,
//! which still have the macros, comments and statements that LLVM IR has lost.
//!
//! | Module | Does |
//! | --- | --- |
//! | `dump`, `source` | Read clang's JSON, and the comments and macros of the text |
//! | `read` | Resolves C++ to the `tree` |
//! | `passes` | Turn pointers into indices, and make C's conversions and side effects explicit |
//! | `write` | Names things and prints them |
//!
//! This crate is an inner part of `cuport`, and its interface may change in any release.

mod dump;
mod passes;
mod read;
mod source;
mod tree;
mod types;
mod visit;
mod write;

pub use dump::Dump;

use source::{At, Source};
use tree::{Kind, Module};

/// How the lanes of a kernel's warps count on running in step.
#[derive(Clone, Debug, Default)]
pub struct Lockstep {
    /// The names of the arrays through which they talk without a barrier.
    pub arrays: Vec<String>,
    /// One thread reads what its warp has stored to global memory.
    pub gathers: bool,
}

/// A Rust module, and what is not in it.
pub struct Translation {
    /// It is indented, but its long lines are not broken.
    pub source: String,
    /// How many kernels it has.
    pub kernels: usize,
    /// Each is named by a comment in the source.
    pub omissions: Vec<Omission>,
}

/// A function that cannot be translated.
pub struct Omission {
    /// Its name in the CUDA source.
    pub name: String,
    /// Otherwise no kernel needs it.
    pub is_kernel: bool,
    /// What stops it.
    pub causes: Vec<Cause>,
}

/// Something that a Rust kernel cannot say.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// The file, as clang names it.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In bytes from 1.
    pub column: usize,
    /// What it is, and often what to write instead.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
struct Refusal {
    at: At,
    /// Empty if it only follows from another.
    message: String,
}

type Step<T> = Result<T, Refusal>;

fn refuse<T>(at: At, message: impl Into<String>) -> Step<T> {
    Err(Refusal { at, message: message.into() })
}

/// Translates the kernels of a dump, and the device functions of the file `main`.
///
/// `text` gives a file as clang read it. `lockstep` takes a kernel's mangled name, and may refuse it.
pub fn translate(
    dump: &Dump,
    main: &str,
    text: impl Fn(&str) -> Vec<u8>,
    lockstep: impl Fn(&str) -> Result<Lockstep, String>,
) -> Translation {
    let sources: Vec<_> =
        dump.files.iter().map(|name| Source::new(name.clone(), text(name))).collect();
    let main_file = dump.files.iter().position(|name| name == main).unwrap_or_default();
    let (mut module, mut entries) = read::read(&dump.declarations, &sources, main_file);
    passes::settle_constants(&mut module);
    let usages = passes::lower(&mut module);

    let mut instances = passes::Instances::new(&module, usages);
    let (mut roots, mut omissions) = (Vec::new(), Vec::new());
    entries.sort_by_key(|entry| !entry.is_kernel);
    for read::Entry { name, at, is_kernel, outcome } in entries {
        let outcome = outcome.and_then(|id| {
            let facts = match is_kernel {
                true => {
                    lockstep(&module.functions[id].mangled).or_else(|message| refuse(at, message))
                }
                false if instances.has(id) => return Ok(()),
                false => Ok(Lockstep::default()),
            };
            let made = facts.and_then(|facts| instances.entry(id, widened(facts, &module)));
            made.map(|id| roots.push(id)).map_err(|refusal| vec![refusal])
        });
        let Err(refusals) = outcome else { continue };
        let cause = |Refusal { at, message }: Refusal| {
            let (line, column) = sources[at.file].position(at.offset);
            Cause { file: sources[at.file].name.clone(), line, column, message }
        };
        let mut causes: Vec<_> =
            refusals.into_iter().filter(|it| !it.message.is_empty()).map(cause).collect();
        if causes.is_empty() {
            causes.push(cause(Refusal { at, message: "cuport cannot read this function".into() }));
        }
        causes.sort();
        causes.dedup_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
        omissions.push(Omission { name, is_kernel, causes });
    }
    let kernels = roots.iter().filter(|&&id| instances.functions[id].is_kernel).count();
    let source =
        write::module(&module, &instances.functions, &roots, (main, main_file), &omissions);
    Translation { source, kernels, omissions }
}

/// An array that cannot be found by its name may be any in shared memory.
fn widened(mut facts: Lockstep, module: &Module) -> Lockstep {
    let own = module.functions.iter().flat_map(|function| &function.variables);
    let is_unknown = |name: &String| !own.clone().any(|variable| variable.name == *name);
    let is_dynamic =
        |it: &&tree::Variable| it.kind == Kind::Shared && matches!(it.ty, types::Type::Slice(_));
    let globals = module.globals.iter().map(|global| &global.variable);
    if facts.arrays.iter().any(is_unknown) {
        facts.arrays.extend(own.filter(|it| it.kind == Kind::Shared).map(|it| it.name.clone()));
    } else if globals
        .clone()
        .any(|it| facts.arrays.contains(&it.name) && matches!(it.ty, types::Type::Array(_, 0)))
    {
        facts.arrays.extend(own.filter(is_dynamic).map(|it| it.name.clone()));
    }
    facts
}
