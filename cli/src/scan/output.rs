//! The result of a scan, as text and as JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};
use std::path::Path;

use serde_json::json;

use super::tree::{Source, Tree};
use super::{Outcome, command};
use crate::finding::{Cause, Finding};

/// One cause, over all files.
pub struct Rank<'a> {
    pub cause: &'a Cause,
    pub files: usize,
    /// The files that nothing else blocks.
    pub alone: usize,
    pub places: BTreeSet<(&'a str, usize)>,
}

/// The causes, with the one that blocks the most files first.
pub fn rank<'a>(outcomes: &'a [Outcome]) -> Vec<Rank<'a>> {
    let mut ranks = BTreeMap::new();
    for outcome in outcomes {
        let titles: BTreeSet<_> =
            outcome.blockers.iter().map(|blocker| blocker.cause.title()).collect();
        for Finding { cause, file, line, .. } in &outcome.blockers {
            let new = Rank { cause, files: 0, alone: 0, places: BTreeSet::new() };
            ranks.entry(cause.title()).or_insert(new).places.insert((file, *line));
        }
        for title in &titles {
            ranks.entry(title.clone()).and_modify(|rank| {
                rank.files += 1;
                rank.alone += usize::from(titles.len() == 1);
            });
        }
    }
    let mut ranks: Vec<_> = ranks.into_values().collect();
    ranks.sort_by_key(|rank| Reverse((rank.files, rank.alone, rank.places.len())));
    ranks
}

/// The flags that a file needs: the build's, and those that the scan found.
pub fn flags(tree: &Tree, outcome: &Outcome) -> Vec<String> {
    let Source { recorded, folders, .. } = outcome.source;
    let mut flags = command::flags(recorded, |path| tree.name(path));
    flags.extend(folders.iter().map(|folder| format!("-I{}", tree.name(folder))));
    flags.extend((outcome.needs_rdc && !recorded.relocatable).then(|| "-rdc=true".into()));
    flags
}

/// Of the build's flags, only those that tell apart its ways of compiling one file.
fn notable_flags(tree: &Tree, outcome: &Outcome, ways: &[Outcome]) -> Vec<String> {
    let recorded = |way: &Outcome| command::flags(&way.source.recorded, |path| tree.name(path));
    let (ways, mut flags) = (Vec::from_iter(ways.iter().map(recorded)), flags(tree, outcome));
    flags.retain(|flag| !ways.iter().all(|way| way.contains(flag)));
    flags
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn porting(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| outcome.blockers.is_empty()).count()
}

pub fn write_text(out: &mut impl Write, tree: &Tree, outcomes: &[Outcome]) -> Result<()> {
    let code = |cause: &Cause| cause.code().unwrap_or_else(|| "    ".into());
    let files = outcomes.chunk_by(|a, b| a.source.path == b.source.path);
    for (outcome, ways) in files.flat_map(|ways| ways.iter().map(move |way| (way, ways))) {
        let verdict = if outcome.blockers.is_empty() { "ports  " } else { "blocked" };
        write!(out, "{verdict}  {}", tree.name(&outcome.source.path))?;
        if !outcome.kernels.is_empty() {
            write!(out, ", {}", count(outcome.kernels.len(), "kernel"))?;
        }
        match notable_flags(tree, outcome, ways).join(" ").as_str() {
            "" => writeln!(out)?,
            flags => writeln!(out, ", with {flags}")?,
        }
        for Finding { cause, file, line, message, .. } in &outcome.blockers {
            writeln!(out, "    {}  {}:{line}: {message}", code(cause), tree.name(Path::new(file)))?;
        }
    }
    writeln!(out, "\nPorts: {} of {}.", porting(outcomes), count(outcomes.len(), "file"))?;
    let ranks = rank(outcomes);
    if !ranks.is_empty() {
        writeln!(out, "\nFiles  Alone  Lines  Code  Blocker")?;
    }
    for Rank { cause, files, alone, places } in ranks {
        let (lines, title, advice) = (places.len(), cause.title(), cause.advice());
        writeln!(out, "{files:5}  {alone:5}  {lines:5}  {}  {title}: {advice}", code(cause))?;
    }
    Ok(())
}

pub fn write_json(out: &mut impl Write, tree: &Tree, outcomes: &[Outcome]) -> Result<()> {
    let blocker = |blocker: &Finding| {
        json!({
            "code": blocker.cause.code(),
            "title": blocker.cause.title(),
            "file": tree.name(Path::new(&blocker.file)),
            "line": blocker.line,
            "message": blocker.message,
        })
    };
    let file = |outcome: &Outcome| {
        json!({
            "path": tree.name(&outcome.source.path),
            "ports": outcome.blockers.is_empty(),
            "kernels": outcome.kernels,
            "flags": flags(tree, outcome),
            "blockers": Vec::from_iter(outcome.blockers.iter().map(blocker)),
        })
    };
    let ranked = |rank: Rank| {
        json!({
            "code": rank.cause.code(),
            "title": rank.cause.title(),
            "advice": rank.cause.advice(),
            "files": rank.files,
            "alone": rank.alone,
            "lines": rank.places.len(),
        })
    };
    let document = json!({
        "files": Vec::from_iter(outcomes.iter().map(file)),
        "blockers": Vec::from_iter(rank(outcomes).into_iter().map(ranked)),
    });
    writeln!(out, "{document:#}")
}
