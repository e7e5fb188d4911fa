//! The lanes that have used an allocation, and which of them a new use has to follow.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Lane;

#[derive(Default)]
pub struct Users(Mutex<Vec<User>>);

struct User {
    lane: Arc<Lane>,
    /// The last step that read or wrote the allocation.
    used: u64,
    /// The last step that wrote it, or 0.
    wrote: u64,
    /// The last step that even a loose lane has to follow, or 0.
    binding: u64,
}

/// One use of an allocation.
pub struct Claim<'a> {
    pub lane: &'a Arc<Lane>,
    pub step: u64,
    pub writes: bool,
    /// Whether the program itself orders this use against those of other loose lanes.
    pub is_loose: bool,
}

impl Users {
    /// Enters a use, or else names a lane to wait for. `is_after` tells whether the use comes
    /// after a step of another lane.
    #[inline]
    pub fn claim(
        &self,
        &Claim { lane, step, writes, is_loose }: &Claim<'_>,
        is_after: impl Fn(&Arc<Lane>, u64) -> bool,
    ) -> Option<Arc<Lane>> {
        let mut users = self.0.lock();
        let is_own = |user: &User| Arc::ptr_eq(&user.lane, lane);
        if !users.iter().all(is_own) {
            let last_conflict = |user: &User| match (is_loose && user.lane.is_loose, writes) {
                (true, _) => user.binding,
                (false, true) => user.used,
                (false, false) => user.wrote,
            };
            let is_ahead =
                |user: &&User| !is_own(user) && !is_after(&user.lane, last_conflict(user));
            if let Some(rival) = users.iter().find(is_ahead) {
                return Some(rival.lane.clone());
            }
            // A write that follows all earlier uses stands for them from now on.
            let stands_for_all = writes && !is_loose;
            users.retain(|it| is_own(it) || !(stands_for_all || it.lane.has_settled(it.used)));
        }
        let wrote = if writes { step } else { 0 };
        match users.iter_mut().find(|user| is_own(user)) {
            Some(own) => (own.used, own.wrote) = (step, own.wrote.max(wrote)),
            None => users.push(User { lane: lane.clone(), used: step, wrote, binding: 0 }),
        }
        None
    }

    /// Makes every other lane follow the last use by this one.
    pub fn bind(&self, lane: &Arc<Lane>) {
        let mut users = self.0.lock();
        if let Some(own) = users.iter_mut().find(|user| Arc::ptr_eq(&user.lane, lane)) {
            own.binding = own.used;
        }
    }

    /// Forgets the work that is known to be done, and tells whether the rest is all of one lane.
    #[inline]
    pub fn leave_room_for(&mut self, lane: Option<&Lane>) -> bool {
        let users = self.0.get_mut();
        users.retain(|user| !user.lane.progress.has_passed(user.used));
        users.iter().all(|user| lane.is_some_and(|lane| std::ptr::eq(lane, &*user.lane)))
    }

    /// Whether all work is done, by the driver's word.
    pub fn poll(&mut self) -> bool {
        self.0.get_mut().retain(|user| !user.lane.poll(user.used));
        self.0.get_mut().is_empty()
    }

    /// Waits for all work. This takes no lane's lock.
    pub fn wait(&mut self) {
        self.0.get_mut().drain(..).for_each(|user| user.lane.outlast(user.used));
    }

    /// The same for an allocation that is still in use.
    pub fn outlast(&self) {
        let last = Vec::from_iter(self.0.lock().iter().map(|user| (user.lane.clone(), user.used)));
        last.into_iter().for_each(|(lane, step)| lane.outlast(step));
    }

    /// Hands them over, for a block that has no owner any more.
    pub fn take(&mut self) -> Self {
        self.leave_room_for(None);
        std::mem::take(self)
    }
}
