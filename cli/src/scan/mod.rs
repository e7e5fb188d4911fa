//! `cuport scan`.

mod output;
mod tree;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use cuport_port::{Program, Unit};
use tree::{Source, Tree};

use crate::cc::{self, Build, Options, Session};
use crate::finding::{Cause, Finding, show};
use crate::parallel;

/// What was found in one source.
struct Outcome<'a> {
    source: &'a Source,
    kernels: Vec<String>,
    blockers: Vec<Finding>,
    /// Its device code needs another file's.
    needs_rdc: bool,
    /// The file that holds its encoded unit, as a large tree's would not fit in memory.
    unit: Option<PathBuf>,
}

pub fn main(out: &mut impl Write, root: &Path, json: bool, flags: &[String]) -> Result<()> {
    let options = Options::parse(flags)?;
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
        examine(&session, options.clone(), source)
    });
    link(&mut outcomes);
    show(if terminal { b"\r\x1b[2K" } else { b"" });
    Ok(if json {
        output::write_json(out, &tree, &outcomes)
    } else {
        output::write_text(out, &tree, &outcomes)
    }?)
}

fn examine<'a>(session: &Session, mut options: Options, source: &'a Source) -> Outcome<'a> {
    for folder in &source.folders {
        options.add_folder("-I", &folder.to_string_lossy());
    }
    let mut outcome =
        Outcome { source, kernels: Vec::new(), blockers: Vec::new(), needs_rdc: false, unit: None };
    match (Build { session, options: &options }).device_code(&source.path, source.language) {
        Ok(code) => {
            if let Some(unit) = &code.unit {
                outcome.kernels = unit.kernels().into_iter().map(|kernel| kernel.name).collect();
                let file = session.temporary("unit");
                outcome.unit = fs::write(&file, unit.encode()).ok().map(|()| file);
            }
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
fn link(outcomes: &mut [Outcome]) {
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
        let units = project
            .iter()
            .filter_map(|file| Unit::decode(&fs::read(file.unit.as_ref()?).ok()?).ok());
        units.for_each(|unit| _ = program.add(unit));
        let left: Vec<_> = program.check().into_iter().map(Finding::from).collect();
        for file in project {
            let before = file.blockers.len();
            file.blockers.retain(|blocker| !cc::waits_for_link(blocker) || left.contains(blocker));
            file.needs_rdc = file.blockers.len() < before;
        }
    }
}
