//! Seeded random allocations, views, copies, launches and drops, from several threads on shared
//! streams, against host vectors. Buffers pass between the threads along with their models.

use std::sync::Mutex;

use cuport::Result;
use cuport::prelude::*;
use fastrand::Rng;

use crate::streams::{churn, scramble};

/// Few and close, so that freed blocks are reused all the time.
const LENGTHS: [usize; 4] = [60, 64, 200, 210];

struct Pair {
    buffer: Buffer<u32>,
    model: Vec<u32>,
}

fn new_pair(stream: &Stream, random: &mut Rng) -> Result<Pair> {
    let len = LENGTHS[random.usize(..LENGTHS.len())];
    if random.bool() {
        return Ok(Pair { buffer: stream.zeros(len)?, model: vec![0; len] });
    }
    let model = Vec::from_iter((0..len).map(|_| random.u32(..)));
    Ok(Pair { buffer: stream.upload(&model)?, model })
}

fn work(seed: u64, streams: &[Stream], shelf: &Mutex<Vec<Pair>>) -> Result<()> {
    let (random, device) = (&mut Rng::with_seed(seed), streams[0].device());
    let (mut own, mut pinned) = (device.stream()?, device.pinned::<u32>(256)?);
    for round in 0..400 {
        let mut pick = || streams.get(random.usize(..=streams.len())).unwrap_or(&own);
        let (stream, second) = (pick(), pick());
        let mut take = || {
            let mut shelf = shelf.lock().unwrap();
            let kept = (shelf.len() > 4).then(|| random.usize(..shelf.len()));
            kept.map(|at| shelf.swap_remove(at)).map_or_else(|| new_pair(second, random), Ok)
        };
        let (mut target, source) = (take()?, take()?);
        let len = random.usize(..=target.model.len().min(source.model.len()));
        let [to, from] = [&target, &source].map(|it| random.usize(..=it.model.len() - len));
        let (mut view, input) =
            (target.buffer.view_mut(to..to + len)?, source.buffer.view(from..from + len)?);
        let (model, values) = (&mut target.model[to..to + len], &source.model[from..from + len]);
        let rounds = random.u32(..20);
        let churned = || Vec::from_iter(values.iter().map(|&value| scramble(value, rounds)));

        match random.u8(..9) {
            0 => stream.copy(view, input).map(|()| model.copy_from_slice(values))?,
            1 => stream.write(view, values).map(|()| model.copy_from_slice(values))?,
            2 => stream.fill(view, rounds).map(|()| model.fill(rounds))?,
            3 => assert_eq!(stream.download(input)?, values, "seed {seed}, round {round}"),
            4 => {
                let start = random.usize(..=256 - len);
                stream.read_async(input, &mut pinned, start)?;
                second.write_async(view, &pinned, start)?;
                model.copy_from_slice(values);
            }
            5 => {
                let graph = device.capture(|recorder| {
                    let mut passing = recorder.zeros(len)?;
                    churn::launch(recorder, Grid::cover(len), rounds, input, &mut passing)?;
                    recorder.copy(&mut view, &passing)
                })?;
                stream.replay(&graph)?;
                model.copy_from_slice(&churned());
            }
            _ => {
                churn::launch(stream, Grid::cover(len), rounds, input, view)?;
                model.copy_from_slice(&churned());
            }
        }
        let kept = [Some(target), Some(source).filter(|_| random.u8(..3) > 0)];
        shelf.lock().unwrap().extend(kept.into_iter().flatten());
        match random.u8(..100) {
            0 => device.trim(),
            1 => own = device.stream()?,
            _ => {}
        }
    }
    Ok(())
}

#[dual_test]
fn threads_and_streams_match_the_model(stream: &Stream) -> Result<()> {
    let first = std::env::var("CUPORT_TEST_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap());
    let streams = (0..3).map(|_| stream.device().stream()).collect::<Result<Vec<_>>>()?;
    let shelf = Mutex::default();
    std::thread::scope(|scope| {
        let (streams, shelf) = (&streams, &shelf);
        let threads = [0, 1, 2, 3].map(|it| scope.spawn(move || work(first + it, streams, shelf)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    for Pair { buffer, model } in shelf.into_inner().unwrap() {
        assert_eq!(stream.download(&buffer)?, model, "seed {first}");
    }
    Ok(())
}
