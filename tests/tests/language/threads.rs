//! Grids of one, two and three dimensions.

use cuport::Result;
use cuport::prelude::*;

#[device]
fn flat(at: Dim3, size: Dim3) -> usize {
    (at.z * size.y + at.y) * size.x + at.x
}

/// With a warp function, some devices run the block as one row of threads.
#[kernel]
fn locate<const WARPS: bool>(out: &mut [[Dim3; 4]]) {
    let threads = block_dim().x * block_dim().y * block_dim().z;
    let lane = if WARPS { warp_shuffle(lane_idx(), lane_idx()) } else { lane_idx() };
    let ranks = Dim3 { x: thread_rank(), y: warp_idx(), z: lane };
    let at = flat(block_idx(), grid_dim()) * threads + flat(thread_idx(), block_dim());
    out[at] = [thread_idx(), block_idx(), global_idx(), ranks];
}

fn positions([x, y, z]: [usize; 3]) -> impl Iterator<Item = Dim3> {
    (0..x * y * z).map(move |i| Dim3 { x: i % x, y: i / x % y, z: i / x / y })
}

#[dual_test]
fn every_thread_knows_its_place(stream: &Stream) -> Result<()> {
    for (b, t) in [([3, 1, 1], [70, 1, 1]), ([2, 3, 1], [16, 16, 1]), ([2, 1, 3], [5, 3, 7])] {
        let mut expected = Vec::new();
        for block in positions(b) {
            for (rank, thread) in positions(t).enumerate() {
                let (x, y, z) = (
                    block.x * t[0] + thread.x,
                    block.y * t[1] + thread.y,
                    block.z * t[2] + thread.z,
                );
                expected.push([
                    thread,
                    block,
                    Dim3 { x, y, z },
                    Dim3 { x: rank, y: rank / 32, z: rank % 32 },
                ]);
            }
        }
        let grid = Grid::new((b[0], b[1], b[2]), (t[0], t[1], t[2]));
        let (mut plain, mut warps) = (stream.zeros(expected.len())?, stream.zeros(expected.len())?);
        locate::launch::<false>(stream, grid, &mut plain)?;
        locate::launch::<true>(stream, grid, &mut warps)?;
        assert_eq!(stream.download(&plain)?, expected);
        assert_eq!(stream.download(&warps)?, expected);
    }
    Ok(())
}

#[dual_test]
fn a_cover_reaches_sizes_that_no_block_divides(stream: &Stream) -> Result<()> {
    #[kernel]
    fn count(width: usize, height: usize, depth: usize, visits: &mut [u8]) {
        let Dim3 { x, y, z } = global_idx();
        if x < width && y < height && z < depth {
            visits[(z * height + y) * width + x] += 1;
        }
    }

    for (w, h, d) in [(0, 1, 1), (1, 1, 1), (1009, 1, 1), (37, 19, 1), (33, 5, 3)] {
        let mut visits = stream.zeros(w * h * d)?;
        count::launch(stream, Grid::cover((w, h, d)), w, h, d, &mut visits)?;
        assert_eq!(stream.download(&visits)?, vec![1; w * h * d]);
    }
    Ok(())
}

#[test]
#[should_panic(expected = "start the kernel with `launch`")]
fn calling_a_kernel_on_the_host_does_not_pass_for_a_launch() {
    locate::<false>(&mut []);
}
