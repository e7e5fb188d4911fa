//! The shapes of launches, and their limits.

use cuport::prelude::*;
use cuport::{Error, Result};

/// Counts its threads, and writes the size of a block.
#[kernel]
fn census(threads: &[Atomic<u32>], block: &mut [usize]) {
    threads[0].fetch_add(1);
    if global_idx().x + global_idx().y + global_idx().z == 0 {
        block[0] = block_dim().x;
        block[1] = block_dim().y;
        block[2] = block_dim().z;
    }
}

fn count(stream: &Stream, grid: Grid) -> Result<(u32, Vec<usize>)> {
    let (mut threads, mut block) = (stream.zeros::<u32>(1)?, stream.zeros(3)?);
    census::launch(stream, grid, &mut threads, &mut block)?;
    Ok((stream.download(&threads)?[0], stream.download(&block)?))
}

#[dual_test]
fn grids_start_the_threads_that_they_say(stream: &Stream) -> Result<()> {
    assert_eq!(count(stream, Grid::new((2, 3u32, 2usize), (5, 1, 3)))?, (180, vec![5, 1, 3]));
    assert_eq!(count(stream, Grid::tiles((17, 4), (16, 2)))?, (128, vec![16, 2, 1]));
    assert_eq!(count(stream, Grid::cover(257usize))?, (512, vec![256, 1, 1]));
    assert_eq!(count(stream, Grid::cover((33, 8)))?, (512, vec![32, 8, 1]));
    assert_eq!(count(stream, Grid::cover((1, 1, 3)))?, (512, vec![32, 4, 2]));
    let most = stream.device().info().max_block_threads;
    assert_eq!(count(stream, Grid::new(1, most))?.0, most as u32);
    Ok(())
}

#[dual_test]
fn an_empty_grid_runs_nothing(stream: &Stream) -> Result<()> {
    for grid in [Grid::cover(0), Grid::new((4, 0), 32), Grid::new(4, 0), Grid::tiles((9, 0), 8)] {
        assert_eq!(count(stream, grid)?, (0, vec![0; 3]), "{grid:?}");
    }
    Ok(())
}

#[dual_test]
fn limits_are_errors_with_the_numbers(stream: &Stream) -> Result<()> {
    let run = |grid| count(stream, grid);
    let most = stream.device().info().max_block_threads;
    assert_fails!(run(Grid::cover(-5)), Error::NegativeGrid { axis: 'x', size: -5, .. });
    assert_fails!(run(Grid::new(1, (4, -1))), Error::NegativeGrid { axis: 'y', size: -1, .. });
    assert_fails!(run(Grid::new(1, (1, 1, 65))), Error::BlockShape { axis: 'z', threads: 65, .. });
    assert_fails!(run(Grid::tiles(9, 0)), Error::BlockShape { axis: 'x', threads: 0, .. });
    assert_fails!(
        run(Grid::new(1, (33, 32))),
        Error::BlockTooLarge { kernel, threads: 1056, limit, .. } if kernel == "census" && limit == most
    );
    assert_fails!(run(Grid::new(1, (1u64 << 32, 1u64 << 32))), Error::BlockTooLarge { .. });
    assert_fails!(
        run(Grid::new((1, 65536), 1)),
        Error::GridTooLarge { axis: 'y', blocks: 65536, limit: 65535, .. }
    );
    assert_fails!(run(Grid::new(1u32 << 31, 1)), Error::GridTooLarge { axis: 'x', .. });
    assert_fails!(run(Grid::cover(usize::MAX)), Error::GridTooLarge { axis: 'x', .. });
    Ok(())
}

#[dual_test]
fn static_shared_memory_is_limited(stream: &Stream) -> Result<()> {
    #[kernel]
    fn hoard(out: &mut [u32]) {
        let tile = shared::<u32, { 1 << 24 }>();
        tile[out.len()] = 1;
        sync_threads();
        out[0] = tile[1];
    }

    assert_fails!(
        hoard::launch(stream, Grid::new(1, 1), &mut stream.zeros(1)?),
        Error::SharedMemoryTooLarge { bytes, .. } if bytes >= 4 << 24
    );
    Ok(())
}
