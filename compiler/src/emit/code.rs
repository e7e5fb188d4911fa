//! Text with a precedence, and its layout in lines.

use std::fmt;

const WIDTH: usize = 100;
pub(super) const INDENT: &str = "    ";

/// How tightly C binds an operator, from the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Choice,
    Or,
    And,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// An expression as text.
#[derive(Clone, Debug)]
pub(super) struct Code {
    text: String,
    pub rank: Rank,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Code {
    pub fn new(text: impl Into<String>, rank: Rank) -> Self {
        Self { text: text.into(), rank }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text, Rank::Atom)
    }

    pub fn call<T: fmt::Display>(function: &str, args: impl IntoIterator<Item = T>) -> Self {
        Self::atom(format!("{function}({})", list(args)))
    }

    /// The text, in parentheses if it binds less tightly than `rank`.
    pub fn at(&self, rank: Rank) -> String {
        if self.rank < rank { format!("({self})") } else { self.text.clone() }
    }

    pub fn prefixed(&self, operator: &str) -> Self {
        let would_merge = operator == "-" && self.text.starts_with('-');
        Self::new(
            format!("{operator}{}", self.at(if would_merge { Rank::Atom } else { Rank::Prefix })),
            Rank::Prefix,
        )
    }

    pub fn cast(&self, ty: &str) -> Self {
        self.prefixed(&format!("({ty})"))
    }

    /// `self operator right`, with the parentheses that C needs and those that readers want.
    pub fn infix(&self, operator: &str, right: &Self) -> Self {
        let (rank, left_rank, right_rank) = match operator {
            "*" | "/" | "%" => (Rank::Product, Rank::Product, Rank::Prefix),
            "+" | "-" => (Rank::Sum, Rank::Sum, Rank::Product),
            "<<" | ">>" => (Rank::Shift, Rank::Prefix, Rank::Prefix),
            "&" | "|" | "^" => (Rank::Bitwise, Rank::Prefix, Rank::Prefix),
            "&&" => (Rank::And, Rank::And, Rank::And),
            "||" => (Rank::Or, Rank::Or, Rank::Or),
            _ => (Rank::Comparison, Rank::Sum, Rank::Sum),
        };
        let side = |code: &Self, least: Rank| match (rank, code.rank) {
            (Rank::Or, Rank::And) | (Rank::Or | Rank::And, Rank::Bitwise) => format!("({code})"),
            _ => code.at(least),
        };
        Self::new(format!("{} {operator} {}", side(self, left_rank), side(right, right_rank)), rank)
    }
}

pub(super) fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The user's text, made fit to follow `//`: it can neither end the comment nor extend it.
pub(super) fn comment(text: &str) -> String {
    let spaced: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let line = spaced.trim_end();
    if line.ends_with('\\') || line.ends_with("??/") { format!("{line}.") } else { line.to_owned() }
}

/// A statement at a depth of indentation, broken into lines where it is too long.
pub(super) fn wrapped(statement: &str, depth: usize) -> String {
    let mut out = String::new();
    let (mut rest, mut indent) = (statement, INDENT.repeat(depth));
    while indent.len() + rest.len() > WIDTH
        && let Some(at) = break_point(rest, WIDTH.saturating_sub(indent.len()))
    {
        out += &format!("{indent}{}\n", &rest[..at]);
        (rest, indent) = (&rest[at + 1..], INDENT.repeat(depth + 1));
    }
    out + &indent + rest + "\n"
}

/// The last space, within `room`, at the outermost and loosest join of the expression.
fn break_point(line: &str, room: usize) -> Option<usize> {
    let mut nesting = 0;
    let mut best = None;
    // No line breaks within a string.
    let quoted = line.find('"').unwrap_or(usize::MAX)..line.rfind('"').unwrap_or(0);
    for (at, byte) in line.bytes().enumerate().take(room).filter(|(at, _)| !quoted.contains(at)) {
        let follows = |operators: &[&str]| {
            operators.iter().any(|operator| line[at + 1..].starts_with(operator))
        };
        match byte {
            b'(' | b'[' | b'{' => nesting += 1,
            b')' | b']' | b'}' => nesting -= 1,
            b' ' if at > room / 4 => {
                let looseness = [
                    line[..at].ends_with([',', ';']),
                    follows(&["? ", ": "]),
                    follows(&["|| ", "&& "]),
                    follows(&["+ ", "- ", "| "]),
                ];
                if let Some(kind) = looseness.iter().position(|&found| found)
                    && best.is_none_or(|(key, _)| (nesting, kind) <= key)
                {
                    best = Some(((nesting, kind), at));
                }
            }
            _ => {}
        }
    }
    best.map(|(_, at)| at)
}

/// Whether a line fits at a depth of indentation.
pub(super) fn fits(line: &str, depth: usize) -> bool {
    depth * INDENT.len() + line.trim_end().len() <= WIDTH
}
