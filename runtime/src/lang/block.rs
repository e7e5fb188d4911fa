//! What the threads of a block share: memory and barriers.

use super::needs_a_grid;
use crate::expansion::syntax::Slot;
use crate::expansion::{Called, Callee, Describe, DeviceType, Shareable, intrinsic};
use crate::{Element, block_dim, device, thread_rank};

/// The length, in elements, of a kernel's `#[shared]` parameter for one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedLen(pub usize);

/// An array that all threads of the block see: CUDA's `__shared__ T name[N]`.
///
/// Each place in the source that calls this has one array, which starts with unspecified values.
pub fn shared<T: Shareable, const N: usize>() -> &'static mut [T; N] {
    needs_a_grid()
}

/// What `#[intrinsic]` would write, except that `T` may be an atomic, which is no value.
#[doc(hidden)]
#[allow(non_camel_case_types)]
pub enum shared {}

impl shared {
    #[doc(hidden)]
    pub fn __call<T: Shareable, const N: usize>(
        (): (),
    ) -> Called<&'static mut [T; N], impl Describe> {
        Called::new(|| {
            Callee::free(&shared::<T, N>, Slot::Intrinsic("shared", <&mut [T; N]>::rust_type()))
        })
    }
}

/// Waits for the block's other threads, and makes their writes visible: CUDA's `__syncthreads`.
///
/// Threads that have returned are not waited for.
#[intrinsic]
pub fn sync_threads() {
    needs_a_grid()
}

/// A barrier that also counts the threads that vote `true`.
#[intrinsic]
#[allow(unused_variables)]
pub fn sync_threads_count(vote: bool) -> usize {
    needs_a_grid()
}

/// A barrier that also tells whether any thread votes `true`.
#[intrinsic]
#[allow(unused_variables)]
pub fn sync_threads_any(vote: bool) -> bool {
    needs_a_grid()
}

/// A barrier that also tells whether no thread votes `false`.
#[intrinsic]
#[allow(unused_variables)]
pub fn sync_threads_all(vote: bool) -> bool {
    needs_a_grid()
}

/// Has the whole block copy `source` to the start of `tile`, between two barriers.
///
/// Every thread of the block must call it, with the same slices.
#[device]
#[track_caller]
pub fn copy_to_shared<T: Element>(tile: &mut [T], source: &[T]) {
    let threads = block_dim().x * block_dim().y * block_dim().z;
    let present = sync_threads_count(true);
    assert!(present == threads, "only {present} of {threads} threads call `copy_to_shared`");
    let (len, room) = (source.len(), tile.len());
    assert!(len <= room, "`copy_to_shared` cannot put {len} elements in a tile of {room}");
    for i in (thread_rank()..len).step_by(threads) {
        tile[i] = source[i];
    }
    sync_threads();
}
