//! Reusing freed memory, giving it back, and allocations that are very large.

use cuport::__raw::driver_objects;
use cuport::prelude::*;
use cuport::{DeviceKind, Error, Result};

use crate::process::{own_bytes, resident_bytes};
use crate::transfers::while_busy;

const MIB: usize = 1 << 20;

#[kernel]
fn stamp(value: u32, start: usize, out: &mut [u32]) {
    out[start + global_idx().x] = value;
}

#[dual_test]
fn freed_memory_is_cached_reused_and_trimmed(stream: &Stream) -> Result<()> {
    alone!(stream, freed_memory_is_cached_reused_and_trimmed);
    let device = stream.device();
    let figures = || [device.memory().live, device.memory().cached].map(|it| it as usize / MIB);
    // On an FPGA, the first fill loads a kernel.
    drop(stream.zeros::<u8>(1)?);
    device.trim();
    let (objects, buffer) = (driver_objects(), stream.zeros::<u8>(8 * MIB)?);
    assert_eq!(figures(), [8, 0]);
    drop(buffer);
    assert_eq!(figures(), [0, 8]);

    // The stream's order makes the block safe to reuse, so the driver is not asked for another.
    let held = driver_objects();
    for round in 0..100 {
        let mut buffer = stream.zeros::<u8>(8 * MIB - round)?;
        stream.fill(buffer.view_mut(..16)?, 7)?;
    }
    assert_eq!((driver_objects(), figures()), (held, [0, 8]));
    let smaller = stream.zeros::<u8>(4 * MIB)?;
    assert_eq!((figures(), device.memory().peak), ([4, 8], 8 << 20));
    drop(smaller);
    device.trim();
    assert_eq!((driver_objects(), figures()), (objects, [0, 0]));
    Ok(())
}

#[dual_test]
fn the_cache_gives_way_before_memory_runs_out(stream: &Stream) -> Result<()> {
    alone!(stream, the_cache_gives_way_before_memory_runs_out);
    let device = stream.device();
    device.set_memory_cap(Some(32 << 20));
    for mebibytes in [10, 12, 14, 32, 9] {
        let buffer = stream.zeros::<u8>(mebibytes * MIB)?;
        let memory = device.memory();
        assert_eq!(memory.live + memory.cached + memory.free, 32 << 20);
        assert_eq!(memory.available() as usize, 32 * MIB - buffer.len());
    }
    let budget = stream.zeros::<u8>(device.memory().available() as usize)?;
    assert_fails!(stream.zeros::<u8>(1), Error::OutOfMemory { bytes: 1, free: 0, .. });
    device.set_memory_cap(None);
    assert_eq!(device.memory().total, device.info().memory_bytes);
    assert_eq!(stream.download(budget.view(..2)?)?, stream.download(&stream.zeros::<u8>(2)?)?);
    Ok(())
}

#[dual_test]
fn a_driver_without_room_fails_the_allocation_and_no_later_call(stream: &Stream) -> Result<()> {
    alone!(stream, a_driver_without_room_fails_the_allocation_and_no_later_call);
    let device = stream.device();
    // Each asks for less than the device has, so that only the driver can refuse.
    let bytes = if device.info().kind == DeviceKind::Gpu {
        device.memory().total as usize - MIB
    } else {
        let most = own_bytes("VmSize:") + (300 << 20);
        // SAFETY: it only reads the structure.
        unsafe {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: most, rlim_max: most })
        };
        400 * MIB
    };
    device.free(device.malloc::<u8>(MIB)?)?;
    assert_fails!(device.malloc::<u8>(bytes), Error::OutOfMemory { live: 0, cached: 0, .. });
    assert_eq!(stream.download(&stream.upload(&[1, 2])?)?, [1, 2]);
    Ok(())
}

#[dual_test]
fn memory_in_use_goes_to_no_other_stream(stream: &Stream) -> Result<()> {
    alone!(stream, memory_in_use_goes_to_no_other_stream);
    let other = stream.device().stream()?;
    let mut copy = stream.zeros::<u32>(1000)?;
    while_busy(stream, || {
        let passing = stream.upload(&[5; 1000])?;
        stream.copy(&mut copy, &passing)?;
        drop(passing);
        let mut rival = other.zeros::<u32>(1000)?;
        other.fill(&mut rival, 9)
    })?;
    assert_eq!(stream.download(&copy)?, [5; 1000]);
    Ok(())
}

