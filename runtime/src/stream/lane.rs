//! The order between streams.
//!
//! Each operation on a stream takes the next *step* number, and each allocation keeps the last step
//! at which each stream used it and wrote it. An operation that conflicts with a step of another
//! stream makes that stream record a fence, and waits for it. So without a conflict there is no
//! fence. Whole allocations conflict, even where views of them do not overlap, because OpenCL leaves
//! it undefined when one queue changes a buffer that another uses.
//!
//! Locks are taken in this order: lanes (by their numbers), then the users of one allocation.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use super::report::{Outcome, Reports};
use crate::backend::{Fence, Memory, Queue};
use crate::memory::Allocation;
use crate::{Device, Result};

/// The part of a stream that others refer to, and that may outlive it.
pub struct Lane {
    pub device: Device,
    pub number: u64,
    pub queue: Box<dyn Queue>,
    /// The steps up to this one are done, and any failure among them has been returned.
    settled: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    step: u64,
    /// For other lanes, the last step that this one has waited for.
    followed: Vec<(Weak<Lane>, u64)>,
    reports: Reports,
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
    lane: &'a Arc<Lane>,
    state: MutexGuard<'a, State>,
}

impl Lane {
    pub fn new(device: &Device) -> Result<Arc<Self>> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Ok(Arc::new(Self {
            device: device.clone(),
            number: NEXT.fetch_add(1, Ordering::Relaxed),
            queue: device.context().queue()?,
            settled: AtomicU64::new(0),
            state: Mutex::default(),
        }))
    }

    /// Starts an operation, after all work on other lanes that it conflicts with.
    #[inline]
    pub fn begin<'a>(self: &'a Arc<Self>, uses: &[Use<'_>]) -> Result<Turn<'a>> {
        uses.iter().try_for_each(|(allocation, _)| self.device.check_owns(&allocation.device))?;
        let mut turn = self.lock();
        let mut rival = turn.claim(uses);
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
            rival = turn.claim(uses);
        }
        Ok(turn)
    }

    /// Takes a turn that uses no memory.
    #[inline]
    pub fn lock<'a>(self: &'a Arc<Self>) -> Turn<'a> {
        Turn { lane: self, state: self.state.lock() }
    }

    /// Waits for all work, takes the printed text, and returns the first failure.
    pub fn settle(self: &Arc<Self>, printed: &mut String) -> Result<()> {
        let mut turn = self.lock();
        turn.finish()?;
        let outcomes = turn.state.reports.take(printed);
        self.settled.store(turn.state.step, Ordering::Release);
        drop(turn);
        self.device.reclaim();

        // Other lanes come first: their failure may be the cause of this one's.
        let (own, others): (Vec<_>, Vec<_>) = outcomes.iter().partition(|it| it.is_from(self));
        others.into_iter().chain(own).map(|outcome| outcome.tell(self)).fold(Ok(()), Result::and)
    }

    /// As [`Self::settle`], for the last time. Failures stay, for those who go on to use the
    /// lane's output. The result is one of its own that no one has been told of.
    pub fn close(self: &Arc<Self>, printed: &mut String) -> Result<()> {
        let mut turn = self.lock();
        turn.finish()?;
        let outcomes = turn.state.reports.take(printed);
        // SAFETY: the queue is empty.
        unsafe { turn.state.reports.release(&self.device) };
        turn.state.reports.watch(&outcomes);
        if turn.state.reports.watched().is_empty() {
            self.settled.store(turn.state.step, Ordering::Release);
        }
        drop(turn);
        self.device.reclaim();
        outcomes.iter().filter(|it| it.is_from(self)).try_for_each(|outcome| outcome.untold())
    }

    fn has_settled(&self, step: u64) -> bool {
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
        self.state.reports.finish(self.lane)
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
    fn claim(&mut self, uses: &[Use<'_>]) -> Option<Arc<Lane>> {
        self.state.step += 1;
        uses.iter().find_map(|&(allocation, writes)| self.claim_one(&allocation.users, writes))
    }

    fn claim_one(&self, users: &Users, writes: bool) -> Option<Arc<Lane>> {
        let mut users = users.0.lock();
        let is_own = |user: &User| Arc::ptr_eq(&user.lane, self.lane);
        if !users.iter().all(is_own) {
            let is_ahead = |user: &&User| {
                !is_own(user)
                    && !self.is_after(&user.lane, if writes { user.used } else { user.wrote })
            };
            if let Some(rival) = users.iter().find(is_ahead) {
                return Some(rival.lane.clone());
            }
            // A write follows all earlier uses, so from now on it stands for them.
            users.retain(|user| is_own(user) || !(writes || user.lane.has_settled(user.used)));
        }
        let step = self.state.step;
        let wrote = if writes { step } else { 0 };
        match users.iter_mut().find(|user| is_own(user)) {
            Some(own) => (own.used, own.wrote) = (step, own.wrote.max(wrote)),
            None => users.push(User { lane: self.lane.clone(), used: step, wrote }),
        }
        None
    }

    /// Whether this lane's next work runs after a step of another.
    fn is_after(&self, other: &Arc<Lane>, step: u64) -> bool {
        let covers =
            |(lane, last): &(Weak<_>, _)| lane.as_ptr() == Arc::as_ptr(other) && step <= *last;
        other.has_settled(step) || self.state.followed.iter().any(covers)
    }
}

/// The lanes that have used an allocation.
#[derive(Default)]
pub struct Users(Mutex<Vec<User>>);

struct User {
    lane: Arc<Lane>,
    /// The last step that read or wrote the allocation.
    used: u64,
    /// The last step that wrote it, or 0.
    wrote: u64,
}

impl Users {
    /// Fences that follow all unfinished work on the allocation. This takes no lane's lock.
    pub fn fences(&mut self) -> Vec<Box<dyn Fence>> {
        let busy = self.0.get_mut().iter().filter(|user| !user.lane.has_settled(user.used));
        let fence = |user: &User| {
            let queue = &user.lane.queue;
            queue.record(false).inspect_err(|_| drop(queue.finish())).ok()
        };
        busy.filter_map(fence).collect()
    }
}
