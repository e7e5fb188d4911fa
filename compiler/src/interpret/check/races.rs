//! The last accesses to each word, and whether a new one conflicts with them.

use std::ops::Range;

use super::super::code::Access;
use super::clocks::{Clocks, ThreadId};
use super::{Actor, Kind};
use crate::ir::{AtomicOp, Line};

/// The host memory that the histories of one launch may take.
pub const MAX_HISTORY_BYTES: usize = 4 << 30;
const PAGE_BYTES: usize = 1024;

/// A kind of access.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Touch {
    #[default]
    None,
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    AtomicRead,
    AtomicWrite,
    CompareAndSwap,
    /// An atomic that moves a value only one way, such as a minimum.
    Monotonic,
    /// Any other atomic.
    Update,
}

impl Touch {
    #[inline(always)]
    pub fn read(access: &Access) -> Self {
        if access.is_volatile { Self::VolatileRead } else { Self::Read }
    }

    #[inline(always)]
    pub fn write(access: &Access) -> Self {
        if access.is_volatile { Self::VolatileWrite } else { Self::Write }
    }

    pub fn atomic(op: AtomicOp) -> Self {
        match op {
            AtomicOp::Load => Self::AtomicRead,
            AtomicOp::Store | AtomicOp::Swap => Self::AtomicWrite,
            AtomicOp::CompareAndSwap => Self::CompareAndSwap,
            AtomicOp::Min | AtomicOp::Max | AtomicOp::And | AtomicOp::Or => Self::Monotonic,
            _ => Self::Update,
        }
    }

    #[inline(always)]
    pub fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::VolatileWrite | Self::AtomicWrite)
    }

    #[inline(always)]
    pub fn writes(self) -> bool {
        !matches!(self, Self::None | Self::Read | Self::VolatileRead | Self::AtomicRead)
    }

    #[inline(always)]
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    /// Whether the thread may learn from it that another is done.
    #[inline(always)]
    pub fn acquires(self) -> bool {
        !self.is_plain() && self != Self::VolatileWrite
    }

    fn is_volatile(self) -> bool {
        matches!(self, Self::VolatileRead | Self::VolatileWrite)
    }

    #[inline(always)]
    fn is_store(self) -> bool {
        matches!(self, Self::Write | Self::VolatileWrite)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::None | Self::Read | Self::VolatileRead => "reads",
            Self::Write | Self::VolatileWrite => "writes",
            Self::AtomicRead => "atomically reads",
            _ => "atomically updates",
        }
    }
}

/// One access.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub thread: ThreadId,
    time: u32,
    line: u16,
    pub touch: Touch,
}

impl Record {
    #[inline(always)]
    pub fn new(clocks: &Clocks, Actor { rank, line }: Actor, touch: Touch) -> Self {
        let line = u16::try_from(line.number()).unwrap_or(0);
        Self { thread: clocks.id(rank), time: clocks.now(), line, touch }
    }

    pub fn line(self) -> Line {
        Line::numbered(self.line.into())
    }
}

/// The last store, the oldest other access that may still conflict, and the latest.
type Cell = [Record; 3];

/// The cells of a region, in pages that are made at their first access. A page has a cell for each
/// word until a part of a word is accessed, and from then on one for each byte.
#[derive(Default)]
pub struct History(Vec<Vec<Cell>>);

/// What two accesses amount to that nothing orders, and of which one writes.
fn verdict([a, b]: [Touch; 2], in_warp: bool, (is_shared, is_same): (bool, bool)) -> Option<Kind> {
    let is_pair = |first, second| [a, b] == [first, second] || [b, a] == [first, second];
    let both_volatile = a.is_volatile() && b.is_volatile();
    Some(match () {
        // The second is how a loop around a compare-and-swap starts.
        _ if !a.is_plain() && !b.is_plain() && !both_volatile => return None,
        _ if is_pair(Touch::Read, Touch::CompareAndSwap) => return None,
        _ if is_pair(Touch::Read, Touch::Monotonic) => Kind::Unordered,
        _ if is_same && a.is_store() && b.is_store() => Kind::SameValue,
        _ if in_warp && (a.is_volatile() || b.is_volatile()) => Kind::Lockstep,
        _ if both_volatile && !is_shared => Kind::Unordered,
        _ => Kind::Race,
    })
}

impl History {
    /// Records an access, and returns the worst of its conflicts with the other side of that.
    /// `facts` are whether the memory is shared, and whether its bytes stay as they are.
    #[inline(always)]
    pub fn add(
        &mut self,
        range: Range<usize>,
        own: Record,
        facts: (bool, bool),
        clocks: &Clocks,
        room: &mut usize,
    ) -> Option<(Kind, Record)> {
        let (rank, mut worst) = (clocks.rank(own.thread)?, None);
        let (mut at, is_whole) = (range.start, (range.start | range.end).is_multiple_of(4));
        while at < range.end {
            let Some(page) = self.page(at / PAGE_BYTES, is_whole, room) else {
                return Some((Kind::Unwatched, own));
            };
            let shift = if page.len() == PAGE_BYTES { 0 } else { 2 };
            let cell = &mut page[(at % PAGE_BYTES) >> shift];
            at += 1 << shift;

            let is_open = |it: &Record| {
                it.touch != Touch::None && !clocks.is_before((it.thread, it.time), rank, facts.0)
            };
            for other in cell.iter().filter(|it| own.touch.writes() || it.touch.writes()) {
                if (own.touch.is_plain() || other.touch.is_plain() || own.touch.is_volatile())
                    && is_open(other)
                {
                    let in_warp = clocks.rank(other.thread).is_some_and(|it| it / 32 == rank / 32);
                    let kind = verdict([own.touch, other.touch], in_warp, facts);
                    if let Some(kind) = kind.filter(|&kind| worst.is_none() || kind == Kind::Race) {
                        worst =
                            worst.filter(|&(old, _)| old == Kind::Race).or(Some((kind, *other)));
                    }
                }
            }
            // An access that is ordered before this one has no conflict that this one lacks.
            let slot = if own.touch.is_store() { 0 } else { 1 + usize::from(is_open(&cell[1])) };
            cell[slot] = own;
        }
        worst
    }

    #[inline(always)]
    fn page(&mut self, number: usize, is_whole: bool, room: &mut usize) -> Option<&mut [Cell]> {
        let needed = if is_whole { PAGE_BYTES / 4 } else { PAGE_BYTES };
        if self.0.get(number).is_none_or(|page| page.len() < needed) {
            self.grow(number, needed, room)?;
        }
        Some(&mut self.0[number])
    }

    #[cold]
    fn grow(&mut self, number: usize, cells: usize, room: &mut usize) -> Option<()> {
        self.0.resize_with(self.0.len().max(number + 1), Vec::new);
        let page = &mut self.0[number];
        *room = room.checked_sub((cells - page.len()) * size_of::<Cell>())?;
        *page = match page.is_empty() {
            true => vec![Cell::default(); cells],
            false => page.iter().flat_map(|&cell| [cell; 4]).collect(),
        };
        Some(())
    }
}
