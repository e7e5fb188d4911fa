//! Failed checks and printed text, on their way to the host.

use cuport::prelude::*;
use cuport::{Error, Result};

use crate::process::{Run, is_child, run};

const POKE_LINE: u32 = line!() + 3;
#[kernel]
fn poke(at: usize, out: &mut [u32]) {
    out[at] = 7;
}

#[kernel]
fn insist(value: i32) {
    assert!(value > 0, "{} is not positive", value);
}

#[kernel]
fn say(times: u32, value: u32) {
    for _ in 0..times {
        println!("value {}", value);
    }
}

fn one() -> Grid {
    Grid::new(1, 1)
}

#[dual_test]
fn the_first_failure_is_returned_once(stream: &Stream) -> Result<()> {
    let mut out = stream.zeros(3)?;
    poke::launch(stream, one(), 5, &mut out)?;
    insist::launch(stream, one(), -1)?;
    assert_fails!(
        stream.download(&out),
        Error::IndexOutOfBounds { kernel, file, line: POKE_LINE, index: 5, len: 3, .. }
            if kernel == "poke" && file == file!()
    );

    poke::launch(stream, one(), 1, &mut out)?;
    assert_eq!(stream.download(&out)?, [0, 7, 0]);
    insist::launch(stream, one(), -2)?;
    assert_fails!(
        stream.synchronize(),
        Error::CheckFailed { kernel, message, .. }
            if kernel == "insist" && message.contains("-2 is not positive")
    );
    Ok(())
}

#[dual_test]
fn a_failure_follows_the_data_and_no_further(stream: &Stream) -> Result<()> {
    let [middle, last, apart] = [(); 3].map(|()| stream.device().stream().unwrap());
    let (mut out, mut copy) = (stream.zeros(3)?, middle.zeros(3)?);
    poke::launch(stream, one(), 9, &mut out)?;
    middle.copy(&mut copy, &out)?;

    assert_eq!(apart.download(&apart.zeros::<u8>(1)?)?, [0]);
    assert_fails!(last.download(&copy), Error::IndexOutOfBounds { index: 9, .. });
    assert_fails!(stream.synchronize(), Error::IndexOutOfBounds { index: 9, .. });
    // `middle` has yet to learn of it, but does not hand it back to those who know.
    stream.fill(&mut copy, 1)?;
    assert_eq!(last.download(&copy)?, [1; 3]);
    assert_fails!(middle.synchronize(), Error::IndexOutOfBounds { index: 9, .. });
    middle.synchronize()
}

#[dual_test]
fn a_failure_follows_an_event(stream: &Stream) -> Result<()> {
    let follower = stream.device().stream()?;
    insist::launch(stream, one(), 0)?;
    let event = stream.record()?;
    assert_fails!(stream.synchronize(), Error::CheckFailed { .. });
    follower.wait(&event)?;
    assert_fails!(follower.synchronize(), Error::CheckFailed { .. });
    Ok(())
}

#[dual_test]
fn prints_come_in_order_and_once(stream: &Stream) -> Result<()> {
    let (follower, mut text) = (stream.device().stream()?, String::new());
    say::launch(stream, one(), 2, 1)?;
    follower.wait(&stream.record()?)?;
    follower.synchronize_into(&mut text)?;
    assert_eq!(text, "");

    say::launch(stream, one(), 1, 2)?;
    insist::launch(stream, one(), 0)?;
    assert_fails!(stream.synchronize_into(&mut text), Error::CheckFailed { .. });
    stream.synchronize_into(&mut text)?;
    assert_eq!(text, "value 1\nvalue 1\nvalue 2\n");
    Ok(())
}

#[dual_test]
fn nothing_is_lost_in_silence(stream: &Stream) -> Result<()> {
    if !is_child() {
        let only = ("CUPORT_DEVICE", &*stream.device().info().selector);
        let Run { passed, text } = run("reports::nothing_is_lost_in_silence", &[only]);
        assert!(passed && text.contains("value 41\n") && text.contains("value 42\n"), "{text}");
        assert!(text.contains("the rest is lost"), "{text}");
        assert!(text.contains("a stream was dropped") && text.contains("`poke`"), "{text}");
        return Ok(());
    }

    let (mut flood, mut out) = (String::new(), stream.zeros(1)?);
    say::launch(stream, one(), 70_000, 1)?;
    stream.synchronize_into(&mut flood)?;
    assert!((60_000..70_000).contains(&flood.lines().count()));
    say::launch(stream, one(), 1, 41)?;
    stream.synchronize()?;

    let passing = stream.device().stream()?;
    say::launch(&passing, one(), 1, 42)?;
    poke::launch(&passing, one(), 1, &mut out)?;
    drop(passing);
    assert_fails!(stream.download(&out), Error::IndexOutOfBounds { index: 1, .. });
    Ok(())
}

#[test]
fn the_reference_device_traps_an_unchecked_fault() -> Result<()> {
    let stream = Device::open("reference")?.stream()?;
    let mut out = stream.zeros(3)?;
    // SAFETY: the interpreter checks every access.
    let launched = unsafe { poke::launch_unchecked(&stream, one(), 3, &mut out) };
    assert_fails!(launched, Error::Trap { kernel, .. } if kernel == "poke");
    Ok(())
}
