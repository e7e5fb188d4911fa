//! The compiler behind cuport. It touches no driver.
//!
//! This crate is an inner part of `cuport`, and its interface may change in any release.

mod arith;
mod error;
pub mod ir;
mod program;
pub mod report;
mod target;

pub use error::CompileError;
pub use program::{Argument, MAX_BLOCK_THREADS, MAX_GRID_BLOCKS, Program, SHARED_ALIGN};
pub use target::{Capabilities, Dialect, Options, Warps};
