//! Checks that fail: the host learns where and why, and the device carries on.

use cuport::prelude::*;
use cuport::{Error, Result};

#[device]
fn fails(case: u32, values: &[i32], n: usize) -> i32 {
    let (zero, minus_one, least) = (values[0], values[1], values[2]);
    match case {
        0 => values[n],
        1 => [1, 2][n],
        2 => values[n..].len() as i32,
        3 => values[..n].len() as i32,
        4 => values[2..n - 8].len() as i32,
        5 => 1 / zero,
        6 => 1 % zero,
        7 => least / minus_one,
        8 => least % minus_one,
        9 => {
            assert!(n < 3);
            0
        }
        10 => {
            assert!(zero > 0, "{zero} is not above {}", 0.5);
            0
        }
        11 => {
            assert_eq!(zero, minus_one);
            0
        }
        12 => panic!("no case {case}"),
        13 => zero.clamp(1, minus_one),
        14 => zero.ilog2() as i32,
        15 => values.split_at(n).0[0],
        16 => {
            for _ in (0..n).step_by(zero as usize) {}
            0
        }
        17 => unreachable!(),
        _ => {
            debug_assert!(n < 3);
            assert_ne!(zero, minus_one, "they differ");
            77
        }
    }
}

#[dual_test]
fn every_failure_says_what_happened(stream: &Stream) -> Result<()> {
    #[kernel]
    fn attempt(case: u32, values: &[i32], out: &mut [i32]) {
        out[0] = fails(case, values, values.len() + 6);
    }

    let messages = [
        "index 9 is out of range for length 3",
        "index 9 is out of range for length 2",
        "range start index 9 out of range for slice of length 3",
        "range end index 9 out of range for slice of length 3",
        "slice index starts at 2 but ends at 1",
        "attempt to divide by zero",
        "attempt to calculate the remainder with a divisor of zero",
        "attempt to divide with overflow",
        "attempt to calculate the remainder with overflow",
        "assertion failed: n < 3",
        "0 is not above 0.5",
        "left is 0, right is -1",
        "no case 12",
        "min is 1 and max is -1",
        "`ilog2` needs a positive number",
        "cannot split at 9 a slice of length 3",
        "step",
        "entered unreachable code",
    ];
    let (values, mut out) = (stream.upload(&[0, -1, i32::MIN])?, stream.zeros(1)?);
    for (case, message) in (0..).zip(messages) {
        attempt::launch(stream, Grid::new(1, 1), case, &values, &mut out)?;
        let error = stream.synchronize().unwrap_err().to_string();
        let is_told = [message, "attempt", "failures.rs:"].iter().all(|part| error.contains(part));
        assert!(is_told, "case {case}: {error}");
        assert_eq!(stream.download(&out)?, [0], "case {case} went on to write");
    }
    attempt::launch(stream, Grid::new(1, 1), 99, &values, &mut out)?;
    assert_eq!(stream.download(&out)?, [77]);
    Ok(())
}

#[dual_test]
fn a_write_out_of_range_never_lands(stream: &Stream) -> Result<()> {
    const LINE: u32 = line!() + 3;
    #[kernel]
    fn overrun(back: usize, out: &mut [u8]) {
        out[global_idx().x - back] = 1;
    }

    let mut whole = stream.zeros::<u8>(12)?;
    for (back, bad) in [(0, 4), (1, u64::MAX)] {
        overrun::launch(stream, Grid::new(1, 5), back, whole.view_mut(4..8)?)?;
        match stream.synchronize() {
            Err(Error::IndexOutOfBounds { kernel, line, index, len, .. }) => {
                assert_eq!((kernel.as_str(), line, index as u64, len), ("overrun", LINE, bad, 4));
            }
            other => panic!("{other:?}"),
        }
        let bytes = stream.download(&whole)?;
        assert_eq!([&bytes[..4], &bytes[8..]], [[0; 4]; 2]);
    }
    Ok(())
}

#[dual_test]
fn a_thread_that_fails_before_a_barrier_hangs_nothing(stream: &Stream) -> Result<()> {
    #[device]
    fn fetch(input: &[u32], at: usize) -> u32 {
        input[at]
    }

    #[kernel]
    fn rounds(input: &[u32], out: &mut [u32]) {
        let tile = shared::<u32, 64>();
        let t = thread_idx().x;
        let mut value = 0;
        for round in 0..4 {
            tile[t] = fetch(input, t + round) + value;
            sync_threads();
            value = warp_max(tile[63 - t]);
            sync_threads();
        }
        out[t] = value;
    }

    let (input, mut out) = (stream.upload(&[1; 67])?, stream.zeros(64)?);
    for len in [0, 10, 65] {
        rounds::launch(stream, Grid::new(2, 64), input.view(..len)?, &mut out)?;
        let error = stream.synchronize().unwrap_err();
        assert!(
            matches!(error, Error::IndexOutOfBounds { len: told, .. } if told as usize == len),
            "{error}"
        );
    }
    rounds::launch(stream, Grid::new(1, 64), &input, &mut out)?;
    assert_eq!(stream.download(&out)?, [4; 64]);
    Ok(())
}

#[dual_test]
fn a_thread_that_fails_leaves_its_loops(stream: &Stream) -> Result<()> {
    #[kernel]
    fn search<const BARRIER: bool>(values: &[u32], out: &mut [usize]) {
        let mut at = 0;
        while values[at] != 7 {
            at += 1;
            if BARRIER {
                sync_threads();
            }
        }
        out[0] = at;
    }

    let (values, mut out) = (stream.zeros(5)?, stream.zeros(1)?);
    search::launch::<false>(stream, Grid::new(2, 40), &values, &mut out)?;
    assert!(matches!(stream.synchronize(), Err(Error::IndexOutOfBounds { index: 5, .. })));
    search::launch::<true>(stream, Grid::new(2, 40), &values, &mut out)?;
    assert!(matches!(stream.synchronize(), Err(Error::IndexOutOfBounds { index: 5, .. })));
    Ok(())
}

#[dual_test]
fn a_misused_block_copy_is_reported_at_its_caller(stream: &Stream) -> Result<()> {
    const LINE: u32 = line!() + 4;
    #[kernel]
    fn copy(callers: usize, input: &[u8]) {
        if thread_idx().x < callers {
            copy_to_shared(shared::<u8, 4>(), input);
        }
    }

    let input = stream.zeros(5)?;
    for (callers, len, message) in
        [(3, 4, "only 3 of 8 threads"), (8, 5, "5 elements in a tile of 4")]
    {
        copy::launch(stream, Grid::new(1, 8), callers, input.view(..len)?)?;
        let error = stream.synchronize().unwrap_err().to_string();
        assert!(
            error.contains(message) && error.contains(&format!("failures.rs:{LINE}")),
            "{error}"
        );
    }
    Ok(())
}
