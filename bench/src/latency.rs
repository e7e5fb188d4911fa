//! The cost of a queued launch, against the driver's own call.

use anyhow::{Context, Result};
use cuport::{Device, Grid};

use crate::bare_cuda::BareCuda;
use crate::bare_opencl::BareOpenCl;
use crate::timing::{Batch, race};
use crate::{Row, cases, kernels};

const ROUNDS: usize = 31;
const LAUNCHES: usize = 2000;
/// The elements of the triad, which is one block.
pub const LEN: usize = 256;

/// An empty kernel, and a checked triad whose buffers change from each launch to the next.
pub fn measure(device: &Device, cuda: Option<&BareCuda>) -> Result<Vec<Row>> {
    let stream = device.stream()?;
    let set = || anyhow::Ok((stream.zeros(LEN)?, stream.zeros(LEN)?, stream.zeros(LEN)?));
    let mut sets = [set()?, set()?];
    let ours = [
        batch(
            |_| Ok(kernels::empty::launch(&stream, Grid::new(1, 1))?),
            || Ok(stream.synchronize()?),
        ),
        batch(
            |turn| {
                let (b, c, a) = &mut sets[turn % 2];
                Ok(kernels::triad::launch(&stream, Grid::new(1, LEN), &*b, &*c, a, LEN)?)
            },
            || Ok(stream.synchronize()?),
        ),
    ];

    let opencl;
    let selector = &device.info().selector;
    let (peer, theirs) = if selector.starts_with("cuda") {
        let cuda = cuda.context("the peers are not built")?;
        let bare = |launch| batch(move |_| cuda.launch(&launch), || cuda.synchronize());
        (
            "cuLaunchKernel",
            [bare(cuda.prepare(None)?), bare(cuda.prepare(cases::all(LEN, 0, 0).first())?)],
        )
    } else {
        opencl = BareOpenCl::open(selector, LEN)?;
        let wait = || opencl.synchronize();
        (
            "clEnqueueNDRangeKernel",
            [
                batch(|_| opencl.launch_empty(), wait),
                batch(|turn| opencl.launch_triad(turn % 2), wait),
            ],
        )
    };

    let mut rows = Vec::new();
    for ((name, ours), theirs) in ["launch/empty", "launch/triad"].into_iter().zip(ours).zip(theirs)
    {
        let times = race(&mut [ours, theirs], ROUNDS, LAUNCHES)?;
        let (name, device, ours, theirs) =
            (name.into(), device.to_string(), times[0] * 1e6, times[1] * 1e6);
        rows.push(Row { name, device, peer, ours, theirs, unit: "us", ratio: theirs / ours });
    }
    Ok(rows)
}

fn batch<'a>(
    mut launch: impl FnMut(usize) -> Result<()> + 'a,
    wait: impl Fn() -> Result<()> + 'a,
) -> Batch<'a> {
    Box::new(move |launches| (0..launches).try_for_each(&mut launch).and_then(|()| wait()))
}
