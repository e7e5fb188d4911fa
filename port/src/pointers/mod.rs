//! Gives every pointer an address space, as OpenCL C 1.2 needs.
//!
//! [`analysis`] follows addresses through variables, fields, integers and calls. Then:
//!
//! - A pointer into one space gets that space, and a helper is cloned for each combination.
//! - A pointer that may be in several becomes an integer with a tag in bits 61 and 62, and each
//!   access through it tests the tag.
//! - In a kernel that shares addresses with global memory, every address in memory is the host's,
//!   and [`arenas`] translates it.
//! - A warp waits around each store to shared memory that is volatile, or that [`lockstep`] finds.
//! - A parameter that nothing writes through becomes read-only.

mod analysis;
mod arenas;
mod encoding;
mod lockstep;
mod rewrite;

use cuport_compiler::ir::{LocalId, Module};

use crate::Diagnostic;

/// Returns the new module, and whether its kernel has gained parameters for arenas.
///
/// `patched` has the pointers in the kernel's arguments that its first lines overwrite.
pub fn resolve(module: &Module, patched: &[(LocalId, u64)]) -> Result<(Module, bool), Diagnostic> {
    let mut analysis = analysis::Analysis::of(module, patched)?;
    if !module.ported.is_some_and(|ported| ported.is_native) {
        analysis.in_lockstep = lockstep::find(&mut analysis);
    }
    Ok((rewrite::apply(&mut analysis), analysis.uses_arenas))
}
