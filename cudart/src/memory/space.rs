//! Address space that the host cannot touch, until a part of it is opened.

use std::collections::VecDeque;
use std::ops::Range;

use parking_lot::Mutex;

use crate::status::{Result, Status};
use crate::{check, process};

/// A multiple of the size of a page on every system.
pub const PAGE: usize = 64 << 10;

/// Addresses that nothing else in the process gets.
pub struct Reservation(pub Range<usize>);

impl Reservation {
    pub fn new(bytes: usize) -> Result<Self> {
        match map_nothing(0, bytes, 0) {
            libc::MAP_FAILED => Err(no_addresses(bytes)),
            start => Ok(Self(start as usize..start as usize + bytes)),
        }
    }

    /// Room for some bytes, between two gaps so wide that stray pointers still fall into them.
    /// Returns where the bytes start too.
    pub fn around(bytes: usize) -> Result<(Self, usize)> {
        let bytes = bytes.next_multiple_of(PAGE);
        let gap = bytes.clamp(1 << 20, 1 << 30);
        let reservation = Self::new(bytes + 2 * gap)?;
        let start = reservation.0.start + gap;
        Ok((reservation, start))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the range is ours.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

/// Reservations for device memory that are not in use, by the logarithm of the bytes that they hold.
static SPARE: Mutex<[Vec<Reservation>; 31]> = Mutex::new([const { Vec::new() }; 31]);
/// The most of one size.
const MAX_SPARE: usize = 64;

/// The addresses of device memory. They are kept for reuse, as mapping them takes microseconds.
pub struct Spot {
    /// It is gone only during the drop.
    reservation: Option<Reservation>,
    /// The bytes between the gaps.
    room: usize,
}

impl Spot {
    #[inline]
    pub fn new(bytes: usize) -> Result<Self> {
        let room = match bytes.max(PAGE).next_power_of_two() {
            power if power <= 1 << 30 => power,
            _ => bytes.next_multiple_of(PAGE),
        };
        let spare = SPARE.lock().get_mut(Self::class(room)).and_then(Vec::pop);
        let reservation = spare.map_or_else(|| Reservation::around(room).map(|it| it.0), Ok)?;
        Ok(Self { reservation: Some(reservation), room })
    }

    fn class(room: usize) -> usize {
        room.next_power_of_two().ilog2() as usize
    }

    pub fn address(&self) -> usize {
        let reach = self.reach();
        reach.start + (reach.len() - self.room) / 2
    }

    /// Its addresses and those of its gaps.
    pub fn reach(&self) -> Range<usize> {
        self.reservation.as_ref().map_or(0..0, |reservation| reservation.0.clone())
    }
}

impl Drop for Spot {
    fn drop(&mut self) {
        // Under the checker addresses rest, so that a stale pointer leads to no other allocation.
        static RESTING: Mutex<VecDeque<Reservation>> = Mutex::new(VecDeque::new());
        if check::is_on() {
            let mut resting = RESTING.lock();
            resting.extend(self.reservation.take());
            if resting.len() > check::MAX_GRAVES {
                resting.pop_front();
            }
        } else if let Some(spare) = SPARE.lock().get_mut(Self::class(self.room))
            && spare.len() < MAX_SPARE
        {
            spare.extend(self.reservation.take());
        }
    }
}

fn no_addresses(bytes: usize) -> Status {
    let error = std::io::Error::last_os_error();
    let cause =
        format!("cannot map {bytes} bytes: {error}; see `ulimit -v` and `vm.max_map_count`");
    process::fail(Status::MemoryAllocation, cause)
}

fn map_nothing(start: usize, bytes: usize, flags: i32) -> *mut libc::c_void {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a fixed address is passed only for pages of our own.
    unsafe { libc::mmap(start as _, bytes, libc::PROT_NONE, flags, -1, 0) }
}

/// Reserved addresses that are ordinary memory, zero at first, until this is dropped.
///
/// It holds the pages that lie wholly among them. Those at the ends may be shared, and stay open.
pub struct Pages(Range<usize>);

impl Pages {
    /// Callers open their gaps too, since the system limits the count of separate open ranges.
    ///
    /// # Safety
    ///
    /// The addresses are in a reservation that outlasts the result, and nothing else uses them.
    pub unsafe fn open(Range { start, end }: Range<usize>) -> Result<Self> {
        // SAFETY: it only reads a number.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let first = start.next_multiple_of(page).min(end);
        let (inner, outer) = (first..(end - end % page).max(first), start - start % page);
        let pages = Self(inner.clone());
        pages.close();
        // SAFETY: the caller's contract.
        unsafe {
            if libc::mprotect(outer as _, end - outer, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(no_addresses(end - start));
            }
            for edge in [start..inner.start, inner.end..end] {
                (edge.start as *mut u8).write_bytes(0, edge.len());
            }
        }
        Ok(pages)
    }

    fn close(&self) {
        if !self.0.is_empty() {
            map_nothing(self.0.start, self.0.len(), libc::MAP_FIXED);
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.close();
    }
}
