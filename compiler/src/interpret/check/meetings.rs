//! Whether the threads at a barrier or a warp function are those that should be there.

use super::super::code::Exit;
use super::super::thread::Thread;
use super::super::warp::{Lane, ballot};
use super::{Actor, Checker, Finding, Kind};
use crate::ir::{Line, WarpOp};

/// The threads that have reached a collective.
pub struct Arrival<'t> {
    /// All of the block.
    pub(in super::super) threads: &'t [Thread],
    /// Their ranks, in order.
    pub group: &'t [usize],
    pub line: Line,
    /// The last exit that is the return of a function.
    pub returns: Exit,
}

impl Arrival<'_> {
    fn has_returned(&self, rank: usize) -> bool {
        self.threads.get(rank).is_none_or(|thread| (1..=self.returns).contains(&thread.exit))
    }

    fn actor(&self, rank: usize) -> Actor {
        Actor { rank, line: self.line }
    }
}

fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}

/// A meeting that a thread has stayed away from. That is no fault if it returns before it rejoins
/// the others, and goes to no further meeting.
#[derive(Clone, Copy)]
pub struct Absence {
    /// One who was there.
    waiter: Actor,
    /// That of a warp function. A barrier has none.
    mask: Option<u32>,
    has_returned: bool,
}

impl Checker<'_> {
    pub fn barrier(&mut self, arrival: &Arrival<'_>) {
        self.clocks.meet_in_block();
        let (waiter, mut present) =
            (arrival.actor(arrival.group[0]), arrival.group.iter().copied().peekable());
        for rank in 0..arrival.threads.len() {
            if present.next_if_eq(&rank).is_some() {
                self.blame(rank, Some(arrival.line));
            } else {
                self.note_absence(
                    rank,
                    Absence { waiter, mask: None, has_returned: arrival.has_returned(rank) },
                );
            }
        }
    }

    fn note_absence(&mut self, rank: usize, absence: Absence) {
        self.absences[rank].get_or_insert(absence);
        self.has_absences = true;
    }

    /// Notes that a group has come to the end of a branch or a loop, or else of a function.
    pub(in super::super) fn rejoin(
        &mut self,
        threads: &[Thread],
        group: &[usize],
        is_return: bool,
    ) {
        if !self.has_absences {
            return;
        }
        let present = || group.iter().copied().filter(|&rank| threads[rank].exit == 0);
        let was_there = |rank: &usize| self.absences[*rank].is_none();
        let warps = present().filter(was_there).fold(0u32, |warps, rank| warps | 1 << (rank / 32));
        for rank in present() {
            let Some(absence) = &mut self.absences[rank] else { continue };
            absence.has_returned |= is_return;
            let others = if absence.mask.is_some() { warps & 1 << (rank / 32) } else { warps };
            if !absence.has_returned && others != 0 {
                self.blame(rank, None);
            }
        }
    }

    /// Reports the absence of a thread, if it has one. It may be at another meeting now.
    fn blame(&mut self, rank: usize, meeting: Option<Line>) {
        let Some(Absence { waiter, mask, .. }) = self.absences[rank].take() else { return };
        let kind = match mask {
            Some(_) => Kind::BadMask,
            None if self.program.module.ported.is_some() => Kind::DivergentBarrier,
            None => Kind::PartialBarrier,
        };
        if self.is_new(kind, [waiter.line; 2]) {
            let names = |mask| format!("names lane {} in its mask {mask:#010x}", rank % 32);
            let first = self.witness(waiter, mask.map_or("waits at this barrier".into(), names));
            let action =
                if meeting.is_some() { "skips that, and waits here" } else { "passes it by" };
            let second =
                self.witness(Actor { rank, line: meeting.unwrap_or(waiter.line) }, action.into());
            self.findings.push(Finding::new(kind, vec![first, second]));
        }
    }

    /// The arrival is of one warp.
    pub fn warp(&mut self, op: WarpOp, arrival: &Arrival<'_>, lanes: &[Lane; 32]) {
        if op == WarpOp::Sync {
            let mut ranks = arrival.group.to_vec();
            ranks.sort_by_key(|&rank| self.masks[rank]);
            for together in ranks.chunk_by(|&a, &b| self.masks[a] == self.masks[b]) {
                self.clocks.meet_in_warp(together);
            }
        }
        let present = ballot(lanes);
        for &rank in arrival.group {
            let stated = lanes[rank % 32].filter(|_| op == WarpOp::Expect);
            self.masks[rank] = stated.map_or(!0, |(mask, _)| mask as u32);
            if stated.is_some() {
                self.mask(arrival, rank, lanes, present);
            }
        }
    }

    fn mask(&mut self, arrival: &Arrival<'_>, rank: usize, lanes: &[Lane; 32], present: u32) {
        let (lane, first) = (rank % 32, rank / 32 * 32);
        let Some((bits, read)) = lanes[lane] else { return };
        let (mask, source) = (bits as u32, read as usize % 32);
        if self.absences[rank].is_some_and(|absence| {
            absence.mask.is_some_and(|_| mask >> (absence.waiter.rank % 32) & 1 == 1)
        }) {
            self.blame(rank, Some(arrival.line));
        }
        for other in lanes_of(mask & !present)
            .map(|lane| first + lane)
            .filter(|&it| !arrival.has_returned(it))
        {
            self.note_absence(
                other,
                Absence { waiter: arrival.actor(rank), mask: Some(mask), has_returned: false },
            );
        }
        let differs =
            || lanes_of(mask).find_map(|at| Some((at, lanes[at].filter(|it| it.0 != bits)?.0)));
        let mut kind = Kind::BadMask;
        let (action, other) = if mask >> lane & 1 == 0 {
            (format!("is lane {lane}, which its mask {mask:#010x} leaves out"), None)
        } else if let Some((other, own)) = differs() {
            let action = format!("passes the mask {own:#010x}");
            (format!("names lane {other} in its mask {mask:#010x}"), Some((other, action)))
        } else if (mask & present) >> source & 1 == 0 {
            kind = if read < 32 { Kind::BadMask } else { Kind::AbsentLane };
            let why = if mask >> source & 1 == 0 {
                "leaves out"
            } else {
                "names, but which is not there"
            };
            (format!("reads lane {source}, which its mask {mask:#010x} {why}"), None)
        } else {
            return;
        };
        // A shuffle's mask is looked at first by itself, and then with the source.
        let is_echo = self.seen.contains(&(Kind::BadMask, [arrival.line.number(); 2]));
        if !is_echo && self.is_new(kind, [arrival.line; 2]) {
            let other =
                other.map(|(lane, action)| self.witness(arrival.actor(first + lane), action));
            let own = self.witness(arrival.actor(rank), action);
            self.findings.push(Finding::new(kind, [own].into_iter().chain(other).collect()));
        }
    }
}
