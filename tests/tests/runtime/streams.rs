//! Order between streams and threads, events, and frees under queued work.

use std::time::Duration;

use cuport::Result;
use cuport::prelude::*;

const LEN: usize = 512;
/// Enough for a launch to outlast the next call on another stream.
const ROUNDS: u32 = 300;

#[device]
pub fn scramble(value: u32, rounds: u32) -> u32 {
    let mut value = value;
    for _ in 0..rounds {
        value = (value ^ (value >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(1);
    }
    value
}

#[kernel]
pub fn churn(rounds: u32, input: &[u32], output: &mut [u32]) {
    let i = global_idx().x;
    if i < output.len() {
        output[i] = scramble(input[i], rounds);
    }
}

fn scrambled(rounds: u32) -> Vec<u32> {
    (0..LEN as u32).map(|value| scramble(value, rounds)).collect()
}

#[dual_test]
fn a_reader_waits_for_a_writer_on_another_stream(stream: &Stream) -> Result<()> {
    let (second, third) = (stream.device().stream()?, stream.device().stream()?);
    let (mut a, mut b) = (stream.upload(&scrambled(0))?, stream.zeros(LEN)?);
    for _ in 0..3 {
        churn::launch(stream, Grid::cover(LEN), ROUNDS, &a, &mut b)?;
        churn::launch(&second, Grid::cover(LEN), 1, &b, &mut a)?;
    }
    assert!(third.download(&a)? == scrambled(3 * (ROUNDS + 1)));
    Ok(())
}

#[dual_test]
fn a_writer_waits_for_every_reader(stream: &Stream) -> Result<()> {
    let mut input = stream.upload(&scrambled(0))?;
    let readers = [stream.device().stream()?, stream.device().stream()?];
    let mut outputs = [readers[0].zeros(LEN)?, readers[1].zeros(LEN)?];
    for (reader, output) in readers.iter().zip(&mut outputs) {
        churn::launch(reader, Grid::cover(LEN), ROUNDS, &input, output)?;
    }
    stream.fill(&mut input, 0)?;
    for output in &outputs {
        assert!(stream.download(output)? == scrambled(ROUNDS));
    }
    Ok(())
}

#[dual_test]
fn dropped_buffers_outlive_their_work(stream: &Stream) -> Result<()> {
    let other = stream.device().stream()?;
    let mut latest = stream.upload(&scrambled(0))?;
    for _ in 0..300 {
        let mut next = stream.zeros(LEN)?;
        churn::launch(stream, Grid::cover(LEN), 1, &latest, &mut next)?;
        latest = next;
        // This would take over the dropped memory if that were free.
        other.zeros::<u32>(LEN)?;
    }
    assert!(stream.download(&latest)? == scrambled(300));
    Ok(())
}

#[dual_test]
fn a_buffer_outlives_its_stream(stream: &Stream) -> Result<()> {
    let passing = stream.device().stream()?;
    let mut output = passing.zeros(LEN)?;
    churn::launch(
        &passing,
        Grid::cover(LEN),
        ROUNDS,
        &passing.upload(&scrambled(0))?,
        &mut output,
    )?;
    let event = passing.record()?;
    drop(passing);
    assert!(event.is_done()?);
    stream.wait(&event)?;
    assert!(stream.download(&output)? == scrambled(ROUNDS));
    Ok(())
}

#[dual_test]
fn threads_share_a_kernel_a_stream_and_the_parts_of_a_buffer(stream: &Stream) -> Result<()> {
    #[kernel]
    fn increment(by: u32, part: &mut [u32]) {
        part[global_idx().x] += by;
    }

    let mut buffer = stream.zeros::<u32>(4 * 8)?;
    let (left, right) = buffer.split_at_mut(16)?;
    let ((a, b), (c, d)) = (left.split_at(8)?, right.split_at(8)?);
    std::thread::scope(|scope| {
        let work = |by: u32, mut part| -> Result<()> {
            let own = stream.device().stream()?;
            for round in 1..=60 {
                let stream = if round % 3 == 0 { stream } else { &own };
                increment::launch(stream, Grid::new(1, 8), by, &mut part)?;
                if round % 20 == 0 {
                    assert_eq!(own.download(&part)?, [round * by; 8]);
                }
            }
            Ok(())
        };
        let threads =
            [(1, a), (2, b), (3, c), (4, d)].map(|(by, part)| scope.spawn(move || work(by, part)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(stream.download(&buffer)?, [[60; 8], [120; 8], [180; 8], [240; 8]].concat());
    Ok(())
}

#[dual_test]
fn events_order_streams_and_tell_the_time(stream: &Stream) -> Result<()> {
    let (input, mut output) = (stream.upload(&scrambled(0))?, stream.zeros(LEN)?);
    let start = stream.record()?;
    churn::launch(stream, Grid::cover(LEN), ROUNDS, &input, &mut output)?;
    let end = stream.record()?;

    let follower = stream.device().stream()?;
    follower.wait(&end)?;
    follower.record()?.synchronize()?;
    assert!(start.is_done()? && end.is_done()?);
    assert!(end.elapsed_since(&start)? > Duration::ZERO);
    assert_eq!(start.elapsed_since(&end)?, Duration::ZERO);
    Ok(())
}
