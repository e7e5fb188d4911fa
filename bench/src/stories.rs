//! The runtime from Rust and from `cuport cc`, against the same program built by nvcc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cuport::Device;
use tempfile::TempDir;

use crate::Row;
use crate::runtime::{Bench, Figures, LARGE_BYTES, SMALL_BYTES};

pub const GROUPS: [&str; 6] = ["copy", "allocate", "graph", "overlap", "soak", "start"];
/// What a long run of launches may add to the host's memory.
const GROWTH_LIMIT_MB: f64 = 8.0;

/// `peers/runtime.cu`, and the folder that it is built in.
struct Programs(TempDir);

impl Programs {
    fn build(with_nvcc: bool) -> Result<Self> {
        let programs = Self(tempfile::tempdir()?);
        std::fs::write(programs.path("runtime.cu"), include_str!("../peers/runtime.cu"))?;
        // `cargo xtask bench` builds the command into the folder above this example.
        let built = std::env::current_exe()?.ancestors().nth(2).map(|folder| folder.join("cuport"));
        let cuport = built.filter(|path| path.is_file()).unwrap_or("cuport".into());
        let compilers = [(&*cuport, "cc", "ported"), (Path::new("nvcc"), "-arch=native", "peer")];
        for (compiler, first, name) in compilers.into_iter().take(1 + usize::from(with_nvcc)) {
            let mut command = Command::new(compiler);
            finish(command.current_dir(&programs.0).args([
                first,
                "-O2",
                "runtime.cu",
                "-o",
                name,
            ]))?;
        }
        Ok(programs)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The ported program on a device, or else nvcc's.
    fn command(&self, device: Option<&Device>) -> Command {
        let mut command = Command::new(self.path(if device.is_some() { "ported" } else { "peer" }));
        command.envs(device.map(|device| ("CUPORT_DEVICE", &device.info().selector)));
        command.env("CUPORT_KERNEL_CACHE", self.path("cache"));
        command
    }

    fn measure(
        &self,
        device: Option<&Device>,
        groups: &[&str],
        launches: usize,
    ) -> Result<Figures> {
        let mut figures = Figures::new();
        if groups.contains(&"start") {
            let _ = std::fs::remove_dir_all(self.path("cache"));
            for name in ["start/cold", "start/warm"] {
                let start = Instant::now();
                finish(self.command(device).arg("start"))?;
                figures.insert(name.into(), start.elapsed().as_secs_f64());
            }
        }
        if groups.contains(&"start") && device.is_some() {
            let [_, profile] =
                finish(self.command(device).arg("start").env("CUPORT_PROFILE", "1"))?;
            ensure!(profile.contains("from source: 0 "), "a warm start compiles:\n{profile}");
        }
        let mut command = self.command(device);
        for &group in groups.iter().filter(|&&group| group != "start") {
            command.arg(group).args((group == "soak").then(|| launches.to_string()));
        }
        for line in finish(&mut command)?[0].lines() {
            let (name, figure) =
                line.split_once(' ').with_context(|| format!("no figure: {line}"))?;
            figures.insert(name.into(), figure.parse()?);
        }
        Ok(figures)
    }
}

/// Runs a command that must succeed, and returns its output and its errors.
fn finish(command: &mut Command) -> Result<[String; 2]> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {name}; put it on PATH"))?;
    let [out, errors] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
    ensure!(output.status.success(), "{name} failed ({}):\n{out}{errors}", output.status);
    Ok([out, errors])
}

/// Rust makes so many `launches`, and the CUDA programs a twentieth of them.
pub fn measure(
    groups: &[&str],
    devices: &[Device],
    with_nvcc: bool,
    launches: usize,
) -> Result<Vec<Row>> {
    let programs = Programs::build(with_nvcc)?;
    let peer = with_nvcc.then(|| programs.measure(None, groups, launches / 20)).transpose()?;
    let (peer, mut rows) = (peer.unwrap_or_default(), Vec::new());
    for device in devices {
        let mut bench = Bench::new(device)?;
        groups.iter().try_for_each(|group| bench.run(group, launches))?;
        device.trim();
        let ported = programs.measure(Some(device), groups, launches / 20)?;
        for (language, ours) in [("rust", &bench.figures), ("cc", &ported)] {
            rows.extend(compare(device, language, ours, &peer));
        }
    }
    Ok(rows)
}

fn compare(device: &Device, language: &str, ours: &Figures, peer: &Figures) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut add = |name: &str, peer, [ours, theirs]: [Option<&f64>; 2], unit| {
        let (Some(&ours), Some(&theirs)) = (ours, theirs) else { return };
        let show = |figure: f64| match unit {
            "GB/s" => LARGE_BYTES as f64 / 1e9 / figure,
            "us" => figure * 1e6,
            "ms" => figure * 1e3,
            _ => figure,
        };
        let (name, device, ratio) =
            (format!("{name}/{language}"), device.to_string(), theirs / ours);
        rows.push(Row { name, device, peer, ours: show(ours), theirs: show(theirs), unit, ratio });
    };
    let mut same = |name: &str, unit| add(name, "nvcc", [ours.get(name), peer.get(name)], unit);
    for way in ["upload", "download"] {
        ["pageable", "pinned"].iter().for_each(|it| same(&format!("copy/{way}_{it}"), "GB/s"));
        SMALL_BYTES.iter().for_each(|bytes| same(&format!("copy/{way}_{bytes}"), "us"));
    }
    for name in ["allocate/pair", "allocate/small_picture", "allocate/large_picture"] {
        same(name, "us");
    }
    ["graph/replay", "graph/launches", "soak/launch"].iter().for_each(|name| same(name, "us"));
    ["overlap/4", "start/cold", "start/warm"].iter().for_each(|name| same(name, "ms"));

    let own = |first: &str, second: &str| [ours.get(first), ours.get(second)];
    add("graph/gain", "its own launches", own("graph/replay", "graph/launches"), "us");
    add("overlap/gain", "one stream", own("overlap/4", "overlap/1"), "ms");
    add("soak/bound", "no bound", own("soak/bounded", "soak/unbounded"), "us");
    // Less than a page is none, and JSON has no infinite ratio.
    let growth = ours.get("soak/growth").map(|bytes| bytes.max(4096.0) / 1e6);
    add("soak/growth", "the limit", [growth.as_ref(), Some(&GROWTH_LIMIT_MB)], "MB");
    rows
}
