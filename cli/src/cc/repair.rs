//! Edited copies of sources, which clang reads in their place. No edit moves a line.
//!
//! They carry repairs of what nvcc accepts and clang has no switch for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Session;
use super::declarations::{self, Place};
use crate::finding::{Finding, line_range};

/// The copies for one source, by the paths of their originals.
pub struct Copies<'a> {
    session: &'a Session,
    files: BTreeMap<PathBuf, PathBuf>,
    /// How many edits there have been.
    pub edits: usize,
    /// Whether the device pass leaves out the `__host__ __device__` functions that no kernel calls.
    /// nvcc lets those call host functions.
    emits_only_used: bool,
}

impl<'a> Copies<'a> {
    /// Starts with the one repair that is common, and needs no error from clang to find.
    pub fn new(session: &'a Session, source: &Path) -> Result<Self> {
        let mut copies = Self { session, files: BTreeMap::new(), edits: 0, emits_only_used: false };
        copies.edit(source, |text| join_chevrons(text))?;
        Ok(copies)
    }

    /// Tells clang of the copies.
    pub fn add_to(&self, command: &mut Command) {
        command.args(self.emits_only_used.then_some("-D__CUPORT_ONLY_USED"));
        for (file, copy) in &self.files {
            let pair = format!("{};{}", file.display(), copy.display());
            command.args(["-Xclang", "-remap-file", "-Xclang", &pair]);
        }
    }

    /// A file as clang reads it. Nothing comes of one that is not a plain file.
    pub fn text(&self, file: &Path) -> Option<Vec<u8>> {
        // What is not a plain file may be readable only once.
        let current = self.files.get(file).map_or(file, PathBuf::as_path);
        current.is_file().then(|| fs::read(current).ok())?
    }

    /// Keeps the result of `change`, unless that gives `None`.
    pub fn edit(
        &mut self,
        file: &Path,
        change: impl FnOnce(&mut Vec<u8>) -> Option<()>,
    ) -> Result<()> {
        let Some(mut text) = self.text(file) else { return Ok(()) };
        if change(&mut text).is_some() {
            // A new file each time, as the host pass may be reading the last.
            let copy = self.session.temporary("copy");
            fs::write(&copy, text)?;
            self.files.insert(file.into(), copy);
            self.edits += 1;
        }
        Ok(())
    }

    /// Repairs what it can of the causes of errors.
    pub fn repair(&mut self, errors: &[Finding]) -> Result<()> {
        let edits = self.edits;
        // From the end, so that an edit does not shift the columns of those to come.
        let by_place: BTreeMap<_, _> =
            errors.iter().map(|e| ((&e.file, e.line, e.column), e)).collect();
        for error in by_place.into_values().rev() {
            self.edit(error.file.as_ref(), |text| {
                name_template(text, error)
                    .or_else(|| add_keyword(text, error))
                    .or_else(|| drop_unroll(text, error))
                    .or_else(|| name_shape(text, error))
                    .or_else(|| declarations::drop_keyword(text, error))
                    .or_else(|| declarations::skip_constructor(text, error))
            })?;
        }
        // These places may be those of notes, whose columns any edit above could have shifted.
        if self.edits == edits {
            let mut sides =
                Vec::from_iter(errors.iter().filter_map(declarations::missing_sides).flatten());
            sides.sort_by_key(|(place, ..)| (place.file, place.line, place.column));
            for (place, name, side) in sides.iter().rev() {
                self.edit(place.file.as_ref(), |text| {
                    declarations::add_side(text, place, name, side)
                })?;
            }
        }
        let calls_host = |error: &Finding| {
            error.message.starts_with("reference to __host__ ")
                && error.message.ends_with("in __host__ __device__ function")
        };
        if !self.emits_only_used && errors.iter().any(calls_host) {
            (self.emits_only_used, self.edits) = (true, self.edits + 1);
        }
        // The launch may be in a macro, whose file is in a note.
        let lines =
            errors.iter().flat_map(|error| error.verbatim.iter().flat_map(|text| text.lines()));
        let places =
            lines.filter_map(|line| line.split_once(": error: ").or(line.split_once(": note: ")));
        let files: BTreeSet<_> =
            places.filter_map(|(place, _)| place.rsplitn(3, ':').nth(2)).collect();
        files.into_iter().try_for_each(|file| self.edit(file.as_ref(), |text| join_chevrons(text)))
    }
}

/// Whether the error's own text is in a macro. Later notes tell of the uses of a template.
fn is_in_macro(error: &Finding) -> Option<bool> {
    let first_note = error.verbatim.as_ref()?.lines().find(|line| line.contains(": note: "));
    Some(first_note.is_some_and(|note| note.contains("expanded from macro")))
}

