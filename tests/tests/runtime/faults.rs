//! A failure of each driver call in turn.

use cuport::__raw::{driver_objects, fail_call, stage_on_every_device};
use cuport::Result;
use cuport::prelude::*;

use crate::process::{is_child, run_on};

#[kernel]
fn double(input: &[u32], output: &mut [u32]) {
    let i = global_idx().x;
    output[i] = 2 * input[input[i] as usize];
}

/// It has a kernel of its own for each `N`.
#[kernel]
fn store<const N: u32>(out: &mut [u32]) {
    out[0] = N;
}

/// Uses every part of the runtime. Whatever it is given without an error has to be right.
fn tour(device: &Device) -> Result<()> {
    let (first, second, grid) = (device.stream()?, device.stream()?, Grid::new(1, 4));
    let start = first.record()?;
    let (input, mut output) = (first.upload(&[3, 2, 1, 0])?, second.zeros(4)?);
    double::launch(&second, grid, &input, &mut output)?;
    let mut pinned = device.pinned(4)?;
    first.read_async(&output, &mut pinned, 0)?;
    second.write_async(&mut output, &pinned, 0)?;
    assert_eq!(*pinned, [0, 2, 4, 6]);

    let graph = device.capture(|recorder| {
        recorder.fill(&mut recorder.zeros(9)?, [1u8, 2, 3])?;
        double::launch(recorder, grid, &input, &mut output)
    })?;
    first.replay(&graph)?;
    second.wait(&first.record()?)?;
    second.prefetch(&output)?;
    drop((graph, input));
    second.write(output.view_mut(..)?.pitched([1, 2], 2)?, &[7, 8])?;
    assert_eq!(first.download(&output)?, [7, 2, 8, 6]);

    let mut large = vec![5u8; (8 << 20) + 1];
    assert!(second.download(&first.upload(&large)?)? == large);
    // SAFETY: it is dropped at once.
    first.write_async(&mut first.zeros(8)?, &unsafe { device.register(&mut large) }?, 1)?;
    second.record()?.elapsed_since(&start).map(drop)
}

#[dual_test]
fn a_failure_of_any_call_leaks_nothing_and_leaves_the_device_usable(stream: &Stream) -> Result<()> {
    alone!(stream, a_failure_of_any_call_leaks_nothing_and_leaves_the_device_usable);
    stage_on_every_device();
    let device = stream.device();
    let held = || {
        device.trim();
        (driver_objects(), device.memory().live)
    };
    let (before, mut errors) = (tour(device).map(|()| held())?, 0);
    for call in 1.. {
        fail_call(call);
        errors += u64::from(tour(device).is_err());
        let is_beyond = fail_call(0);
        assert_eq!(held(), before, "after a failure of call {call}");
        if is_beyond {
            // The reference device has no driver.
            assert!(
                errors > 40 || device.info().kind == cuport::DeviceKind::Reference,
                "{errors} of {call}"
            );
            break;
        }
    }
    tour(device)
}

#[dual_test]
fn a_failure_in_a_build_or_in_the_cache_passes(stream: &Stream) -> Result<()> {
    if !is_child() {
        let folder = tempfile::tempdir().unwrap();
        let cache = [("CUPORT_KERNEL_CACHE", folder.path().to_str().unwrap())];
        // The second run finds most kernels in the cache.
        for _ in 0..2 {
            run_on(stream, test_name!(a_failure_in_a_build_or_in_the_cache_passes), &cache);
        }
        let mut files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        assert!(files.all(|file| file.extension().is_some_and(|it| it == "kernel")));
        return Ok(());
    }
    let mut out = stream.zeros(1)?;
    stream.synchronize()?;
    macro_rules! each {
        ($($call:literal)*) => {$(
            let objects = driver_objects();
            fail_call($call);
            let first = store::launch::<$call>(stream, Grid::new(1, 1), &mut out);
            fail_call(0);
            first.or_else(|_| store::launch::<$call>(stream, Grid::new(1, 1), &mut out))?;
            assert_eq!(stream.download(&out)?, [$call]);
            // There is the kernel, and perhaps a report buffer and a chunk.
            assert!(driver_objects() <= objects + if $call == 1 { 3 } else { 1 });
        )*};
    }
    each!(1 2 3 4 5 6 7);
    Ok(())
}
