//! The compiler on programs that are generated, and on IR that Rust does not produce.

mod divergence;
mod layouts;
mod proofs;

use cuport::__private::{KernelRef, Lowered, RawArg, launch};
use cuport::prelude::*;
use cuport::{Result, WriteArg};
use cuport_compiler::ir::*;

/// Where the seeds of the generated programs start. `CUPORT_TEST_SEED` chooses other programs.
fn first_seed() -> u64 {
    std::env::var("CUPORT_TEST_SEED").map_or(0, |seed| seed.parse().expect("the seed is a number"))
}

fn function(name: &str, result: Type) -> Function {
    let span = Span { file: "generated".into(), line: 1 };
    Function {
        name: name.into(),
        docs: vec![],
        span,
        params: vec![],
        result,
        locals: vec![],
        body: vec![],
    }
}

fn parameter(function: &mut Function, name: &str, ty: impl Into<Type>) -> Expr {
    let (id, place) = function.add_local(name, ty.into());
    function.params.push(id);
    place
}

fn check(module: &mut Module, condition: Expr) -> Stmt {
    let span = Span { file: "generated".into(), line: module.sites.len() as u32 };
    module.sites.push(Site { span, kind: SiteKind::Check, message: vec![] });
    Stmt::Check(condition, SiteId(module.sites.len() - 1), vec![])
}

/// Runs a kernel whose parameters are a pointer to `len` zeros, and a `u32`.
fn run(
    stream: &Stream,
    kernel: fn() -> Lowered,
    checked: bool,
    grid: Grid,
    len: usize,
    n: u32,
) -> Result<Vec<u32>> {
    let mut out = stream.zeros::<u32>(len)?;
    let target = &mut out;
    let args = [RawArg::Memory(target.write_arg()?), RawArg::Value(&n.to_le_bytes())];
    // SAFETY: the kernels here take these arguments, and write one element for each thread.
    unsafe { launch(stream, KernelRef(kernel), checked, grid, &args) }?;
    drop(args);
    stream.download(&out)
}

#[test]
fn oclgrind_finds_nothing_wrong() {
    cuport_tests::rerun_under_oclgrind(&[]);
}
