//! Tuned kernels for every cuport device: maps, reductions, scans, sorting, matrices and layers.
//!
//! ```
//! use cuport::prelude::*;
//! use cuport_kernels::{Matrix, MatrixMut, gemm, sum};
//!
//! let stream = Device::open_default()?.stream()?;
//! let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let mut c = stream.zeros(4)?;
//! let a = Matrix::new(&a, 2, 3)?;
//! gemm(&stream, 1.0, a, a.t(), 0.0, MatrixMut::new(&mut c, 2, 2)?)?;
//! assert_eq!(stream.download(&c)?, [14.0, 32.0, 32.0, 77.0]);
//! assert_eq!(sum(&stream, c.view(1..)?)?, 141.0);
//! # cuport::Result::<()>::Ok(())
//! ```
//!
//! Each function takes buffers or views at any offset, and queues its work on a stream. Only those
//! that return a value wait. Arguments that do not fit give [`cuport::Error::Arguments`], and
//! nothing is written.

// Device code has no iterators.
#![allow(clippy::needless_range_loop)]

#[macro_use]
mod launch;

mod bits;
mod combine;
mod convolve;
pub mod ct;
mod gemm;
mod gemv;
mod histogram;
mod layers;
mod map;
mod matrix;
mod quads;
mod reduce;
mod scalar;
mod scan;
mod sort;
mod transpose;

pub use bits::{BitOp, bit_product};
pub use combine::{Combine, Max, Min, Sum};
pub use convolve::{Edge, convolve};
pub use gemm::gemm;
pub use gemv::gemv;
pub use histogram::{Bin, ByValue, Even, histogram};
pub use layers::{Activation, Dense, Gradients, Recurrent};
pub use map::{Map, Zip, axpy, fill, map, map_in_place, zip, zip_in_place};
pub use matrix::{Matrix, MatrixMut};
pub use reduce::{arg_max, dot, maximum, minimum, reduce, sum};
pub use scalar::{Real, Scalar};
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{sort, sort_pairs};
pub use transpose::transpose;

/// What the CUDA runtime's cuBLAS and cuRAND need beyond the public interface. It changes with them.
#[doc(hidden)]
pub mod __cudart {
    pub use crate::gemm::{Batch, Scaled, Terms, multiply_batch};
    pub use crate::quads::{is_wide, store};
}

/// The manual's examples run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
