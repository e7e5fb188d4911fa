//! Translates the device code of CUDA C++ programs to cuport's IR.
//!
//! clang resolves the C++, and writes unoptimised LLVM IR with debug information. From that, this
//! crate recovers the user's names, types and control flow.
//!
//! This crate is an inner part of `cuport`, and its interface may change in any release.

mod diagnostic;
mod flow;
mod kernel;
mod llvm;
mod lower;
mod pointers;
mod program;
mod ptx;
mod translate;
mod unit;

pub use diagnostic::{Code, Diagnostic};
pub use kernel::{ARENA_BITS, ARENAS, Binding, Direct, Flavor, Kernel, Waits};
pub use program::{Program, Symbol, Variable};
pub use ptx::{PTX_FORMS, PtxForm};
pub use unit::{KernelInfo, Unit, UnitOptions};

/// What clang needs, besides `-x cuda --cuda-device-only`, to write the text that a [`Unit`] takes.
pub const CLANG_FLAGS: &[&str] = &[
    "-S",
    "-emit-llvm",
    "-O0",
    "-g",
    "-Xclang",
    "-debug-info-kind=standalone",
    "-fno-discard-value-names",
];

/// The message of a trap. Any other failed check is an assertion, or something that CUDA would run.
pub const TRAPPED: &str = "the kernel trapped";
