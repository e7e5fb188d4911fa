//! `cuport scan`.

mod command;
mod database;
mod html;
mod listing;
mod output;
mod tree;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use cuport_port::{Program, Unit};
use listing::{Listing, listings};
use tree::{Source, Tree};

use crate::cc::{self, Build, Options, Session};
use crate::finding::{Cause, Finding, show};
use crate::{os, parallel};

/// The command line.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder, one source, or a compile_commands.json
    dir: PathBuf,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// Also write a report for a browser, with each kernel beside its OpenCL
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// nvcc's flags for every file, such as -D and -I
    #[arg(last = true)]
    flags: Vec<String>,
}

/// What was found in one source.
struct Outcome<'a> {
    source: &'a Source,
    kernels: Vec<String>,
    blockers: Vec<Finding>,
    /// Its device code needs another file's.
    needs_rdc: bool,
    /// The file that holds its encoded unit, as a large tree's would not fit in memory.
    unit: Option<PathBuf>,
    /// clang read it with no line left out.
    is_whole: bool,
    /// Only for `--html`.
    listings: Vec<Listing>,
}

pub fn main(out: &mut impl Write, arguments: &Arguments) -> Result<()> {
    let Arguments { dir: root, json, html, flags } = arguments;
    let options = Options::parse(flags)?;
    html.as_deref().map(check_report_path).transpose()?;
    let tree = Tree::read(root)?;
    let sources = tree.sources();
    ensure!(!sources.is_empty(), "there is no CUDA source in {}", root.display());
    let session = Session::new()?;
    session.clang()?;

    let (started, terminal) = (AtomicUsize::new(0), io::stderr().is_terminal());
    let mut outcomes = parallel::map(&Vec::from_iter(&sources), |source| {
        let number = started.fetch_add(1, Ordering::Relaxed) + 1;
        let line = format!("[{number}/{}] {}", sources.len(), tree.name(&source.path));
        show(if terminal { format!("\r\x1b[2K{line:.79}") } else { line + "\n" }.as_bytes());
        let mut outcome = examine(&session, &options, source);
        if let Some(unit) = html.as_ref().and_then(|_| outcome.read_unit()) {
            let (kernels, mut program) = (unit.kernels(), Program::default());
            let position = program.add(unit);
            let linked = outcome.is_whole.then_some((&program, position));
            outcome.listings = listings(&session, &kernels, linked);
        }
        outcome
    });
    link(&session, &mut outcomes);
    show(if terminal { b"\r\x1b[2K" } else { b"" });
    if let Some(path) = html {
        os::write_whole(path, html::page(&tree, &outcomes)?.as_bytes(), os::READABLE)?;
    }
    Ok(if *json {
        output::write_json(out, &tree, &outcomes)
    } else {
        output::write_text(out, &tree, &outcomes)
    }?)
}

/// Fails before the long work, and keeps a slip such as `--html a.cu b.cu` from costing a source.
fn check_report_path(path: &Path) -> Result<()> {
    let mut start = String::new();
    os::draft_beside(Some(path))?;
    if let Ok(file) = fs::File::open(path) {
        let read = file.take(html::DOCTYPE.len() as u64).read_to_string(&mut start);
        let is_page = path.extension().is_some_and(|end| end == "html" || end == "htm")
            || read.is_ok() && html::DOCTYPE.starts_with(&start);
        ensure!(is_page, "{} exists and is not a web page; name another file", path.display());
    }
    Ok(())
}

/// The text of a plain file of limited size. Anything else could keep a reader waiting.
fn read_text(file: &Path, max_bytes: u64) -> Result<String> {
    let facts = fs::metadata(file)?;
    ensure!(facts.is_file(), "it is not a plain file");
    ensure!(facts.len() <= max_bytes, "it is over the limit of {} MiB", max_bytes >> 20);
    let mut bytes = Vec::new();
    fs::File::open(file)?.take(facts.len()).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).into_owned())
}

impl Outcome<'_> {
    fn read_unit(&self) -> Option<Unit> {
        Unit::decode(&fs::read(self.unit.as_ref()?).ok()?).ok()
    }
}

fn examine<'a>(session: &Session, options: &Options, source: &'a Source) -> Outcome<'a> {
    let mut options = command::joined(&source.recorded, options);
    for folder in &source.folders {
        options.add_folder("-I", &folder.to_string_lossy());
    }
    let mut outcome = Outcome {
        source,
        kernels: Vec::new(),
        blockers: Vec::new(),
        needs_rdc: false,
        unit: None,
        is_whole: false,
        listings: Vec::new(),
    };
    match (Build { session, options: &options }).device_code(&source.path, source.language) {
        Ok(code) => {
            if let Some(unit) = &code.unit {
                outcome.kernels = unit.kernels().into_iter().map(|kernel| kernel.name).collect();
                let file = session.temporary("unit");
                outcome.unit = fs::write(&file, unit.encode()).ok().map(|()| file);
            }
            outcome.is_whole = code.findings.is_empty();
            outcome.blockers = cc::check(code);
            outcome
                .blockers
                .dedup_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
        }
        Err(error) => {
            let (file, message) = (source.path.to_string_lossy().into(), format!("{error:#}"));
            outcome.blockers.push(Finding {
                cause: Cause::Source,
                file,
                line: 0,
                column: 0,
                message,
                verbatim: None,
            });
        }
    }
    outcome
}

/// Drops the blockers that another file of the same project settles.
fn link(session: &Session, outcomes: &mut [Outcome]) {
    let mut projects = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        projects.entry(outcome.source.project.clone()).or_default().push(outcome);
    }
    for project in projects.into_values() {
        if project.len() < 2
            || !project.iter().any(|file| file.blockers.iter().any(cc::waits_for_link))
        {
            continue;
        }
        let mut program = Program::default();
        let mut add = |unit: Unit| (unit.kernels(), program.add(unit));
        let units: Vec<_> = project.iter().map(|file| file.read_unit().map(&mut add)).collect();
        let left: Vec<_> = program.check().into_iter().map(Finding::from).collect();
        for (file, unit) in project.into_iter().zip(units) {
            let before = file.blockers.len();
            file.blockers.retain(|blocker| !cc::waits_for_link(blocker) || left.contains(blocker));
            file.needs_rdc = file.blockers.len() < before;
            let is_stale = file.needs_rdc && file.is_whole && !file.listings.is_empty();
            if let Some((kernels, position)) = unit.filter(|_| is_stale) {
                file.listings = listings(session, &kernels, Some((&program, position)));
            }
        }
    }
}
