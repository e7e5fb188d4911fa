//! The checked reference device beside Oclgrind, with the search for races on in both.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuport::Device;

use crate::cases::{self, Buffers, Case};
use crate::{Row, timing};

/// Names Oclgrind's driver. `cargo xtask` sets it.
pub const DRIVER: &str = "CUPORT_TEST_OCLGRIND";
const ROUNDS: usize = 3;

/// A kernel's seconds on a device, and a digest of its output.
type Time = (f64, u64);

fn cases() -> Vec<Case> {
    cases::all(1 << 18, 512, 128)
}

pub fn time(device: &Device, name: &str) -> Result<Time> {
    let case = cases().into_iter().find(|case| case.name == name).context("no such kernel")?;
    let stream = device.stream()?;
    let [a, b] = [1, 2].map(|seed| stream.upload(&cases::input(seed, case.len)));
    let mut buffers = Buffers { inputs: [a?, b?], output: stream.zeros(case.len)? };
    let batch = |launches| {
        for _ in 0..launches {
            // SAFETY: the buffers have the case's length. Each checker makes its own checks.
            unsafe { case.launch(&stream, false, &mut buffers) }?;
        }
        Ok(stream.synchronize()?)
    };
    let seconds = timing::race(&mut [Box::new(batch)], ROUNDS, 1)?[0];
    let output = stream.download(&buffers.output)?.into_iter();
    Ok((
        seconds,
        output.fold(0u64, |all, it| all.wrapping_mul(31) ^ u64::from((it + 0.0).to_bits())),
    ))
}

/// Oclgrind runs in a process of its own, as it takes its settings from the environment.
fn under_oclgrind(name: &str, options: &str) -> Result<Time> {
    let driver = std::env::var_os(DRIVER).context("Oclgrind is not installed")?;
    let mut peer = Command::new(std::env::current_exe()?);
    peer.args([name, "--time-on", "opencl:oclgrind"]).env("OCL_ICD_VENDORS", driver);
    peer.env("OCLGRIND_DATA_RACES", "1").env("OCLGRIND_BUILD_OPTIONS", options);
    let output = peer.env("CUPORT_KERNEL_CACHE", "off").output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && log.is_empty(), "Oclgrind failed: {log}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn measure() -> Result<Vec<Row>> {
    let device = Device::open("reference:checked")?;
    let row = |Case { name, .. }| {
        // It cannot run all that its own optimiser writes.
        let (peer, (theirs, expected)) = match under_oclgrind(name, "") {
            Ok(time) => ("Oclgrind", time),
            Err(_) => ("Oclgrind, unoptimised", under_oclgrind(name, "-cl-opt-disable")?),
        };
        let (ours, digest) = time(&device, name)?;
        ensure!(digest == expected, "`{name}` gives other results under Oclgrind");
        let (name, device, ratio) = (format!("checker/{name}"), device.to_string(), theirs / ours);
        Ok(Row { name, device, peer, ours: 1e3 * ours, theirs: 1e3 * theirs, unit: "ms", ratio })
    };
    cases().into_iter().map(row).collect()
}
