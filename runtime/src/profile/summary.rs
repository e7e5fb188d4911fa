//! The table that `CUPORT_PROFILE` prints, and what it makes of the figures.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::ceiling::{self, Ceiling};
use super::{Activity, Work};
use crate::{Device, DeviceInfo, DeviceKind};

/// A GPU's compute unit has several schedulers, and needs about this many threads to use them all.
const THREADS_PER_GPU_UNIT: u64 = 128;
/// Below this size, a copy's time is mostly its fixed cost.
const SMALL_COPY_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct Summary {
    devices: Vec<Table>,
    /// The count and time of the kernels that were compiled, and of those that were loaded.
    builds: [(u64, Duration); 2],
}

struct Table {
    device: Device,
    ceiling: Option<Ceiling>,
    rows: BTreeMap<(Work, &'static str), Row>,
}

#[derive(Default)]
struct Row {
    calls: u64,
    time: Duration,
    bytes: u64,
    /// The launches whose grids cannot fill the device.
    small_grids: u64,
    /// The blocks and threads of the largest of those.
    small_grid: [u64; 2],
}

fn is_too_small([blocks, threads]: [u64; 2], info: &DeviceInfo) -> bool {
    let units = if info.fpga { 1 } else { u64::from(info.compute_units) };
    blocks < units
        || (info.kind == DeviceKind::Gpu
            && blocks.saturating_mul(threads) < units * THREADS_PER_GPU_UNIT)
}

impl Summary {
    pub fn add_device(&mut self, device: &Device) {
        let (device, ceiling) = (device.clone(), ceiling::measure(device));
        self.devices.push(Table { device, ceiling, rows: BTreeMap::new() });
    }

    pub fn add_build(&mut self, time: Duration, was_cached: bool) {
        let (count, total) = &mut self.builds[usize::from(was_cached)];
        (*count, *total) = (*count + 1, *total + time);
    }

    pub fn add(&mut self, device: &Device, activity: &Activity, time: Duration) {
        let Some(table) = self.devices.iter_mut().find(|it| it.device == *device) else { return };
        let row = table.rows.entry((activity.work, activity.name())).or_default();
        (row.calls, row.time, row.bytes) =
            (row.calls + 1, row.time + time, row.bytes + activity.bytes);
        let grid = activity.sizes.map(|size| size.iter().product());
        if matches!(activity.work, Work::Kernel(_)) && is_too_small(grid, device.info()) {
            (row.small_grids, row.small_grid) = (row.small_grids + 1, grid.max(row.small_grid));
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for table in self.devices.iter().filter(|table| !table.rows.is_empty()) {
            write!(f, "{table}")?;
        }
        let [(compiled, compiling), (loaded, loading)] = self.builds;
        writeln!(
            f,
            "cuport: kernels compiled from source: {compiled} ({compiling:.1?}), loaded from the \
             cache: {loaded} ({loading:.1?})"
        )
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let giga = |rate: f64| format!("{:.*}", if rate < 1e10 { 2 } else { 0 }, rate / 1e9);
        writeln!(f, "cuport: profile of {}", self.device)?;
        let width = self.rows.keys().map(|(_, name)| name.chars().count()).max().unwrap_or(0);
        let mut line = |name: &str, [calls, time, each, bytes, rate, most]: [&str; 6]| {
            writeln!(
                f,
                "  {name:width$} {calls:>9} {time:>9} {each:>9} {bytes:>14} {rate:>7} {most:>8}"
            )
        };
        line("", ["calls", "time", "each", "bytes", "GB/s", "ceiling"])?;
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.time));
        for &(&(work, name), row) in &rows {
            let most = self.ceiling.map(|ceiling| match work {
                Work::Kernel(_) | Work::Fill => ceiling.memory,
                Work::Copy => ceiling.memory / 2.0,
                Work::Upload => ceiling.upload,
                Work::Download => ceiling.download,
            });
            let rate = (!row.time.is_zero()).then(|| row.bytes as f64 / row.time.as_secs_f64());
            let [rate, most] = [rate, most].map(|rate| rate.map_or("-".into(), giga));
            let each = row.time.div_f64(row.calls as f64);
            let [time, each] = [row.time, each].map(|time| format!("{time:.1?}"));
            line(
                name,
                [&row.calls.to_string(), &time, &each, &row.bytes.to_string(), &rate, &most],
            )?;
        }
        writeln!(
            f,
            "  At most {} bytes were live on the device.",
            self.device.heap().ledger.peak()
        )?;
        self.advise(f)
    }
}

impl Table {
    fn advise(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = self.device.info().compute_units;
        for ((_, name), row) in self.rows.iter().filter(|(_, row)| row.small_grids > 0) {
            let Row { calls, small_grids, small_grid: [blocks, threads], .. } = row;
            writeln!(
                f,
                "  note: the grid of `{name}` is too small to fill the device in {small_grids} of \
                 {calls} launches: at most {blocks} x {threads} threads for {units} compute units"
            )?;
        }
        let sum = |test: fn(Work) -> bool| {
            let rows = self.rows.iter().filter(|((work, _), _)| test(*work));
            rows.fold((0, Duration::ZERO, 0), |(calls, time, bytes), (_, row)| {
                (calls + row.calls, time + row.time, bytes + row.bytes)
            })
        };
        let (launches, computing, _) = sum(|work| matches!(work, Work::Kernel(_)));
        let (copies, copying, bytes) = sum(|work| matches!(work, Work::Upload | Work::Download));
        if launches > 0 && copying > computing {
            let advice = match bytes / copies < SMALL_COPY_BYTES {
                true => "the copies are small, so make fewer and larger ones",
                false => "keep data on the device between launches",
            };
            writeln!(f, "  note: copies to and from the host take longer than kernels; {advice}")?;
        }
        Ok(())
    }
}
