//! The checked reference device, and the assertion that all devices agree.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuport::prelude::*;
use cuport::{DeviceKind, Error, Result, Tolerance, assert_devices_agree};

#[device]
fn bump(cell: &mut i32) {
    *cell += 1; // bump
}

#[kernel]
fn count(total: &mut [i32]) {
    bump(&mut total[1]);
}

#[kernel]
fn mirror(waits: bool, data: &mut [i32]) {
    let tile = shared::<i32, 64>();
    let t = thread_idx().x;
    tile[t] = data[t]; // store
    if waits {
        sync_threads();
    }
    data[t] = tile[63 - t]; // load
}

#[kernel]
fn copy(from: &[i32], to: &mut [i32]) {
    let i = global_idx().x;
    to[i] = from[i]; // copy
}

#[kernel]
fn total(shift: usize, terms: &[f32], sum: &[Atomic<f32>]) {
    sum[0].fetch_add(terms[(global_idx().x + shift) % terms.len()]);
}

/// How a finding names the line of this file that ends in a comment.
fn line(comment: &str) -> String {
    let mut lines = include_str!("checker.rs").lines();
    format!(
        "checker.rs:{}: ",
        1 + lines.position(|it| it.ends_with(&format!("// {comment}"))).unwrap()
    )
}

#[track_caller]
fn assert_finds(launched: Result<()>, parts: &[&str]) {
    let Err(Error::Faulty { findings, .. }) = launched else { panic!("{launched:?}") };
    assert!(parts.iter().all(|part| findings.contains(part)), "{parts:?} in {findings}");
    assert_eq!(findings.matches("error: ").count(), 1, "{findings}");
}

#[test]
fn a_launch_fails_with_the_lines_of_its_fault() -> Result<()> {
    let stream = Device::open("reference:checked")?.stream()?;
    let mut data = stream.zeros::<i32>(64)?; // data
    for _ in 0..2 {
        let parts = [
            "data race",
            &line("bump"),
            "| *cell += 1;",
            "block (1,0,0)",
            "byte 4 of",
            &line("data"),
        ];
        assert_finds(count::launch(&stream, Grid::new(2, 1), &mut data), &parts);
    }
    let parts = ["data race", &line("store"), &line("load"), "the shared variable `tile`"];
    assert_finds(mirror::launch(&stream, Grid::new(1, 64), false, &mut data), &parts);
    mirror::launch(&stream, Grid::new(1, 64), true, &mut data)?;

    let fresh = stream.device().malloc::<i32>(64)?; // fresh
    // SAFETY: the pointer has that many elements.
    let launched = unsafe { copy::launch_unchecked(&stream, Grid::new(1, 64), fresh, &mut data) };
    assert_finds(launched, &["uninitialised", &line("copy"), "passed as `from`", &line("fresh")]);
    stream.device().free(fresh)?;

    let short = stream.zeros::<i32>(63)?;
    // SAFETY: this device refuses the access.
    let launched = unsafe { copy::launch_unchecked(&stream, Grid::new(1, 64), &short, &mut data) };
    assert_finds(launched, &["out-of-range", &line("copy"), "thread (63,0,0)", "byte 252 of"]);
    stream.synchronize()
}

#[dual_test]
fn a_dual_test_has_the_checker(stream: &Stream) -> Result<()> {
    let launched = count::launch(stream, Grid::new(1, 1), &mut stream.zeros::<i32>(2)?);
    let info = stream.device().info();
    assert_eq!(info.kind == DeviceKind::Reference, info.selector == "reference:checked");
    launched
}

#[dual_test(no_checker)]
fn a_dual_test_may_do_without(stream: &Stream) {
    assert_ne!(stream.device().info().selector, "reference:checked");
}

fn failure<T>(assertion: impl FnOnce() -> T) -> Option<String> {
    catch_unwind(AssertUnwindSafe(assertion))
        .err()
        .map(|panic| *panic.downcast::<String>().unwrap())
}

#[test]
fn results_are_compared_with_the_reference_devices() {
    let is_other = |stream: &Stream| stream.device().info().kind != DeviceKind::Reference;
    let nudged = |stream: &Stream| {
        let second = f32::from_bits(2f32.to_bits() + 3 * u32::from(is_other(stream)));
        Ok(vec![[f32::NAN, 1.0], [0.5, second]])
    };
    assert_eq!(assert_devices_agree(Tolerance::EXACT.ulps(3), nudged)[1], [0.5, 2.0]);
    let has_others = std::cell::Cell::new(false);
    let said = failure(|| {
        assert_devices_agree(Tolerance::EXACT.ulps(2), |stream| {
            has_others.set(has_others.get() || is_other(stream));
            nudged(stream)
        })
    });
    let expected = "[1][1] is 2.0000007, and 2.0 on the reference device (3 ULP apart); 1 of 2";
    assert_eq!(said.map(|it| it.contains(expected)), has_others.get().then_some(true));

    let terms = Vec::from_iter((0..4096).map(|at| (at as f32).sin()));
    assert_devices_agree(Tolerance::EXACT, |stream| {
        let (terms, mut sum) = (stream.upload(&terms)?, stream.zeros::<f32>(1)?);
        total::launch(
            stream,
            Grid::new(64, 64),
            999 * usize::from(is_other(stream)),
            &terms,
            &mut sum,
        )?;
        stream.download(&sum)
    });

    let racing = |stream: &Stream| {
        let mut data = stream.zeros::<i32>(2)?;
        count::launch(stream, Grid::new(2, 1), &mut data)?;
        stream.download(&data)
    };
    assert!(
        failure(|| assert_devices_agree(Tolerance::EXACT, racing)).unwrap().contains("data race")
    );
}
