//! Device memory: allocations, and the buffers, views and pointers that name their parts.

mod access;
mod allocation;
mod buffer;
mod heap;
mod layout;
mod pitched;
mod pointer;
mod view;

pub use access::{MemoryArg, RawReadArg, RawWriteArg, ReadArg, WriteArg};
pub(crate) use allocation::{Allocation, Region};
pub use buffer::Buffer;
pub(crate) use heap::Heap;
pub(crate) use layout::Layout;
pub use pitched::{Pitched, PitchedMut};
pub use pointer::DevicePtr;
pub use view::{View, ViewMut};
