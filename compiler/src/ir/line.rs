//! The user's line of an operation, for the checker.

use super::{Expr, Module, Span, Stmt};

/// One of [`Module::lines`], or none. It is no part of what code means, so all lines compare equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line(u32);

impl PartialEq for Line {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Line {
    /// That of code which the user did not write.
    pub const NONE: Self = Self(0);

    /// What tells it from others: 0 for none.
    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }

    /// The reverse of [`Self::number`].
    pub fn numbered(number: u32) -> Self {
        Self(number)
    }

    /// Itself, unless it is none.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        if self.0 == 0 { other } else { self }
    }
}

impl Module {
    /// The line that stands for a span.
    pub fn line(&mut self, span: Span) -> Line {
        let known = self.lines.iter().rposition(|it| it.line == span.line && *it == span);
        Line(
            1 + known.unwrap_or_else(|| {
                self.lines.push(span);
                self.lines.len() - 1
            }) as u32,
        )
    }

    /// The reverse of [`Self::line`].
    pub fn span_of(&self, line: Line) -> Option<&Span> {
        self.lines.get((line.0 as usize).checked_sub(1)?)
    }
}

impl Expr {
    /// Gives a line to its outer operations, down to those that have one.
    pub fn stamp(&mut self, line: Line) {
        if self.line.0 == 0 && line.0 != 0 {
            self.line = line;
            self.operands_mut().into_iter().for_each(|operand| operand.stamp(line));
        }
    }
}

impl Stmt {
    /// The same for a statement. Those within it that were made along with it get the line too.
    pub fn stamp(&mut self, line: Line) {
        if let Self::Barrier(own) = self {
            *own = own.or(line);
        }
        let mut exprs = self.exprs_mut();
        if exprs.iter().any(|expr| expr.line.0 == 0) {
            exprs.iter_mut().for_each(|expr| expr.stamp(line));
            self.blocks_mut().into_iter().flatten().for_each(|inner| inner.stamp(line));
        }
    }
}
