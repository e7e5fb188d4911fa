//! Copies of pinned, registered and pageable memory, and the calls that must not make the host wait.

use cuport::prelude::*;
use cuport::{DeviceKind, Error, Result};
use fastrand::Rng;

use crate::streams::{churn, scramble};

/// Does some work behind a long kernel, and requires that it returns before that kernel ends. A
/// try that ends too soon is made again with a longer kernel, so only work that waits can fail.
pub fn while_busy(stream: &Stream, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let (input, mut output) = (stream.zeros(1)?, stream.zeros(1)?);
    // The reference device does all work at once.
    if stream.device().info().kind == DeviceKind::Reference {
        return work();
    }
    for shift in [20, 22, 24, 26, 28, 30] {
        churn::launch(stream, Grid::new(1, 1), 1 << shift, &input, &mut output)?;
        let end = stream.record()?;
        work()?;
        if !end.is_done()? {
            return Ok(());
        }
    }
    panic!("the host waits for the device");
}

#[kernel]
fn add(a: &[f32], b: &[f32], sum: &mut [f32]) {
    let i = global_idx().x;
    sum[i] = a[i] + b[i];
}

#[kernel]
fn multiply(a: &[f32], b: &[f32], product: &mut [f32]) {
    let i = global_idx().x;
    product[i] = a[i] * b[i];
}

#[dual_test]
fn two_streams_share_a_buffer_and_the_host_goes_on(stream: &Stream) -> Result<()> {
    alone!(stream, two_streams_share_a_buffer_and_the_host_goes_on);
    let (second, grid) = (stream.device().stream()?, Grid::new(4, 64));
    let mut d = stream.device().pinned::<f32>(256)?;
    let ramp = Vec::from_iter((0..256).map(|i| i as f32));
    while_busy(stream, || {
        let (a, b, c) = (stream.upload(&ramp)?, stream.upload(&[1.0; 256])?, second.upload(&ramp)?);
        let (mut sum, mut product) = (stream.zeros(256)?, second.zeros(256)?);
        add::launch(stream, grid, &a, &b, &mut sum)?;
        multiply::launch(&second, grid, &sum, &c, &mut product)?;
        second.read_async(&product, &mut d, 0)
    })?;
    assert!(d.iter().zip(&ramp).all(|(&d, &x)| d == (x + 1.0) * x));
    Ok(())
}

#[dual_test]
fn pinned_memory_is_ordered_between_streams_and_the_host(stream: &Stream) -> Result<()> {
    let (device, other) = (stream.device(), stream.device().stream()?);
    let mut host = device.pinned::<u32>(300)?;
    assert_eq!(*host, [0; 300]);
    let (mut input, mut output, mut echo) =
        (stream.zeros(100)?, stream.zeros(100)?, other.zeros(100)?);
    for round in 1..4 {
        host[..100].fill(round);
        stream.write_async(&mut input, &host, 0)?;
        churn::launch(stream, Grid::cover(100), 500, &input, &mut output)?;
        stream.read_async(&output, &mut host, 100)?;
        // Only the host's memory ties these to the other stream.
        other.write_async(&mut echo, &host, 100)?;
        other.read_async(&echo, &mut host, 200)?;
        assert!(host[100..] == [scramble(round, 500); 200]);
    }
    assert_fails!(stream.write_async(&mut input, &host, 201), Error::OutOfRange { end: 301, .. });
    assert_fails!(stream.read_async(&input, &mut host, usize::MAX), Error::OutOfRange { .. });
    assert_fails!(device.pinned::<u64>(usize::MAX / 2), Error::OutOfMemory { .. });
    stream.read_async(input.view(..0)?, &mut device.pinned(0)?, 0)?;
    stream.read_async(&input, &mut host, 0)
}

