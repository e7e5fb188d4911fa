//! The summary of `CUPORT_PROFILE` and the timeline of `CUPORT_TRACE`.

use cuport::Result;
use cuport::prelude::*;
use serde_json::Value;

use crate::process::{is_child, run_on};

#[kernel]
fn narrow(weights: &[f32], out: &mut [f32]) {
    out[global_idx().x] = weights[0];
}

#[kernel]
fn wide(out: &mut [f32]) {
    out[global_idx().x] += 1.0;
}

fn network(stream: &Stream) -> Result<()> {
    let (other, units) = (stream.device().stream()?, stream.device().info().compute_units as usize);
    let mut out = stream.zeros(units * 256)?;
    for _ in 0..12 {
        narrow::launch(stream, Grid::new(1, 4), &stream.upload(&[2.0; 1000])?, out.view_mut(..4)?)?;
    }
    let twice =
        |it: &Stream| (0..2).try_for_each(|_| wide::launch(it, Grid::new(units, 256), &mut out));
    other.replay(&stream.device().capture(twice)?)?;
    assert_eq!(other.download(out.view(3..5)?)?, [4.0, 2.0]);
    Ok(())
}

#[dual_test]
fn every_kernel_and_copy_is_summed_up_and_traced(stream: &Stream) -> Result<()> {
    if is_child() {
        return network(stream);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace \"1\".json");
    let variables = [("CUPORT_PROFILE", "1"), ("CUPORT_TRACE", path.to_str().unwrap())];
    let text =
        run_on(stream, test_name!(every_kernel_and_copy_is_summed_up_and_traced), &variables);

    // The columns are the calls, two times, the bytes, the rate and the ceiling.
    for (name, calls, bytes) in
        [("narrow", 12, 12 * 4016), ("(upload)", 12, 48_000), ("(download)", 1, 8)]
    {
        let row = text.lines().find_map(|line| line.trim().strip_prefix(name));
        let row: Vec<_> = row.unwrap_or_else(|| panic!("{text}")).split_whitespace().collect();
        assert_eq!([row[0], row[3]], [calls.to_string(), bytes.to_string()], "{text}");
        assert!(row[5].parse::<f64>().unwrap() > 0.0, "{text}");
    }
    let is_flagged = |name: &str| text.contains(&format!("`{name}` is too small to fill"));
    // A kernel is one pipeline on an FPGA, however many cores its emulator reports as units.
    let info = stream.device().info();
    assert_eq!(is_flagged("narrow"), info.compute_units > 1 && !info.fpga, "{text}");
    assert!(!is_flagged("wide"), "{text}");

    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    let trace: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name: &str| Vec::from_iter(events.iter().filter(|event| event["name"] == name));
    let (narrow, wide) = (named("narrow"), named("wide"));
    assert_eq!((narrow.len(), wide.len(), named("(upload)").len()), (12, 2, 12));
    assert!(narrow[0]["tid"] != wide[0]["tid"] && narrow[0]["args"]["block"][0] == 4);
    let time = |event: &Value, which: &str| event[which].as_f64().unwrap();
    assert!(
        narrow.windows(2).all(|it| time(it[0], "ts") + time(it[0], "dur") <= time(it[1], "ts"))
    );
    assert!(named("memory").iter().any(|event| event["args"]["live"].as_u64() > Some(4000)));
    Ok(())
}
