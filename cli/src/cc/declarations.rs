//! Repairs of declarations whose CUDA keywords nvcc accepts, mostly with a warning, and clang refuses.

use std::ops::Range;

use crate::finding::{Finding, line_range};

/// A place in a file, as clang names it.
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl<'a> Place<'a> {
    pub fn of(error: &'a Finding) -> Self {
        Self { file: &error.file, line: error.line, column: error.column }
    }

    fn of_note(error: &'a Finding, note: &str) -> Option<Self> {
        let mut lines = error.verbatim.as_ref()?.lines();
        let place = lines.find_map(|line| line.strip_suffix(note)?.strip_suffix(": note: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { file: parts.next()?, line, column })
    }

    pub fn position(&self, text: &[u8]) -> Option<usize> {
        let line = line_range(text, self.line)?;
        Some(line.start + self.column.checked_sub(1)?).filter(|at| line.contains(at))
    }
}

/// Where the declarations of a function lack the sides that others have, with its name and the
/// keywords to add. nvcc gives the function the sides of all.
pub fn missing_sides(error: &Finding) -> Option<Vec<(Place<'_>, &str, &'static str)>> {
    const BOTH: &str = "__host__ __device__";
    let (message, name) = (&error.message, error.message.split('\'').nth(1)?);
    if message.starts_with("out-of-line definition of") {
        // Either may be the one, and a keyword may stand twice.
        let places =
            [Place::of(error), Place::of_note(error, "member declaration nearly matches")?];
        return Some(places.map(|place| (place, name, "__device__")).into());
    }
    let (new, old) = message.split_once(" cannot overload ")?;
    let place = match (new.starts_with(BOTH), old.starts_with(BOTH)) {
        _ if message.contains("__global__") => return None,
        (false, true) => Place::of(error),
        (true, false) => Place::of_note(error, "previous declaration is here")?,
        _ => return None,
    };
    Some(vec![(place, name, BOTH)])
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Puts keywords before a name and its scopes, unless they are there.
pub fn add_side(text: &mut Vec<u8>, place: &Place<'_>, name: &str, side: &str) -> Option<()> {
    let mut at = place.position(text)?;
    // It may come from a macro.
    let start: Vec<u8> = name.bytes().take_while(|&byte| is_in_name(byte)).collect();
    text[at..].starts_with(&start).then_some(())?;
    while text[..at].ends_with(b"::") {
        let mut depth = 0;
        let is_outside = |&byte: &u8| {
            let is_inside = depth > 0 || byte == b'>' || is_in_name(byte);
            depth += i32::from(byte == b'>') - i32::from(byte == b'<');
            !is_inside
        };
        at -= 2 + text[..at - 2].iter().rev().position(is_outside).unwrap_or(at - 2);
    }
    let keywords = format!(" {side} ");
    (!text[..at].ends_with(keywords.as_bytes())).then_some(())?;
    text.splice(at..at, keywords.bytes());
    Some(())
}

/// The statement that holds a position, without its semicolon, if it is a plain declaration.
fn statement(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = text[..at].iter().rposition(|byte| b";{}\n".contains(byte)).map_or(0, |it| it + 1);
    let end = at + text[at..].iter().position(|byte| b";{}=#\n".contains(byte))?;
    (text[end] == b';').then_some(start..end)
}

fn find_word(text: &[u8], within: Range<usize>, word: &str) -> Option<Range<usize>> {
    let stands_alone = |run: &Range<usize>| {
        let beside = [run.start.checked_sub(1).map(|at| text[at]), text.get(run.end).copied()];
        !beside.into_iter().flatten().any(is_in_name)
    };
    let mut runs = within.clone().map(|at| at..at + word.len());
    runs.find(|run| text[run.start..within.end].starts_with(word.as_bytes()) && stands_alone(run))
}

/// Drops the `extern` of a shared array that has a size, and the `__device__` of a local one.
pub fn drop_keyword(text: &mut [u8], error: &Finding) -> Option<()> {
    let word = match &error.message {
        message if message.ends_with("cannot be 'extern'") => "extern",
        message if message.ends_with("not allowed on non-static local variables") => "__device__",
        _ => return None,
    };
    let whole = statement(text, Place::of(error).position(text)?)?;
    find_word(text, whole.clone(), "__shared__")?;
    let word = find_word(text, whole, word)?;
    text[word].fill(b' ');
    Some(())
}

/// Makes a `__shared__` variable a reference to bare bytes, as nvcc runs no constructor for it.
///
/// Its declaration becomes that of its type. Others in the same statement are repaired in turn.
pub fn skip_constructor(text: &mut Vec<u8>, error: &Finding) -> Option<()> {
    error.message.starts_with("initialization is not supported for __shared__").then_some(())?;
    let at = Place::of(error).position(text)?;
    let (whole, length) =
        (statement(text, at)?, text[at..].iter().position(|&it| !is_in_name(it))?);
    let name = String::from_utf8_lossy(&text[at..at + length]).into_owned();
    let declarators = &text[at..whole.end];
    let has_pointer = declarators.windows(2).any(|pair| pair == b",*")
        || declarators.windows(3).any(|run| run == b", *");
    let follows = text[at + length..].trim_ascii_start().first()?;
    (length > 0 && !has_pointer && b"[,;".contains(follows)).then_some(())?;
    let keyword = find_word(text, whole.start..at, "__shared__")
        .or_else(|| find_word(text, whole.start..at, "typedef"))?;
    if let Some(word) = find_word(text, whole.start..at, "static") {
        text[word].fill(b' ');
    }
    // The names before this one keep their columns.
    text[keyword.clone()].fill(b' ');
    text[keyword][..7].copy_from_slice(b"typedef");
    text.splice(whole.end..whole.end, format!("; __CUPORT_UNMADE({name})").bytes());
    text.splice(at..at, *b"__cuport_type_");
    Some(())
}
