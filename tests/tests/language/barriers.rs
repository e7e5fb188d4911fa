//! Shared memory and barriers, above all where only some threads reach one.

use cuport::Result;
use cuport::prelude::*;

/// Launches a kernel whose last parameter is its output, checked and unchecked.
macro_rules! assert_output {
    ($stream:expr, $kernel:ident($grid:expr $(, $arg:expr)*), $expected:expr) => {{
        let expected: Vec<_> = $expected.into_iter().collect();
        let [mut a, mut b] = [(); 2].map(|()| $crate::support::zeros_like($stream, &expected));
        $kernel::launch($stream, $grid, $($arg,)* &mut a)?;
        assert_eq!($stream.download(&a)?, expected);
        // SAFETY: the same launch has just passed its checks.
        unsafe { $kernel::launch_unchecked($stream, $grid, $($arg,)* &mut b)? };
        assert_eq!($stream.download(&b)?, expected, "unchecked");
    }};
}
pub(crate) use assert_output;

#[dual_test]
fn a_tile_is_shared_by_its_block(stream: &Stream) -> Result<()> {
    #[kernel]
    fn transpose_tiles(out: &mut [usize]) {
        let tile = shared::<[usize; 9], 8>();
        let Dim3 { x, y, .. } = thread_idx();
        let first = block_idx().x * 64;
        tile[y][x] = first + y * 8 + x;
        sync_threads();
        out[first + y * 8 + x] = tile[x][y];
    }

    let expected = (0..192).map(|i| i / 64 * 64 + i % 8 * 8 + i % 64 / 8);
    assert_output!(stream, transpose_tiles(Grid::new(3, (8, 8))), expected);
    Ok(())
}

#[dual_test]
fn dynamic_shared_memory_is_sized_in_elements(stream: &Stream) -> Result<()> {
    #[kernel]
    fn three(
        #[shared] bytes: &mut [u8],
        #[shared] wide: &mut [f64],
        #[shared] none: &[Atomic<u32>],
        out: &mut [f64],
    ) {
        let fixed = shared::<u16, 5>();
        let t = thread_idx().x;
        (bytes[t], wide[t], fixed[t]) = (t as u8, t as f64 * 10.0, 100);
        sync_threads();
        let lens = bytes.len() + wide.len() + none.len();
        out[t] = bytes[4 - t] as f64 + wide[4 - t] + fixed[4 - t] as f64 + 1000.0 * lens as f64;
    }

    let expected = [12144.0, 12133.0, 12122.0, 12111.0, 12100.0];
    assert_output!(
        stream,
        three(Grid::new(1, 5), SharedLen(5), SharedLen(7), SharedLen(0)),
        expected
    );
    Ok(())
}

#[dual_test]
fn the_block_copies_a_slice_together(stream: &Stream) -> Result<()> {
    #[kernel]
    fn sums_by_tile(input: &[u32], out: &mut [u32]) {
        let tile = shared::<u32, 50>();
        for start in (0..input.len()).step_by(50) {
            let part = &input[start..input.len().min(start + 50)];
            copy_to_shared(tile, part);
            for i in (thread_rank()..part.len()).step_by(3) {
                out[thread_rank()] += tile[i];
            }
        }
    }

    let values = Vec::from_iter(0..123);
    let sum =
        |t: usize| values.chunks(50).flat_map(|part| part.iter().skip(t).step_by(3)).sum::<u32>();
    let input = stream.upload(&values)?;
    assert_output!(stream, sums_by_tile(Grid::new(1, (4, 3)), &input), (0..12).map(sum));
    Ok(())
}

#[dual_test]
fn a_barrier_orders_global_memory_too(stream: &Stream) -> Result<()> {
    #[kernel]
    fn rotate(out: &mut [usize]) {
        let t = thread_idx().x;
        out[t] = t;
        for _ in 0..5 {
            sync_threads();
            let next = out[(t + 33) % 100];
            sync_threads();
            out[t] = next;
        }
    }

    assert_output!(stream, rotate(Grid::new(1, 100)), (0..100).map(|t| (t + 165) % 100));
    Ok(())
}

#[dual_test]
fn threads_may_return_before_a_barrier(stream: &Stream) -> Result<()> {
    #[kernel]
    fn reverse_tail(out: &mut [usize]) {
        let tile = shared::<usize, 64>();
        let (t, i) = (thread_idx().x, global_idx().x);
        if i >= out.len() {
            return;
        }
        tile[t] = i;
        sync_threads();
        let live = (out.len() - (i - t)).min(64);
        out[i] = tile[live - 1 - t];
    }

    let expected = (0..64).rev().chain((64..101).rev());
    assert_output!(stream, reverse_tail(Grid::new(3, 64)), expected);
    Ok(())
}

