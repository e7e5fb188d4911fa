//! The free parts of a range of offsets.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct FreeRanges {
    /// From each start to its end. No two touch.
    ends: BTreeMap<usize, usize>,
    /// The same as lengths and starts.
    by_length: BTreeSet<(usize, usize)>,
    total: usize,
}

impl FreeRanges {
    /// Takes the start of the smallest part that is long enough.
    pub fn take(&mut self, len: usize) -> Option<Range<usize>> {
        let &(found, start) = self.by_length.range((len, 0)..).next()?;
        self.remove(start..start + found);
        if found > len {
            self.insert(start + len..start + found);
        }
        Some(start..start + len)
    }

    /// Takes a range if it is just one part.
    pub fn take_whole(&mut self, range: Range<usize>) -> bool {
        let is_part = self.ends.get(&range.start) == Some(&range.end);
        if is_part {
            self.remove(range);
        }
        is_part
    }

    /// The length of all parts.
    pub fn total(&self) -> usize {
        self.total
    }

    /// Adds a range, none of which is free.
    pub fn give(&mut self, Range { mut start, mut end }: Range<usize>) {
        if let Some((&before, _)) = self.ends.range(..start).next_back().filter(|it| *it.1 == start)
        {
            self.remove(before..start);
            start = before;
        }
        if let Some(&after) = self.ends.get(&end) {
            self.remove(end..after);
            end = after;
        }
        self.insert(start..end);
    }

    fn insert(&mut self, range: Range<usize>) {
        self.total += range.len();
        self.ends.insert(range.start, range.end);
        self.by_length.insert((range.len(), range.start));
    }

    fn remove(&mut self, range: Range<usize>) {
        self.total -= range.len();
        self.ends.remove(&range.start);
        self.by_length.remove(&(range.len(), range.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taken_ranges_are_apart_and_join_again() {
        let (mut free, mut random) = (FreeRanges::default(), fastrand::Rng::with_seed(7));
        free.give(0..1000);
        let mut taken: Vec<Range<usize>> = Vec::new();
        for _ in 0..2000 {
            match free.take(random.usize(1..90)) {
                Some(new) => {
                    assert!(new.end <= 1000);
                    assert!(taken.iter().all(|old| old.end <= new.start || new.end <= old.start));
                    taken.push(new);
                }
                None => free.give(taken.swap_remove(random.usize(..taken.len()))),
            }
        }
        taken.into_iter().for_each(|range| free.give(range));
        assert_eq!(free.take(1000), Some(0..1000));
    }
}
