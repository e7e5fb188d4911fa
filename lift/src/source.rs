//! What only the text of a source has: comments, blank lines and the names of macros.

use std::ops::Range;

use crate::dump::{Location, Node};

/// A place in a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct At {
    pub file: usize,
    pub offset: usize,
}

impl At {
    pub fn of(location: &Location) -> Self {
        Self { file: location.used().file, offset: location.used().offset }
    }

    pub fn start(node: &Node) -> Self {
        Self::of(&node.range.begin)
    }

    /// Just past the last token, or past the name of the macro that gives it.
    pub fn end(node: &Node) -> Self {
        let last = node.range.end.used();
        Self { file: last.file, offset: last.offset + last.tok_len }
    }
}

/// What lies between two statements.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// A line of a comment.
    Comment(String),
    /// A comment on the line of the code before it.
    Trailing(String),
    Blank,
}

#[derive(Default)]
pub struct Source {
    pub name: String,
    text: Vec<u8>,
    comments: Vec<Range<usize>>,
}

impl Source {
    pub fn new(name: String, text: Vec<u8>) -> Self {
        Self { name, comments: comments(&text), text }
    }

    /// The line and the column of an offset, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let lines = self.bytes(0..offset).iter().filter(|&&byte| byte == b'\n').count();
        (lines + 1, offset - self.line_start(offset) + 1)
    }

    pub fn text(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(self.bytes(range)).into_owned()
    }

    /// From an offset to the end of its line.
    pub fn rest_of_line(&self, offset: usize) -> String {
        self.text(offset..self.line_end(offset))
    }

    fn bytes(&self, range: Range<usize>) -> &[u8] {
        self.text.get(range).unwrap_or_default()
    }

    fn line_start(&self, offset: usize) -> usize {
        self.bytes(0..offset).iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self, offset: usize) -> usize {
        let rest = self.bytes(offset..self.text.len());
        offset + rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())
    }

    fn starts_line(&self, offset: usize) -> bool {
        let before = self.bytes(self.line_start(offset)..offset);
        before.strip_prefix(b"\xef\xbb\xbf").unwrap_or(before).trim_ascii().is_empty()
    }

    fn has_blank_line(&self, range: Range<usize>) -> bool {
        let lines: Vec<_> = self.bytes(range).split(|&byte| byte == b'\n').collect();
        lines.len() > 2 && lines[1..lines.len() - 1].iter().any(|line| line.trim_ascii().is_empty())
    }

    /// The comments that start in a range, and the blank lines around them.
    pub fn notes(&self, range: Range<usize>) -> Vec<Note> {
        let first = self.comments.partition_point(|comment| comment.start < range.start);
        let (mut notes, mut last) = (Vec::new(), range.start);
        for comment in self.comments[first..].iter().take_while(|it| it.start < range.end) {
            notes.extend(self.has_blank_line(last..comment.start).then_some(Note::Blank));
            match &self.lines(comment)[..] {
                [line] if !self.starts_line(comment.start) => {
                    notes.push(Note::Trailing(line.clone()))
                }
                lines => notes.extend(lines.iter().cloned().map(Note::Comment)),
            }
            last = comment.end;
        }
        notes.extend(self.has_blank_line(last..range.end).then_some(Note::Blank));
        notes
    }

    /// The comments just above a declaration, and one that follows it on its last line.
    pub fn about(&self, declaration: Range<usize>) -> Vec<String> {
        let (mut lines, mut start) = (Vec::new(), declaration.start);
        if self.bytes(self.line_start(start)..start).iter().all(|byte| !b";{(,".contains(byte)) {
            start = self.line_start(start);
        }
        let above = self.comments.partition_point(|comment| comment.end <= start);
        for comment in self.comments[..above].iter().rev() {
            let gap = self.bytes(comment.end..start);
            let is_far = !lines.is_empty() && self.has_blank_line(comment.end..start);
            if is_far || !gap.trim_ascii().is_empty() || !self.starts_line(comment.start) {
                break;
            }
            lines.splice(0..0, self.lines(comment));
            start = comment.start;
        }
        lines.extend(self.trailing(declaration.end));
        lines
    }

    /// The lines of a comment that only punctuation parts from an offset.
    pub fn trailing(&self, offset: usize) -> Vec<String> {
        let next = self.comments.get(self.comments.partition_point(|it| it.start < offset));
        let is_near = |comment: &&Range<usize>| {
            self.bytes(offset..comment.start).iter().all(|byte| b" \t;,)".contains(byte))
        };
        next.filter(is_near).map(|comment| self.lines(comment)).unwrap_or_default()
    }

    /// A comment without its marks and rules, and without what rustc refuses in one.
    fn lines(&self, comment: &Range<usize>) -> Vec<String> {
        let text = self.text(comment.clone());
        let inside = match text.strip_prefix("/*") {
            Some(block) => block.strip_suffix("*/").unwrap_or(block),
            None => text.trim_start_matches('/'),
        };
        let is_hidden = |c: char| {
            c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let lines = inside.lines().map(|line| {
            let line = line.replace(is_hidden, " ");
            line.trim().trim_start_matches(['*', '!']).trim_end_matches('*').trim().to_owned()
        });
        let is_rule = |line: &String| {
            let marks = line.trim_end_matches(|c: char| c.is_ascii_digit());
            marks.len() >= 8 && marks.chars().all(|c| "-=/#~_+".contains(c))
        };
        let lines = lines.filter(|line| !is_rule(line));
        let mut lines: Vec<_> = lines.skip_while(String::is_empty).collect();
        while lines.last().is_some_and(String::is_empty) {
            lines.pop();
        }
        lines
    }

    /// The name in `#define NAME BODY`, if the range is all of the body.
    pub fn macro_with_body(&self, body: Range<usize>) -> Option<String> {
        let before = self.text(self.line_start(body.start)..body.start);
        let before = before.trim_start_matches('\u{feff}');
        let words = before.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?;
        let (name, after) = (words.trim(), self.rest_of_line(body.end));
        let is_all = ["//", "/*"].iter().any(|mark| after.trim_start().starts_with(mark));
        let is_whole = is_all || after.trim().is_empty();
        (is_whole && is_identifier(name)).then(|| name.to_owned())
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn comments(text: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    let find = |from: usize, end: &[u8]| {
        let rest = text.get(from..).unwrap_or_default();
        rest.windows(end.len()).position(|window| window == end).map(|at| from + at)
    };
    while let Some(&byte) = text.get(at) {
        let end = match (byte, text.get(at + 1)) {
            (b'/', Some(b'/')) => find(at, b"\n").unwrap_or(text.len()),
            (b'/', Some(b'*')) => find(at + 2, b"*/").map_or(text.len(), |end| end + 2),
            (b'"' | b'\'', _) if byte == b'"' || at == 0 || !text[at - 1].is_ascii_digit() => {
                at += 1;
                while text.get(at).is_some_and(|&next| next != byte && next != b'\n') {
                    at += if text[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
                continue;
            }
            _ => {
                at += 1;
                continue;
            }
        };
        found.push(at..end);
        at = end;
    }
    found
}
