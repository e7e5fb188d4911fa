//! The work of `peers/runtime.cu`, as a cuport user writes it in Rust.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cuport::__raw::{self as raw, Role};
use cuport::prelude::*;

use crate::timing::{Batch, race};

/// Seconds, or for `soak/growth` bytes, by name.
pub type Figures = BTreeMap<String, f64>;

pub const LARGE_BYTES: usize = 1 << 30;
pub const SMALL_BYTES: [usize; 4] = [4, 4096, 65536, 1 << 20];

#[kernel]
fn advance(from: &[f32], to: &mut [f32]) {
    let i = global_idx().x;
    if i < to.len() {
        to[i] = from[i] + 1.0;
    }
}

#[kernel]
fn grind(values: &mut [f32], rounds: u32) {
    let i = global_idx().x;
    let mut value = values[i];
    for _ in 0..rounds {
        value = value.mul_add(0.5, 1.0);
    }
    values[i] = value;
}

pub struct Bench {
    stream: Stream,
    pub figures: Figures,
}

impl Bench {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { stream: device.stream()?, figures: Figures::new() })
    }

    pub fn run(&mut self, group: &str, launches: usize) -> Result<()> {
        match group {
            "copy" => self.copies(),
            "allocate" => self.allocations(),
            "graph" => self.graphs(),
            "overlap" => self.overlap(),
            "soak" => self.soak(launches),
            _ => Ok(()),
        }
    }

    /// Notes the median seconds of one call, over some rounds of so many calls and a wait.
    fn time(
        &mut self,
        name: &str,
        [rounds, calls]: [usize; 2],
        mut work: impl FnMut(&Stream) -> Result<()>,
    ) -> Result<()> {
        let stream = &self.stream;
        let batch: Batch<'_> = Box::new(|calls| {
            (0..calls).try_for_each(|_| work(stream))?;
            Ok(stream.synchronize()?)
        });
        let seconds = race(&mut [batch], rounds, calls)?[0];
        self.figures.insert(name.into(), seconds);
        Ok(())
    }

    fn copies(&mut self) -> Result<()> {
        let mut pageable = vec![1u8; LARGE_BYTES];
        let mut pinned = self.stream.device().pinned(LARGE_BYTES)?;
        let mut buffer = self.stream.zeros(LARGE_BYTES)?;
        let mut both = |name: &str, host: &mut [u8], counts| {
            let mut part = buffer.view_mut(..host.len())?;
            self.time(&format!("copy/upload_{name}"), counts, |it| Ok(it.write(&mut part, host)?))?;
            self.time(&format!("copy/download_{name}"), counts, |it| Ok(it.read(&part, host)?))
        };
        both("pageable", &mut pageable, [5, 1])?;
        both("pinned", &mut pinned, [5, 1])?;
        for bytes in SMALL_BYTES {
            both(&bytes.to_string(), &mut pageable[..bytes], [9, 100])?;
        }
        ensure!(pageable.iter().all(|&byte| byte == 1), "the copies changed the bytes");
        Ok(())
    }

    fn allocations(&mut self) -> Result<()> {
        self.time("allocate/pair", [5, 500], |stream| {
            Ok(stream.device().free(stream.device().malloc::<u8>(2_400_000)?)?)
        })?;
        self.time("allocate/small_picture", [7, 10], |stream| picture(stream, 600_000))?;
        self.time("allocate/large_picture", [5, 3], |stream| picture(stream, 9 * 600_000))
    }

    fn graphs(&mut self) -> Result<()> {
        let mut values = self.stream.zeros(256)?;
        let all = |stream: &Stream, values: &mut Buffer<f32>| {
            (0..22).try_for_each(|_| grind::launch(stream, Grid::new(1, 256), &mut *values, 1))
        };
        let graph = self.stream.device().capture(|recorder| all(recorder, &mut values))?;
        self.time("graph/replay", [9, 100], |stream| Ok(stream.replay(&graph)?))?;
        ensure!(self.stream.download(&values)? == [2.0; 256], "the graph gave other values");
        self.time("graph/launches", [9, 100], |stream| Ok(all(stream, &mut values)?))
    }

    fn overlap(&mut self) -> Result<()> {
        const PART: usize = 4 << 20;
        let device = self.stream.device().clone();
        let lane = |_| anyhow::Ok((device.stream()?, self.stream.zeros::<f32>(PART)?));
        let mut lanes = (0..4).map(lane).collect::<Result<Vec<_>>>()?;
        let mut host = device.pinned(16 * PART)?;
        for count in [4, 1] {
            self.time(&format!("overlap/{count}"), [5, 1], |_| {
                for part in 0..16 {
                    let (stream, buffer) = &mut lanes[part % count];
                    stream.write_async(&mut *buffer, &host, part * PART)?;
                    grind::launch(stream, Grid::cover(PART), &mut *buffer, 2000)?;
                    stream.read_async(&*buffer, &mut host, part * PART)?;
                }
                Ok(lanes.iter().try_for_each(|(stream, _)| stream.synchronize())?)
            })?;
            ensure!(host.iter().all(|&value| value == 2.0), "the streams gave other values");
        }
        Ok(())
    }

    fn soak(&mut self, launches: usize) -> Result<()> {
        let stream = &self.stream;
        let mut values = stream.zeros(256)?;
        grind::launch(stream, Grid::new(1, 256), &mut values, 1)?;
        stream.synchronize()?;
        let (before, start) = (resident_bytes()?, Instant::now());
        let mut most = before;
        for done in 1..=launches {
            grind::launch(stream, Grid::new(1, 256), &mut values, 1)?;
            if done % 10_000 == 0 {
                most = most.max(resident_bytes()?);
            }
        }
        ensure!(stream.download(&values)? == [2.0; 256], "the launches gave other values");
        let seconds = start.elapsed().as_secs_f64() / launches as f64;

        // Without the bound, memory lasts only for shorter runs.
        let batch = |role| -> Result<Batch<'_>> {
            let stream = raw::stream(stream.device(), role)?;
            let mut values = stream.zeros(256)?;
            Ok(Box::new(move |count| {
                (0..count)
                    .try_for_each(|_| grind::launch(&stream, Grid::new(1, 256), &mut values, 1))?;
                Ok(stream.synchronize()?)
            }))
        };
        let rivals = &mut [batch(Role::Ordered)?, batch(Role::Unbounded)?];
        let times = race(rivals, 5, launches.min(50_000))?;
        let names =
            ["soak/launch", "soak/growth", "soak/bounded", "soak/unbounded"].map(String::from);
        self.figures.extend(names.into_iter().zip([seconds, most - before, times[0], times[1]]));
        Ok(())
    }
}

/// One round of an image filter: 21 buffers and 22 kernels.
fn picture(stream: &Stream, pixels: usize) -> Result<()> {
    let mut buffers = (0..21).map(|_| stream.zeros(pixels)).collect::<Result<Vec<_>, _>>()?;
    for k in 0..22 {
        let [from, to] = buffers.get_disjoint_mut([k % 21, (k + 1) % 21])?;
        advance::launch(stream, Grid::cover(pixels), &*from, to)?;
    }
    ensure!(stream.download(buffers[1].view(..1)?)? == [22.0], "the picture has other values");
    Ok(())
}

fn resident_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? * 1024.0)
}
