//! What orders one thread's accesses before another's: barriers, `__syncwarp`, and fences.
//!
//! Time moves on at each of those. An access is ordered before a thread's next one if its time is
//! less than a time at which the thread has heard from the other.

use std::collections::HashMap;

/// A thread's number in the grid. It wraps, in a grid that would take days to check.
pub type ThreadId = u32;

pub struct Clocks {
    threads: usize,
    block: u64,
    /// The running block's first thread.
    first: ThreadId,
    now: u32,
    /// When the block last met.
    barrier: u32,
    /// For each thread, when it last heard from each lane of its warp.
    heard: Vec<[u32; 32]>,
    /// For each thread, when it or one that it has heard from last made an atomic or polled.
    acquired: Vec<u32>,
    /// Up to when a fence has published the accesses of a thread, and those of a whole block.
    released: HashMap<ThreadId, u32>,
    released_blocks: HashMap<u64, u32>,
}

impl Clocks {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            block: 0,
            first: 0,
            now: 0,
            barrier: 0,
            heard: Vec::new(),
            acquired: vec![0; threads],
            released: HashMap::new(),
            released_blocks: HashMap::new(),
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// What the last block has heard is older than all accesses of this one, and so can stay.
    pub fn begin_block(&mut self, number: u64) {
        (self.block, self.first) = (number, (number as u32).wrapping_mul(self.threads as u32));
        self.barrier = self.tick();
        self.acquired.fill(0);
    }

    pub fn block(&self) -> u64 {
        self.block
    }

    #[inline(always)]
    pub fn now(&self) -> u32 {
        self.now
    }

    #[inline(always)]
    pub fn id(&self, rank: usize) -> ThreadId {
        self.first.wrapping_add(rank as u32)
    }

    /// The rank of a thread of the running block.
    #[inline(always)]
    pub fn rank(&self, thread: ThreadId) -> Option<usize> {
        Some(thread.wrapping_sub(self.first) as usize).filter(|&rank| rank < self.threads)
    }

    /// The block and the rank of a thread that has run.
    pub fn locate(&self, thread: ThreadId) -> (u64, usize) {
        let (threads, last) = (self.threads as u64, self.id(self.threads - 1));
        let number = (self.block * threads + threads - 1) - u64::from(last.wrapping_sub(thread));
        (number / threads, (number % threads) as usize)
    }

    pub fn meet_in_block(&mut self) {
        self.barrier = self.tick();
        let latest = self.acquired.iter().copied().max().unwrap_or(0);
        self.acquired.fill(latest);
    }

    /// The ranks are of one warp.
    pub fn meet_in_warp(&mut self, ranks: &[usize]) {
        self.heard.resize(self.threads, [0; 32]);
        let (now, mut known, mut acquired) = (self.tick(), [0; 32], 0);
        for &rank in ranks {
            known
                .iter_mut()
                .zip(self.heard[rank])
                .for_each(|(known, own)| *known = own.max(*known));
            known[rank % 32] = now;
            acquired = self.acquired[rank].max(acquired);
        }
        ranks.iter().for_each(|&rank| (self.heard[rank], self.acquired[rank]) = (known, acquired));
    }

    /// A fence publishes all that the thread has done or heard of.
    pub fn release(&mut self, rank: usize) {
        let now = self.tick();
        let heard = self.heard.get(rank).into_iter().flatten().enumerate();
        let lanes = heard.filter(|&(_, &time)| time > self.barrier);
        for (rank, &time) in
            lanes.map(|(lane, time)| (rank / 32 * 32 + lane, time)).chain([(rank, &now)])
        {
            let released = self.released.entry(self.first.wrapping_add(rank as u32)).or_default();
            *released = time.max(*released);
        }
        self.released_blocks.insert(self.block, self.barrier);
    }

    /// Any atomic or poll is taken to see all that has been published. Which flag guards which
    /// data is not followed, so a wrong flag goes unnoticed.
    #[inline(always)]
    pub fn acquire(&mut self, rank: usize) {
        self.acquired[rank] = self.now;
    }

    /// Whether an access comes before what a thread of the running block does now.
    #[inline(always)]
    pub fn is_before(&self, (thread, time): (ThreadId, u32), rank: usize, is_shared: bool) -> bool {
        let is_heard = match self.rank(thread) {
            Some(other) => {
                other == rank
                    || time < self.barrier
                    || other / 32 == rank / 32
                        && self.heard.get(rank).is_some_and(|heard| time < heard[other % 32])
            }
            // Each block has shared memory of its own.
            None => is_shared,
        };
        is_heard
            || time < self.acquired[rank]
                && !self.released.is_empty()
                && self.is_released(thread, time)
    }

    fn is_released(&self, thread: ThreadId, time: u32) -> bool {
        let block = self.released_blocks.get(&self.locate(thread).0);
        self.released.get(&thread).into_iter().chain(block).any(|&released| time < released)
    }
}