#[dual_test]
fn a_registered_array_keeps_its_elements_and_takes_copies(stream: &Stream) -> Result<()> {
    let mut array = Vec::from_iter(0..300_001u32);
    let mut buffer = stream.zeros(100_000)?;
    // SAFETY: it is dropped below.
    let mut pinned = unsafe { stream.device().register(&mut array[1..]) }?;
    assert!(pinned.iter().copied().eq(1..300_001));
    stream.write_async(&mut buffer, &pinned, 0)?;
    stream.read(&buffer, &mut pinned[100_000..200_000])?;
    stream.read_async(&buffer, &mut pinned, 200_000)?;
    drop(pinned);
    assert!(array[1..].chunks(100_000).all(|part| part.iter().copied().eq(1..=100_000)));
    Ok(())
}

#[dual_test]
fn staged_copies_move_every_byte_and_no_other(stream: &Stream) -> Result<()> {
    alone!(stream, staged_copies_move_every_byte_and_no_other);
    cuport::__raw::stage_on_every_device();
    let mut random = Rng::with_seed(4);
    let mut source = vec![0u8; 80 << 20];
    random.fill(&mut source[..1_000_003]);
    (1..80).for_each(|at| source.copy_within(..1_000_003, at * 1_000_003));
    let mut buffer = stream.zeros::<u8>(source.len())?;

    for len in [1, 1 << 20, (1 << 20) + 1, 5_000_001, 9_000_001, 70_000_003] {
        let (start, from) = (random.usize(1..100), &source[random.usize(..100)..][..len]);
        stream.fill(buffer.view_mut(..start + len + 1)?, 0)?;
        stream.write(buffer.view_mut(start..start + len)?, from)?;
        let mut found = vec![9; len + 5];
        stream.read(buffer.view(start - 1..start + len + 1)?, &mut found[2..len + 4])?;
        assert!(
            found[..3] == [9, 9, 0] && found[3..len + 3] == *from && found[len + 3..] == [0, 9]
        );
    }
    // Rows that are narrow, and wider than a piece, and layers that are thin and thick.
    for size @ [width, height, depth] in
        [[5, 7, 3], [601, 15_000, 1], [700_001, 4, 3], [90, 11, 9000], [999, 3000, 3]]
    {
        let (rows, host_pitch) = (height * depth, width + 5);
        let mut part = buffer.view_mut(3..)?.pitched_3d(size, width + 3, height + 1)?;
        stream.write_pitched(&mut part, &source, host_pitch)?;
        let (mut found, packed) = (vec![0; rows * (width + 1)], stream.download(&part)?);
        stream.read_pitched(&part, &mut found, width + 1)?;
        for row in 0..rows {
            let (expected, line) =
                (&source[row * host_pitch..][..width], &found[row * (width + 1)..]);
            assert!(line[..width] == *expected && line[width] == 0, "{size:?}, row {row}");
            assert!(packed[row * width..][..width] == *expected, "{size:?}, row {row}");
        }
        assert!(
            stream.download(part.row_mut(height - 1, depth - 1)?)? == packed[(rows - 1) * width..]
        );
    }
    Ok(())
}

#[dual_test]
fn small_uploads_outlast_their_source_and_their_chunk(stream: &Stream) -> Result<()> {
    const LEN: usize = 100_000;
    let (mut buffer, mut source) = (stream.zeros::<u8>(120 * LEN)?, vec![0; LEN]);
    // Uploads of this size are packed only behind a kernel.
    churn::launch(stream, Grid::new(1, 1), 1000, &stream.zeros(1)?, &mut stream.zeros(1)?)?;
    for part in 0..120 {
        source.fill(part as u8);
        stream.write(buffer.view_mut(part * LEN..(part + 1) * LEN)?, &source)?;
    }
    stream.prefetch(buffer.view(5..)?)?;
    let found = stream.download(&buffer)?;
    assert!(found.chunks(LEN).enumerate().all(|(part, bytes)| bytes == [part as u8; LEN]));
    stream.prefetch(&stream.zeros::<u8>(0)?)
}
