//! The few large buffers that hold all memory of a program whose kernels follow stored pointers.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::OnceLock;

use cuport::__raw as raw;
use cuport_port::{ARENA_BITS, ARENAS};
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::heap::{ALIGN, Refusal};
use super::ranges::FreeRanges;
use super::space::{PAGE, Reservation};
use crate::context::Context;
use crate::status::{Result, Status};
use crate::{check, process, replay};

const FIRST_BYTES: usize = 64 << 20;
/// Each arena is this many times as large as the largest before it.
const GROWTH: usize = 4;
const MAX_RESTING_BYTES: usize = 256 << 20;

/// The arenas of one device. Places in them are distances from the first one's address.
#[derive(Default)]
pub struct Arenas {
    start: OnceLock<Result<usize>>,
    /// It changes under the lock of `state`.
    buffers: RwLock<[Option<raw::Memory>; ARENAS]>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    sizes: [usize; ARENAS],
    /// How many bytes at the start of each have had an owner.
    touched: [usize; ARENAS],
    free: FreeRanges,
    resting: VecDeque<Range<usize>>,
}

/// A range of an arena.
pub struct Part {
    pub range: Range<usize>,
    pub memory: raw::Memory,
    pub is_reused: bool,
}

/// The arenas as they are, until this is dropped.
pub struct View<'a> {
    start: Option<usize>,
    buffers: RwLockReadGuard<'a, [Option<raw::Memory>; ARENAS]>,
}

impl View<'_> {
    #[inline]
    pub fn get(&self, number: usize) -> Option<&raw::Memory> {
        self.buffers.get(number)?.as_ref()
    }

    /// The arena whose addresses include this one, and the offset in it.
    #[inline]
    pub fn at(&self, address: usize) -> Option<(&raw::Memory, usize)> {
        let distance = address.checked_sub(self.start?)?;
        Some((self.get(distance >> ARENA_BITS)?, distance % (1 << ARENA_BITS)))
    }
}

impl Arenas {
    /// The first arena's address.
    pub fn start(&self) -> Result<usize> {
        *self.start.get_or_init(|| {
            let span = ARENAS << ARENA_BITS;
            let reservation = std::mem::ManuallyDrop::new(Reservation::new(2 * span)?);
            Ok(reservation.0.start.next_multiple_of(span))
        })
    }

    /// The thread allocates no block while it has this.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View { start: self.start.get().and_then(|start| start.ok()), buffers: self.buffers.read() }
    }

    /// The bytes that they hold and no block has.
    pub fn unused(&self) -> u64 {
        self.state.lock().free.total() as u64
    }

    /// Takes a range of an arena, which it makes if none has room. `None` means that there is none.
    pub fn carve(
        &self,
        context: &Context,
        bytes: usize,
    ) -> std::result::Result<Option<Part>, Refusal> {
        let state = &mut *self.state.lock();
        let range = match state.free.take(bytes) {
            None if self.grow(context, state, bytes)? => state.free.take(bytes),
            range => range,
        };
        Ok(range.and_then(|range| {
            let (number, end) = (range.start >> ARENA_BITS, range.end % (1 << ARENA_BITS));
            let is_reused = end <= state.touched[number];
            state.touched[number] = end.max(state.touched[number]);
            Some(Part { memory: self.buffers.read()[number].clone()?, range, is_reused })
        }))
    }

    fn grow(
        &self,
        context: &Context,
        state: &mut State,
        least: usize,
    ) -> std::result::Result<bool, Refusal> {
        self.release_empty(state);
        let info = context.info();
        // Arenas never touch, or their free parts would join.
        let most = (info.max_allocation_bytes as usize).min((1 << ARENA_BITS) - PAGE);
        let Some(number) = state.sizes.iter().position(|&size| size == 0).filter(|_| least <= most)
        else {
            let cause = format!(
                "cannot allocate {least} bytes: a program that keeps pointers in device memory \
                 has {ARENAS} buffers to allocate from, each of at most {most} bytes on {info}. If \
                 the size comes from the free memory, CUPORT_MEMORY_CAP={most} lowers that figure"
            );
            return Err(Refusal::Told(process::fail(Status::MemoryAllocation, cause)));
        };
        let room = (info.memory_bytes as usize).saturating_sub(state.sizes.iter().sum());
        let next = FIRST_BYTES.max(state.sizes.iter().fold(0, |a, &b| b.max(a)) * GROWTH);
        let mut size = next.max(2 * least).min(most).min(room).max(least) / ALIGN * ALIGN;
        let memory = loop {
            match raw::Memory::new(&context.device, size, None, false)? {
                Some((memory, _)) => break memory,
                None if size > least => size = least.max(size / 2 / ALIGN * ALIGN),
                None => return Ok(false),
            }
        };
        memory.bypass_pool();
        self.buffers.write()[number] = Some(memory);
        (state.sizes[number], state.touched[number]) = (size, 0);
        state.free.give(number << ARENA_BITS..(number << ARENA_BITS) + size);
        replay::outdate_plans();
        Ok(true)
    }

    /// Streams order their work on a whole arena, so a range can be given out again at once.
    /// The checker has it rest first, so that a stale pointer leads to no other allocation.
    pub fn give(&self, range: Range<usize>, rests: bool) {
        let State { free, resting, .. } = &mut *self.state.lock();
        if !rests {
            return free.give(range);
        }
        resting.push_back(range);
        let bytes =
            |all: &VecDeque<Range<usize>>| all.iter().skip(1).map(Range::len).sum::<usize>();
        while resting.len() > check::MAX_GRAVES || bytes(resting) > MAX_RESTING_BYTES {
            resting.pop_front().into_iter().for_each(|oldest| free.give(oldest));
        }
    }

    /// Gives the arenas that hold no block back to the driver.
    pub fn trim(&self) {
        if self.release_empty(&mut self.state.lock()) {
            replay::forget_plans();
        }
    }

    fn release_empty(&self, state: &mut State) -> bool {
        let mut released = Vec::new();
        for (number, size) in state.sizes.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
            if state.free.take_whole(number << ARENA_BITS..(number << ARENA_BITS) + *size) {
                *size = 0;
                released.push(self.buffers.write()[number].take());
            }
        }
        !released.is_empty()
    }
}
