//! The compiler behind cuport. It touches no driver.
//!
//! ```text
//! front ─► ir ─► valid ─┬─► passes ─► emit
//!                       └─► interpret
//! ```
//!
//! This crate is an inner part of `cuport`, and its interface may change in any release.

mod arith;
mod emit;
mod error;
pub mod front;
pub mod interpret;
mod interval;
pub mod ir;
mod passes;
mod program;
pub mod proof;
pub mod report;
mod target;
mod valid;

pub use error::CompileError;
pub use passes::tidy;
pub use program::{Argument, MAX_BLOCK_THREADS, MAX_GRID_BLOCKS, Program, SHARED_ALIGN};
pub use target::{Capabilities, Dialect, Options, Warps};
pub use valid::validate;

/// Translates a kernel to source.
pub fn compile(
    module: &ir::Module,
    dialect: Dialect,
    options: Options,
) -> Result<Program, CompileError> {
    valid::validate(module)?;
    let module = passes::run(module.clone(), dialect, options)?;
    valid::validate(&module)?;
    emit::emit(&module, dialect, options)
}
