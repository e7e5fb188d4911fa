//! Rewrites that bring a module to a form that an emitter can write line by line.

mod checks;
mod facts;
mod inline;
mod predicate;
mod prune;
mod ranges;
mod spaces;
mod tidy;
mod uniformity;

use crate::error::Result;
use crate::ir::{Effects, Module};
use crate::target::{Dialect, Options, Warps};

pub(crate) fn run(mut module: Module, dialect: Dialect, options: Options) -> Result<Module> {
    let mut effects = Vec::new();
    for function in &mut module.functions {
        // Tidying first rejoins the conditions that ranges are learnt from.
        tidy::apply(function, &effects);
        ranges::apply(function);
        if !options.checked {
            checks::remove(&mut function.body);
        }
        tidy::apply(function, &effects);
        effects.push(Effects::of_function(function, &effects));
    }
    let mut module = spaces::infer(&module, dialect)?;
    prune::apply(&mut module);
    checks::expand(&mut module, threads_can_exit(dialect));
    predicate::apply(&mut module, dialect);
    Ok(module)
}

/// Whether a thread may simply end. On NVIDIA's hardware, collectives wait only for live threads.
pub(crate) fn threads_can_exit(dialect: Dialect) -> bool {
    dialect.warps() == Warps::InlinePtx
}
