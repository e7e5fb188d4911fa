//! Write a kernel once in Rust and run it on CUDA and OpenCL.

mod backend;
mod device;
mod error;
mod integer;
mod lang;
mod launch;
mod memory;
mod os;
mod stream;
mod testing;

pub use device::{Device, DeviceInfo, DeviceKind, DeviceList, Unavailable, WarpSupport};
pub use error::{Error, Result};
pub use lang::Element;
pub use launch::{Dims, Grid, Target};
#[doc(hidden)]
pub use launch::{
    KernelRef, MemoryArg, RawArg, compile_with_nvrtc, launch, run_dual_test, source, source_for,
};
pub use memory::{Buffer, DevicePtr, Pitched, PitchedMut, View, ViewMut};
pub use memory::{RawReadArg, RawWriteArg, ReadArg, WriteArg};
pub use stream::{Event, Mapping, MappingMut, MemcpySource, MemcpyTarget, Stream};
