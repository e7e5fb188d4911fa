//! The order between streams.
//!
//! Each operation on a stream takes the next *step* number, and each allocation keeps the last step
//! at which each stream used it and wrote it. An operation that conflicts with a step of another
//! stream makes that stream record a fence, and waits for it. So without a conflict there is no
//! fence. Whole allocations conflict, even where views of them do not overlap, because OpenCL leaves
//! it undefined when one queue changes a buffer that another uses.
//!
//! The work in flight is bounded: a lane that runs far ahead waits for an older fence, which leaves
//! the device plenty to do.
//!
//! Locks are taken in this order: lanes (by their numbers), then the debt or the users of one
//! allocation, the pool, and a lane's fences.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use super::graph::Tape;
use super::progress::Progress;
use super::report::{Outcome, Reports};
use super::route::Ring;
use super::users::Claim;
use crate::backend::{Fence, Memory, Queue};
use crate::memory::Allocation;
use crate::profile::{Activity, Track};
use crate::{Device, Error, Result};

/// A lane that is not waited for records a fence after this many steps.
const STRIDE: u64 = 512;
/// It then waits until no more than this many are in flight.
const MAX_AHEAD: u64 = 4 * STRIDE;

/// What a lane is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It runs work, and is ordered after every conflicting use of memory.
    Ordered,
    /// It runs work. As in CUDA, the program orders it against other such lanes, where the driver
    /// allows that.
    Loose,
    /// It runs work without a bound on what is in flight, for benchmarks to compare with.
    Unbounded,
    /// It runs nothing, and keeps its work for a graph.
    Recorder,
}

/// The part of a stream that others refer to, and that may outlive it.
pub struct Lane {
    pub device: Device,
    pub number: u64,
    pub queue: Box<dyn Queue>,
    pub progress: Progress,
    pub is_loose: bool,
    role: Role,
    track: Option<Arc<Track>>,
    /// The steps up to this one are done, and any failure among them has been returned.
    settled: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    step: u64,
    /// The step after which the work in flight was last bounded.
    bounded: u64,
    /// The step after which the queue was last seen to be empty.
    finished: u64,
    /// Whether work of unknown length has been queued since then: a kernel, or a wait for another lane.
    may_be_busy: bool,
    /// For other lanes, the last step that this one has waited for.
    followed: Vec<(Weak<Lane>, u64)>,
    reports: Reports,
    ring: Ring,
    tape: Option<Tape>,
}

/// A point in a lane, with all that those who wait for it need to know.
pub struct Mark {
    pub fence: Box<dyn Fence>,
    lane: Weak<Lane>,
    step: u64,
    outcomes: Vec<Arc<Outcome>>,
}

/// An allocation, and whether an operation writes it.
pub type Use<'a> = (&'a Allocation, bool);

/// The right to add one operation to a lane's queue.
pub struct Turn<'a> {
    pub(super) lane: &'a Arc<Lane>,
    state: MutexGuard<'a, State>,
}

