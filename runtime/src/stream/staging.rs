//! The page-locked chunks that copies of pageable memory pass through.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::Device;
use crate::backend::Fence;
use crate::memory::HostMemory;

/// The size of a chunk. Smaller ones lose a tenth of the bus to the gaps between copies.
pub const CHUNK_BYTES: usize = 4 << 20;
/// The most chunks of one device.
const MAX_CHUNKS: usize = 32;

/// One device's chunks. They are made when they are first needed, as locking pages is slow.
#[derive(Default)]
pub struct Staging(Mutex<Store>);

#[derive(Default)]
struct Store {
    idle: Vec<HostMemory>,
    /// Those that a copy reads until its fence, oldest first.
    busy: VecDeque<(HostMemory, Box<dyn Fence>)>,
    /// With those that are lent.
    count: usize,
}

impl Staging {
    /// A chunk that no copy uses, unless that would take a wait. It may make one if `may_grow`.
    pub fn take(&self, device: &Device, may_grow: bool) -> Option<HostMemory> {
        let mut store = self.0.lock();
        let Store { idle, busy, .. } = &mut *store;
        while busy.front().is_some_and(|(_, fence)| fence.is_reached() == Ok(true)) {
            idle.extend(busy.pop_front().map(|(chunk, _)| chunk));
        }
        // The last to be used is likely to be in the processor's caches, and fills twice as fast.
        if let Some(chunk) = idle.pop() {
            return Some(chunk);
        }
        // The oldest may be waiting behind a long kernel of another stream.
        if let Some(at) = busy.iter().skip(1).position(|(_, it)| it.is_reached() == Ok(true)) {
            return busy.remove(at + 1).map(|(chunk, _)| chunk);
        }
        if !may_grow || store.count == MAX_CHUNKS {
            return None;
        }
        store.count += 1;
        drop(store);
        let chunk = HostMemory::new(device, CHUNK_BYTES);
        self.0.lock().count -= usize::from(chunk.is_none());
        chunk
    }

    /// Takes a chunk back, which no copy uses after the fence.
    pub fn give(&self, chunk: HostMemory, fence: Option<Box<dyn Fence>>) {
        let mut store = self.0.lock();
        match fence {
            Some(fence) => store.busy.push_back((chunk, fence)),
            None => store.idle.push(chunk),
        }
    }

    /// Frees the chunks that are neither lent nor in use.
    pub fn trim(&self) {
        let mut store = self.0.lock();
        let before = store.idle.len() + store.busy.len();
        store.idle.clear();
        store.busy.retain(|(_, fence)| fence.is_reached() != Ok(true));
        store.count -= before - store.busy.len();
    }
}
