//! `cuport diff`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{FOUND, Flags, Journal, counted};
use crate::run::Program;
use crate::{finding, os};

const USAGE: &str = "\
Find the first launch at which two devices disagree

Usage: cuport diff FILES [FLAGS] --on A,B [-- ARGS]
       cuport diff FILES [FLAGS] [--on A] --record RUN [-- ARGS]
       cuport diff FILES [FLAGS] [--on B] --against RUN [-- ARGS]

FILES and FLAGS are those of `cuport cc`, or a program that it has built. ARGS go to the program.

  --on A,B       The devices, as in CUPORT_DEVICE
  --record RUN   Run on one device, and keep what each launch reads and writes in a file
  --against RUN  Run on one device, and compare with such a file
  --ulp N        Allow floats to be N steps apart
  --rel X        Allow them to differ by X times the larger
  --abs X        Allow them to differ by X
  --json         Write JSON

Without --ulp, --rel or --abs, floats may differ by what rounding brings about. The program's own
output goes to standard error. The status is 0 if the runs agree, 1 if they differ, and 2 if they
cannot be compared.";

/// The most kernels and arguments that are shown after the first.
const MAX_SHOWN: usize = 10;

struct Request {
    devices: Vec<String>,
    record: Option<PathBuf>,
    against: Option<PathBuf>,
    allowances: Option<(u64, f64, f64)>,
    is_json: bool,
}

impl Request {
    fn take(flags: &mut Flags) -> Result<Self> {
        let mut size = |name| -> Result<Option<f64>> {
            let parse = |text: String| {
                let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
                number.with_context(|| {
                    format!("`{name}` takes a number that is not negative, and not `{text}`")
                })
            };
            flags.value(name)?.map(parse).transpose()
        };
        let stated = [size("--ulp")?, size("--rel")?, size("--abs")?];
        let [ulps, share, distance] = stated.map(|it| it.unwrap_or(0.0));
        let devices = flags.value("--on")?;
        Ok(Self {
            devices: devices
                .iter()
                .flat_map(|it| it.split(','))
                .map(|it| it.trim().to_owned())
                .collect(),
            record: flags.value("--record")?.map(Into::into),
            against: flags.value("--against")?.map(Into::into),
            allowances: (stated != [None; 3]).then_some((ulps as u64, share, distance)),
            is_json: flags.switch("--json"),
        })
    }

    fn validate(&self) -> Result<()> {
        match (&self.record, &self.against, self.devices.len()) {
            (Some(_), Some(_), _) => bail!("`--record` and `--against` are for separate runs"),
            (None, None, 2) | (Some(_), _, 0..=2) | (_, Some(_), 0..=1) => {}
            (_, Some(_), _) => bail!("with `--against`, `--on` names one device"),
            _ => bail!(
                "name two devices, as in `--on reference,opencl`, or use `--record` or `--against`"
            ),
        }
        if let Some(path) = &self.against {
            ensure!(path.is_file(), "cannot read {}: there is no such file", path.display());
        }
        self.devices.iter().try_for_each(|spec| Ok(cuport::__raw::devices(spec).map(drop)?))
    }
}

/// Runs the program for the task of its runtime.
struct Runner<'a> {
    program: Program,
    arguments: &'a [OsString],
    /// Standard input, where two runs must both read it.
    input: Option<File>,
}

impl Runner<'_> {
    fn run(&mut self, device: Option<&String>, task: Value) -> Result<Journal> {
        let mut command = self.program.command(self.arguments);
        command
            .env("CUPORT_DIFF", task.to_string())
            .envs(device.map(|spec| ("CUPORT_DEVICE", spec)));
        if let Some(input) = &mut self.input {
            input.rewind()?;
            command.stdin(Stdio::from(input.try_clone()?));
        }
        let journal = Journal::of(command.stdout(io::stderr()))?;
        let is_told =
            ["launches", "parting", "difference"].iter().any(|it| journal.first(it).is_some());
        let on = device.map_or(String::new(), |spec| format!(" on {spec}"));
        ensure!(
            is_told,
            "the program broke off{on} with status {}",
            os::shell_status(journal.status)
        );
        let is_idle = journal.first("launches").is_some_and(|count| count == 0);
        ensure!(
            !is_idle,
            "the program launched no kernel{on}, and ended with status {}",
            os::shell_status(journal.status)
        );
        Ok(journal)
    }
}

pub fn main(out: &mut impl Write, flags: Vec<String>, arguments: &[OsString]) -> Result<ExitCode> {
    let mut flags = Flags(flags);
    let request = Request::take(&mut flags)?;
    if flags.switch("--help") || flags.switch("-h") {
        writeln!(out, "{USAGE}")?;
        return Ok(ExitCode::SUCCESS);
    }
    request.validate()?;
    let Request { devices, record, against, allowances, is_json } = request;
    let program =
        Program::find("diff", &flags.0)?.context("`cuport diff --help` lists the flags")?;
    // A pipe may never end, so only a file is read again.
    let input = os::standard_input_file();
    let (mut runner, mut devices) = (Runner { program, arguments, input }, devices.iter());

    let mut draft = None;
    let recording = match against {
        Some(path) => path,
        None => {
            let file = draft.insert(os::draft_beside(record.as_deref())?);
            let journal = runner.run(devices.next(), json!({ "record": whole(file.path())? }))?;
            let mut path = file.path().to_owned();
            if let Some((kept, file)) = record.and_then(|kept| Some((kept, draft.take()?))) {
                file.persist(&kept).with_context(|| format!("cannot write {}", kept.display()))?;
                path = kept;
                if devices.len() == 0 {
                    return tell_recorded(out, &journal, &path, is_json);
                }
            }
            path
        }
    };
    let journal =
        runner.run(devices.next(), json!({ "against": (whole(&recording)?, allowances) }))?;
    let report = report(&journal);
    if is_json {
        writeln!(out, "{report:#}")?;
    } else {
        write_text(out, &report)?;
    }
    Ok(if report["agree"] == true { ExitCode::SUCCESS } else { FOUND.into() })
}