impl Lane {
    pub fn new(device: &Device, role: Role) -> Result<Arc<Self>> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (number, context) = (NEXT.fetch_add(1, Ordering::Relaxed), device.context());
        let (track, tape) =
            (Track::new(device, number), (role == Role::Recorder).then(Tape::default));
        Ok(Arc::new(Self {
            device: device.clone(),
            number,
            queue: context.queue(track.is_some())?,
            progress: Progress::default(),
            is_loose: role == Role::Loose && context.shares_allocations(),
            role,
            track,
            settled: AtomicU64::new(0),
            state: Mutex::new(State { tape, ..State::default() }),
        }))
    }

    /// Starts an operation, after all work on other lanes that it conflicts with.
    #[inline]
    pub fn begin<'a>(self: &'a Arc<Self>, uses: &[Use<'_>]) -> Result<Turn<'a>> {
        self.begin_steps(uses, 1)
    }

    /// The same for an operation that counts as several.
    #[inline]
    pub fn begin_steps<'a>(self: &'a Arc<Self>, uses: &[Use<'_>], steps: u64) -> Result<Turn<'a>> {
        for &(allocation, _) in uses {
            self.device.check_owns(&allocation.device)?;
            if allocation.debt.is_open() && self.role != Role::Recorder {
                self.pay(allocation)?;
            }
        }
        self.enter(uses, steps)
    }

    /// Clears the bytes that an allocation owes, ahead of all later work on any lane.
    #[cold]
    fn pay(self: &Arc<Self>, allocation: &Allocation) -> Result<()> {
        let mut turn = self.enter(&[(allocation, true)], 1)?;
        allocation.debt.pay(|range| {
            allocation.users.bind(self);
            let width = if (range.start | range.end).is_multiple_of(4) { 4 } else { 1 };
            // SAFETY: a debt lies within its allocation, which the turn has claimed.
            unsafe { turn.fill(allocation.memory().at(range.start), range.len(), &[0; 4][..width]) }
        })
    }

    #[inline]
    fn enter<'a>(self: &'a Arc<Self>, uses: &[Use<'_>], steps: u64) -> Result<Turn<'a>> {
        let mut turn = self.lock();
        if let Some(tape) = turn.tape() {
            tape.note(uses);
            return Ok(turn);
        }
        if turn.state.step - turn.state.bounded >= STRIDE {
            turn.bound()?;
        }
        let mut rival = turn.claim(uses, steps);
        while let Some(other) = rival {
            drop(turn);
            // Holding the other lane until the next claim keeps it from getting in between.
            let theirs;
            if self.number < other.number {
                (turn, theirs) = (self.lock(), other.lock());
            } else {
                (theirs, turn) = (other.lock(), self.lock());
            }
            turn.follow(&theirs.mark(false)?)?;
            rival = turn.claim(uses, 1);
        }
        Ok(turn)
    }

    /// Takes a turn that uses no memory.
    #[inline]
    pub fn lock<'a>(self: &'a Arc<Self>) -> Turn<'a> {
        Turn { lane: self, state: self.state.lock() }
    }

    /// The last step, unless an operation is being added.
    pub(super) fn last_queued(&self) -> Option<u64> {
        self.state.try_lock().map(|state| state.step)
    }

    pub fn is_profiled(&self) -> bool {
        self.track.is_some()
    }

    /// Adds commands to the queue, and times them if there is a profile. The caller has a turn.
    #[inline]
    pub fn run(
        &self,
        activity: impl FnOnce() -> Activity,
        mut commands: impl FnMut(&dyn Queue) -> Result<()>,
    ) -> Result<()> {
        let Some(track) = &self.track else { return commands(&*self.queue) };
        if let Some(span) = self.queue.measure(&mut || commands(&*self.queue))? {
            track.add(activity(), span);
        }
        Ok(())
    }

    /// Fails if the lane records a graph, which has no place for such a call.
    #[inline]
    pub fn refuse_recording(&self, call: &'static str) -> Result<()> {
        if self.role == Role::Recorder { Err(Error::NotRecordable { call }) } else { Ok(()) }
    }

    /// Waits for all work, takes the printed text, and returns the first failure.
    pub fn settle(self: &Arc<Self>, printed: &mut String) -> Result<()> {
        let mut turn = self.lock();
        turn.finish()?;
        let outcomes = turn.state.reports.take(printed);
        self.settled.store(turn.state.step, Ordering::Release);
        drop(turn);
        self.device.heap().pool.tidy(&self.device);

        // Other lanes come first: their failure may be the cause of this one's.
        let (own, others): (Vec<_>, Vec<_>) = outcomes.iter().partition(|it| it.is_from(self));
        others.into_iter().chain(own).map(|outcome| outcome.tell(self)).fold(Ok(()), Result::and)
    }

    /// As [`Self::settle`], for the last time. Failures stay, for those who go on to use the
    /// lane's output. The result is one of its own that no one has been told of.
    pub fn close(self: &Arc<Self>, printed: &mut String) -> Result<()> {
        let mut turn = self.lock();
        // The buffers have to go even after a failure, and a second try may still read the report.
        let finished = turn.finish().or_else(|error| turn.finish().and(Err(error)));
        turn.note_finished();
        let outcomes = turn.state.reports.take(printed);
        // SAFETY: the queue is empty, or the device is lost.
        unsafe { turn.state.reports.release(&self.device) };
        turn.state.reports.watch(&outcomes);
        if turn.state.reports.watched().is_empty() {
            self.settled.store(turn.state.step, Ordering::Release);
        }
        drop(turn);
        self.device.heap().pool.tidy(&self.device);
        finished?;
        outcomes.iter().filter(|it| it.is_from(self)).try_for_each(|outcome| outcome.untold())
    }

    pub(super) fn has_settled(&self, step: u64) -> bool {
        step <= self.settled.load(Ordering::Acquire)
    }
}

