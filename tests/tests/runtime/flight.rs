//! The bound on the work in flight.

use cuport::__raw::driver_objects;
use cuport::prelude::*;
use cuport::{DeviceKind, Result};

use crate::process::resident_bytes;
use crate::streams::churn;

#[kernel]
fn train(weight: &mut [u32]) {
    weight[0] += 1;
}

#[dual_test]
fn launches_that_nothing_waits_for_take_bounded_memory(stream: &Stream) -> Result<()> {
    alone!(stream, launches_that_nothing_waits_for_take_bounded_memory);
    const LAUNCHES: u32 = 60_000;
    let (one, mut weight, mut spare) = (Grid::new(1, 1), stream.zeros(1)?, stream.zeros(1)?);
    train::launch(stream, one, &mut weight)?;
    churn::launch(stream, one, 1, &weight, &mut spare)?;
    stream.download(&weight)?;

    let (before, objects) = (resident_bytes(), driver_objects());
    // This keeps the device busy, so that the host would run far ahead of it.
    if stream.device().info().kind != DeviceKind::Reference {
        churn::launch(stream, one, 1 << 27, &weight, &mut spare)?;
    }
    for _ in 1..LAUNCHES {
        train::launch(stream, one, &mut weight)?;
        assert!(driver_objects() < objects + 10, "events pile up");
    }
    let growth = resident_bytes().saturating_sub(before);
    assert!(growth < 8_000_000, "host memory grew by {growth} bytes");
    assert_eq!(stream.download(&weight)?, [LAUNCHES]);
    assert_eq!(driver_objects(), objects);
    Ok(())
}
