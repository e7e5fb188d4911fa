//! What reaches a kernel: buffers, views and pointers.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each kernel is given a length that exists")]

use cuport::prelude::*;
use cuport::{DevicePtr, Error, Result};

#[kernel]
fn add_scaled(a: u32, x: &[u32], y: &mut [u32]) {
    let i = global_idx().x;
    if i < x.len() && i < y.len() {
        y[i] += a * x[i];
    }
}

#[kernel]
fn measure(x: &[u8], len: &mut [usize]) {
    len[0] = x.len();
}

#[dual_test]
fn views_start_at_any_element(stream: &Stream) -> Result<()> {
    let host = Vec::from_iter(1..=70u32);
    let (x, mut y, mut expected) = (stream.upload(&host)?, stream.zeros(70)?, [0; 70]);
    for from in 0..=70 {
        let (to, a) = (from * 3 % 70, from as u32 / 2);
        add_scaled::launch(stream, Grid::cover(70), a, x.view(from..)?, y.view_mut(to..)?)?;
        expected[to..].iter_mut().zip(&host[from..]).for_each(|(y, x)| *y += a * x);
    }
    assert_eq!(stream.download(&y)?, expected);
    Ok(())
}

#[dual_test]
fn one_buffer_is_input_and_output(stream: &Stream) -> Result<()> {
    let mut buffer = stream.upload(&[1, 2, 3, 10, 20, 30, 40])?;
    let (head, mut tail) = buffer.split_at_mut(3)?;
    add_scaled::launch(stream, Grid::cover(4), 2, &head, &mut tail)?;
    add_scaled::launch(stream, Grid::cover(4), 1, tail.view(2..)?, head)?;
    assert_eq!(stream.download(&buffer)?, [37, 42, 3, 12, 24, 36, 40]);
    Ok(())
}

#[dual_test]
fn each_launch_sees_the_buffers_of_its_time(stream: &Stream) -> Result<()> {
    // A driver may give each new buffer the handle of the one before.
    let mut sum = stream.zeros(1)?;
    for round in 1..=20 {
        add_scaled::launch(
            stream,
            Grid::cover(1),
            1,
            &stream.upload(&vec![round; round as usize])?,
            &mut sum,
        )?;
        assert_eq!(stream.download(&sum)?, [round * (round + 1) / 2]);
    }
    Ok(())
}

#[dual_test]
fn lengths_follow_the_argument(stream: &Stream) -> Result<()> {
    let (bytes, mut lens) = (stream.zeros::<u8>(50)?, stream.zeros(5)?);
    let (one, pointer) = (Grid::new(1, 1), stream.device().malloc::<u8>(9)?);
    stream.fill(&mut lens, 99)?;
    measure::launch(stream, one, &stream.zeros(0)?, lens.view_mut(0..)?)?;
    measure::launch(stream, one, bytes.view(1..)?.pitched([3, 4], 10)?, lens.view_mut(1..)?)?;
    unsafe {
        measure::launch_unchecked(stream, one, pointer + 2, lens.view_mut(2..)?)?;
        measure::launch_unchecked(stream, one, pointer + 9, lens.view_mut(3..)?)?;
        measure::launch_unchecked(stream, one, DevicePtr::null(), lens.view_mut(4..)?)?;
    }
    assert_eq!(stream.download(&lens)?, [0, 33, 7, 0, 0]);
    stream.device().free(pointer)
}

#[dual_test]
fn a_computed_pointer_reaches_a_kernel_at_every_offset(stream: &Stream) -> Result<()> {
    #[kernel]
    fn stamp(value: u16, cell: &mut [u16]) {
        cell[0] += value;
    }

    let (planes, rows, cols) = (3, 5, 7);
    let len = planes * rows * cols;
    let base = stream.device().malloc::<u16>(len)?;
    unsafe { stream.memset(base, 0, len) }?;
    for (plane, row, col) in (0..len).map(|i| (i / cols / rows, i / cols % rows, i % cols)) {
        let cell = base + (plane * rows + row) * cols + col;
        let value = (100 * plane + 10 * row + col) as u16;
        unsafe { stamp::launch_unchecked(stream, Grid::new(1, 1), value, cell) }?;
    }
    let expected = (0..300).filter(|value| value / 10 % 10 < 5 && value % 10 < 7);
    assert_eq!(stream.download(unsafe { base.as_view(len) }?)?, Vec::from_iter(expected));
    stream.device().free(base)
}

#[dual_test]
fn one_pointer_may_be_read_and_written(stream: &Stream) -> Result<()> {
    #[kernel]
    fn twice(x: &[u32], y: &mut [u32]) {
        let i = global_idx().x;
        y[i] = x[i] + 1;
        y[i] = x[i] * 2;
    }

    let base = stream.device().malloc::<u32>(4)?;
    let mut host = [1, 2, 3, 4];
    unsafe {
        stream.memcpy(base, &host, 4)?;
        twice::launch_unchecked(stream, Grid::new(1, 4), base, base)?;
        stream.memcpy(&mut host, base, 4)?;
    }
    assert_eq!(host, [4, 6, 8, 10]);
    stream.device().free(base)
}

#[dual_test]
fn bad_memory_never_reaches_a_kernel(stream: &Stream) -> Result<()> {
    let (base, mut y) = (stream.device().malloc::<u32>(4)?, stream.zeros(4)?);
    let mut launch =
        |x| unsafe { add_scaled::launch_unchecked(stream, Grid::cover(4), 1, x, &mut y) };
    assert_fails!(launch(base + 5), Error::PointerOutOfRange { offset: 20, size: 16, .. });
    assert_fails!(launch((base.cast::<u8>() + 1).cast()), Error::Misaligned { offset: 1, .. });
    stream.device().free(base)?;
    assert_fails!(launch(base), Error::UseAfterFree { .. });

    let foreign = Device::open("reference")?.stream()?.zeros(4)?;
    if foreign.device() != stream.device() {
        let launched = add_scaled::launch(stream, Grid::cover(4), 1, &foreign, &mut y);
        assert_fails!(launched, Error::MixedDevices { .. });
    }
    Ok(())
}