#[dual_test]
fn a_loop_that_never_waits_keeps_few_blocks(stream: &Stream) -> Result<()> {
    alone!(stream, a_loop_that_never_waits_keeps_few_blocks);
    let device = stream.device();
    for round in 0..2000 {
        let pointer = device.malloc::<u32>(MIB / 4)?;
        // SAFETY: the one thread writes the first element.
        unsafe { stamp::launch_unchecked(stream, Grid::new(1, 1), round, 0, pointer) }?;
        device.free(pointer)?;
    }
    assert!(device.memory().cached <= 33 << 20, "{:?}", device.memory());
    Ok(())
}

#[dual_test]
fn a_large_buffer_is_resident_and_really_goes_back(stream: &Stream) -> Result<()> {
    alone!(stream, a_large_buffer_is_resident_and_really_goes_back);
    const BYTES: u64 = 520_000_000;
    let (device, is_gpu) = (stream.device(), stream.device().info().kind == DeviceKind::Gpu);
    // A GPU's figure is its driver's, which is the lower one since that counts the contexts too.
    let taken =
        || if is_gpu { device.memory().total - device.memory().free } else { resident_bytes() };
    let (before, pointer) = (taken(), device.malloc::<u8>(BYTES as usize)?);
    assert!(!is_gpu || taken() >= before + BYTES - (4 << 20), "it is not resident");
    // SAFETY: no view of it exists.
    unsafe { stream.memset(pointer, 1, BYTES as usize) }?;
    stream.synchronize()?;
    let held = taken();
    device.free(pointer)?;
    device.trim();
    // PoCL lets go of a buffer on a thread of its own.
    let has_gone = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        taken() + BYTES <= held + (4 << 20)
    };
    assert!((0..500).any(has_gone), "{held} bytes were taken, and {} still are", taken());
    println!("the figure fell by {} bytes", held - taken());
    Ok(())
}

#[dual_test]
fn offsets_pass_32_bits_or_the_error_names_the_cap(stream: &Stream) -> Result<()> {
    alone!(stream, offsets_pass_32_bits_or_the_error_names_the_cap);
    let (device, info) = (stream.device(), stream.device().info());
    let is_gpu = info.kind == DeviceKind::Gpu;
    // A GPU gets a budget as programs make them. A CPU's pages stay untouched.
    let bytes = if is_gpu { device.memory().available() / 100 * 95 } else { (1 << 32) + 4096 };
    let len = bytes as usize / 4;
    let base = match device.malloc::<u32>(len) {
        Err(error @ Error::AllocationTooLarge { .. }) => {
            let limit = info.max_allocation_bytes;
            assert!(
                limit < bytes && error.to_string().contains(&format!("CUPORT_MEMORY_CAP={limit}"))
            );
            return Ok(());
        }
        made => made?,
    };
    // SAFETY: it is freed after the view's last use.
    let mut all = unsafe { base.as_view_mut(len) }?;
    if is_gpu {
        stream.fill(&mut all, 9)?;
        assert_eq!(stream.download(all.view(len - 2..)?)?, [9, 9]);
    }
    for far in [(1 << 30) + 8, len - 16].into_iter().filter(|far| far + 16 <= len) {
        // This is where an offset that is cut to 32 bits would land.
        let near = far % (1 << 30);
        stream.fill(all.view_mut(near..near + 16)?, 1)?;
        stream.write(all.view_mut(far..far + 16)?, &[2; 16])?;
        stream.fill(all.view_mut(far + 1..far + 3)?, 3)?;
        stamp::launch(stream, Grid::new(1, 2), 4, far + 3, &mut all)?;
        stamp::launch(stream, Grid::new(1, 1), 5, 0, all.view_mut(far + 5..)?)?;
        let (low, high) = all.view_mut(..)?.split_at(far + 6)?;
        let (mut one, rest) = high.split_at(1)?;
        stream.copy(&mut one, low.view(far + 1..far + 2)?)?;
        stream.write(rest.pitched([1, 2], 2)?, &[6, 7])?;
        stream.fill(all.view_mut(far + 8..far + 9)?, 0)?;
        assert_eq!(stream.download(all.view(far..far + 10)?)?, [2, 3, 3, 4, 4, 5, 3, 6, 0, 7]);
        assert_eq!(stream.download(all.view(near..near + 16)?)?, [1; 16]);
    }
    device.free(base)
}
