//! What stops a file from being ported, and how that is shown.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use cuport_port::{Code, Diagnostic};

use crate::libraries::Library;

/// A failure whose cause has been shown.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("see the errors above")
    }
}

impl std::error::Error for Reported {}

/// A kind of [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Device code that cannot be translated.
    Port(Code),
    /// A header of one of NVIDIA's libraries.
    Library(&'static Library),
    /// A header, function or type of CUDA that cuport's headers lack.
    Lacking(String),
    /// Device code that a Rust kernel cannot say.
    NotRust,
    /// Any other header that is missing.
    Header(String),
    /// Any other error from clang.
    Source,
}

impl Cause {
    /// The code that the manual explains. clang's own errors have none.
    pub fn code(&self) -> Option<String> {
        match self {
            Self::Port(code) => Some(code.to_string()),
            Self::Library(_) => Some("C001".into()),
            Self::Lacking(_) => Some("C002".into()),
            Self::NotRust => Some("C003".into()),
            Self::Header(_) | Self::Source => None,
        }
    }

    /// What it is about, in a few words.
    pub fn title(&self) -> String {
        match self {
            Self::Port(code) => code.title().into(),
            Self::Library(library) => library.name.into(),
            Self::Lacking(name) => format!("`{name}`"),
            Self::NotRust => "Device code that a Rust kernel cannot say".into(),
            Self::Header(name) => format!("The missing header `{name}`"),
            Self::Source => "An error from clang".into(),
        }
    }

    /// The way forward.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Port(code) => code.advice(),
            Self::Library(library) => library.advice,
            Self::Lacking(_) => {
                "check the name against the manual's support table; `#ifdef __CUPORT__` keeps it for nvcc"
            }
            Self::NotRust => {
                "change it in the CUDA source, or pass `--partial` to leave its kernel out"
            }
            Self::Header(_) => "install it, or name its folder with `-I`",
            Self::Source => "correct the line, or pass the `-D` flags that the build uses",
        }
    }
}

/// One thing that stops a file from being ported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,
    pub file: String,
    /// From 1, or 0 if it is unknown.
    pub line: usize,
    /// In bytes from 1, or 0 if it is unknown.
    pub column: usize,
    pub message: String,
    /// clang's own text for it, with its notes.
    pub verbatim: Option<String>,
}

impl From<Diagnostic> for Finding {
    fn from(Diagnostic { code, span, column, message }: Diagnostic) -> Self {
        let (file, line, column) = (span.file.to_string(), span.line as usize, column as usize);
        Self { cause: Cause::Port(code), file, line, column, message, verbatim: None }
    }
}

impl Finding {
    pub fn render(&self, renderer: &Renderer) -> String {
        let code = self.cause.code();
        if let (None, Some(text)) = (&code, &self.verbatim) {
            return text.clone();
        }
        let mut title = Level::ERROR.primary_title(&self.message);
        if let Some(code) = code {
            title = title.id(code);
        }
        let mut group = Group::with_title(title);
        if let Some((line, mark)) = self.marked_line() {
            let snippet = Snippet::source(line).path(self.file.as_str()).line_start(self.line);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(mark)));
        } else if !self.file.is_empty() {
            let origin = Origin::path(self.file.as_str());
            group = group.element(if self.line > 0 { origin.line(self.line) } else { origin });
        }
        renderer.render(&[group.element(Level::HELP.message(self.cause.advice()))]) + "\n\n"
    }

    /// The user's line, and the word at the column or else all of the line.
    fn marked_line(&self) -> Option<(String, Range<usize>)> {
        let source = std::fs::read(&self.file).ok()?;
        let bytes = &source[line_range(&source, self.line)?];
        let decode = |bytes| String::from_utf8_lossy(bytes).replace('\u{feff}', "");
        let line = decode(bytes).trim_end().to_owned();
        let before = self.column.checked_sub(1).and_then(|column| bytes.get(..column));
        let start = before.map(|before| decode(before).len());
        let mark = match start.and_then(|start| Some((start, line.get(start..)?))) {
            Some((start, rest)) if !rest.is_empty() => {
                let ends = |&(at, c): &(usize, char)| at > 0 && !c.is_alphanumeric() && c != '_';
                start..start + rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)
            }
            _ => line.len() - line.trim_start().len()..line.len(),
        };
        Some((line, mark))
    }
}

/// Where a line is in a source, without its line feed.
pub fn line_range(source: &[u8], line: usize) -> Option<Range<usize>> {
    let mut lines = source.split(|&byte| byte == b'\n');
    let start = lines.by_ref().take(line.checked_sub(1)?).map(|line| line.len() + 1).sum();
    Some(start..start + lines.next()?.len())
}

/// Shows findings on standard error, and fails if there are any.
pub fn report(findings: impl IntoIterator<Item = impl Into<Finding>>) -> anyhow::Result<()> {
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let text: String = findings.into_iter().map(|found| found.into().render(&renderer)).collect();
    show(text.as_bytes());
    if text.is_empty() { Ok(()) } else { Err(Reported.into()) }
}

/// Writes to standard error in one piece, so that parallel jobs do not mix their lines.
pub fn show(text: &[u8]) {
    let _ = io::stderr().write_all(text);
}

/// Shows a warning.
pub fn warn(text: &str) {
    show(format!("warning: {text}\n").as_bytes());
}

/// Shows why a command has failed, unless that has been shown.
pub fn show_error(error: &anyhow::Error) {
    if !error.is::<Reported>() {
        show(format!("error: {error:#}\n").as_bytes());
    }
}
