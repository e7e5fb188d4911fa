//! Integers as symbols, and their bounds under the conditions in force.
//!
//! Equal terms stand for equal values, so a condition on a term bounds every later use of it.

use std::collections::HashMap;

use super::Input;
use super::steps::{Op, StepId, Steps};
use crate::interval::of_builtin;
use crate::ir::{BinaryOp, Builtin, Math, Scalar};

/// The most terms of a sum that are matched against conditions.
const MAX_ADDENDS: usize = 12;
/// How many of the latest conditions are searched.
const WINDOW: usize = 64;
/// The greatest height of a term. A taller one is taken as unknown, which bounds recursion.
const MAX_HEIGHT: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TermId(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A constant or an input, which the step gives exactly.
    Exact(StepId),
    Builtin(Builtin),
    /// A value like no other, within the step's interval.
    Unique(usize, StepId),
    Binary(BinaryOp, TermId, TermId),
    Math(Math, TermId, TermId),
    Convert(TermId),
    /// The first term chooses between the others.
    Select(TermId, TermId, TermId),
}

struct Term {
    kind: Kind,
    ty: Scalar,
    height: usize,
}

#[derive(Default)]
pub(super) struct Terms {
    pub steps: Steps,
    terms: Vec<Term>,
    known: HashMap<(Kind, Scalar), TermId>,
    /// Terms with the narrower bounds that hold at this point.
    facts: Vec<(TermId, StepId)>,
    /// The bounds found since the facts last changed.
    bounds: HashMap<TermId, StepId>,
}

impl Terms {
    pub fn add(&mut self, kind: Kind, ty: Scalar) -> TermId {
        let height = |term: TermId| self.terms[term.0].height + 1;
        let height = match kind {
            Kind::Binary(_, a, b) | Kind::Math(_, a, b) | Kind::Select(_, a, b) => {
                height(a).max(height(b))
            }
            Kind::Convert(a) => height(a),
            _ => 0,
        };
        if height > MAX_HEIGHT {
            return self.unknown(ty);
        }
        *self.known.entry((kind, ty)).or_insert_with(|| {
            self.terms.push(Term { kind, ty, height });
            TermId(self.terms.len() - 1)
        })
    }

    pub fn constant(&mut self, value: i128, ty: Scalar) -> TermId {
        let step = self.steps.add(Op::Constant((value, value)), ty, &[]);
        self.add(Kind::Exact(step), ty)
    }

    pub fn within(&mut self, step: StepId, ty: Scalar) -> TermId {
        self.add(Kind::Unique(self.terms.len(), step), ty)
    }

    pub fn unknown(&mut self, ty: Scalar) -> TermId {
        let any = self.any(ty);
        self.within(any, ty)
    }

    pub fn any(&mut self, ty: Scalar) -> StepId {
        self.steps.add(Op::Constant(ty.limits()), ty, &[])
    }

    /// How many facts there are, for [`Self::forget`].
    pub fn mark(&self) -> usize {
        self.facts.len()
    }

    pub fn forget(&mut self, mark: usize) {
        self.facts.truncate(mark);
        self.bounds.clear();
    }

    /// Takes a condition to be `truth` from here on.
    pub fn assume(&mut self, condition: TermId, truth: bool) {
        let mut parts = vec![condition];
        for _ in 0..WINDOW {
            let Some(part) = parts.pop() else { return };
            let Kind::Binary(op, a, b) = self.terms[part.0].kind else { continue };
            match (if truth { Some(op) } else { op.opposite() }, op) {
                (Some(BinaryOp::Lt), _) => self.assume_below(a, 1, b),
                (Some(BinaryOp::Le), _) => self.assume_below(a, 0, b),
                (Some(BinaryOp::Gt), _) => self.assume_below(b, 1, a),
                (Some(BinaryOp::Ge), _) => self.assume_below(b, 0, a),
                (Some(BinaryOp::Eq), _) => {
                    self.assume_below(a, 0, b);
                    self.assume_below(b, 0, a);
                }
                (Some(BinaryOp::Ne), _) => self.assume_differs(a, b),
                (_, BinaryOp::And | BinaryOp::Or) if truth == (op == BinaryOp::And) => {
                    parts.extend([b, a])
                }
                _ => {}
            }
        }
    }

    /// A number that is not the least of its type is above it.
    fn assume_differs(&mut self, a: TermId, b: TermId) {
        let ty = self.terms[a.0].ty;
        if b == self.constant(ty.limits().0, ty) {
            self.assume_below(b, 1, a);
        }
    }

