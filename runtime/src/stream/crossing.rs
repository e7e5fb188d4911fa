//! One copy between the host and the device, its pieces, and its way through packed bytes.

use crate::Result;
use crate::backend::{BoxShape, Queue, Transfer, copy_streaming};

/// A box between the host and the device.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub transfer: Transfer,
    pub shape: BoxShape,
}

// SAFETY: threads copy parts of it that are apart, while the caller's borrow lasts.
unsafe impl Send for Crossing {}

impl Crossing {
    pub fn is_upload(&self) -> bool {
        matches!(self.transfer, Transfer::Upload { .. })
    }

    /// The start and the pitches of the host's side.
    pub fn host(&self) -> (*mut u8, [usize; 2]) {
        match self.transfer {
            Transfer::Upload { from, .. } => (from.cast_mut(), self.shape.from_pitch),
            Transfer::Download { to, .. } => (to, self.shape.to_pitch),
            Transfer::OnDevice { .. } => unreachable!("one side is the host's"),
        }
    }

    pub fn host_span(&self) -> usize {
        let ([width, rows, layers], (_, [row, layer])) = (self.shape.extent, self.host());
        (layers - 1) * layer + (rows - 1) * row + width
    }

    /// Queues the copy with packed bytes in the place of the host's side.
    pub unsafe fn queue_through(&self, queue: &dyn Queue, packed: *mut u8) -> Result<()> {
        let (mut shape, [width, rows, _]) = (self.shape, self.shape.extent);
        let transfer = match self.transfer {
            Transfer::Download { from, .. } => {
                shape.to_pitch = [width, width * rows];
                Transfer::Download { to: packed, from }
            }
            Transfer::Upload { to, .. } | Transfer::OnDevice { to, .. } => {
                shape.from_pitch = [width, width * rows];
                Transfer::Upload { to, from: packed }
            }
        };
        // SAFETY: the caller has that many packed bytes, and keeps them until the copy is done.
        unsafe { queue.copy_any(transfer, &shape, false) }
    }

    /// Copies between the host's side and packed bytes, in the direction of the crossing.
    pub unsafe fn repack(&self, mut packed: *mut u8, is_large: bool) {
        let ([width, rows, layers], (start, [row, layer])) = (self.shape.extent, self.host());
        for (z, y) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
            // SAFETY: the row lies in the host's box, and the caller has that many packed bytes.
            unsafe {
                let host = start.add(z * layer + y * row);
                if self.is_upload() {
                    packed.copy_from_nonoverlapping(host, width);
                } else if is_large && width >= 4096 {
                    copy_streaming(host, packed, width);
                } else {
                    host.copy_from_nonoverlapping(packed, width);
                }
                packed = packed.add(width);
            }
        }
    }

    /// One of the parts of at most `most` bytes that it falls into, unless it has fewer.
    pub fn piece(&self, number: usize, most: usize) -> Option<Self> {
        let BoxShape { extent: [width, rows, layers], to_pitch, from_pitch } = self.shape;
        let (wide, high) = (width.min(most), (most / width).clamp(1, rows));
        let deep = (most / (width * rows)).clamp(1, layers);
        let (across, down) = (width.div_ceil(wide), rows.div_ceil(high));
        let (x, y) = (number % across * wide, number / across % down * high);
        let z = Some(number / across / down * deep).filter(|&z| z < layers)?;
        let start = |[row, layer]: [usize; 2]| z * layer + y * row + x;
        let extent = [wide.min(width - x), high.min(rows - y), deep.min(layers - z)];
        let transfer = self.transfer.plus(start(to_pitch), start(from_pitch));
        Some(Self { transfer, shape: BoxShape { extent, ..self.shape } })
    }
}
