//! What a program with kernels needs: `use cuport::prelude::*`.

pub use crate::lang::*;
pub use crate::{Buffer, Device, DevicePtr, Grid, Stream, Target, View, ViewMut};
pub use crate::{DeviceStruct, device, dual_test, f16, kernel};