#[dual_test]
fn threads_may_drop_out_of_a_loop_of_barriers(stream: &Stream) -> Result<()> {
    #[kernel]
    fn halving(out: &mut [usize]) {
        let tile = shared::<usize, 128>();
        let t = thread_idx().x;
        tile[t] = t;
        let mut step = 64;
        loop {
            sync_threads();
            if t >= step {
                out[t] = tile[t];
                return;
            }
            tile[t] += tile[t + step];
            step /= 2;
        }
    }

    let mut tile = Vec::from_iter(0..128);
    for step in [64, 32, 16, 8, 4, 2, 1] {
        (0..step).for_each(|t| tile[t] += tile[t + step]);
    }
    assert_output!(stream, halving(Grid::new(1, 128)), tile);
    Ok(())
}

#[dual_test]
fn a_loop_of_barriers_may_have_a_length_for_each_thread(stream: &Stream) -> Result<()> {
    #[kernel]
    fn census(out: &mut [usize]) {
        let t = thread_idx().x;
        let mut seen = 0;
        for round in 0..t % 5 {
            if (t + round) % 7 == 0 {
                continue;
            }
            seen = seen * 100 + sync_threads_count(t % 2 == 0);
        }
        out[t] = seen * 100 + sync_threads_count(true);
    }

    let attends = |t: usize, round: usize| round < t % 5 && (t + round) % 7 != 0;
    let votes = |round| (0..70).filter(|&t| attends(t, round) && t % 2 == 0).count();
    let seen = |t| {
        (0..4).filter(|&round| attends(t, round)).fold(0, |seen, round| seen * 100 + votes(round))
    };
    assert_output!(stream, census(Grid::new(1, 70)), (0..70).map(|t| seen(t) * 100 + 70));
    Ok(())
}

#[dual_test]
fn a_helper_may_hold_a_barrier_and_return_early(stream: &Stream) -> Result<()> {
    #[device]
    fn from_neighbour(value: usize, live: usize) -> usize {
        let tile = shared::<usize, 96>();
        let t = thread_idx().x;
        if t >= live {
            return 0;
        }
        tile[t] = value;
        sync_threads();
        tile[(t + 1) % live]
    }

    #[kernel]
    fn twice(live: usize, out: &mut [usize]) {
        let first = from_neighbour(thread_idx().x + 1, live);
        sync_threads();
        out[thread_idx().x] = 1000 + from_neighbour(first, live);
    }

    let expected = (0..96).map(|t| 1000 + if t < 41 { (t + 2) % 41 + 1 } else { 0 });
    assert_output!(stream, twice(Grid::new(1, 96), 41), expected);
    Ok(())
}

#[dual_test]
fn each_arm_of_a_branch_may_have_its_own_barrier(stream: &Stream) -> Result<()> {
    #[kernel]
    fn arms(out: &mut [usize]) {
        let t = thread_idx().x;
        out[global_idx().x] = match t % 3 {
            _ if block_idx().x == 1 => sync_threads_count(t < 9),
            0 => sync_threads_count(true),
            1 => 100 + sync_threads_count(t > 40),
            _ => 7,
        };
    }

    let first = (0..80).map(|t| [27, 113, 7][t % 3]);
    assert_output!(stream, arms(Grid::new(2, 80)), first.chain([9; 80]));
    Ok(())
}

#[dual_test]
fn the_block_votes(stream: &Stream) -> Result<()> {
    #[kernel]
    fn vote(out: &mut [[u32; 5]]) {
        let t = thread_rank();
        let mut rounds = 0;
        while sync_threads_any(rounds < t as u32 / 10) {
            rounds += 1;
        }
        if t > 50 {
            return;
        }
        let (any, none) = (sync_threads_any(t == 50), sync_threads_any(t == 51));
        out[t] = [
            rounds,
            any as u32,
            none as u32,
            sync_threads_all(t <= 50) as u32,
            sync_threads_all(t > 0) as u32,
        ];
    }

    assert_output!(stream, vote(Grid::new(1, (9, 4, 2))), [[7, 1, 0, 1, 0]; 51]);
    Ok(())
}
