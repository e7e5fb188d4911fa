//! Kernels for a grid, as loops of one work-item.

use super::*;

#[kernel(serial)]
pub fn scale(factor: u32, values: &mut [u32]) {
    for i in (global_idx().x..values.len()).step_by(grid_dim().x * block_dim().x) {
        values[i] *= factor;
    }
}

#[kernel(serial, block = 8)]
pub fn total(input: &[u32], out: &[Atomic<u64>]) {
    let tile = shared::<u32, 8>();
    let (t, mut sum) = (thread_idx().x, 0);
    for i in (global_idx().x..input.len()).step_by(grid_dim().x * block_dim().x) {
        sum += input[i];
    }
    tile[t % 8] = sum;
    let mut step = 4;
    while step > 0 {
        sync_threads();
        if t < step {
            tile[t % 8] += tile[(t + step) % 8];
        }
        step /= 2;
    }
    if t == 0 {
        out[0].fetch_add(tile[0] as u64);
    }
}

#[dual_test]
fn a_grid_stride_loop_takes_each_element_once(stream: &Stream) -> Result<()> {
    for len in [0, 5, 24, 101] {
        let mut values = stream.upload(&Vec::from_iter(0..len))?;
        scale::launch(stream, Grid::new(3, 8), 5, &mut values)?;
        assert_eq!(stream.download(&values)?, Vec::from_iter((0..len).map(|i| 5 * i)));
        let mut out = stream.zeros(1)?;
        total::launch(stream, Grid::new(3, 8), &values, &mut out)?;
        assert_eq!(stream.download(&out)?, [(0..len).map(|i| 5 * u64::from(i)).sum()]);
    }
    Ok(())
}

#[dual_test]
fn every_row_of_threads_runs_a_folded_loop(stream: &Stream) -> Result<()> {
    #[kernel(serial)]
    fn count(cells: &[Atomic<u32>]) {
        let mut i = global_idx().x;
        while i < cells.len() {
            cells[i].fetch_add(1);
            i += block_dim().x * grid_dim().x;
        }
    }

    assert!(!count::source(Target::Altera)?.contains("thread_x"));
    let mut cells = stream.zeros(30)?;
    count::launch(stream, Grid::new((2, 3), (4, 1, 2)), &mut cells)?;
    assert_eq!(stream.download(&cells)?, [6; 30]);
    Ok(())
}

#[dual_test]
fn threads_keep_their_variables_across_barriers(stream: &Stream) -> Result<()> {
    #[device]
    fn rotate(tile: &mut [u32], value: u32) -> u32 {
        tile[thread_rank()] = value;
        sync_threads();
        let next = tile[(thread_rank() + 1) % tile.len()];
        sync_threads();
        next
    }

    #[kernel(serial)]
    fn pass_on(mut rounds: u32, #[shared] tile: &mut [u32], out: &mut [u32]) {
        let mut seen = [0; 2];
        let last = &mut seen[thread_idx().y % 2];
        *last = thread_rank() as u32;
        while rounds > 0 {
            *last = rotate(tile, *last);
            rounds -= 1;
        }
        let odd = sync_threads_count(*last % 2 == 1) as u32;
        if thread_idx().x == 2 {
            return;
        }
        out[block_idx().y * 6 + thread_rank()] = *last + 10 * odd;
    }

    assert!(!pass_on::source(Target::Altera)?.contains("barrier("));
    let mut out = stream.zeros(12)?;
    pass_on::launch(stream, Grid::new((1, 2), (3, 2)), 2, SharedLen(6), &mut out)?;
    assert_eq!(stream.download(&out)?, [[32, 33, 0, 35, 30, 0]; 2].concat());
    pass_on::launch(stream, Grid::new(1, (3, 2)), 1, SharedLen(5), &mut out)?;
    refused(stream.synchronize(), &["index 5 is out of range for length 5"]);
    Ok(())
}

#[dual_test]
fn a_kernel_without_indices_still_runs_in_every_thread(stream: &Stream) -> Result<()> {
    #[kernel]
    fn tally(count: &[Atomic<u32>]) {
        count[0].fetch_add(1);
    }

    // A board would refuse more than one work-item for it.
    assert!(tally::source(Target::Altera)?.contains("max_global_work_dim(0)"));
    let mut count = stream.zeros(1)?;
    tally::launch(stream, Grid::new((2, 3), (5, 7)), &mut count)?;
    assert_eq!(stream.download(&count)?, [210]);
    Ok(())
}
