//! Walks over statements and expressions.

use super::{Block, Counter, Expr, ExprKind, Loop, Stmt};

/// Defines the accessors once for `&` and once for `&mut`.
macro_rules! accessors {
    ($operands:ident, $exprs:ident, $blocks:ident $(, $mutable:tt)?) => {
        impl Expr {
            /// The expressions directly under this one.
            pub fn $operands(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                use ExprKind::*;
                match &$($mutable)? self.kind {
                    Literal(..) | Local(_) | Global(_) | Builtin(_) => Vec::new(),
                    Deref(a) | Member(a, _) | AddressOf(a) | Unary(_, _, a) | Convert(_, a)
                    | Bitcast(a) | Repeat(a) | BlockCount(a) => vec![a],
                    Index(a, b) | Offset(a, b) | Binary(_, _, a, b) => vec![a, b],
                    Select(a, b, c) => vec![a, b, c],
                    Math(_, all) | Construct(all) | Call(_, all) | Atomic(_, all)
                    | Warp(_, all) | Ptx(_, all) | Sample(_, all)
                    | Channel(_, _, all) => all.into_iter().collect(),
                }
            }
        }

        impl Stmt {
            /// The statement's own expressions, without those in its blocks.
            pub fn $exprs(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                use Stmt::*;
                match self {
                    Let(_, value) | Return(value) => value.into_iter().collect(),
                    Assign(place, value) => vec![place, value],
                    Eval(value) | If(value, ..) | Switch(value, ..) => vec![value],
                    Loop(inner) => {
                        let self::Loop { counter, condition, .. } = &$($mutable)? **inner;
                        let counter = counter.into_iter();
                        let steps = counter.flat_map(|Counter { start, next, .. }| [start, next]);
                        steps.chain(condition).collect()
                    }
                    Check(condition, _, values) => [condition].into_iter().chain(values).collect(),
                    Print(_, values) | Fail(_, values) => values.into_iter().collect(),
                    Labelled(..) | Break(_) | Continue(_) | Barrier(_) | Fence | Abandon => Vec::new(),
                }
            }

            /// The blocks directly under this statement.
            pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Block> {
                match self {
                    Stmt::If(_, yes, no) => vec![yes, no],
                    Stmt::Switch(_, cases, default) => {
                        let bodies = cases.into_iter().map(|case| &$($mutable)? case.body);
                        bodies.chain([default]).collect()
                    }
                    Stmt::Loop(inner) => vec![&$($mutable)? inner.body],
                    Stmt::Labelled(_, body) => vec![body],
                    _ => Vec::new(),
                }
            }
        }
    };
}
accessors!(operands, exprs, blocks);
accessors!(operands_mut, exprs_mut, blocks_mut, mut);

impl Expr {
    /// Visits every node, operands first.
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
        visit(self);
    }

    /// Visits every node, operands first.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.operands_mut().into_iter().for_each(|operand| operand.walk_mut(visit));
        visit(self);
    }

    /// Whether any node passes the test.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }
}

impl Stmt {
    /// Whether this statement, or any within it, passes the test.
    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().into_iter().flatten().any(|inner| inner.any(test))
    }
}

/// Visits every statement, outer ones first.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().into_iter().for_each(|inner| walk(inner, visit));
    }
}

/// Visits every node of every expression.
pub fn walk_exprs(block: &[Stmt], visit: &mut impl FnMut(&Expr)) {
    walk(block, &mut |stmt| stmt.exprs().into_iter().for_each(|expr| expr.walk(visit)));
}

/// Visits every node of every expression.
pub fn walk_exprs_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    for stmt in block {
        stmt.exprs_mut().into_iter().for_each(|expr| expr.walk_mut(visit));
        stmt.blocks_mut().into_iter().for_each(|inner| walk_exprs_mut(inner, visit));
    }
}

/// Puts what `replace` makes of each statement in its place, inner ones first.
pub fn rewrite(block: &mut Block, replace: &mut impl FnMut(Stmt, &mut Block)) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(|inner| rewrite(inner, replace));
        replace(stmt, block);
    }
}
