//! The result of a scan, as one page that needs no other file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Result, Write};
use std::ops::Range;
use std::path::Path;

use cuport_compiler::ir::Span;

use super::Outcome;
use super::listing::{self, Listing, Texts};
use super::output::{Rank, count, flags, porting, rank};
use super::tree::Tree;
use crate::cc::Language;
use crate::finding::{Cause, Finding};

/// How the page starts.
pub const DOCTYPE: &str = "<!doctype html>";
/// It may load nothing, whatever it holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// How many blockers show before the rest are folded away.
const FIRST_BLOCKERS: usize = 10;
/// The most places under one blocker, lines of one listing, and characters of one line.
const MAX_PLACES: usize = 100;
const MAX_LINES: usize = 1000;
const MAX_COLUMNS: usize = 400;

/// Text, escaped for an element or an attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            '\n' | '\t' => f.write_char(c),
            // These would show text in another order than a compiler reads it.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => f.write_char('\u{fffd}'),
            _ => f.write_char(if c.is_control() { '\u{fffd}' } else { c }),
        })
    }
}

/// A message, in which backticks mark code.
struct Prose<'a>(&'a str);

impl Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> Result {
        self.0.split('`').enumerate().try_for_each(|(at, piece)| match at % 2 {
            0 => write!(f, "{}", Text(piece)),
            _ => write!(f, "<code>{}</code>", Text(piece)),
        })
    }
}

struct Page<'a> {
    out: String,
    tree: &'a Tree,
    outcomes: &'a [Outcome<'a>],
    texts: Texts,
}

pub fn page(tree: &Tree, outcomes: &[Outcome]) -> anyhow::Result<String> {
    let mut page = Page { out: String::new(), tree, outcomes, texts: Texts::default() };
    page.write()?;
    Ok(page.out)
}

