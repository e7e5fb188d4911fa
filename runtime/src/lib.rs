//! Write a kernel once in Rust and run it on CUDA and OpenCL.

mod lang;

pub use lang::Element;
