//! What is known of a buffer's bytes from launch to launch.

use std::collections::BTreeMap;
use std::ops::Range;

/// A bit for each byte that has been written.
#[derive(Default)]
pub struct Written(Vec<u64>);

/// Each word of bits that a range has a part of, and the bits of that part.
#[inline(always)]
fn words(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..if start < end { end.div_ceil(64) } else { 0 }).map(move |at| {
        let (low, high) = (start.max(at * 64) - at * 64, end.min(at * 64 + 64) - at * 64);
        (at, u64::MAX >> (64 - (high - low)) << low)
    })
}

impl Written {
    pub fn new(bytes: usize) -> Self {
        Self(vec![0; bytes.div_ceil(64)])
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Whether it has a written byte, or no byte at all.
    #[inline(always)]
    pub fn any(&self, range: Range<usize>) -> bool {
        range.is_empty()
            || self.0[range.start / 64] >> (range.start % 64) & 1 != 0
            || self.find(range, true).is_some()
    }

    #[inline(always)]
    pub fn set(&mut self, range: Range<usize>) {
        words(range).for_each(|(at, bits)| self.0[at] |= bits);
    }

    fn unset(&mut self, range: Range<usize>) {
        words(range).for_each(|(at, bits)| self.0[at] &= !bits);
    }

    /// The first byte of a range that is written, or that is not.
    fn find(&self, range: Range<usize>, is_written: bool) -> Option<usize> {
        words(range).find_map(|(at, bits)| {
            let found = if is_written { self.0[at] } else { !self.0[at] } & bits;
            (found != 0).then(|| at * 64 + found.trailing_zeros() as usize)
        })
    }
}

/// Which bytes of a buffer are allocated, and which have been written.
#[derive(Default)]
pub struct Shadow {
    /// The end of each allocation, by its start.
    live: BTreeMap<usize, usize>,
    /// The allocation that was last looked up.
    last: Range<usize>,
    pub(super) written: Written,
}

impl Shadow {
    /// For a buffer that holds no allocation yet.
    pub fn new(bytes: usize) -> Self {
        Self { written: Written::new(bytes), ..Self::default() }
    }

    /// Makes a range an allocation, of which nothing is written.
    pub fn allocate(&mut self, range: Range<usize>) {
        self.live.insert(range.start, range.end);
        self.written.unset(range);
    }

    /// Ends the allocation that starts here.
    pub fn free(&mut self, start: usize) {
        self.live.remove(&start);
        self.last = 0..0;
    }

    /// Notes a write by the host.
    pub fn write(&mut self, range: Range<usize>) {
        self.written.set(range);
    }

    /// The parts of a range that have not been written, in order.
    pub fn unwritten(
        &self,
        Range { mut start, end }: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let first = self.written.find(start..end, false)?;
            start = self.written.find(first..end, true).unwrap_or(end);
            Some(first..start)
        })
    }

    /// Notes that bytes have been copied from ones that were not written.
    pub fn spoil(&mut self, range: Range<usize>) {
        self.written.unset(range);
    }

    #[inline(always)]
    pub(super) fn is_live(&mut self, range: Range<usize>) -> bool {
        if range.start < self.last.start || self.last.end < range.end {
            let found = self.live.range(..=range.start).next_back();
            self.last = found.map_or(0..0, |(&start, &end)| start..end);
        }
        range.end <= self.last.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unwritten_parts_are_exact_across_words() {
        let mut shadow = Shadow::new(300);
        [3..64, 70..71, 127..257].into_iter().for_each(|range| shadow.write(range));
        shadow.spoil(190..194);
        let parts: Vec<_> = shadow.unwritten(1..299).collect();
        assert_eq!(parts, [1..3, 64..70, 71..127, 190..194, 257..299]);
        assert!(shadow.written.any(60..70) && !shadow.written.any(64..70));
    }
}
