//! Copies and fills as a board wants them. It uses DMA only where the host's address and the
//! buffer's offset are both multiples of 64, and its driver would build a fill on the host.

use super::Fpga;
use crate::Result;
use crate::backend::opencl::queue::ClQueue;
use crate::backend::{Address, Arg, Launch, Memory, Queue, Transfer};

const LINE_BYTES: usize = size_of::<Line>();
/// The most bytes that go through the aligned copy at a time.
const PIECE_BYTES: usize = 4 << 20;

/// Host memory that DMA can start at.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Line([u8; 64]);

impl Line {
    pub const ZERO: Self = Self([0; 64]);
}

impl Fpga {
    /// # Safety
    ///
    /// As for [`Queue::fill`]. Here the pattern's size may be any that divides 64.
    pub unsafe fn fill(
        &self,
        queue: &ClQueue,
        to: Address,
        bytes: usize,
        pattern: &[u8],
    ) -> Result<()> {
        let line: [u8; LINE_BYTES] = std::array::from_fn(|at| pattern[at % pattern.len()]);
        let (bytes, one) = ((bytes as u64).to_le_bytes(), [1; 3]);
        let args = &[Arg::Pointer(to), Arg::Value(&bytes), Arg::Value(&line)];
        let launch = Launch { blocks: one, threads: one, args, report: Memory::NONE, tag: 0 };
        // SAFETY: the caller's contract. These are the parameters of the fill kernel.
        unsafe { self.origin(&queue.context)?.fill.launch(queue, &launch, [one; 2], Memory::NONE) }
    }

    /// A copy that is not aligned goes through memory that is, and blocks.
    ///
    /// # Safety
    ///
    /// As for [`Queue::copy`].
    pub unsafe fn copy(
        &self,
        queue: &ClQueue,
        transfer: Transfer,
        bytes: usize,
        blocks: bool,
    ) -> Result<()> {
        let starts = match transfer {
            Transfer::Upload { to, from } => to.offset | from as usize,
            Transfer::Download { to, from } => to as usize | from.offset,
            Transfer::OnDevice { .. } => 0,
        };
        if starts.is_multiple_of(LINE_BYTES) {
            // SAFETY: the caller's contract.
            return unsafe { queue.copy_as_given(transfer, bytes, blocks) };
        }
        // Earlier work may yet write the host's bytes.
        if !blocks {
            queue.finish()?;
        }
        let mut lines = vec![Line::ZERO; bytes.min(PIECE_BYTES) / LINE_BYTES + 2];
        let (aligned, mut done) = (lines.as_mut_ptr().cast::<u8>(), 0);
        while done < bytes {
            let mut piece = (bytes - done).min(PIECE_BYTES);
            // SAFETY: the caller's contract. The lines hold a piece and the start of its first line,
            // and each copy with them blocks.
            unsafe {
                match transfer.plus(done, done) {
                    // The rest of a line travels as the pattern of a fill.
                    Transfer::Upload { to, from } if !to.offset.is_multiple_of(LINE_BYTES) => {
                        let lead = to.offset % LINE_BYTES;
                        piece = piece.min(LINE_BYTES - lead);
                        aligned.add(lead).copy_from(from, piece);
                        self.fill(
                            queue,
                            to,
                            piece,
                            std::slice::from_raw_parts(aligned, LINE_BYTES),
                        )?;
                    }
                    Transfer::Upload { to, from } => {
                        aligned.copy_from(from, piece);
                        queue.copy_as_given(Transfer::Upload { to, from: aligned }, piece, true)?;
                    }
                    Transfer::Download { to, from } => {
                        let lead = from.offset % LINE_BYTES;
                        let from = from.memory.at(from.offset - lead);
                        queue.copy_as_given(
                            Transfer::Download { to: aligned, from },
                            lead + piece,
                            true,
                        )?;
                        to.copy_from(aligned.add(lead), piece);
                    }
                    Transfer::OnDevice { .. } => unreachable!("it needs no DMA"),
                }
            }
            done += piece;
        }
        Ok(())
    }
}
