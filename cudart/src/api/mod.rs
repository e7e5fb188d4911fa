//! The exported functions, in the groups of `cuda_runtime_api.h`. Pointers that are only addresses
//! or handles are `usize`.

pub mod copy;
pub mod device;
mod driver;
mod graph;
mod launch;
mod memory;
mod pool;
mod register;
mod stream;
mod texture;
