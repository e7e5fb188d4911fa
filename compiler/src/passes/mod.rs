//! Rewrites that bring a module to a form that an emitter can write line by line.

mod channels;
mod checks;
mod eager;
mod expand;
mod facts;
mod inline;
pub(crate) mod merge;
mod predicate;
mod prune;
mod ranges;
pub(crate) mod serial;
mod spaces;
mod tidy;
mod uniformity;

pub use channels::buffer_channels;
pub use tidy::apply as tidy;

use crate::error::Result;
use crate::ir::{Effects, Module, SiteId};
use crate::target::{Dialect, Options, Warps};

pub(crate) fn run(mut module: Module, dialect: Dialect, options: Options) -> Result<Module> {
    simplify(&mut module, &|_| !options.checked);
    let mut module = spaces::infer(&module, dialect)?;
    prune::apply(&mut module);
    checks::expand(&mut module, threads_can_exit(dialect));
    if !module.ported.is_some_and(|ported| ported.is_native) {
        predicate::apply(&mut module, dialect);
    }
    if matches!(dialect, Dialect::OpenCl(device) if device.warps == Warps::InlinePtx) {
        eager::apply(&mut module);
    }
    Ok(module)
}

/// The same for an FPGA, up to the choice of a form. A bundle outlasts the passes that made it, so
/// sites keep the numbers that they have in the source module.
pub(crate) fn run_for_fpga(module: &Module, dialect: Dialect, options: Options) -> Result<Module> {
    let mut module = channels::gathered(module)?;
    simplify(&mut module, &|_| !options.checked);
    let mut module = spaces::infer(&module, dialect)?;
    checks::expand(&mut module, false);
    if options.checked {
        channels::mark_ends(&mut module);
    }
    predicate::apply(&mut module, dialect);
    Ok(module)
}

/// Whether a thread may simply end. On NVIDIA's hardware, collectives wait only for live threads.
pub(crate) fn threads_can_exit(dialect: Dialect) -> bool {
    dialect.warps() == Warps::InlinePtx
}

/// Drops the checks that always hold and those that `is_waived`, and tidies up.
pub(crate) fn simplify(module: &mut Module, is_waived: &dyn Fn(SiteId) -> bool) {
    let mut effects = Vec::new();
    for function in &mut module.functions {
        // Tidying first rejoins the conditions that ranges are learnt from.
        tidy::apply(function, &effects);
        ranges::apply(function);
        checks::remove(&mut function.body, is_waived);
        tidy::apply(function, &effects);
        effects.push(Effects::of_function(function, &effects));
    }
}
