//! Straight-line programs on intervals.

use std::collections::HashMap;

use super::{Goal, Input};
use crate::interval::{Interval, fitting, hull, meet, of_binary, of_math};
use crate::ir::{BinaryOp, Math, Scalar};

/// A position in a program. A step reads only those before it.
pub(super) type StepId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Constant(Interval),
    /// The word at this position.
    Input(usize),
    /// `a op b`.
    Binary(BinaryOp),
    /// A function of `a`, or of `a` and `b`.
    Math(Math),
    /// `a` in the step's type.
    Convert,
    /// `a` or `b`.
    Either,
    /// `a`, which is also `b`.
    Both,
    /// `a`, given that `a + gap <= b`.
    Below(u8),
    /// `a`, given that `b + gap <= a`.
    Above(u8),
    /// A counter that starts at `a`, rises by `b`, and runs while `counter + gap <= c`.
    Rising(u8),
    /// A counter that starts at `a`, falls by `b`, and runs while `c + gap <= counter`.
    Falling(u8),
}

/// An operation on `a`, `b` and `c`. One that takes fewer repeats the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Step {
    op: Op,
    ty: Scalar,
    operands: [StepId; 3],
}

/// A program that is being written, in which no step comes twice.
#[derive(Default)]
pub(super) struct Steps {
    inputs: Vec<Input>,
    steps: Vec<Step>,
    known: HashMap<Step, StepId>,
}

impl Steps {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn add(&mut self, op: Op, ty: Scalar, given: &[StepId]) -> StepId {
        let operands =
            [0, 1, 2].map(|at| given.get(at).or(given.first()).copied().unwrap_or(usize::MAX));
        let step = Step { op, ty, operands };
        *self.known.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    pub fn input(&mut self, input: Input, ty: Scalar) -> StepId {
        let at = self.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        self.add(Op::Input(at), ty, &[])
    }

    /// Keeps only what the goals depend on, and renumbers it.
    pub fn finish(self, goals: &mut [Goal]) -> (Vec<Input>, Vec<Step>) {
        let mut is_needed = vec![false; self.steps.len()];
        goals.iter().flat_map(|goal| &goal.conditions).for_each(|&at| is_needed[at] = true);
        for (at, step) in self.steps.iter().enumerate().rev() {
            if is_needed[at] {
                step.operands
                    .iter()
                    .filter(|&&operand| operand < at)
                    .for_each(|&operand| is_needed[operand] = true);
            }
        }

        let (mut inputs, mut steps) = (Vec::new(), Vec::new());
        let mut moved = vec![usize::MAX; self.steps.len()];
        for (at, mut step) in self.steps.into_iter().enumerate().filter(|(at, _)| is_needed[*at]) {
            if let Op::Input(old) = step.op {
                step.op = Op::Input(inputs.len());
                inputs.push(self.inputs[old]);
            }
            step.operands =
                step.operands.map(|operand| moved.get(operand).copied().unwrap_or(operand));
            moved[at] = steps.len();
            steps.push(step);
        }
        goals.iter_mut().flat_map(|goal| &mut goal.conditions).for_each(|at| *at = moved[*at]);
        (inputs, steps)
    }
}

/// The interval of each step.
pub(super) fn run(steps: &[Step], words: &[u64]) -> Vec<Interval> {
    let mut intervals: Vec<Interval> = Vec::with_capacity(steps.len());
    for &Step { op, ty, operands } in steps {
        let operand = |at: usize| intervals[operands[at]];
        let (a, b, c) = (|| operand(0), || operand(1), || operand(2));
        let exact = match op {
            Op::Constant(interval) => Some(interval),
            Op::Input(at) => Some((ty.integer(words[at]), ty.integer(words[at]))),
            Op::Binary(op) if ty == Scalar::Bool => holds(op, a(), b()).then_some((1, 1)),
            Op::Binary(op) => of_binary(op, ty, a(), b()),
            Op::Math(function) => of_math(function, ty, a(), Some(b())),
            Op::Convert => Some(a()),
            Op::Either => Some(hull(a(), b())),
            Op::Both => Some(meet(a(), b())),
            Op::Below(gap) => Some(meet(a(), (i128::MIN, b().1 - i128::from(gap)))),
            Op::Above(gap) => Some(meet(a(), (b().0 + i128::from(gap), i128::MAX))),
            Op::Rising(gap) => rising(a(), b(), c().1 - i128::from(gap), ty.limits().1),
            Op::Falling(gap) => {
                let mirrored = |(low, high): Interval| (-high, -low);
                rising(mirrored(a()), b(), -c().0 - i128::from(gap), -ty.limits().0).map(mirrored)
            }
        };
        intervals
            .push(exact.and_then(|interval| fitting(ty, interval)).unwrap_or_else(|| ty.limits()));
    }
    intervals
}

fn holds(op: BinaryOp, a: Interval, b: Interval) -> bool {
    match op {
        BinaryOp::Lt => a.1 < b.0,
        BinaryOp::Le => a.1 <= b.0,
        BinaryOp::Gt => b.1 < a.0,
        BinaryOp::Ge => b.1 <= a.0,
        BinaryOp::Eq => a.1 <= b.0 && b.1 <= a.0,
        BinaryOp::Ne => a.1 < b.0 || b.1 < a.0,
        BinaryOp::And | BinaryOp::BitAnd => a.0 == 1 && b.0 == 1,
        BinaryOp::Or | BinaryOp::BitOr => a.0 == 1 || b.0 == 1,
        _ => false,
    }
}

/// The values of a counter up to `last`, if no step can take it past `greatest`.
fn rising(start: Interval, step: Interval, last: i128, greatest: i128) -> Option<Interval> {
    if step.0 < 0 || last + step.1 > greatest {
        return None;
    }
    let span = (last - start.0).max(0);
    let is_regular = start.0 == start.1 && step.0 == step.1 && step.0 > 1;
    Some((start.0, start.0 + if is_regular { span - span % step.0 } else { span }))
}
