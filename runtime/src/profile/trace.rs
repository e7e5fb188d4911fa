//! The timeline that `CUPORT_TRACE` asks for, in the JSON format of Chrome's and Perfetto's viewers.
//!
//! Events go to a nameless file as they come, and the whole is put in its place at exit.
//! They are written by hand, since linking serde_json changes type inference in users' crates.

use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Activity, Work};
use crate::{Device, Error, Result, os, settings};

/// The process number under which the host's own work is shown. Devices follow it.
const HOST: u64 = 1;

pub struct Trace {
    path: PathBuf,
    spool: io::Result<BufWriter<File>>,
    start: Instant,
    devices: Vec<Device>,
    /// When the last build of each row ended. Builds that overlap get rows of their own.
    builders: Vec<Instant>,
}

fn failure(path: &Path, cause: impl fmt::Display) -> Error {
    let (value, cause) = (path.display().to_string(), format!("cannot write the file: {cause}"));
    Error::Setting { variable: settings::TRACE, value, cause }
}

/// The folder in which the file is replaced, unless it is a device, a pipe or a link.
fn folder_of(path: &Path) -> Option<&Path> {
    let is_plain = fs::symlink_metadata(path).map_or(true, |file| file.is_file());
    path.parent().filter(|_| is_plain)
}

/// Shows text as a JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' | '\0'..' ' => write!(f, "\\u{:04x}", u32::from(letter))?,
                _ => f.write_char(letter)?,
            }
        }
        f.write_char('"')
    }
}

/// The members of the event that names a process or a thread.
fn label(what: &str, [process, thread]: [u64; 2], name: &str) -> String {
    let name = Quoted(name);
    format!(
        r#""ph":"M","name":"{what}_name","pid":{process},"tid":{thread},"args":{{"name":{name}}}"#
    )
}

fn microseconds(time: Duration) -> String {
    format!("{}.{:03}", time.as_micros(), time.subsec_nanos() % 1000)
}

impl Trace {
    pub fn new(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(failure(path, "it is a folder"));
        }
        let spool = folder_of(path).map_or_else(tempfile::tempfile, tempfile::tempfile_in);
        let spool = spool.map_err(|error| failure(path, error.kind()))?;
        let mut spool = BufWriter::new(spool);
        let host = label("process", [HOST, 0], "host");
        let head = write!(spool, "{{\"cuportTraceVersion\":1,\"traceEvents\":[\n{{{host}}}");
        let (path, spool, start) = (path.into(), head.map(|()| spool), Instant::now());
        Ok(Self { path, spool, start, devices: Vec::new(), builders: Vec::new() })
    }

    fn write(&mut self, members: String) {
        if let Ok(spool) = &mut self.spool
            && let Err(error) = write!(spool, ",\n{{{members}}}")
        {
            self.spool = Err(error);
        }
    }

    fn process(&self, device: &Device) -> u64 {
        HOST + 1 + self.devices.iter().position(|known| known == device).unwrap_or_default() as u64
    }

    /// The members that every event of work has.
    fn slice(
        &self,
        [name, kind]: [&str; 2],
        [process, thread]: [u64; 2],
        start: Instant,
        time: Duration,
    ) -> String {
        let [start, time] = [start.saturating_duration_since(self.start), time].map(microseconds);
        let place = format!(r#""pid":{process},"tid":{thread},"ts":{start},"dur":{time}"#);
        format!(r#""ph":"X","name":{},"cat":"{kind}",{place}"#, Quoted(name))
    }

    pub fn add_device(&mut self, device: &Device) {
        self.devices.push(device.clone());
        self.write(label("process", [self.process(device), 0], &device.to_string()));
    }

    pub fn add_lane(&mut self, device: &Device, lane: u64) {
        self.write(label(
            "thread",
            [self.process(device), thread(lane)],
            &format!("stream {lane}"),
        ));
    }

    pub fn add(
        &mut self,
        device: &Device,
        lane: u64,
        what: &Activity,
        start: Instant,
        time: Duration,
    ) {
        let Activity { work, bytes, sizes: [blocks, threads], .. } = *what;
        let (kind, more) = match work {
            Work::Kernel(_) => ("kernel", format!(r#","grid":{blocks:?},"block":{threads:?}"#)),
            Work::Fill => ("fill", String::new()),
            _ => ("copy", String::new()),
        };
        let slice =
            self.slice([what.name(), kind], [self.process(device), thread(lane)], start, time);
        self.write(format!(r#"{slice},"args":{{"bytes":{bytes}{more}}}"#));
    }

    pub fn add_build(&mut self, kernel: &str, start: Instant, time: Duration, was_cached: bool) {
        let row = self.builders.iter().position(|&end| end <= start).unwrap_or_else(|| {
            self.builders.push(start);
            self.builders.len() - 1
        });
        self.builders[row] = start + time;
        let verb = if was_cached { "load" } else { "compile" };
        let name = format!("{verb} {kernel}");
        self.write(self.slice([&name, verb], [HOST, 100 + row as u64], start, time));
    }

    pub fn add_memory(&mut self, device: &Device) {
        let (process, now) = (self.process(device), microseconds(self.start.elapsed()));
        let (live, cached) = (device.heap().ledger.live(), device.heap().pool.bytes());
        let args = format!(r#"{{"live":{live},"cached":{cached}}}"#);
        self.write(format!(r#""ph":"C","name":"memory","pid":{process},"ts":{now},"args":{args}"#));
    }

    pub fn finish(self) -> Result<()> {
        let Self { path, spool, .. } = self;
        let publish = || -> io::Result<()> {
            let mut spool = spool?;
            spool.write_all(b"\n]}\n")?;
            let mut spool = spool.into_inner()?;
            spool.rewind()?;
            let Some(folder) = folder_of(&path) else {
                return io::copy(&mut spool, &mut File::create(&path)?).map(drop);
            };
            let mut draft = os::draft_in(folder)?;
            io::copy(&mut spool, draft.as_file_mut())?;
            Ok(draft.persist(&path).map(drop)?)
        };
        publish().map_err(|error| failure(&path, error))
    }
}

/// A lane's thread number. Viewers take those to be unique among all processes.
fn thread(lane: u64) -> u64 {
    1000 + lane
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_text() {
        let quoted = super::Quoted("k<'\"', é>\\\n\0").to_string();
        assert_eq!(quoted, r#""k<'\u0022', é>\u005c\u000a\u0000""#);
    }
}
