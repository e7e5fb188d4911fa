//! Gives every pointer an address space, as OpenCL C 1.2 needs.
//!
//! [`analysis`] follows addresses through variables, fields, integers and calls. Then:
//!
//! - A pointer into one space gets that space, and a helper is cloned for each combination.
//! - A pointer that may be in several becomes an integer with a tag in bits 61 and 62, and each
//!   access through it tests the tag.
//! - In a kernel that shares addresses with global memory, every address in memory is the host's,
//!   and [`arenas`] translates it.
//! - A warp waits around each store to volatile shared memory, and to memory that [`lockstep`] finds.
//! - The block waits for the one thread that [`gathers`] what the next round of a loop overwrites.
//! - A sample reads the one of the kernel's [`textures`] that its handle stands for.
//! - A parameter that nothing writes through becomes read-only.

mod analysis;
mod arenas;
mod encoding;
mod gathers;
mod lockstep;
mod rewrite;
mod textures;

use cuport_compiler::ir::{LocalId, Module};

use crate::{Diagnostic, Waits};
use analysis::{Analysis, Object};
use textures::Textures;

/// A module whose pointers have spaces, and what was found on the way.
pub struct Resolved {
    pub module: Module,
    /// Its kernel has gained parameters for arenas.
    pub uses_arenas: bool,
    pub textures: Textures,
    /// The pointer parameters that the kernel writes through.
    pub written: Vec<LocalId>,
    /// The parameters whose own address may be mixed with those of other memory.
    pub exposed: Vec<LocalId>,
    pub waits: Waits,
}

/// `patched` has the pointers in the kernel's arguments that its first lines overwrite.
pub fn resolve(module: &Module, patched: &[(LocalId, u64)]) -> Result<Resolved, Diagnostic> {
    let mut analysis = Analysis::of(module, patched)?;
    if !module.ported.is_some_and(|ported| ported.is_native) {
        analysis.lockstep = lockstep::find(&mut analysis);
    }
    // The checker, which has lines, reports the missing barrier.
    if module.lines.is_empty() {
        analysis.gathers = gathers::find(&mut analysis);
    }
    let params = || module.kernel().params.iter().copied();
    let written =
        params().filter(|&id| analysis.changing.contains(&Object::Parameter(id))).collect();
    let exposed = params().filter(|&id| analysis.uses_tags || analysis.escapes(id)).collect();
    let (rewritten, textures) = rewrite::apply(&mut analysis);
    let name = |object: &Object| match *object {
        Object::Global(id) => module.globals[id.0].name.clone(),
        Object::Parameter(id) => module.kernel().locals[id.0].name.clone(),
        _ => String::new(),
    };
    let Analysis { lockstep, uses_arenas, .. } = analysis;
    let arrays = lockstep.waited.iter().map(name).collect();
    let waits = Waits { arrays, gathers: !lockstep.branches.is_empty() };
    Ok(Resolved { module: rewritten, uses_arenas, textures, written, exposed, waits })
}
