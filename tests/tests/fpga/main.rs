//! What is made for FPGAs: on the emulator, and on every other device where it runs there too.

mod channels;
mod rules;
mod serial;
mod source;
mod transfers;

use std::fmt::Debug;

use cuport::fpga::*;
use cuport::prelude::*;
use cuport::{Error, Result};

fn one() -> Grid {
    Grid::new(1, 1)
}

/// Requires an error with these parts.
#[track_caller]
fn refused<T: Debug>(outcome: Result<T>, parts: &[&str]) {
    let text = outcome.expect_err("it is not refused").to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}

macro_rules! declare {
    ($($name:ident: $item:ty, $depth:literal;)*) => {$(
        struct $name;

        impl Channel for $name {
            type Item = $item;
            const DEPTH: usize = $depth;
        }
    )*};
}
pub(crate) use declare;

#[test]
fn oclgrind_finds_nothing_wrong() {
    // It runs one kernel at a time.
    cuport_tests::rerun_under_oclgrind(&["the_runs_of_two_streams_do_not_cross"]);
}
