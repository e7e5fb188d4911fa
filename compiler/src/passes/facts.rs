//! What is known about integers at a point in a function.
//!
//! Facts are kept only about *stable* expressions, whose value cannot change while they are in
//! scope: those of literals, thread indices and variables that are never assigned.

use std::collections::HashMap;

use crate::interval::{Interval, fitting, hull, meet, of_binary, of_builtin, of_math};
use crate::ir::{BinaryOp, Expr, ExprKind, Function, LocalId, Math, UnaryOp, Usage};

/// No allocation has this many bytes.
const MAX_LENGTH: i128 = 1 << 48;
/// How many of the latest facts are searched, which keeps the pass linear.
const WINDOW: usize = 48;

enum Fact {
    Within(Expr, Interval),
    /// `a + gap <= b`, where the gap is 0 or 1.
    Below(Expr, i128, Expr),
    Differs(Expr, Expr),
}

pub(super) struct Facts {
    usage: Vec<Usage>,
    intervals: HashMap<LocalId, Interval>,
    /// The stable values of temporaries.
    definitions: HashMap<LocalId, Expr>,
    temporary: Vec<bool>,
    known: Vec<Fact>,
}

impl Facts {
    pub fn new(function: &Function) -> Self {
        let lengths = function.locals.iter().enumerate().filter(|(_, local)| local.is_length);
        Self {
            usage: Usage::of(function),
            intervals: lengths.map(|(at, _)| (LocalId(at), (0, MAX_LENGTH))).collect(),
            definitions: HashMap::new(),
            temporary: function.locals.iter().map(|local| local.temporary).collect(),
            known: Vec::new(),
        }
    }

    /// Forgets what `learn` assumes, once it returns.
    pub fn scoped<T>(&mut self, learn: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.known.len();
        let result = learn(self);
        self.known.truncate(outer);
        result
    }

    pub fn define(&mut self, id: LocalId, value: &Expr) {
        if self.usage[id.0].is_fixed() && value.ty.as_scalar().is_some_and(|ty| !ty.is_float()) {
            self.bound(id, self.interval(value));
            if self.is_stable(value) && (self.temporary[id.0] || value.as_local().is_some()) {
                self.definitions.insert(id, value.clone());
            }
            if let ExprKind::Math(Math::Min, args) = &value.kind {
                let least = Expr::new(ExprKind::Local(id), value.ty.clone());
                args.iter().for_each(|arg| self.assume_below(&least, 0, arg));
            }
        }
    }

    /// States the range of a variable for its whole life.
    pub fn bound(&mut self, id: LocalId, interval: Interval) {
        let known = self.intervals.entry(id).or_insert(interval);
        *known = meet(*known, interval);
    }

    fn is_stable(&self, expr: &Expr) -> bool {
        !expr.any(&|node| match node.kind {
            ExprKind::Local(id) => !self.usage[id.0].is_fixed(),
            ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Call(..) => {
                true
            }
            _ => node.is_effect(),
        })
    }

    fn resolved<'a>(&'a self, expr: &'a Expr) -> &'a Expr {
        expr.as_local()
            .and_then(|id| self.definitions.get(&id))
            .map_or(expr, |value| self.resolved(value))
    }

    fn same(&self, a: &Expr, b: &Expr) -> bool {
        let (a, b) = (self.resolved(a), self.resolved(b));
        match (&a.kind, &b.kind) {
            (ExprKind::Literal(x, _), ExprKind::Literal(y, _)) => x == y && a.ty == b.ty,
            (ExprKind::Binary(op, _, a1, a2), ExprKind::Binary(other, _, b1, b2)) => {
                op == other && self.same(a1, b1) && self.same(a2, b2)
            }
            _ => a == b,
        }
    }

    fn recent(&self) -> impl Iterator<Item = &Fact> {
        self.known.iter().rev().take(WINDOW)
    }

    /// Takes a condition to be true from here on.
    pub fn assume(&mut self, condition: &Expr) {
        let condition = self.resolved(condition).clone();
        let ExprKind::Binary(op, _, a, b) = &condition.kind else { return };
        match op {
            BinaryOp::And => [a, b].into_iter().for_each(|part| self.assume(part)),
            _ if !a.scalar().is_integer() => {}
            BinaryOp::Lt => self.assume_below(a, 1, b),
            BinaryOp::Le => self.assume_below(a, 0, b),
            BinaryOp::Gt => self.assume_below(b, 1, a),
            BinaryOp::Ge => self.assume_below(b, 0, a),
            BinaryOp::Eq => {
                [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.assume_below(a, 0, b))
            }
            BinaryOp::Ne if b.as_integer() == Some(a.scalar().limits().0) => {
                self.assume_below(b, 1, a)
            }
            BinaryOp::Ne if self.is_stable(&condition) => {
                self.known.push(Fact::Differs(*a.clone(), *b.clone()))
            }
            _ => {}
        }
    }

