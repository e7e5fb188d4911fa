//! Recording work and replaying it.

use cuport::prelude::*;
use cuport::{Error, Result};

#[kernel]
fn append(digit: u64, at: usize, numbers: &mut [u64]) {
    numbers[at] = numbers[at] * 10 + digit;
}

#[kernel]
fn say(numbers: &[u64]) {
    println!("{}", numbers[0]);
}

type Call<'a> = &'a dyn Fn(&Stream) -> Result<()>;

fn one() -> Grid {
    Grid::new(1, 1)
}

#[dual_test]
fn a_graph_runs_only_when_it_is_replayed(stream: &Stream) -> Result<()> {
    let (device, other) = (stream.device(), stream.device().stream()?);
    let (mut numbers, mut odd) = (stream.upload(&[0, 0, 0])?, stream.zeros::<[u8; 3]>(50)?);
    let graph = device.capture(|recorder| {
        // This buffer lives on in the graph.
        let mut scratch = recorder.zeros(1)?;
        append::launch(recorder, one(), 7, 0, &mut scratch)?;
        recorder.copy(numbers.view_mut(2..)?, &scratch)?;
        (1..=2).try_for_each(|digit| append::launch(recorder, one(), digit, 0, &mut numbers))?;
        recorder.fill(odd.view_mut(1..)?.pitched([2, 3], 4)?, [1, 2, 3])
    })?;
    assert_eq!(stream.download(&numbers)?, [0, 0, 0]);

    stream.replay(&graph)?;
    other.replay(&graph)?;
    assert_eq!(stream.download(&numbers)?, [1212, 0, 7]);
    assert_eq!(stream.download(odd.view(8..12)?)?, [[0; 3], [1, 2, 3], [1, 2, 3], [0; 3]]);

    let twice = device.capture(|it| it.replay(&graph).and_then(|()| it.replay(&graph)))?;
    drop(graph);
    other.write(&mut numbers, &[5, 6, 0])?;
    stream.replay(&twice)?;
    drop(twice);
    stream.replay(&device.capture(|_| Ok(()))?)?;
    assert_eq!(other.download(&numbers)?, [51212, 6, 7]);
    Ok(())
}

#[dual_test]
fn text_and_failures_go_to_the_stream_that_replays(stream: &Stream) -> Result<()> {
    let mut numbers = stream.zeros(1)?;
    let graph = stream.device().capture(|recorder| {
        append::launch(recorder, one(), 3, 0, &mut numbers)?;
        say::launch(recorder, one(), &numbers)?;
        append::launch(recorder, one(), 3, 4, &mut recorder.zeros(2)?)
    })?;
    for expected in ["3\n", "33\n", "333\n"] {
        let (own, mut text) = (stream.device().stream()?, String::new());
        own.replay(&graph)?;
        assert_fails!(own.synchronize_into(&mut text), Error::IndexOutOfBounds { index: 4, .. });
        assert_eq!(text, expected);
    }
    Ok(())
}

#[dual_test]
fn a_capture_refuses_the_host_and_events(stream: &Stream) -> Result<()> {
    let (buffer, event) = (stream.zeros::<u8>(1)?, stream.record()?);
    let calls: [Call<'_>; 5] = [
        &|it| it.upload(&[1]).map(drop),
        &|it| it.download(&buffer).map(drop),
        &|it| it.synchronize(),
        &|it| it.record().map(drop),
        &|it| it.wait(&event),
    ];
    for call in calls {
        assert_fails!(stream.device().capture(call), Error::NotRecordable { .. });
    }
    let foreign = Device::open("reference")?.capture(|_| Ok(()))?;
    if stream.device().info().selector != "reference" {
        assert_fails!(stream.replay(&foreign), Error::MixedDevices { .. });
    }
    Ok(())
}
