//! `for` over ranges. No counter may overflow, as Rust's ranges never do.

use super::builder::{Builder, Flow};
use super::syntax::{Adapter, Binding, LoopBody, Pattern, Range};
use super::value::Value;
use crate::ir::BinaryOp::{Add, Div, Gt, Le, Lt, Mul, Ne, Sub};
use crate::ir::{BinaryOp, Counter, Expr, Math, Scalar};

/// An [`Adapter`] with its step evaluated.
enum Step {
    Rev,
    By(Expr),
}

/// The values that a loop takes.
struct Sequence {
    start: Expr,
    end: Expr,
    inclusive: bool,
    steps: Vec<Step>,
}

impl Builder<'_> {
    pub fn for_loop(
        &mut self,
        pattern: &Pattern,
        range: &Range,
        adapters: &[Adapter],
        body: &LoopBody,
    ) -> Flow<Value> {
        let Sequence { start, end, inclusive, steps } = self.sequence(range, adapters, body)?;
        let ty = start.scalar();
        let (least, greatest) = ty.limits();
        let value = |expr: &Expr| expr.constant().map(|bits| expr.scalar().integer(bits));
        let header = Header { pattern, body, ty };
        // A small type can count in a wider one, where no step overflows.
        let wide = |expr: &Expr| expr.clone().convert(Scalar::I64);

        match (inclusive, steps.as_slice()) {
            (false, []) => self.count(header, start, Lt, end, |i| i.with(Add, 1)),
            (true, []) if value(&end).is_some_and(|end| end < greatest) => {
                self.count(header, start, Le, end, |i| i.with(Add, 1))
            }
            (true, []) if ty.size() < 8 => {
                self.count(header, wide(&start), Le, wide(&end), |i| i.with(Add, 1))
            }
            (false, [Step::By(step)])
                if step.scalar().limits().1 <= greatest
                    || value(step).is_some_and(|step| step <= greatest) =>
            {
                let step = step.clone().convert(ty);
                self.count(header, start, Lt, end, |i| i.math(Math::SaturatingAdd, [step]))
            }
            (true, [Step::Rev]) if value(&start).is_some_and(|start| start > least) => {
                self.count(header, end, BinaryOp::Ge, start, |i| i.with(Sub, 1))
            }
            (false, [Step::Rev]) => {
                let (local, above) =
                    self.local(&format!("{}_end", name_of(pattern)), ty.into(), false);
                let current = above.clone().with(Sub, 1);
                let counter = Counter { local, start: end, next: current.clone() };
                self.repeat(body, Some(counter), Some(above.binary(Gt, start)), |this| {
                    this.bind(pattern, Value::Data(current))
                })
            }
            _ => self.count_rounds(header, Sequence { start, end, inclusive, steps }),
        }
    }

    fn sequence(&mut self, range: &Range, adapters: &[Adapter], body: &LoopBody) -> Flow<Sequence> {
        let mut bounds =
            self.data_operands(range.start.into_iter().chain(range.end), body.line)?.into_iter();
        let (Some(mut start), Some(end)) = (bounds.next(), bounds.next()) else {
            return self.refuse("a `for` loop needs a range with both ends");
        };
        if !adapters.is_empty() {
            start = self.frozen("start", start);
        }
        let end = self.frozen("end", end);
        let mut steps = Vec::new();
        for adapter in adapters {
            steps.push(match adapter {
                Adapter::Rev => Step::Rev,
                Adapter::StepBy(step) => {
                    let step = self.scalar(step, body.line)?;
                    let step = self.frozen("stride", step);
                    self.check(step.clone().with(Ne, 0), "`step_by` was given a step of zero", []);
                    Step::By(step)
                }
            });
        }
        Ok(Sequence { start, end, inclusive: range.inclusive, steps })
    }

    /// `for (i = start; i test end; i = next(i))`.
    fn count(
        &mut self,
        header: Header<'_>,
        start: Expr,
        test: BinaryOp,
        end: Expr,
        next: impl FnOnce(Expr) -> Expr,
    ) -> Flow<Value> {
        let Header { pattern, body, ty } = header;
        let direct = match *pattern {
            Pattern::Bind(binding @ Binding { mutable: false, by_reference: false, .. }, None)
                if start.scalar() == ty =>
            {
                Some(binding)
            }
            _ => None,
        };
        let name = if direct.is_some() { name_of(pattern) } else { "n" };
        let (local, current) = self.local(name, start.ty.clone(), false);
        let counter = Counter { local, start, next: next(current.clone()) };
        self.repeat(body, Some(counter), Some(current.clone().binary(test, end)), |this| {
            match direct {
                Some(binding) => {
                    this.define(binding, Value::Data(current));
                    Ok(())
                }
                None => this.bind(pattern, Value::Data(current.convert(ty))),
            }
        })
    }

    /// Any chain of adapters: round `n` has the value `first + n * stride`, wrapping.
    fn count_rounds(&mut self, header: Header<'_>, sequence: Sequence) -> Flow<Value> {
        let Sequence { start, end, inclusive, steps } = sequence;
        let start = self.frozen("start", start);
        let wide = |expr: &Expr| expr.clone().convert(Scalar::Usize);
        let number = |value: i128| Expr::number(Scalar::Usize, value);
        let any = start.clone().binary(if inclusive { Le } else { Lt }, end.clone());
        // The last round's number, because the number of rounds may not fit.
        let mut last = wide(&end).binary(Sub, wide(&start));
        if !inclusive {
            last = last.with(Sub, 1);
        }
        let (mut first, mut stride, mut direction) = (wide(&start), number(1), Add);
        for step in steps {
            match step {
                Step::Rev => {
                    last = self.frozen("last", last);
                    first = first.binary(direction, scaled(last.clone(), stride.clone()));
                    direction = if direction == Add { Sub } else { Add };
                }
                Step::By(step) => {
                    last = last.binary(Div, step.clone());
                    stride = scaled(stride, step);
                }
            }
        }
        let rounds = self
            .frozen("rounds", any.select(last.math(Math::SaturatingAdd, [number(1)]), number(0)));
        let (first, stride) = (self.frozen("first", first), self.frozen("stride", stride));

        let (local, round) = self.local("round", Scalar::Usize.into(), false);
        let counter = Counter { local, start: number(0), next: round.clone().with(Add, 1) };
        let current = first.binary(direction, scaled(round.clone(), stride)).convert(header.ty);
        self.repeat(header.body, Some(counter), Some(round.binary(Lt, rounds)), |this| {
            this.bind(header.pattern, Value::Data(current))
        })
    }
}

/// What every form of the loop has.
#[derive(Clone, Copy)]
struct Header<'a> {
    pattern: &'a Pattern,
    body: &'a LoopBody,
    ty: Scalar,
}

fn name_of(pattern: &Pattern) -> &'static str {
    match pattern {
        Pattern::Bind(binding, _) => binding.name,
        _ => "n",
    }
}

fn scaled(a: Expr, b: Expr) -> Expr {
    match (a.as_integer(), b.as_integer()) {
        (Some(1), _) => b,
        (_, Some(1)) => a,
        _ => a.binary(Mul, b),
    }
}