    fn assume_below(&mut self, a: TermId, gap: u8, b: TermId) {
        let (of_a, of_b, ty) = (self.bound(a), self.bound(b), self.terms[a.0].ty);
        for (term, op, operands) in
            [(a, Op::Below(gap), [of_a, of_b]), (b, Op::Above(gap), [of_b, of_a])]
        {
            if !matches!(self.terms[term.0].kind, Kind::Exact(_)) {
                self.facts.push((term, self.steps.add(op, ty, &operands)));
            }
        }
        self.bounds.clear();
    }

    fn recent(&self) -> impl Iterator<Item = (TermId, StepId)> {
        self.facts.iter().rev().take(WINDOW).copied()
    }

    /// The step that gives the term's interval at this point.
    pub fn bound(&mut self, term: TermId) -> StepId {
        if let Some(&step) = self.bounds.get(&term) {
            return step;
        }
        let Term { kind, ty, .. } = self.terms[term.0];
        let mut of = |op: Op, operands: &[TermId]| {
            let operands: Vec<StepId> =
                operands.iter().map(|&operand| self.bound(operand)).collect();
            self.steps.add(op, ty, &operands)
        };
        let mut step = match kind {
            Kind::Exact(step) | Kind::Unique(_, step) => step,
            Kind::Binary(op, a, b) => of(Op::Binary(op), &[a, b]),
            Kind::Math(function, a, b) => of(Op::Math(function), &[a, b]),
            Kind::Convert(a) => of(Op::Convert, &[a]),
            Kind::Select(_, a, b) => of(Op::Either, &[a, b]),
            Kind::Builtin(builtin) => self.builtin(builtin, ty),
        };
        let stated = self.recent().find(|&(known, _)| known == term).map(|(_, step)| step);
        for narrower in [stated, self.regrouped(term)].into_iter().flatten() {
            step = self.steps.add(Op::Both, ty, &[step, narrower]);
        }
        self.bounds.insert(term, step);
        step
    }

    fn builtin(&mut self, builtin: Builtin, ty: Scalar) -> StepId {
        use Input::{Blocks, Threads};
        let factors = match builtin {
            Builtin::BlockDim(axis) => return self.steps.input(Threads(axis), ty),
            Builtin::GridDim(axis) => return self.steps.input(Blocks(axis), ty),
            Builtin::ThreadIdx(axis) => vec![Threads(axis)],
            Builtin::BlockIdx(axis) => vec![Blocks(axis)],
            Builtin::GlobalIdx(axis) => vec![Blocks(axis), Threads(axis)],
            Builtin::ThreadRank => vec![Threads(0), Threads(1), Threads(2)],
            _ => return self.any(ty),
        };
        let mut count = self.steps.input(factors[0], ty);
        for &factor in &factors[1..] {
            let factor = self.steps.input(factor, ty);
            count = self.steps.add(Op::Binary(BinaryOp::Mul), ty, &[count, factor]);
        }
        let widest = self.steps.add(Op::Constant(of_builtin(builtin)), ty, &[]);
        self.steps.add(Op::Below(1), ty, &[widest, count])
    }

    fn addends(&self, term: TermId, all: &mut Vec<TermId>) {
        match self.terms[term.0].kind {
            Kind::Binary(BinaryOp::Add, a, b) if all.len() < MAX_ADDENDS => {
                self.addends(a, all);
                self.addends(b, all);
            }
            _ => all.push(term),
        }
    }

    /// Bounds `row * n + left + x` by what is known of `left + x`. Wrapping sums may be regrouped.
    fn regrouped(&mut self, sum: TermId) -> Option<StepId> {
        let (mut rest, mut parts) = (Vec::new(), Vec::new());
        self.addends(sum, &mut rest);
        for (known, step) in self.recent().filter(|&(known, _)| known != sum) {
            let (mut group, mut left) = (Vec::new(), rest.clone());
            self.addends(known, &mut group);
            let mut take = |addend: &TermId| {
                left.iter().position(|own| own == addend).map(|at| left.remove(at))
            };
            if group.len() > 1 && group.iter().all(|addend| take(addend).is_some()) {
                parts.push(step);
                rest = left;
            }
        }
        if parts.is_empty() {
            return None;
        }
        parts.extend(rest.into_iter().map(|addend| self.bound(addend)));
        let ty = self.terms[sum.0].ty;
        parts.into_iter().reduce(|a, b| self.steps.add(Op::Binary(BinaryOp::Add), ty, &[a, b]))
    }
}
