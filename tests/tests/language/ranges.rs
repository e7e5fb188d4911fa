//! Checks that look redundant and are not. The compiler drops only those that it can prove.

use cuport::prelude::*;
use cuport::{Error, Result};

#[device]
fn tempting(case: u32, values: &[u8], a: usize, b: usize) -> u8 {
    let (mut i, table) = (a, [1u8; 8]);
    match case {
        0 if a <= values.len() => values[a],
        1 if a + b < values.len() => values[a],
        2 if a < values.len() => values[a - b],
        3 if i < values.len() => {
            i += b;
            values[i]
        }
        4 if a < values.len() || b == 1 => values[a],
        5 if (a as u8 as usize) < values.len() => values[a],
        6 if (a as i64) < 8 => table[a],
        7 if a * 2 < 8 => table[a],
        8 => table[a % 9],
        9 => table[(a as i32 % 8) as usize],
        10 => table[a.min(8)],
        11 => {
            let mut sum = 0;
            for i in 0..=values.len() {
                sum += values[i];
            }
            sum
        }
        12 if i < 8 => {
            let mut sum = 0;
            for _ in 0..2 {
                sum += table[i];
                i += b;
            }
            sum
        }
        13 if i < 8 => {
            let alias = &mut i;
            *alias += b;
            table[i]
        }
        14 if a < values.len() => values[b..][a],
        15 if a < values.len() => {
            let mut rest = values;
            let first = rest[a];
            rest = &rest[..a];
            first + rest[a]
        }
        16 if !(a > 7 && b > 7) => table[a],
        17 if a < 8 => table[7 - a - b],
        18 => table[(a >> b) & 15],
        19 => values[values.len() - b],
        _ => 0,
    }
}

#[dual_test]
fn no_needed_check_is_dropped(stream: &Stream) -> Result<()> {
    #[kernel]
    fn attempt(case: u32, values: &[u8], a: usize, b: usize, out: &mut [u8]) {
        out[0] = tempting(case, values, a, b);
    }

    let host = [1, 2, 3, 4];
    let (values, mut out) = (stream.upload(&host)?, stream.zeros(1)?);
    for case in 0..20 {
        let mut failures = 0;
        for a in [0, 3, 4, 7, 8, 256, 1 << 63, usize::MAX] {
            for b in [0, 1, 5] {
                attempt::launch(stream, Grid::new(1, 1), case, &values, a, b, &mut out)?;
                match (
                    std::panic::catch_unwind(|| tempting(case, &host, a, b)),
                    stream.download(&out),
                ) {
                    (Ok(expected), Ok(actual)) if actual == [expected] => {}
                    (Err(_), Err(Error::IndexOutOfBounds { .. } | Error::CheckFailed { .. })) => {
                        failures += 1
                    }
                    (host, device) => {
                        panic!("case {case} with {a} and {b}: {host:?}, but {device:?}")
                    }
                }
            }
        }
        assert!(failures > 0, "case {case} never fails");
    }
    Ok(())
}

#[test]
fn a_guarded_access_has_no_check() {
    #[kernel]
    fn guarded(input: &[f32], out: &mut [f32]) {
        let (tile, i) = (shared::<f32, 64>(), global_idx().x);
        if i >= input.len() || i >= out.len() {
            return;
        }
        tile[thread_idx().x % 64] = input[i];
        for k in 0..64 {
            out[i] += tile[k] + tile[63 - k] / 2.0;
        }
    }

    assert_eq!(
        guarded::source(Target::Cuda).unwrap(),
        guarded::source_unchecked(Target::Cuda).unwrap()
    );
}
