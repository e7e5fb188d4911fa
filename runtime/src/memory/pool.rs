//! Freed memory that is kept for reuse.
//!
//! A block remembers the steps of the lanes that used it. It is handed out when those are done, or
//! to the one lane that still has work on it, whose order makes that safe. So a free calls no driver.
//!
//! Blocks are whole allocations of the driver, since streams are ordered by those.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::backend::Memory;
use crate::stream::{Lane, Users};
use crate::{Device, DeviceInfo};

/// The most blocks that are kept.
const MAX_BLOCKS: usize = 1024;
/// A block serves a request that is up to an eighth smaller, but no more than this.
const MAX_SLACK: usize = 16 << 20;
/// With this many blocks of the right size waiting for work, a request waits for the oldest. So a
/// loop that allocates and never synchronises does not run far ahead of the device.
const MAX_BUSY: usize = 32;
/// The same for their total size.
const MAX_BUSY_BYTES: usize = 1 << 30;

/// One allocation of the driver.
pub struct Block {
    pub memory: Memory,
    pub bytes: usize,
    pub users: Users,
    /// Whether it has had an owner before.
    pub is_reused: bool,
}

pub struct Pool {
    shelf: Mutex<Shelf>,
    /// The size of the blocks. It changes under the lock.
    bytes: AtomicU64,
    /// The size that it shrinks to.
    limit: AtomicU64,
}

#[derive(Default)]
struct Shelf {
    /// By size, and then by the time at which they came.
    blocks: BTreeMap<Key, Block>,
    clock: u64,
}

type Key = (usize, u64);

impl Block {
    pub fn new(memory: Memory, bytes: usize) -> Self {
        Self { memory, bytes, users: Users::default(), is_reused: false }
    }

    /// Gives it back to the driver, after the work that uses it.
    pub fn release(mut self, device: &Device) {
        self.users.wait();
        // SAFETY: all work that uses a block is entered among its users.
        unsafe { device.context().free(self.memory) };
    }
}

impl Pool {
    pub fn new(limit: u64) -> Self {
        Self { shelf: Mutex::default(), bytes: 0.into(), limit: limit.into() }
    }

    pub fn usual_limit(info: &DeviceInfo) -> u64 {
        info.memory_bytes / 8
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    pub fn limit(&self) -> u64 {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, bytes: u64) {
        self.limit.store(bytes, Relaxed);
    }

    /// A block that fits, and that no work uses but that of `lane`.
    #[inline]
    pub fn take(&self, bytes: usize, lane: Option<&Lane>) -> Option<Block> {
        let mut shelf = self.shelf.lock();
        let (mut oldest, mut busy) = (None::<Key>, 0);
        let fitting = (bytes, 0)..=(bytes + (bytes / 8).min(MAX_SLACK), u64::MAX);
        let ready = shelf.blocks.range_mut(fitting).find_map(|(&key, block)| {
            busy += 1;
            oldest = oldest.filter(|oldest| oldest.1 < key.1).or(Some(key));
            block.users.leave_room_for(lane).then_some(key)
        });
        let key = ready.or(oldest)?;
        let mut block = self.remove(&mut shelf, key)?;
        drop(shelf);
        if ready.is_some() || block.users.poll() {
            return Some(block);
        }
        if busy >= MAX_BUSY || busy * bytes >= MAX_BUSY_BYTES {
            block.users.wait();
            return Some(block);
        }
        self.insert(&mut self.shelf.lock(), key.1, block);
        None
    }

    /// Keeps a block, which work may still use. This never waits for that work.
    #[inline]
    pub fn give(&self, device: &Device, mut block: Block) {
        block.is_reused = true;
        let mut shelf = self.shelf.lock();
        shelf.clock += 1;
        let time = shelf.clock;
        self.insert(&mut shelf, time, block);
        let is_full = self.exceeds(&shelf, self.limit());
        drop(shelf);
        if is_full {
            self.evict(device, self.limit(), false);
        }
    }

    /// Releases idle blocks while it is above its limit.
    #[inline]
    pub fn tidy(&self, device: &Device) {
        if self.bytes() > self.limit() {
            self.evict(device, self.limit(), false);
        }
    }

    /// Releases blocks until it holds at most so many bytes, and waits for them if it has to.
    pub fn shrink(&self, device: &Device, bytes: u64) {
        self.evict(device, bytes, false);
        self.evict(device, bytes, true);
    }

    #[cold]
    fn evict(&self, device: &Device, bytes: u64, waits: bool) {
        loop {
            let mut shelf = self.shelf.lock();
            if !self.exceeds(&shelf, bytes) {
                return;
            }
            // A block that could never stay goes first, so that it does not push out all others.
            let rank = |&(size, time): &Key| (size as u64 <= bytes, time);
            let idle = shelf.blocks.iter_mut().filter_map(|(&key, block)| {
                (waits || block.users.leave_room_for(None)).then_some(key)
            });
            let Some(key) = idle.min_by_key(rank) else { return };
            let is_in_vain =
                rank(&key).0 && shelf.blocks.keys().next_back().is_some_and(|it| !rank(it).0);
            let Some(block) = (!is_in_vain).then(|| self.remove(&mut shelf, key)).flatten() else {
                return;
            };
            drop(shelf);
            block.release(device);
        }
    }

    fn exceeds(&self, shelf: &Shelf, bytes: u64) -> bool {
        self.bytes() > bytes || shelf.blocks.len() > MAX_BLOCKS
    }

    fn insert(&self, shelf: &mut Shelf, time: u64, block: Block) {
        self.bytes.store(self.bytes() + block.bytes as u64, Relaxed);
        shelf.blocks.insert((block.bytes, time), block);
    }

    fn remove(&self, shelf: &mut Shelf, key: Key) -> Option<Block> {
        let block = shelf.blocks.remove(&key)?;
        self.bytes.store(self.bytes() - block.bytes as u64, Relaxed);
        Some(block)
    }
}