impl Turn<'_> {
    /// The report buffer for a kernel that is about to be launched.
    #[inline]
    pub fn report(&mut self) -> Result<Memory> {
        self.state.reports.open(self.lane)
    }

    /// Waits for all work, and reads the report if a kernel may have written to it.
    pub fn finish(&mut self) -> Result<()> {
        let is_idle = self.state.finished == self.state.step;
        self.state.reports.finish(self.lane, is_idle).map(|()| self.note_finished())
    }

    /// Notes that all work is done.
    pub(super) fn note_finished(&mut self) {
        let (lane, state) = (self.lane, &mut *self.state);
        (state.finished, state.bounded, state.may_be_busy) = (state.step, state.step, false);
        lane.progress.pass(state.step);
        state
            .ring
            .take()
            .into_iter()
            .for_each(|(chunk, _)| lane.device.staging().give(chunk, None));
        lane.track.iter().for_each(|track| track.collect());
    }

    /// Waits until the work in flight is within its bound.
    #[cold]
    fn bound(&mut self) -> Result<()> {
        let step = self.state.step;
        self.state.bounded = step;
        if self.lane.role == Role::Unbounded {
            return Ok(());
        }
        self.lane.fence_after(step)?;
        // The FPGA emulator keeps 4 KiB for each command, and a board's kernels are long.
        let ahead = if self.lane.device.info().fpga { STRIDE } else { MAX_AHEAD };
        self.lane.wait_past(step.saturating_sub(ahead))
    }

    #[inline]
    pub(super) fn note_long_work(&mut self) {
        self.state.may_be_busy = true;
    }

    /// Whether a command that blocks could have long to wait.
    pub(super) fn may_be_busy(&self) -> bool {
        self.state.may_be_busy
    }

    pub(super) fn step(&self) -> u64 {
        self.state.step
    }

    /// Where the lane keeps its work, if it records a graph.
    #[inline]
    pub(super) fn tape(&mut self) -> Option<&mut Tape> {
        self.state.tape.as_mut()
    }

    pub(super) fn ring(&mut self) -> &mut Ring {
        &mut self.state.ring
    }

    /// Marks the end of the lane's work so far.
    pub fn mark(&self, timed: bool) -> Result<Mark> {
        Ok(Mark {
            fence: self.lane.queue.record(timed)?,
            lane: Arc::downgrade(self.lane),
            step: self.state.step,
            outcomes: self.state.reports.watched().to_vec(),
        })
    }

    /// Makes later work wait for a mark of the same device.
    pub fn follow(&mut self, mark: &Mark) -> Result<()> {
        if self.state.step - self.state.bounded >= STRIDE {
            self.bound()?;
        }
        self.state.step += 1;
        self.note_long_work();
        self.lane.queue.wait(&*mark.fence)?;
        let State { followed, reports, .. } = &mut *self.state;
        followed.retain(|(lane, step)| lane.upgrade().is_some_and(|lane| !lane.has_settled(*step)));
        match followed.iter_mut().find(|(lane, _)| lane.ptr_eq(&mark.lane)) {
            Some((_, step)) => *step = mark.step.max(*step),
            None => followed.push((mark.lane.clone(), mark.step)),
        }
        reports.watch(&mark.outcomes);
        Ok(())
    }

    /// Enters a new step among the users of each allocation, or stops at a lane to wait for.
    #[inline]
    fn claim(&mut self, uses: &[Use<'_>], steps: u64) -> Option<Arc<Lane>> {
        self.state.step += steps;
        let (lane, step) = (self.lane, self.state.step);
        uses.iter().find_map(|&(allocation, writes)| {
            let claim =
                Claim { lane, step, writes, is_loose: lane.is_loose && allocation.is_loose };
            allocation.users.claim(&claim, |other, step| self.is_after(other, step))
        })
    }

    /// Whether this lane's next work runs after a step of another.
    fn is_after(&self, other: &Arc<Lane>, step: u64) -> bool {
        let covers =
            |(lane, last): &(Weak<_>, _)| lane.as_ptr() == Arc::as_ptr(other) && step <= *last;
        other.has_settled(step) || self.state.followed.iter().any(covers)
    }
}