    fn assume_below(&mut self, a: &Expr, gap: i128, b: &Expr) {
        let (of_a, of_b) = (self.interval(a), self.interval(b));
        let (a_stable, b_stable) = (self.is_stable(a), self.is_stable(b));
        if a_stable && of_b.1 - gap < of_a.1 {
            self.known.push(Fact::Within(a.clone(), (of_a.0, of_b.1 - gap)));
        }
        if b_stable && of_a.0 + gap > of_b.0 {
            self.known.push(Fact::Within(b.clone(), (of_a.0 + gap, of_b.1)));
        }
        if a_stable && b_stable {
            self.known.push(Fact::Below(a.clone(), gap, b.clone()));
        }
    }

    /// Whether a condition is sure to hold.
    pub fn proves(&self, condition: &Expr) -> bool {
        let ExprKind::Binary(op, _, a, b) = &self.resolved(condition).kind else {
            return condition.constant() == Some(1);
        };
        match op {
            BinaryOp::And => self.proves(a) && self.proves(b),
            BinaryOp::Or => self.proves(a) || self.proves(b),
            _ if !a.scalar().is_integer() => condition.constant() == Some(1),
            BinaryOp::Lt => self.below(a, 1, b),
            BinaryOp::Le => self.below(a, 0, b),
            BinaryOp::Gt => self.below(b, 1, a),
            BinaryOp::Ge => self.below(b, 0, a),
            BinaryOp::Eq => self.below(a, 0, b) && self.below(b, 0, a),
            BinaryOp::Ne => {
                let stated = |fact: &Fact| matches!(fact, Fact::Differs(x, y) if self.same(x, a) && self.same(y, b));
                self.below(a, 1, b) || self.below(b, 1, a) || self.recent().any(stated)
            }
            _ => false,
        }
    }

    /// Whether `a + gap <= b`, by intervals or by a chain of at most two facts.
    fn below(&self, a: &Expr, gap: i128, b: &Expr) -> bool {
        let reaches =
            |from: &Expr, gap: i128| gap <= 0 && self.is_stable(from) && self.same(from, b);
        self.interval(a).1 + gap <= self.interval(b).0
            || reaches(a, gap)
            || self.above(a).any(|(first, middle)| {
                reaches(middle, gap - first)
                    || self.above(middle).any(|(second, end)| reaches(end, gap - first - second))
            })
    }

    fn above<'a>(&'a self, expr: &'a Expr) -> impl Iterator<Item = (i128, &'a Expr)> {
        self.recent().filter_map(move |fact| match fact {
            Fact::Below(a, gap, b) if self.same(a, expr) => Some((*gap, b)),
            _ => None,
        })
    }

    /// The values that an integer may have.
    pub fn interval(&self, expr: &Expr) -> Interval {
        let computed = self.exact(expr).unwrap_or(expr.scalar().limits());
        self.recent().fold(computed, |interval, fact| match fact {
            Fact::Within(known, narrower) if self.same(known, expr) => meet(interval, *narrower),
            _ => interval,
        })
    }

    /// The values of an operation, if it is sure neither to wrap nor to saturate.
    pub fn exact(&self, expr: &Expr) -> Option<Interval> {
        let ty = expr.scalar();
        let of = |operand: &Expr| (!operand.scalar().is_float()).then(|| self.interval(operand));
        let interval = match &expr.kind {
            _ if ty.is_float() => return None,
            ExprKind::Literal(bits, _) => (ty.integer(*bits), ty.integer(*bits)),
            ExprKind::Local(id) => *self.intervals.get(id)?,
            ExprKind::Builtin(builtin) => of_builtin(*builtin),
            ExprKind::Convert(_, a) => of(a)?,
            ExprKind::Unary(UnaryOp::Neg, _, a) => of(a).map(|(low, high)| (-high, -low))?,
            ExprKind::Select(_, a, b) => hull(of(a)?, of(b)?),
            ExprKind::Binary(op, _, a, b) if !op.compares() => of_binary(*op, ty, of(a)?, of(b)?)?,
            ExprKind::Math(function, args) => {
                of_math(*function, args[0].scalar(), of(&args[0])?, args.get(1).and_then(of))?
            }
            _ => return None,
        };
        fitting(ty, interval)
    }
}
