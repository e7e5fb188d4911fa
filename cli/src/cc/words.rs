//! Splitting the values of nvcc's flags.

use std::path::Path;

use anyhow::{Context, Result};

/// Splits as a shell does, with no expansion.
pub fn shell_words(text: &str) -> Result<Vec<String>> {
    shlex::split(text).with_context(|| format!("a quote is not closed in `{}`", text.trim()))
}

/// Splits at commas, except those in quotes or brackets or after a backslash.
pub fn commas(list: &str) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let (mut depth, mut quote) = (0usize, None);
    for c in list.chars() {
        match c {
            ',' if piece.ends_with('\\') => drop(piece.pop()),
            ',' if depth == 0 && quote.is_none() => {
                pieces.push(std::mem::take(&mut piece));
                continue;
            }
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            '"' | '\'' => quote = Some(c),
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        piece.push(c);
    }
    pieces.push(piece);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// Splits a list of definitions. A piece that cannot be one is more of the value before it.
pub fn macros(list: &str) -> Vec<String> {
    let mut definitions: Vec<String> = Vec::new();
    for piece in commas(list) {
        let name = piece.split(['=', '(']).next().unwrap_or_default();
        let is_name = !name.starts_with(char::is_numeric)
            && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        match definitions.last_mut() {
            Some(last) if !is_name => *last = format!("{last},{piece}"),
            _ => definitions.push(piece),
        }
    }
    definitions
}

/// A list of paths, or one path with commas in it.
pub fn paths(value: &str) -> Vec<String> {
    if Path::new(value).exists() { vec![value.into()] } else { commas(value) }
}

/// Words for another tool. nvcc splits them at commas, and then a shell does at spaces.
pub fn tool_words(value: &str) -> Result<Vec<String>> {
    let is_list = |word: &str| ["-Wl,", "-Wa,", "-Wp,"].iter().any(|start| word.starts_with(start));
    let mut words: Vec<String> = Vec::new();
    for piece in commas(value) {
        // A list in quotes is one piece, which holds several words.
        let unquoted = piece.strip_prefix("\"-").and_then(|rest| rest.strip_suffix('"'));
        let piece = unquoted
            .filter(|rest| !rest.contains('"'))
            .map_or(piece.clone(), |rest| format!("-{rest}"));
        let mut pieces = shell_words(&piece)?.into_iter();
        let continues = |last: &&mut String| {
            is_list(last)
                || ["-Wl", "-Wa", "-Wp"].contains(&last.as_str())
                || last.starts_with("-fsanitize=") && !piece.starts_with('-')
        };
        if let Some(last) = words.last_mut().filter(continues) {
            *last = format!("{last},{}", pieces.next().unwrap_or_default());
        }
        words.extend(pieces);
    }
    Ok(words)
}