/// Adds a `typename` or a `template` where clang says that it belongs.
fn add_keyword(text: &mut Vec<u8>, error: &Finding) -> Option<()> {
    let keyword = match &error.message {
        _ if is_in_macro(error)? => return None,
        message if message.starts_with("missing 'typename' prior to") => "typename ",
        message if message.starts_with("use 'template' keyword") => "template ",
        message if message.starts_with("missing 'template' keyword prior to") => "template ",
        _ => return None,
    };
    let at = Place::of(error).position(text)?;
    text.splice(at..at, keyword.bytes());
    Some(())
}

/// Turns `Traits<T>::call<N>(x)`, which clang reads as two comparisons, into a call of a template.
fn name_template(text: &mut Vec<u8>, error: &Finding) -> Option<()> {
    let starts = ["reference to overloaded function could not", "missing 'template' keyword"];
    let is_unresolved = starts.iter().any(|start| error.message.starts_with(start));
    if !is_unresolved || is_in_macro(error)? {
        return None;
    }
    let line = line_range(text, error.line)?;
    let start = line.start + error.column.checked_sub(1)?;
    let mut depth = 0;
    let names_template = |&at: &usize| {
        depth += i32::from(text[at] == b'<') - i32::from(text[at] == b'>');
        let after = text[at..].iter().find(|byte| !byte.is_ascii_alphanumeric() && **byte != b'_');
        depth == 0 && text[start..at].ends_with(b">::") && after == Some(&b'<')
    };
    let at = (start..line.end).find(names_template)?;
    text.splice(at..at, *b"template ");
    Some(())
}

/// Turns `k<<<{2, 3}, 4>>>()` into `k<<<dim3{2, 3}, 4>>>()`.
fn name_shape(text: &mut Vec<u8>, error: &Finding) -> Option<()> {
    let at = Place::of(error).position(text)?;
    let open = text[..at].windows(3).rposition(|run| run == b"<<<")?;
    let is_in_launch = !text[open..at].windows(3).any(|run| run == b">>>");
    (error.message == "expected expression" && text[at] == b'{' && is_in_launch).then_some(())?;
    text.splice(at..at, *b"dim3");
    Some(())
}

/// Drops a `#pragma unroll` that has no loop or a bad count. nvcc only warns of those.
fn drop_unroll(text: &mut Vec<u8>, error: &Finding) -> Option<()> {
    let has_no_loop = error.message.contains("loop to follow '#pragma unroll");
    let first = if has_no_loop { error.line.saturating_sub(20) } else { error.line };
    let is_pragma = |line: &Range<usize>| {
        let letters = text[line.clone()].iter().filter(|byte| !byte.is_ascii_whitespace());
        let open = text[line.clone()].windows(2).any(|pair| pair == b"/*")
            || text[line.clone()].trim_ascii_end().ends_with(b"\\");
        !open && letters.take(13).eq(b"#pragmaunroll")
    };
    let line =
        (first..=error.line).rev().filter_map(|line| line_range(text, line)).find(is_pragma)?;
    text.drain(line);
    Some(())
}

/// Turns `k << <a, b >> > (c)`, as some editors format a launch, into `k <<< a, b >>>  (c)`.
fn join_chevrons(text: &mut [u8]) -> Option<()> {
    let mut joined = None;
    for at in 0..text.len() {
        let Some(open) = triple(text, at, b'<') else { continue };
        let line = text[..at].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let in_string = line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        let is_call =
            |run: &Range<usize>| text[run.end..].iter().find(|&&byte| !is_gap(byte)) == Some(&b'(');
        let statement = (open.end..text.len()).take_while(|&at| text[at] != b';');
        let close = statement.filter_map(|at| triple(text, at, b'>')).find(is_call);
        let is_launch = !in_string && !line.trim_ascii_end().ends_with(b"operator");
        for run in close.filter(|_| is_launch).into_iter().flat_map(|close| [open.clone(), close]) {
            if run.len() > 3 {
                text[run].sort_by_key(|&byte| is_gap(byte));
                joined = Some(());
            }
        }
    }
    joined
}

/// Three of a character from a position, with only gaps between them.
fn triple(text: &[u8], start: usize, character: u8) -> Option<Range<usize>> {
    (text[start] == character).then_some(())?;
    let mut marks = (start + 1..text.len()).filter(|&at| !is_gap(text[at]));
    let (second, third) = (marks.next()?, marks.next()?);
    (text[second] == character && text[third] == character).then_some(start..third + 1)
}

fn is_gap(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'\\'
}

#[test]
fn only_launches_are_joined() {
    let join = |text: &str| {
        let mut bytes = Vec::from(text);
        join_chevrons(&mut bytes).map(|()| String::from_utf8(bytes).unwrap())
    };
    assert_eq!(join("k<T> << <n >> 1, v<2>>> >(p);").unwrap(), "k<T> <<< n >> 1, v<2>>>> (p);");
    assert_eq!(join("k<<<1, 1>>\n> ();").unwrap(), "k<<<1, 1>>>\n ();");
    for same in
        ["k<<<1, 1>>>();", "puts(\"k<< <1>> >()\");", "operator<< <A<B<C> > >(a, b);", "<< <"]
    {
        assert_eq!(join(same), None);
    }
}
