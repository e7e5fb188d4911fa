//! A device's memory: allocating under its cap, the figures, and what is said when it runs out.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::pool::{Block, Pool};
use crate::ledger::{Ledger, Origin, Ticket, allocations};
use crate::stream::Lane;
use crate::{Device, DeviceInfo, Error, Result, exit, profile, settings};

/// The places that an error names.
const ERROR_PLACES: usize = 5;
/// The places that a report of leaks names.
const LEAK_PLACES: usize = 100;

pub struct Heap {
    pub ledger: Ledger,
    /// For pinned and managed memory, which is the host's.
    pub host_ledger: Ledger,
    pub pool: Pool,
    /// The size of the device's memory, or its cap.
    total: AtomicU64,
}

/// The figures of a device's memory in bytes, from [`Device::memory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// The size of the device's memory, or its cap if that is less.
    pub total: u64,
    /// What this process has allocated and not freed.
    pub live: u64,
    /// The most that `live` has been.
    pub peak: u64,
    /// What has been freed and is kept for reuse. [`Device::trim`] gives it back to the driver.
    pub cached: u64,
    /// What neither this process nor, as far as the driver tells, any other holds.
    pub free: u64,
}

impl MemoryUsage {
    /// What new allocations can count on: the free and the cached bytes.
    pub fn available(&self) -> u64 {
        (self.free + self.cached).min(self.total.saturating_sub(self.live))
    }
}

impl Heap {
    pub fn new(info: &DeviceInfo, cap: Option<u64>) -> Self {
        Self {
            ledger: Ledger::default(),
            host_ledger: Ledger::default(),
            pool: Pool::new(Pool::usual_limit(info)),
            total: info.memory_under(cap).into(),
        }
    }

    #[inline]
    fn total(&self) -> u64 {
        self.total.load(Relaxed)
    }
}

impl Device {
    /// How much of its memory is live, cached and free.
    ///
    /// ```
    /// let device = cuport::Device::open("reference")?;
    /// drop(device.stream()?.zeros::<u8>(4096)?);
    /// assert_eq!((device.memory().live, device.memory().cached), (0, 4096));
    /// device.trim();
    /// assert_eq!(device.memory().cached, 0);
    /// # cuport::Result::<()>::Ok(())
    /// ```
    pub fn memory(&self) -> MemoryUsage {
        let heap = self.heap();
        let (total, live, cached) = (heap.total(), heap.ledger.live(), heap.pool.bytes());
        let free = total.saturating_sub(live + cached);
        let free = self.context().free_bytes().map_or(free, |drivers| drivers.min(free));
        MemoryUsage { total, live, peak: heap.ledger.peak(), cached, free }
    }

    /// Gives the cached memory back to the driver, after waiting for the work that still uses it.
    pub fn trim(&self) {
        self.heap().pool.shrink(self, 0);
        self.staging().trim();
    }

    /// Makes the device act as if it had only so many bytes, as `CUPORT_MEMORY_CAP` does, or lifts
    /// the cap. What is live stays.
    pub fn set_memory_cap(&self, bytes: Option<u64>) {
        let heap = self.heap();
        heap.total.store(self.info().memory_under(bytes), Relaxed);
        heap.pool.shrink(self, heap.total().saturating_sub(heap.ledger.live()));
    }

    /// Enters bytes in the ledger, and has `acquire` find room for them. `None` means no room.
    #[inline]
    pub(crate) fn charge<T, E: From<Error>>(
        &self,
        bytes: usize,
        origin: Origin,
        acquire: impl FnOnce() -> Result<Option<T>, E>,
    ) -> Result<(Ticket, T), E> {
        let heap = self.heap();
        if let Some(ticket) = heap.ledger.reserve(bytes as u64, origin, heap.total())
            && let Some(room) = acquire()?
        {
            ticket.confirm(origin);
            profile::note_memory(self);
            return Ok((ticket, room));
        }
        Err(self.out_of_memory(bytes).into())
    }

    /// Refuses a size that the device never allows.
    #[inline]
    pub(crate) fn check_size(&self, bytes: u128) -> Result<usize> {
        let limit = self.info().max_allocation_bytes;
        if bytes > limit.into() {
            return Err(Error::AllocationTooLarge { device: self.to_string(), bytes, limit });
        }
        Ok(bytes as usize)
    }

    /// A block of at least one byte, which work on `lane` may use at once, and work on any other
    /// lane too if there is none. `None` means that there is no room.
    #[inline]
    pub(crate) fn obtain(&self, bytes: usize, lane: Option<&Lane>) -> Result<Option<Block>> {
        match self.heap().pool.take(bytes, lane) {
            Some(block) => Ok(Some(block)),
            None => self.obtain_new(bytes),
        }
    }

    /// A block from the driver.
    #[cold]
    pub(crate) fn obtain_new(&self, bytes: usize) -> Result<Option<Block>> {
        let heap = self.heap();
        heap.ledger.note_growth();
        heap.pool
            .shrink(self, heap.pool.limit().min(heap.total().saturating_sub(heap.ledger.live())));
        let memory = self.or_after_trim(|| self.context().allocate(bytes))?;
        Ok(memory.map(|memory| Block::new(memory, bytes)))
    }

    /// Asks the driver for memory, and if it has none, again after giving back what is cached.
    pub(crate) fn or_after_trim<T>(
        &self,
        allocate: impl Fn() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if let Some(memory) = allocate()? {
            return Ok(Some(memory));
        }
        self.trim();
        allocate()
    }

    #[cold]
    pub(crate) fn out_of_memory(&self, bytes: usize) -> Error {
        self.heap().pool.shrink(self, 0);
        let MemoryUsage { total, live, cached, free, .. } = self.memory();
        let is_capped = total < self.info().memory_bytes;
        let whole = if is_capped { "under its cap" } else { "in all" };
        let mut details =
            format!(": {live} are live, {cached} cached and {free} free, of {total} {whole}");
        let holders = self.heap().ledger.holders(ERROR_PLACES, true);
        if !holders.is_empty() {
            details += &format!(". These hold most:{holders}");
        }
        Error::OutOfMemory { device: self.to_string(), bytes, live, cached, free, details }
    }

    /// Lists the program's live allocations on standard error, if `CUPORT_LEAKS` asks for that.
    pub(crate) fn report_leaks(&self, fate: &str) {
        let Heap { ledger, host_ledger, .. } = self.heap();
        for (ledger, whose) in [(ledger, "memory on"), (host_ledger, "host memory for")] {
            let (count, bytes) = ledger.leaks();
            if count > 0 && settings::get().is_ok_and(|settings| settings.leaks) {
                let (count, holders) = (allocations(count), ledger.holders(LEAK_PLACES, false));
                exit::say(&format!(
                    "cuport: leaked {whose} {self}: {bytes} bytes in {count}, {fate}{holders}\n"
                ));
            }
        }
    }
}

impl Error {
    /// The error for host memory that cannot be had.
    pub(crate) fn host_is_full(bytes: usize) -> Self {
        let (device, details) = ("the host".into(), String::new());
        Self::OutOfMemory { device, bytes, live: 0, cached: 0, free: 0, details }
    }
}
