//! Warps, which are 32 threads wide on every device and in blocks of every shape.

use cuport::Result;
use cuport::prelude::*;

use crate::barriers::assert_output;

/// The last has a partial warp.
const BLOCKS: [(usize, usize, usize); 4] = [(64, 1, 1), (16, 16, 1), (8, 8, 2), (5, 3, 3)];

#[device]
fn value_of<T: Number>(rank: usize) -> T {
    ((rank as i64 * 0x0123_4567_89ab + 5) % 0x7fff_ffff_ffff - 0x3fff_ffff_ffff).cast()
}

/// The threads of `rank`'s warp that take part.
fn lanes(rank: usize, takes_part: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    (rank / 32 * 32..rank / 32 * 32 + 32).filter(move |&other| takes_part(other))
}

#[kernel]
fn shuffles<T: Number>(far: usize, out: &mut [[T; 7]]) {
    let value = value_of::<T>(thread_rank());
    out[thread_rank()] = [
        warp_shuffle(value, 3),
        warp_shuffle(value, lane_idx() * 7 + 40),
        warp_shuffle_up(value, 5),
        warp_shuffle_down(value, 17),
        warp_shuffle_xor(value, 9),
        warp_shuffle_down(value, far),
        warp_shuffle_up(value, lane_idx() % 3),
    ];
}

fn shuffled<T: Number>(stream: &Stream) -> Result<()> {
    for block in BLOCKS {
        let threads = block.0 * block.1 * block.2;
        let expected = (0..threads).map(|rank| {
            let lane = rank % 32;
            let sources = [
                3,
                (lane * 7 + 40) % 32,
                lane.wrapping_sub(5),
                lane + 17,
                lane ^ 9,
                99,
                lane - lane % 3,
            ];
            let exists = |source: usize| source < 32 && rank - lane + source < threads;
            sources.map(|source| {
                value_of::<T>(if exists(source) { rank - lane + source } else { rank })
            })
        });
        assert_output!(stream, shuffles(Grid::new(1, block), (1 << 32) + 1), expected);
    }
    Ok(())
}

#[kernel]
fn reductions<T: Number>(skip: usize, out: &mut [[T; 3]]) {
    let value = value_of::<T>(thread_rank());
    if thread_rank() % 5 != skip {
        out[thread_rank()] = [warp_sum(value), warp_min(value), warp_max(value)];
    }
}

/// Sums neighbours, then neighbouring pairs, and so on.
fn tree_sum<T: Number>(values: &[Option<T>]) -> Option<T> {
    let [value] = values else {
        let (low, high) = values.split_at(values.len() / 2);
        return [tree_sum(low), tree_sum(high)].into_iter().flatten().reduce(T::add);
    };
    *value
}

fn reduced<T: Number>(stream: &Stream, sum: fn(&[Option<T>]) -> Option<T>) -> Result<()> {
    for (block, skip) in BLOCKS.into_iter().zip([9, 9, 2, 0]) {
        let threads = block.0 * block.1 * block.2;
        let takes_part = |rank: usize| rank < threads && rank % 5 != skip;
        let expected = (0..threads).map(|rank| {
            let all = Vec::from_iter(
                lanes(rank, |_| true).map(|other| takes_part(other).then(|| value_of(other))),
            );
            let values = || all.iter().flatten().copied();
            let results = [sum(&all), values().reduce(min), values().reduce(max)];
            if takes_part(rank) { results.map(Option::unwrap) } else { [T::ZERO; 3] }
        });
        assert_output!(stream, reductions(Grid::new(1, block), skip), expected);
    }
    Ok(())
}

fn wrapping_sum<T: Integer>(values: &[Option<T>]) -> Option<T> {
    values.iter().flatten().copied().reduce(T::wrapping_add)
}

macro_rules! types {
    ($($name:ident: $T:ty, $sum:ident;)*) => {$(
        #[dual_test]
        fn $name(stream: &Stream) -> Result<()> {
            shuffled::<$T>(stream)?;
            reduced::<$T>(stream, $sum)
        }
    )*};
}

