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

impl Checker<'_> {
    /// A thread may return before a barrier, as long as it does not go on to another.
    pub fn barrier(&mut self, arrival: &Arrival<'_>) {
        self.clocks.meet_in_block();
        let waiter = arrival.actor(arrival.group[0]);
        let mut present = arrival.group.iter().copied().peekable();
        for rank in 0..arrival.threads.len() {
            if present.next_if_eq(&rank).is_some() {
                if let Some(earlier) = self.missed[rank].take() {
                    self.diverged(
                        earlier,
                        arrival.actor(rank),
                        "skips that barrier, and waits here",
                    );
                }
            } else if arrival.has_returned(rank) {
                self.missed[rank].get_or_insert(waiter);
            } else {
                self.diverged(
                    waiter,
                    arrival.actor(rank),
                    "does not come here, and has not returned",
                );
            }
        }
    }

    fn diverged(&mut self, waiter: Actor, other: Actor, action: &str) {
        let is_ported = self.program.module.ported.is_some();
        let kind = if is_ported { Kind::DivergentBarrier } else { Kind::PartialBarrier };
        if self.is_new(kind, [waiter.line; 2]) {
            let waiter = self.witness(waiter, "waits at this barrier".into());
            self.findings
                .push(Finding::new(kind, vec![waiter, self.witness(other, action.into())]));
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
        let absent = || lanes_of(mask & !present).find(|lane| !arrival.has_returned(first + lane));
        let differs =
            || lanes_of(mask).find_map(|at| Some((at, lanes[at].filter(|it| it.0 != bits)?.0)));
        let mut kind = Kind::BadMask;
        let (action, other) = if mask >> lane & 1 == 0 {
            (format!("is lane {lane}, which its mask {mask:#010x} leaves out"), None)
        } else if let Some(other) = absent() {
            let action = "does not come here, and has not returned".to_owned();
            (format!("names lane {other} in its mask {mask:#010x}"), Some((other, action)))
        } else if let Some((other, own)) = differs() {
            let action = format!("passes the mask {own:#010x}");
            (format!("names lane {other} in its mask {mask:#010x}"), Some((other, action)))
        } else if (mask & present) >> source & 1 == 0 {
            kind = if read < 32 { Kind::BadMask } else { Kind::AbsentLane };
            let why =
                if mask >> source & 1 == 0 { "leaves out" } else { "names, but which is gone" };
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
