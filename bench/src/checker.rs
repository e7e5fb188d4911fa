//! The checked reference device beside Oclgrind, with the search for races on in both.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuport::Device;

use crate::cases::{self, Buffers};
use crate::{Row, timing};

/// Names Oclgrind's driver. `cargo xtask` sets it.
pub const DRIVER: &str = "CUPORT_TEST_OCLGRIND";
const ROUNDS: usize = 3;

/// Each kernel's name and seconds on a device, and a digest of its output.
type Times = Vec<(String, f64, u64)>;

pub fn times(device: &Device) -> Result<Times> {
    let (stream, mut all) = (device.stream()?, Vec::new());
    for case in cases::all(1 << 18, 512, 128) {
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
        let digest =
            output.fold(0u64, |all, it| all.wrapping_mul(31) ^ u64::from((it + 0.0).to_bits()));
        all.push((case.name.to_owned(), seconds, digest));
    }
    Ok(all)
}

/// Oclgrind runs in a process of its own, as it takes its settings from the environment.
pub fn measure() -> Result<Vec<Row>> {
    let driver = std::env::var_os(DRIVER).context("Oclgrind is not installed")?;
    let mut peer = Command::new(std::env::current_exe()?);
    peer.args(["--time-on", "opencl:oclgrind"]).env("OCL_ICD_VENDORS", driver);
    let output = peer.env("OCLGRIND_DATA_RACES", "1").env("CUPORT_KERNEL_CACHE", "off").output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && log.is_empty(), "Oclgrind failed: {log}");
    let theirs: Times = serde_json::from_slice(&output.stdout)?;

    let device = Device::open("reference:checked")?;
    let row =
        |((name, ours, digest), (_, theirs, expected)): ((String, f64, u64), (_, f64, u64))| {
            ensure!(digest == expected, "`{name}` gives other results under Oclgrind");
            Ok(Row {
                name: format!("checker/{name}"),
                device: device.to_string(),
                peer: "Oclgrind",
                ours: 1e3 * ours,
                theirs: 1e3 * theirs,
                unit: "ms",
                ratio: theirs / ours,
            })
        };
    times(&device)?.into_iter().zip(theirs).map(row).collect()
}
