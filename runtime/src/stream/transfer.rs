//! Making buffers, and moving their elements.

use super::copy::Host;
use crate::memory::{MemoryArg, Region};
use crate::{Buffer, Element, Error, ReadArg, Result, Stream, WriteArg, os};

/// Every method takes a buffer or any view of one. On the host, the elements of a pitched view are
/// packed row after row, unless the method takes a pitch.
impl Stream {
    /// Makes a buffer that holds a copy of `data`.
    #[track_caller]
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self, data.len())?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    #[track_caller]
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::<T>::new(self, len)?;
        self.fill_with(buffer.region(), 0u8)?;
        Ok(buffer)
    }

    /// As [`Self::zeros`], but on an FPGA the buffer lies in one bank of the board's memory, from 0
    /// to 6, which kernels reach at the same time as the others. Its bundle needs `--banks`.
    #[track_caller]
    pub fn zeros_in_bank<T: Element>(&self, len: usize, bank: u32) -> Result<Buffer<T>> {
        const BANKS: u32 = 7;
        if bank >= BANKS {
            return Err(Error::NoSuchBank { bank });
        }
        let buffer = Buffer::<T>::in_bank(self.device(), len, bank)?;
        self.fill_with(buffer.region(), 0u8)?;
        Ok(buffer)
    }

    /// Copies device memory to a new vector. This is a synchronising call.
    pub fn download<T: Element>(&self, from: impl ReadArg<T>) -> Result<Vec<T>> {
        let from = from.read_arg()?;
        let from = region(&from)?;
        let len = from.layout.count();
        let mut elements = Vec::<T>::new();
        let bytes = len * size_of::<T>();
        elements.try_reserve_exact(len).map_err(|_| Error::host_is_full(bytes))?;
        os::prefer_large_pages(elements.as_mut_ptr().cast(), bytes);
        self.copy_to_host(Host::uninit(&mut elements.spare_capacity_mut()[..len]), from)?;
        // SAFETY: the copy has written that many elements.
        unsafe { elements.set_len(len) };
        self.synchronize().map(|()| elements)
    }

    /// Copies host elements to as many on the device. `from` is free for reuse when this returns.
    pub fn write<T: Element>(&self, to: impl WriteArg<T>, from: &[T]) -> Result<()> {
        self.copy_to_device(region(&to.write_arg()?)?, Host::source(from))
    }

    /// Copies device elements to as many on the host. This is a synchronising call.
    pub fn read<T: Element>(&self, from: impl ReadArg<T>, to: &mut [T]) -> Result<()> {
        self.copy_to_host(Host::target(to), region(&from.read_arg()?)?)?;
        self.synchronize()
    }

    /// As [`Self::write`], from host rows that are `pitch` elements apart.
    pub fn write_pitched<T: Element>(
        &self,
        to: impl WriteArg<T>,
        from: &[T],
        pitch: usize,
    ) -> Result<()> {
        let to = to.write_arg()?;
        let to = region(&to)?;
        self.copy_to_device(to, Host::source(from).pitched(to.layout.extent, pitch)?)
    }

    /// As [`Self::read`], to host rows that are `pitch` elements apart.
    pub fn read_pitched<T: Element>(
        &self,
        from: impl ReadArg<T>,
        to: &mut [T],
        pitch: usize,
    ) -> Result<()> {
        let from = from.read_arg()?;
        let from = region(&from)?;
        self.copy_to_host(Host::target(to).pitched(from.layout.extent, pitch)?, from)?;
        self.synchronize()
    }

    /// Queues a copy within the device. Two pitched views need the same size; otherwise the two
    /// sides need only as many elements, and are paired row after row.
    pub fn copy<T: Element>(&self, to: impl WriteArg<T>, from: impl ReadArg<T>) -> Result<()> {
        self.copy_on_device(region(&to.write_arg()?)?, region(&from.read_arg()?)?)
    }

    /// Queues the move of a whole buffer back to the device, should its driver have moved it away.
    /// Buffers start on the device, and on CUDA they stay there.
    pub fn prefetch<T: Element>(&self, memory: impl ReadArg<T>) -> Result<()> {
        self.lane.refuse_recording("a prefetch")?;
        let memory = memory.read_arg()?;
        let allocation = region(&memory)?.allocation;
        // OpenCL allows no other use of a buffer while it moves.
        let _turn = self.lane.begin(&[(allocation, true)])?;
        if allocation.bytes > 0 {
            // SAFETY: being among its users keeps the allocation alive.
            unsafe { self.lane.queue.prefetch(allocation.memory()) }?;
        }
        self.lane.queue.flush()
    }

    /// Sets every element to `value`.
    pub fn fill<T: Element>(&self, to: impl WriteArg<T>, value: T) -> Result<()> {
        self.fill_with(region(&to.write_arg()?)?, value)
    }
}

fn region<'a>(memory: &'a MemoryArg<'_>) -> Result<Region<'a>> {
    memory.region().ok_or(Error::NullPointer)
}
