//! The types and functions that device code is written with.

mod atomic;
mod block;
mod number;
mod thread;
mod value;
mod vector;
mod warp;

pub use atomic::{Atomic, AtomicNumber};
pub use block::{SharedLen, copy_to_shared, shared};
pub use block::{sync_threads, sync_threads_all, sync_threads_any, sync_threads_count};
pub use number::{Float, Integer, Number, max, min};
pub use thread::{Dim3, block_dim, block_idx, global_idx, grid_dim, thread_idx, thread_rank};
pub use value::{DeviceValue, Element};
pub use vector::*;
pub use warp::*;

pub(crate) use number::{float_methods, integer_methods};

/// What a function that needs a grid of threads does on the host.
#[track_caller]
pub(crate) fn needs_a_grid() -> ! {
    panic!("this works only in a kernel that runs on a device; start the kernel with `launch`")
}