impl Page<'_> {
    fn write(&mut self) -> Result {
        let (title, ranks) = (self.tree.title(), rank(self.outcomes));
        writeln!(
            self.out,
            "{DOCTYPE}\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <title>{0}: cuport scan</title>\n<style>\n{1}</style>\n\
             <header><p>CUDA to OpenCL</p><h1>{0}</h1></header>\n<main>",
            Text(&title),
            include_str!("report.css"),
        )?;
        self.summary(&ranks)?;
        if !ranks.is_empty() {
            self.out += "<h2>Blockers</h2>\n<p class=hint>The one that stops the most files comes \
                first. <em>Alone</em> counts the files that nothing else blocks.</p>\n<div class=list>\
                <div class=\"rank heads\" aria-hidden=true><span>Cause and way forward</span>\
                <span>Files</span><span>Alone</span><span>Lines</span></div>\n";
            let (first, rest) = ranks.split_at(ranks.len().min(FIRST_BLOCKERS));
            first.iter().try_for_each(|rank| self.blocker(rank))?;
            if !rest.is_empty() {
                writeln!(self.out, "<details class=list><summary>{} more</summary>", rest.len())?;
                rest.iter().try_for_each(|rank| self.blocker(rank))?;
                self.out += "</details>";
            }
            self.out += "</div>\n";
        }
        self.out += "<h2>Files</h2>\n<p class=hint>Open a file to see its kernels beside their \
            OpenCL.</p>\n<form id=filter hidden><input type=search name=text \
            aria-label=Filter placeholder=\"Filter by path, kernel or blocker\"><span class=choice>\
            <label><input type=radio name=kind value=file checked>All</label>\
            <label><input type=radio name=kind value=ports>Ports</label>\
            <label><input type=radio name=kind value=blocked>Blocked</label></span>\
            <output name=shown></output></form>\n<div class=list>\n";
        (0..self.outcomes.len()).try_for_each(|number| self.file(number))?;
        writeln!(
            self.out,
            "</div>\n</main>\n<footer>Written by cuport {}. A file ports if its device code \
             translates; nothing was run. The OpenCL is plain OpenCL C 1.2, as <code>cuport \
             translate</code> writes it.</footer>\n<script>\n{}</script>\n</html>",
            env!("CARGO_PKG_VERSION"),
            include_str!("report.js"),
        )
    }

    fn summary(&mut self, ranks: &[Rank]) -> Result {
        let (ports, files) = (porting(self.outcomes), self.outcomes.len());
        let kernels = |outcome: &Outcome| outcome.kernels.len();
        let all: usize = self.outcomes.iter().map(kernels).sum();
        let ported = self.outcomes.iter().filter(|it| it.blockers.is_empty()).map(kernels).sum();
        let lines: BTreeSet<_> = ranks.iter().flat_map(|rank| &rank.places).collect();
        writeln!(
            self.out,
            "<section class=summary><p class=lead><b>{ports}</b> of {} {}</p>\
             <div class=bar><i style=\"width:{}%\"></i></div><dl>",
            count(files, "file"),
            if ports == 1 { "ports" } else { "port" },
            ports * 100 / files,
        )?;
        let figures = [
            ("Kernels in files that port", ported),
            ("Kernels seen in blocked files", all - ported),
            ("Kinds of blocker", ranks.len()),
            ("Lines that block", lines.len()),
        ];
        for (label, figure) in figures {
            writeln!(self.out, "<div><dt>{label}</dt><dd>{figure}</dd></div>")?;
        }
        writeln!(self.out, "</dl></section>")
    }

    fn blocker(&mut self, Rank { cause, files, alone, places }: &Rank) -> Result {
        let (title, advice) = (cause.title(), cause.advice());
        let mut letters = advice.chars();
        let advice =
            String::from_iter(letters.next().map(|it| it.to_ascii_uppercase())) + letters.as_str();
        writeln!(
            self.out,
            "<details><summary class=rank><span><b>{}</b> {}<small>{}.</small></span>\
             <span data-unit=Files>{files}</span><span data-unit=Alone>{alone}</span>\
             <span data-unit=Lines>{}</span></summary><div class=body>",
            Prose(&title),
            badge(cause),
            Prose(&advice),
            places.len(),
        )?;
        let mut firsts = BTreeMap::new();
        for (number, outcome) in self.outcomes.iter().enumerate() {
            for found in outcome.blockers.iter().filter(|found| found.cause.title() == title) {
                firsts.entry((&found.file, found.line)).or_insert((number, found));
            }
        }
        for &(number, found) in firsts.values().take(MAX_PLACES) {
            self.finding(found, Some(number))?;
        }
        if firsts.len() > MAX_PLACES {
            let more = firsts.len() - MAX_PLACES;
            writeln!(self.out, "<p class=hint>{more} more are listed under their files.</p>")?;
        }
        writeln!(self.out, "</div></details>")
    }

    /// Under a blocker, it has its own line and leads to a file. Under a file, it has two more.
    fn finding(&mut self, found: &Finding, file: Option<usize>) -> Result {
        let name = self.tree.name(Path::new(&found.file));
        let place = if found.line > 0 { format!("{name}:{}", found.line) } else { name };
        let place = match file {
            Some(number) => format!("<a class=place href=\"#file-{number}\">{}</a>", Text(&place)),
            None => format!("{} <span class=place>{}</span>", badge(&found.cause), Text(&place)),
        };
        writeln!(self.out, "<div class=finding><p>{place} {}</p>", Prose(&found.message))?;
        let (lines, around) = (self.texts.lines(&found.file), usize::from(file.is_none()));
        if (1..=lines.len()).contains(&found.line) {
            let line = found.line - 1;
            let shown = line.saturating_sub(around)..lines.len().min(line + around + 1);
            code(&mut self.out, lines, shown, Some(line))?;
        }
        writeln!(self.out, "</div>")
    }

    fn file(&mut self, number: usize) -> Result {
        let outcome = &self.outcomes[number];
        let verdict = if outcome.blockers.is_empty() { "ports" } else { "blocked" };
        let name = self.tree.name(&outcome.source.path);
        let titles: BTreeSet<_> = outcome.blockers.iter().map(|it| it.cause.title()).collect();
        let mut notes = Vec::from_iter(titles.iter().take(3).cloned());
        notes.extend((titles.len() > 3).then(|| format!("{} more", titles.len() - 3)));
        notes.extend((!outcome.kernels.is_empty()).then(|| count(outcome.kernels.len(), "kernel")));
        let codes = outcome.blockers.iter().filter_map(|found| found.cause.code());
        let words: BTreeSet<_> = codes.chain(titles).chain(outcome.kernels.clone()).collect();
        writeln!(
            self.out,
            "<details id=file-{number} class=\"file {verdict}\" data-words=\"{0} {1}\"><summary>\
             <span class=verdict>{verdict}</span><span class=path>{0}</span><small>{2}</small>\
             </summary><div class=body>",
            Text(&name),
            Text(&Vec::from_iter(words).join(" ")),
            Prose(&notes.join(" · ")),
        )?;
        let flags = flags(self.tree, outcome).join(" ");
        if !flags.is_empty() {
            writeln!(self.out, "<p class=hint>With <code>{}</code></p>", Text(&flags))?;
        }
        outcome.blockers.iter().try_for_each(|found| self.finding(found, None))?;
        let is_only = outcome.listings.len() == 1;
        outcome.listings.iter().try_for_each(|listing| self.kernel(listing, is_only))?;
        match outcome.kernels.len() - outcome.listings.len() {
            0 if outcome.kernels.is_empty() && outcome.blockers.is_empty() => {
                writeln!(self.out, "<p class=hint>It has no kernels.</p>")?
            }
            0 if outcome.unit.is_none() && outcome.source.language == Language::Cuda => {
                self.out += "<p class=hint>Its kernels are listed once clang can read it.</p>"
            }
            0 => {}
            rest => writeln!(
                self.out,
                "<p class=hint>Not shown: {} of libraries, or further instances of templates.</p>",
                count(rest, "kernel"),
            )?,
        }
        writeln!(self.out, "</div></details>")
    }

    fn kernel(&mut self, Listing { name, cuda, opencl }: &Listing, is_open: bool) -> Result {
        writeln!(
            self.out,
            "<details class=kernel{}><summary><code>{}</code>{}</summary><div class=pair>\
             <section><h3>CUDA</h3>",
            if is_open { " open" } else { "" },
            Text(name),
            if opencl.is_ok() { "" } else { "<small>not translated</small>" },
        )?;
        if let Some((kernel, called)) = cuda.split_last() {
            self.function(kernel)?;
            if !called.is_empty() {
                let label = count(called.len(), "function");
                writeln!(self.out, "<details><summary>{label} that it calls</summary>")?;
                called.iter().try_for_each(|span| self.function(span))?;
                self.out += "</details>";
            }
        }
        self.out += "</section><section><h3>OpenCL</h3>";
        match opencl {
            Ok(source) => {
                let lines: Vec<_> = source.lines().map(String::from).collect();
                let is_kernel = |line: &String| line.starts_with("kernel ");
                let head = lines.iter().rposition(is_kernel).unwrap_or_default();
                let gap = lines[..head].iter().rposition(String::is_empty);
                code(&mut self.out, &lines, gap.map_or(0, |gap| gap + 1)..lines.len(), None)?;
                if let Some(gap) = gap {
                    let label = count(gap, "line");
                    writeln!(self.out, "<details><summary>{label} before it</summary>")?;
                    code(&mut self.out, &lines, 0..gap, None)?;
                    self.out += "</details>";
                }
            }
            Err(why) => writeln!(self.out, "<p class=why>{}</p>", Prose(why))?,
        }
        writeln!(self.out, "</section></div></details>")
    }

    fn function(&mut self, span: &Span) -> Result {
        let name = self.tree.name(Path::new(&*span.file));
        writeln!(self.out, "<p class=place>{}</p>", Text(&name))?;
        let lines = self.texts.lines(&span.file);
        code(&mut self.out, lines, listing::definition(lines, span.line as usize - 1), None)
    }
}

fn badge(cause: &Cause) -> String {
    cause.code().map(|code| format!("<span class=badge>{code}</span>")).unwrap_or_default()
}

/// Lines beside their numbers. A parser drops the line feed that follows `<pre>`, and no other.
fn code(out: &mut String, lines: &[String], range: Range<usize>, marked: Option<usize>) -> Result {
    let shown = range.start..range.end.min(range.start + MAX_LINES);
    *out += "<div class=code><pre aria-hidden=true>\n";
    shown.clone().try_for_each(|at| writeln!(out, "{}", at + 1))?;
    *out += "</pre><pre>\n";
    for at in shown.clone() {
        let end = lines[at].char_indices().nth(MAX_COLUMNS).map(|(end, _)| end);
        let text = Text(&lines[at][..end.unwrap_or(lines[at].len())]);
        let cut = if end.is_some() { " …" } else { "" };
        match marked == Some(at) {
            true => writeln!(out, "<mark>{text}{cut}</mark>")?,
            false => writeln!(out, "{text}{cut}")?,
        }
    }
    *out += "</pre></div>\n";
    if shown != range {
        writeln!(out, "<p class=why>{} more lines are left out.</p>", range.end - shown.end)?;
    }
    Ok(())
}
