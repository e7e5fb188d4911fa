//! Kernels as source text.

use cuport_compiler::{Capabilities, Dialect, Options, compile};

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
}

/// A kernel's source, for any device of a kind.
#[doc(hidden)]
pub fn source(kernel: KernelRef, target: Target, checked: bool) -> Result<String> {
    let dialect = match target {
        Target::Cuda => Dialect::Cuda,
        Target::OpenCl => Dialect::OpenCl(Capabilities::PORTABLE),
    };
    Ok(compile(&kernel.0()?, dialect, Options { checked, aliased: false })?.source)
}

/// The source that one device gets. For the reference device, that is a dump of the IR.
#[doc(hidden)]
pub fn source_for(kernel: KernelRef, device: &Device, checked: bool) -> Result<String> {
    let module = kernel.0()?;
    Ok(match device.context().dialect() {
        Some(dialect) => compile(&module, dialect, Options { checked, aliased: false })?.source,
        None => format!("{module:#?}"),
    })
}