types! {
    lanes_exchange_and_reduce_i8: i8, wrapping_sum;
    lanes_exchange_and_reduce_u32: u32, wrapping_sum;
    lanes_exchange_and_reduce_i64: i64, wrapping_sum;
    lanes_exchange_and_reduce_f32: f32, tree_sum;
    lanes_exchange_and_reduce_f64: f64, tree_sum;
}

#[dual_test]
fn lanes_vote(stream: &Stream) -> Result<()> {
    #[kernel]
    fn votes(out: &mut [[u32; 3]]) {
        let t = thread_rank();
        out[t] = [warp_ballot(t % 3 == 0), warp_any(t == 40) as u32, warp_all(t != 7) as u32];
    }

    for block in BLOCKS {
        let threads = block.0 * block.1 * block.2;
        let expected = (0..threads).map(|rank| {
            let ballot = lanes(rank, |t| t < threads && t % 3 == 0).map(|t| 1 << (t % 32)).sum();
            [ballot, (rank / 32 == 1) as u32, (rank >= 32) as u32]
        });
        assert_output!(stream, votes(Grid::new(1, block)), expected);
    }
    Ok(())
}

#[dual_test]
fn only_the_lanes_that_arrive_take_part(stream: &Stream) -> Result<()> {
    #[kernel]
    fn ragged(out: &mut [[u32; 4]]) {
        let t = thread_rank();
        if t % 11 == 0 {
            return;
        }
        let own = &mut out[t];
        if t % 2 == 0 {
            own[0] = warp_ballot(true);
        } else {
            own[0] = warp_shuffle_down(t as u32, 2);
        }
        for round in 0..t % 4 {
            own[1] += warp_sum(round as u32 + 1);
        }
        own[2] = warp_ballot(true);
        if warp_idx() == 1 {
            own[3] = warp_max(t as u32);
        }
    }

    let live = |t: usize| t < 90 && t % 11 != 0;
    let mask = |rank, also: fn(usize) -> bool| {
        lanes(rank, |t| live(t) && also(t)).map(|t| 1 << (t % 32)).sum()
    };
    let expected = (0..90).map(|t| {
        let below = if t % 32 < 30 && live(t + 2) { t + 2 } else { t };
        let sums =
            (0..t % 4).map(|round| (round + 1) * lanes(t, |t| live(t) && t % 4 > round).count());
        let first = if t % 2 == 0 { mask(t, |t| t % 2 == 0) } else { below as u32 };
        let all = [
            first,
            sums.sum::<usize>() as u32,
            mask(t, |_| true),
            if t / 32 == 1 { 63 } else { 0 },
        ];
        if live(t) { all } else { [0; 4] }
    });
    assert_output!(stream, ragged(Grid::new(1, (10, 9))), expected);
    Ok(())
}

#[dual_test]
fn a_block_sums_through_its_warps(stream: &Stream) -> Result<()> {
    #[kernel]
    fn total(input: &[u64], out: &[Atomic<u64>]) {
        let partial = shared::<u64, 32>();
        let mut sum = 0;
        for i in (global_idx().x..input.len()).step_by(grid_dim().x * block_dim().x) {
            sum += input[i];
        }
        for shift in (0..5).rev() {
            sum += warp_shuffle_xor(sum, 1 << shift);
        }
        if lane_idx() == 0 {
            partial[warp_idx()] = sum;
        }
        sync_threads();
        if thread_rank() < block_dim().x / WARP_SIZE {
            let sum = warp_sum(partial[lane_idx()]);
            if lane_idx() == 0 {
                out[0].fetch_add(sum);
            }
        }
    }

    let input = stream.upload(&Vec::from_iter((0..5001).map(|i| i << 30)))?;
    let sum = || {
        assert_output!(stream, total(Grid::new(3, 224), &input), [(5000 * 5001 / 2) << 30]);
        Ok(())
    };
    crate::support::unless_refused(stream, sum())
}
