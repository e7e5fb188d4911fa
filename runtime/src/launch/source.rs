//! Kernels as source text.

use cuport_compiler::fpga::{Design, Purpose};
use cuport_compiler::{Capabilities, ChannelNames, Dialect, Options, compile, ir};

use super::KernelRef;
use crate::{Device, Result};

/// A language to write a kernel in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// CUDA C++ that needs no headers.
    Cuda,
    /// OpenCL C 1.2, which names an extension only if the kernel needs it.
    OpenCl,
    /// OpenCL C for Altera and Intel FPGAs, as a bundle holds it.
    Altera,
}

/// A kernel's source, for any device of a kind.
#[doc(hidden)]
pub fn source(kernel: KernelRef, target: Target, checked: bool) -> Result<String> {
    let dialect = match target {
        Target::Cuda => Dialect::Cuda,
        Target::OpenCl => Dialect::OpenCl(Capabilities::PORTABLE),
        Target::Altera => Dialect::OpenCl(Capabilities::fpga(ChannelNames::Intel)),
    };
    text(kernel.0()?, dialect, checked)
}

fn text(module: ir::Module, dialect: Dialect, checked: bool) -> Result<String> {
    let options = Options { checked, aliased: false };
    Ok(match dialect.fpga() {
        Some(names) => Design::new(&[(module, options)], names, Purpose::Show).into_parts()?.0,
        None => compile(&module, dialect, options)?.source,
    })
}

/// The source that one device gets. For the reference device, that is a dump of the IR.
#[doc(hidden)]
pub fn source_for(kernel: KernelRef, device: &Device, checked: bool) -> Result<String> {
    let module = kernel.0()?;
    Ok(match device.context().dialect() {
        Some(dialect) => text(module, dialect, checked)?,
        None => format!("{module:#?}"),
    })
}