/// The program may change its folder.
fn whole(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path)?.into_os_string().into_string();
    whole.ok().with_context(|| format!("the path of {} is not UTF-8", path.display()))
}

fn tell_recorded(
    out: &mut impl Write,
    journal: &Journal,
    path: &Path,
    is_json: bool,
) -> Result<ExitCode> {
    let (device, launches, bytes) =
        (journal.first("device"), journal.first("launches"), fs::metadata(path)?.len());
    if !journal.status.success() {
        finding::warn(&format!(
            "the program ended with status {}",
            os::shell_status(journal.status)
        ));
    }
    if is_json {
        writeln!(
            out,
            "{:#}",
            json!({ "devices": [device], "launches": launches, "bytes": bytes })
        )?;
    } else {
        let launches = counted(launches.and_then(Value::as_u64).unwrap_or(0), "launch", "launches");
        let device = device.map(text).unwrap_or_default();
        writeln!(out, "Recorded {launches} on {device} in {} ({bytes} bytes).", path.display())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// What `--json` shows. Of one kernel and argument it has only the first entry.
fn report(journal: &Journal) -> Value {
    let firsts = |topic| {
        let mut seen = HashSet::new();
        Vec::from_iter(
            journal.all(topic).filter(|it| seen.insert((text(&it["kernel"]), text(&it["name"])))),
        )
    };
    let differing: HashSet<_> = journal.all("difference").map(|it| it["launch"].as_u64()).collect();
    json!({
        "agree": differing.is_empty() && journal.first("parting").is_none(),
        "devices": [journal.first("recorded_device"), journal.first("device")],
        "launches": journal.first("launches"),
        "differing_launches": differing.len(),
        "within_tolerance": journal.first("close"),
        "differences": firsts("difference"),
        "reorderings": firsts("reordering"),
        "parting": journal.first("parting"),
    })
}

/// A value without quotes. A recording may come from anywhere, so control characters are dropped.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.replace(char::is_control, ""))
}

fn write_text(out: &mut impl Write, report: &Value) -> io::Result<()> {
    let [first, second] = [0, 1].map(|at| text(&report["devices"][at]));
    let list = |key: &str| report[key].as_array().map_or(&[][..], Vec::as_slice);
    for (at, entry) in list("differences").iter().enumerate().take(MAX_SHOWN + 1) {
        let [launch, kernel, file, line, name, index, field, count, total] =
            ["launch", "kernel", "file", "line", "name", "index", "field", "count", "total"]
                .map(|key| text(&entry[key]));
        let which = if at == 0 { "First difference" } else { "Also" };
        let argument =
            entry["argument"].as_u64().map_or(String::new(), |it| format!("argument {it}, "));
        let apart =
            entry["ulps"].as_u64().map_or(String::new(), |ulps| format!(", {ulps} ULP apart"));
        writeln!(out, "{which}: launch {launch}, kernel `{kernel}` ({file}:{line})")?;
        writeln!(
            out,
            "  {argument}`{name}`: {count} of {total} elements differ, first {name}[{index}]{field}"
        )?;
        writeln!(out, "    {} on {first}", text(&entry["values"][0]))?;
        writeln!(out, "    {} on {second}{apart}", text(&entry["values"][1]))?;
    }
    for entry in list("reorderings").iter().take(MAX_SHOWN) {
        let [launch, kernel, name, count, total] =
            ["launch", "kernel", "name", "count", "total"].map(|key| text(&entry[key]));
        writeln!(
            out,
            "Note: after launch {launch}, kernel `{kernel}`, {count} of {total} elements of `{name}` differ by no more than the order of its atomics explains."
        )?;
    }
    if let Some(count) = report["within_tolerance"].as_u64().filter(|&count| count > 0) {
        let floats = counted(count, "element differs", "elements differ");
        writeln!(out, "Note: {floats} within the tolerance; `--ulp 0` allows none.")?;
    }
    let differing = report["differing_launches"].as_u64().unwrap_or(0);
    if report["parting"].is_object() {
        let [launch, kernel, cause] =
            ["launch", "kernel", "cause"].map(|key| text(&report["parting"][key]));
        return writeln!(out, "The runs part ways at launch {launch}, kernel `{kernel}`: {cause}.");
    }
    match (report["launches"].as_u64().map(|count| counted(count, "launch", "launches")), differing)
    {
        (None, _) => writeln!(out, "The program broke off on {second}."),
        (Some(launches), 0) => writeln!(out, "{first} and {second} agree in {launches}."),
        (Some(launches), _) => writeln!(out, "The devices differ in {differing} of {launches}."),
    }
}
